// Streams the rows of samples.txt through `classifier`, and writes its answers to answers.txt.
module bench #(parameter ROWS = 1, INPUTS = 784, OUTPUTS = 10);
  reg clk = 0, out_ready = 0;
  reg [INPUTS-1:0] samples[0:ROWS-1];
  integer sent = 0, received = 0, answers;

  wire in_valid = sent < ROWS;
  wire in_ready, out_valid;
  wire [OUTPUTS-1:0] y;
  classifier classifier(.clk, .rst(1'b0), .in_valid, .in_ready, .x(samples[sent]), .out_valid, .out_ready, .y);

  initial begin
    $readmemb("samples.txt", samples);
    answers = $fopen("answers.txt");
    while (received < ROWS) #1 clk = !clk;
    $fclose(answers);
    $finish;
  end

  always @(posedge clk) begin
    out_ready <= $random % 4 != 0;  // A slow reader loses nothing.
    if (in_valid && in_ready) sent <= sent + 1;
    if (out_valid && out_ready) begin
      $fdisplay(answers, "%b", y);
      received <= received + 1;
    end
  end
endmodule
