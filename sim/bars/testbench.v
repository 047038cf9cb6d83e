// Sends the beats in beats.hex to the module `bars`, and prints each answer. See docs/model-to-board.md.
module testbench;
    localparam IMAGES = 6, BEATS = IMAGES * 36;

    reg aclk = 0, aresetn = 0;
    always #5 aclk = ~aclk;
    initial #20 aresetn = 1;

    reg [7:0] beats [0:BEATS-1];
    initial $readmemh("beats.hex", beats);

    integer sent = 0, answered = 0;
    wire in_valid = aresetn && sent < BEATS;
    wire in_ready, out_valid;
    wire [7:0] answer;

    bars model (
        .aclk(aclk), .aresetn(aresetn),
        .s_axis_tdata(beats[sent]), .s_axis_tvalid(in_valid), .s_axis_tready(in_ready), .s_axis_tlast(1'b0),
        .m_axis_tdata(answer), .m_axis_tvalid(out_valid), .m_axis_tready(1'b1), .m_axis_tlast()
    );

    always @(posedge aclk) begin
        if (in_valid && in_ready) sent <= sent + 1;
        if (out_valid) begin
            $display("image %0d: class %0d", answered, $clog2(answer));
            answered <= answered + 1;
        end
        if (answered == IMAGES) $finish(0);
    end
endmodule
