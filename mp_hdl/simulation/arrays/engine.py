"""Runs rows of `x` through a model's steps, in chunks that stay in the processor's cache."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._support.arrays import Bits, packed, unpacked
from ...ir.layers import Dense, Layer, MaxPool
from ...ir.model import Model
from ..buffers import aligned_empty
from ..engines import Stepper
from ..jit import Host, function
from . import kernels
from .layout import ArrayLayout, as_image, input_image
from .reading import RowReader
from .steps import Buffer, PoolingStep, SummingStep

_CHUNK_BYTES = 2**19
_SCRATCH_BYTES = 2048  # The sums of one block


class _Workspace:
    """A buffer for each layout, and the addresses that kernels take."""

    def __init__(self, buffers: list[Buffer]) -> None:
        self.buffers, self._scratch = buffers, aligned_empty(_SCRATCH_BYTES)
        self.addresses, self.scratch = [buffer.ctypes.data for buffer in buffers], self._scratch.ctypes.data


class ArrayEngine:
    def __init__(self, model: Model) -> None:
        self._model, host = model, Host.detect()
        self._layouts = layouts = _layouts(model, host)
        starts_dense = isinstance(model.layers[0], Dense)
        # A dense layer takes its input a few rows at a time, so that need not fit the cache.
        largest = max(
            layouts[0].sample_bytes // (8 if starts_dense else 1),
            *(each.sample_bytes for each in layouts[1:]),
        )
        self._chunk = max(_CHUNK_BYTES // largest // kernels.ROWS_IN_A_TURN, 1) * kernels.ROWS_IN_A_TURN
        self._steps = [
            PoolingStep(layer, *layouts[at : at + 2])
            if isinstance(layer, MaxPool)
            else SummingStep(
                layer, layouts[at], layouts[at + 1], host, self._chunk, prefetches=starts_dense and at == 0
            )
            for at, layer in enumerate(model.layers)
        ]
        first = self._steps[0]
        self._reader = RowReader(
            model, layouts[0], host, first if starts_dense and isinstance(first, SummingStep) else None
        )
        self._pick = function(host, 7, kernels.pick_classes)
        self._biases = np.ascontiguousarray(model.classes.bias if model.classes else [], np.int64)
        self._idle: list[_Workspace] = []

    def stepper(self, *, is_packed: bool) -> Stepper:
        """Every answer comes beside its sample."""

        def advance(streams: Bits, results: Bits) -> None:
            try:  # Other threads may be running too, each in a workspace of its own.
                space = self._idle.pop()
            except IndexError:
                space = _Workspace([layout.buffer(self._chunk) for layout in self._layouts])
            for rows, answers in zip(streams, results, strict=True):
                for start in range(0, len(rows), self._chunk):
                    bits = self._run(rows[start : start + self._chunk], space, is_packed)
                    answers[start : start + self._chunk] = packed(bits) if is_packed else bits
            self._idle.append(space)

        return Stepper(advance, 0)

    def _run(self, rows: Bits, space: _Workspace, is_packed: bool) -> Bits:
        count, buffers, addresses = len(rows), space.buffers, space.addresses
        for at in range(self._read(rows, space, is_packed), len(self._steps)):
            if isinstance(step := self._steps[at], PoolingStep):
                step(buffers[at][:count], buffers[at + 1][:count])
            else:
                step(addresses[at], addresses[at + 1], count, space.scratch)
        return self._answers(buffers[-1][:count])

    def _read(self, rows: Bits, space: _Workspace, is_packed: bool) -> int:
        """Take in the rows, and return the number of steps that have run meanwhile."""
        model, layout, count = self._model, self._layouts[0], len(rows)
        if is_packed and layout.width == 1:
            space.buffers[0][:count, 0, 0, : rows.shape[1]] = rows
            return 0
        if is_packed:
            rows = unpacked(rows, model.input_count * model.input_format.bits)
        if isinstance(model.layers[0], Dense):
            self._reader(rows, space.addresses[0], space.addresses[1], space.scratch)
            return 1
        flat = self._reader.flat.buffer(count + kernels.ROWS_IN_A_TURN)
        self._reader(rows, flat.ctypes.data, flat.ctypes.data, space.scratch)
        images = flat[:count, 0, 0, : model.input_count].reshape(count, *layout.shape)
        layout.inside(space.buffers[0])[:count, ..., : layout.shape[2]] = images
        return 0

    def _answers(self, buffer: Buffer) -> Bits:
        model, layout, count = self._model, self._layouts[-1], len(buffer)
        if model.classes and not model.classes.scoring:
            answers = np.empty((count, model.output_count), np.uint8)
            source, target, biases = buffer.ctypes.data, answers.ctypes.data, self._biases.ctypes.data
            self._pick(
                source, layout.sample_bytes, target, count, model.output_count, model.classes.gain, biases
            )
            return answers
        values = buffer[..., : layout.shape[2]].reshape(count, model.output_count)
        if model.classes:
            winners = model.classes.ranks(values).argmax(axis=1)
            values = winners[:, np.newaxis] == np.arange(model.output_count)
        return model.output_format.to_bits(values)


def _layouts(model: Model, host: Host) -> list[ArrayLayout]:
    """The layout ahead of each layer, and after the last."""
    layers = model.layers
    layouts = [ArrayLayout(as_image(layers[-1].output_shape), 64)]
    for at, layer in reversed(list(enumerate(layers))):
        shape = input_image(layer, layers[at - 1] if at else None)
        if isinstance(layer, MaxPool):
            layouts.append(replace(layouts[-1], shape=shape, padding=(0, 0, 0, 0)))
            continue
        layouts.append(ArrayLayout.read_by(layer, shape, host, as_bits=_can_arrive_as_bits(layers, at)))
    return layouts[::-1]


def _can_arrive_as_bits(layers: Sequence[Layer], at: int) -> bool:
    """Whether a layer's input can be packed a bit for each value: only thresholds and `RowReader` do that."""
    if writers := [layer for layer in layers[:at] if not isinstance(layer, MaxPool)]:
        return writers[-1].activation is not None
    return at == 0 and isinstance(layers[0], Dense) and not layers[0].input_format.signed
