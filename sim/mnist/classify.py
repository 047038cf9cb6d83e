"""Classify handwritten digits with a binarised network: in the fast engine, then in its exported Verilog.

    python sim/mnist/classify.py TFC_1W1A.onnx digits.npz --verilator

The model is in github.com/fastmachinelearning/qonnx_model_zoo. The digits are an .npz file with the arrays
`images` (uint8, 28 x 28 or flat) and `labels`.
"""

import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import mp_hdl

BENCH = Path(__file__).with_name("bench.v").resolve()


def in_verilator(network: mp_hdl.Network, rows: np.ndarray) -> np.ndarray:
    """The answers of the exported Verilog, which bench.v feeds through its streams."""
    sizes = {"ROWS": len(rows), "INPUTS": len(network.inputs), "OUTPUTS": len(network.outputs)}
    with TemporaryDirectory() as name:
        folder = Path(name)
        mp_hdl.export(network, folder / "classifier.v", name="classifier", stream=True)
        # Verilog writes a bus with its last bit first.
        np.savetxt(folder / "samples.txt", rows[:, ::-1], "%d", delimiter="")
        # Optimising would take longer than a few hundred digits do.
        build = [
            "verilator",
            "--binary",
            "--output-split",
            "0",
            "-MAKEFLAGS",
            "OPT_FAST=-O0 OPT_GLOBAL=-O0",
            "-o",
            "bench",
        ]
        build += [*(f"-G{key}={size}" for key, size in sizes.items()), str(BENCH), "classifier.v"]
        for command in (build, [str(folder / "obj_dir" / "bench")]):
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        lines = (folder / "answers.txt").read_text().split()
    return np.array([list(map(int, line[::-1])) for line in lines], np.uint8)


def main() -> int:
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model")
    parser.add_argument("digits")
    parser.add_argument("--stages", type=int, help="pipeline each layer over this many ticks")
    parser.add_argument("--verilator", action="store_true", help="also run the exported Verilog")
    args = parser.parse_args()

    network = mp_hdl.load(args.model, stages=args.stages)
    print(f"{len(network.neurons)} neurons, {network.connections:,} connections, latency {network.latency}")
    with np.load(args.digits) as digits:
        rows, labels = network.source.encode(digits["images"]), digits["labels"]
    answers = mp_hdl.Simulator(network, engine="fast").run(rows)
    print(f"{np.sum(answers.argmax(axis=1) == labels)} of {len(labels)} digits are right")
    if args.verilator:
        agreeing = np.sum((in_verilator(network, rows) == answers).all(axis=1))
        print(f"the Verilog agrees on {agreeing} of {len(labels)}")
        return int(agreeing < len(labels))
    return 0


if __name__ == "__main__":
    sys.exit(main())
