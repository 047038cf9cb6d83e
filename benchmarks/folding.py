"""Folded and convolutional models: their answers, their size against the estimate, and their rate on a board.

    python benchmarks/folding.py [answers | sizes | estimates | boards | large] [MODEL ...]

MP_HDL_CORPUS names the folder of benchmark files. `answers` runs the recorded samples through Verilator,
under stalls. `estimates` synthesizes random models, which the estimate was not fitted to. `boards` gives
no option but the board. `large` places the CIFAR-10 network on an ECP5, and times its `info`, Verilog and
checks. A MODEL is a file's name without `.onnx`, or for a random one `random-SEED`.
FINN needs Vivado, so its figures are those that were published, on UltraScale+.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from cpu_time import cpu_seconds
from printing import header, row
from random_models import kind_of, random_classifier, random_interval
from sizes import corpus, sized

import mp_hdl
from mp_hdl._support.arrays import as_numbers
from mp_hdl.api.info import info
from mp_hdl.dataflow.estimate import Cost
from mp_hdl.fpga import build_bitstream
from mp_hdl.ir.hardware_options import HardwareOptions
from mp_hdl.rtl.convert import to_verilog, verilog_text
from mp_hdl.rtl.hardware import Hardware, hardware_for
from mp_hdl.toolchain.flow import MappedNetlist
from tests.dataflow.shapes import network_of

INTERVALS = {
    "TFC_1W1A": (23, 131, 1000),
    "small_cnn": (784, 2500, 10_000),
    "unsw_nb15-mlp-w2a2": (50, 300, 2000),
    "kwsmlp_w3a3": (1000, 5000, 30_000),
    "cnv_w1a1": (14_407, 30_000, 60_000),
}
# The model, the family, the interval, and FINN's LUTs and block RAMs.
SIZES = [
    ("small_cnn", "ice40", 784, None),
    ("TFC_1W1A", "ice40", 200, None),
    ("TFC_1W1A", "ecp5", 100, None),
    ("TFC_1W1A", "gowin", 200, None),
    ("unsw_nb15-mlp-w2a2", "ice40", 400, None),
    ("kwsmlp_w3a3", "ecp5", 5000, None),
    ("TFC_1W1A", "xilinx", 23, "11,818 and 0"),
    ("cnv_w1a1", "xilinx", 14_407, "21,407 and 203"),
]
# Each family gets two models of each kind. The estimate was fitted to seeds below 108.
SEEDS = {
    "ice40": range(132, 140),
    "ecp5": range(108, 116),
    "gowin": range(116, 124),
    "xilinx": range(124, 132),
}
BOARDS = [
    ("TFC_1W1A", "icebreaker"),
    ("small_cnn", "icebreaker"),
    ("random-200", "icestick"),
    ("random-201", "icebreaker"),
    ("random-203", "tang-nano-9k"),
    ("random-204", "blackice-ii"),
]

# Each side stalls in a quarter of the ticks. `$random` is seeded, so runs repeat.
BENCH = """
module bench(input clk);
  reg [{beat_bits}-1:0] beats [0:{beats}-1];
  initial $readmemh("beats.hex", beats);
  reg in_valid = 0, out_ready = 0;
  wire in_ready, out_valid;
  wire [{answer_bits}-1:0] y;
  integer sent = 0, answered = 0, ticks = 0;
  wire passes = in_valid && in_ready;
  dut dut(.clk(clk), .rst(1'b0), .x(beats[sent]), .y(y),
    .in_valid(in_valid), .in_ready(in_ready), .out_valid(out_valid), .out_ready(out_ready));
  always @(posedge clk) begin
    sent <= sent + passes;
    if (passes || !in_valid) in_valid <= sent + passes < {beats} && $random % 4 != 0;
    out_ready <= $random % 4 != 0 && ticks / {interval} % 8 != 5;
    if (out_valid && out_ready) begin
      $display("%b", y);
      answered <= answered + 1;
    end
    ticks <= ticks + 1;
    if (answered == {samples} || ticks == {patience}) $finish;
  end
endmodule
"""
MAIN = """
#include "Vbench.h"
int main() {
  Verilated::randSeed(1);
  for (Vbench bench; !Verilated::gotFinish(); bench.clk = !bench.clk) bench.eval();
}
"""


def loaded(name: str) -> mp_hdl.Network:
    if name.startswith("random-"):
        return network_of(random_classifier(int(name.removeprefix("random-"))))
    return mp_hdl.load(corpus() / "qonnx" / f"{name}.onnx")


def recorded(name: str) -> tuple[np.ndarray, np.ndarray]:
    """The samples, and the outputs that the qonnx executor gave for them."""
    expected = np.load(corpus() / "qonnx" / f"{name.replace('TFC_1W1A', 'tfc_1w1a')}_expected.npz")
    samples = expected.get("samples", np.load(corpus() / "qonnx/mnist500.npz")["images"])
    outputs = expected["sums" if "sums" in expected else "outputs"]
    return samples / np.float32(255) if samples.dtype == np.uint8 else samples, outputs


def in_verilator(hardware: Hardware, rows: np.ndarray, folder: str) -> np.ndarray:
    """The folder serves again, so that Verilator's own library is compiled once."""
    flow = hardware.dataflow
    assert flow
    beats = np.pad(rows, [(0, 0), (0, flow.beats * flow.beat_bits - rows.shape[1])]).reshape(
        -1, flow.beat_bits
    )
    bench = BENCH.format(
        beat_bits=flow.beat_bits,
        beats=len(beats),
        answer_bits=len(flow.model.outputs),
        samples=len(rows),
        interval=flow.interval,
        patience=4 * (len(rows) * flow.interval + flow.latency),
    )
    files = {"dut.v": verilog_text(hardware), "bench.v": bench, "main.cpp": MAIN}
    for name, text in files.items():
        Path(folder, name).write_text(text)
    Path(folder, "beats.hex").write_text("".join(f"{beat:x}\n" for beat in as_numbers(beats)))
    command = ["verilator", "--cc", "--exe", "--build", "--top-module", "bench", "-Wno-fatal", *files]
    quick = ["-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0"]
    subprocess.run([*command, *quick], cwd=folder, check=True, capture_output=True)
    lines = subprocess.check_output([Path(folder, "obj_dir/Vbench")], cwd=folder, text=True).splitlines()
    return np.array([list(map(int, line[::-1])) for line in lines if line.isdigit()], np.uint8)


def answers(wanted: Callable[[str], bool]) -> None:
    header("Model", "Interval asked", "Interval", "Samples", "As recorded")
    folder = tempfile.TemporaryDirectory()
    for name, intervals in sized(INTERVALS, {"TFC_1W1A": (131,)}).items():
        if not wanted(name):
            continue
        network, (samples, outputs) = loaded(name), recorded(name)
        model = network.source
        for interval in intervals:
            hardware = hardware_for(network, HardwareOptions(name="dut", interval=interval))
            decoded = model.decode(in_verilator(hardware, model.encode(samples), folder.name))
            expected = outputs.argmax(axis=1) if model.answer == "class" else outputs
            right = np.isclose(decoded, expected).reshape(len(samples), -1).all(axis=1)
            row(name, interval, hardware.dataflow.interval, len(samples), int(right.sum()))
            assert right.all()
    folder.cleanup()


def estimated_and_real(name: str, family: str, interval: int) -> tuple[Cost, Cost]:
    hardware = hardware_for(loaded(name), HardwareOptions(family=family, interval=interval))
    netlist = MappedNetlist.synthesize(verilog_text(hardware), hardware.plan.target)
    return hardware.dataflow.cost, Cost(netlist.cells, netlist.block_rams)


def sizes(wanted: Callable[[str], bool]) -> None:
    header(
        "Model", "Family", "Interval", "Cells", "Estimate", "Block RAMs", "Estimate", "FINN's LUTs and RAMs"
    )
    for name, family, interval, finn in sized(SIZES, [("TFC_1W1A", "ice40", 4000, None)]):
        if wanted(name):
            estimate, real = estimated_and_real(name, family, interval)
            row(name, family, interval, real.cells, round(estimate.cells), real.rams, estimate.rams, finn)


def estimates(wanted: Callable[[str], bool]) -> None:
    header("Model", "Kind", "Family", "Interval", "Cells", "Estimate", "Error", "Block RAMs", "Estimate")
    for family, seeds in sized(SEEDS, {"ice40": [2]}).items():
        for seed in seeds:
            if wanted(name := f"random-{seed}"):
                interval = random_interval(random_classifier(seed), seed)
                estimate, real = estimated_and_real(name, family, interval)
                cells = real.cells, round(estimate.cells), f"{estimate.cells / real.cells - 1:+.0%}"
                row(name, kind_of(seed), family, interval, *cells, real.rams, estimate.rams)


def boards(wanted: Callable[[str], bool]) -> None:
    pairs = sized(BOARDS, [("random-2", "icestick")])
    place([(name, board) for name, board in pairs if wanted(name)])


def place(pairs: list[tuple[str, str]]) -> None:
    """Building fails if a design does not fit its board, or misses the board's clock."""
    header("Model", "Board", "Interval", "Cells, with the link", "Of", "MHz", "Samples a second")
    for name, board in pairs:
        with tempfile.TemporaryDirectory() as folder:
            built = build_bitstream(loaded(name), board, folder, serial=True)
        interval = built.layout.dataflow.interval
        row(name, board, interval, built.cells, built.capacity, built.mhz, round(built.mhz * 1e6 / interval))


def large(wanted: Callable[[str], bool]) -> None:
    name, intervals = sized(("cnv_w1a1", (1024, 14_407)), ("small_cnn", (784,)))
    header(name, "Interval", "CPU seconds")
    jobs = {
        "info": info,
        "Verilog": lambda path, **options: to_verilog(mp_hdl.load(path), **options),
        "Verilog, checks and proofs": mp_hdl.verify,
    }
    for label, job in jobs.items():
        for interval in intervals:
            start = cpu_seconds()
            job(corpus() / "qonnx" / f"{name}.onnx", interval=interval)
            row(label, interval, cpu_seconds() - start)
    place([(name, sized("ulx3s-85f", "icebreaker"))])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (answers, sizes, estimates, boards, large)}
    names = [word for word in sys.argv[1:] if word not in parts]
    chosen = [word for word in sys.argv[1:] if word in parts]
    for part in chosen or sized(["answers", "sizes", "estimates", "boards"], ["estimates"]):
        parts[part](lambda name: name in names or not names)
