"""The fast engine: small kernels, compiled by LLVM for this processor, that read a network from tables."""

from .engine import FastEngine

__all__ = ["FastEngine"]
