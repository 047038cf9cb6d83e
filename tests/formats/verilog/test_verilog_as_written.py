"""Verilog as people write it: with testbenches, messages, pragmas and data files, and in SystemVerilog."""

import pytest

from mp_hdl import Simulator, load
from tests.formats.netlists.netlist_oracles import assert_answers, by_icarus, stimulus

LOCK = """
module lock(input logic clk, rst, key, output logic open);
  timeunit 1ns;
  typedef enum logic [1:0] {SHUT, HALF, FREE} st_t;
  st_t st, nx;
  always_ff @(posedge clk) begin
    if (rst) st <= SHUT; else st <= nx;
    assert (st != 3) else $error("no such state");
  end
  always_comb begin nx = SHUT; if (key) unique case (st) SHUT: nx = HALF; default: nx = FREE; endcase end
  assign open = st == FREE;
  property shuts; @(posedge clk) rst |=> !open; endproperty
  checked: assert property (shuts) else $fatal(1, "open");
endmodule
"""
WITH_TESTBENCH = """`timescale 1ns/1ps
`define LOG(text) $display(text)
module tog(input clk, t, output reg q = 0);
  integer log;
  initial begin log = $fopen("log.txt"); $dumpvars(0, tog); #100 $finish; end
  always @(posedge clk) begin
    if (t) q <= #1 ~q; else `LOG("idle; (no change");
    $fdisplay(log, "%t: %b", $time,
              q);
  end
endmodule
module tog_tb; reg clk = 0, t = 1; wire q; tog u(clk, t, q);
  initial forever #5 clk = ~clk;
  initial begin repeat (4) @(posedge clk); $finish; end
endmodule
"""
PRAGMAS = """
module m(input [1:0] r, output reg [1:0] g, h, f, output reg t, s, k);
  always @* begin g = 0; casez (r) // synopsys parallel_case
    2'b1?: g = 2; 2'b?1: g = 1; endcase end
  always @* begin h = 0; (* parallel_case *) casez (r) 2'b?1: h = 1; 2'b1?: h = 2; endcase end
  always @* begin f = 3; case (r) /* synthesis full_case */ 0: f = 1; 1: f = 2; endcase end
  always @* begin
    t = r[0];
    // synthesis translate_off
    t = t ^ r[1];
    // synthesis translate_on
    s = r[0]; k = r[0];
    `ifdef SYNTHESIS s = 0; `endif
    `ifdef YOSYS k = 0; `endif
  end
endmodule
"""
DIVISION = """
module m(input signed [2:0] s, input signed [1:0] d, output [3:0] half, rest, quotient, remainder, mixed);
  wire signed [2:0] odd = {d, 1'b1};
  assign half = s / 2, rest = s % -3, quotient = s / odd, remainder = s % odd, mixed = s / 2'd3;
endmodule
"""


def answers(path, text, rows, **options):
    path.write_text(text)
    return Simulator(load(path, **options)).run(rows).ravel().tolist()


@pytest.mark.parametrize("name", ["lock.sv", "lock.v"])
def test_system_verilog(tmp_path, name):
    rows = [[0, 1], [0, 1], [0, 1], [1, 1], [0, 1]]
    assert answers(tmp_path / name, LOCK, rows) == [0, 0, 1, 1, 0]


@pytest.mark.parametrize("options", [{}, {"top": "tog"}])
def test_a_testbench_and_messages_are_left_out(tmp_path, options):
    assert answers(tmp_path / "tog.v", WITH_TESTBENCH, [[1], [1], [0], [1]], **options) == [0, 1, 0, 0]


@pytest.mark.parametrize(
    ("text", "inputs", "outputs"),
    [
        (PRAGMAS, {"r": 2}, {"g": 2, "h": 2, "f": 2, "t": 1, "s": 1, "k": 1}),
        (DIVISION, {"s": 3, "d": 2}, dict.fromkeys(["half", "rest", "quotient", "remainder", "mixed"], 4)),
    ],
    ids=["pragmas", "signed division"],
)
def test_the_file_means_what_it_does_in_icarus(program, tmp_path, text, inputs, outputs):
    (tmp_path / "m.v").write_text(text)
    rows = stimulus(sum(inputs.values()), 1, 200)[0]
    expected = by_icarus(program("iverilog"), text, "m", inputs, outputs, rows, tmp_path)
    assert_answers(load(tmp_path / "m.v", timing="cycle"), rows, expected)


def test_no_break_spaces_from_a_web_page_are_spaces(tmp_path):
    path = tmp_path / "m.v"
    path.write_text("module m(input a, output y); assign y = ~a; endmodule".replace(" ", "\xa0"), "utf-8")
    assert Simulator(load(path)).run([[0], [1]]).tolist() == [[1], [0]]


def test_a_decade_counter_needs_no_32_bit_divider(tmp_path):
    text = "module m(input clk, output reg [3:0] q = 0); always @(posedge clk) q <= (q + 1) % 10; endmodule"
    (tmp_path / "decade.v").write_text(text)
    network = load(tmp_path / "decade.v")
    assert len(network.source.reference().neurons) < 5000
    assert (Simulator(network).run([[]] * 12) @ [1, 2, 4, 8]).tolist() == [*range(10), 0, 1]


def test_data_and_included_files_are_read_and_never_overwritten(cli, tmp_path):
    files = {
        "r.hex": "1 2 3 4\n",
        "rtl/name.vh": 'parameter F = "../r.hex";\n',
        "rtl/rom.v": """module m(input [1:0] a, output [3:0] y);
            `include "name.vh"
            reg [3:0] rom [0:3]; initial $readmemh(F, rom); assign y = rom[a];
        endmodule""",
    }
    (tmp_path / "rtl").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    words = Simulator(load(tmp_path / "rtl/rom.v")).run([[0, 0], [1, 0], [0, 1], [1, 1]]) @ [1, 2, 4, 8]
    assert words.tolist() == [1, 2, 3, 4]
    for name in ("r.hex", "rtl/name.vh"):
        status, _, err = cli("sim", "rtl/rom.v", "-o", name)
        assert (status, (tmp_path / name).read_text()) == (2, files[name])
        assert "this is an input file" in err


def test_an_error_in_an_included_file_names_that_file(cli, tmp_path):
    (tmp_path / "part.vh").write_text("\nassign y = a &;\n")
    (tmp_path / "top.v").write_text('module m(input a, output y);\n`include "part.vh"\nendmodule')
    assert cli("info", "top.v").err.startswith("error: top.v: part.vh, line 2: syntax error")
