"""The fast engine: a levelized, table-driven simulator whose small kernels LLVM compiles for this processor.

`program` unrolls a network into the threshold gates of one sample. A program can then run in three ways,
and `engine` picks the cheapest by the estimates in `methods`:

- `slices`: bit-sliced, with up to 512 streams in a vector. `segments` cuts one long stream up for it.
  `stubborn` finds any state that the network never forgets, and `forecast` works that out ahead.
- `blocks`: one stream, with up to 64 gates in a vector.
- `gates`: one stream, one gate at a time. The slices use the same tables, with wider words.

The kernels are written and compiled with `simulation/jit.py`.
A cycle here is always the processor's, never the design's.
"""

from .engine import FastEngine

__all__ = ["FastEngine"]
