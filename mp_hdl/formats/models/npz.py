"""Layers as plain arrays: `w0`, `t0`, `w1`, `t1` and so on, from Python or from a NumPy `.npz` file."""

import io
import math
import re
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, is_zipfile

import numpy as np
from numpy.typing import NDArray

from ..._support.files import read_bytes
from ...errors import InputError, located, shown
from ...frontends.trained.answers import biased_classes
from ...frontends.trained.encoding import Encoder
from ...frontends.trained.input_type import InputType
from ...frontends.trained.quantized import Entry
from ...ir.layers import Activation, Dense
from ...ir.model import Model
from ...ir.number_format import BINARY, BIPOLAR, Integers, NumberFormat, Scaling
from ...ir.options import ReadOptions
from ...limits import MAX_FILE_BYTES, MAX_PORTS, MAX_WEIGHT, check_limit

_KEY = re.compile(r"(w|t|b|lowest)(0|[1-9][0-9]{0,8})")
_SETTINGS = ("bipolar", "input_type")
_MAX_ROW_WEIGHT = MAX_WEIGHT // 8  # Leaves room to double a bipolar sum and to subtract two sums.
_MAX_BIAS = 2**40
_FLOAT64_ROUNDING = 2.0**-50


def read_source(path: Path, options: ReadOptions) -> Model:
    file = io.BytesIO(read_bytes(path))
    if not is_zipfile(file):
        raise InputError("this is not an archive of arrays, such as numpy.savez writes")
    file.seek(0)
    try:
        with np.load(file, allow_pickle=False) as archive:
            size = sum(member.file_size for member in archive.zip.infolist())
            check_limit("the arrays' size in bytes", size, MAX_FILE_BYTES)
            arrays = dict(archive)
    except (ValueError, EOFError, MemoryError, RuntimeError, BadZipFile, zlib.error) as error:
        cause = "they hold Python objects, which are never unpickled" if "pickle" in str(error) else error
        raise InputError(f"the arrays cannot be read: {cause}") from None
    return model_of(path.stem, arrays, options)


def model_of(name: str, arrays: Mapping[str, Any], options: ReadOptions) -> Model:
    count = _count_layers(arrays)
    with located("bipolar"):
        flag = _numbers(arrays.get("bipolar", False))
        if flag.size != 1 or flag.item() not in (0, 1):
            raise InputError(f"must be True or False, not {shown(flag.tolist())}")
    bit = BIPOLAR if flag.item() else BINARY
    in_file = str(np.asarray(arrays["input_type"]).astype(str)) if "input_type" in arrays else None
    input_type = InputType.declared(in_file, options.input_type) or InputType(bit)
    layers: list[Dense] = []
    format_, scale = input_type.format.widened, input_type.scale
    for number in range(count):
        with located(key := f"w{number}"):
            weights = _weights(_numbers(arrays[key]), len(layers[-1].weights) if layers else None, format_)
        with located(key := f"b{number}"):
            biases = _biases(_numbers(arrays.get(key, 0)), len(weights))
        activation = None
        if (key := f"t{number}") in arrays:
            with located(key):
                thresholds = _thresholds(_numbers(arrays[key]), biases, scale)
            with located(key := f"lowest{number}"):
                activation = Activation(thresholds, _format(arrays.get(key), thresholds.shape[1], bit))
        layers.append(Dense(weights, format_, activation))
        if activation:
            format_, scale, biases = activation.format, 1, 0 * biases
    shape = layers[0].input_shape
    check_limit("the number of inputs", shape[0], MAX_PORTS)
    encoder = Encoder(Entry(shape, None, (), input_type.quantizer()), shape, input_type)
    model = _answering(name, layers, Scaling(np.full(len(biases), float(scale)), biases), options.answer)
    return replace(model, encoder=encoder, input_scaling=encoder.scaling())


def _answering(name: str, layers: list[Dense], scaling: Scaling, answer: str | None) -> Model:
    """The model in which `y` holds the answer that is asked for, or else the usual one."""
    last, count = layers[-1], len(layers[-1].weights)
    if answer == "scores" or (answer is None and (last.activation or count == 1)):
        return Model(name, layers, "codes" if last.activation else "scores", output_scaling=scaling)
    if last.activation:
        layers = [*layers, Dense(np.eye(count, dtype=np.int64), last.output_format)]
    biases = scaling.offset / scaling.scale
    if count > 1:
        return Model(name, layers, "class", classes=biased_classes(biases, _FLOAT64_ROUNDING))
    above_zero = Activation(np.array([[math.floor(-biases[0]) + 1]]), BINARY)
    return Model(name, [*layers[:-1], replace(layers[-1], activation=above_zero)], "bit")


def _count_layers(arrays: Mapping[str, Any]) -> int:
    numbers = []
    for key in arrays:
        if match := _KEY.fullmatch(str(key)):
            numbers.append(int(match[2]))
        elif key not in _SETTINGS:
            raise InputError(
                "the arrays must be named w0, t0, b0, lowest0, w1, ..., bipolar and input_type, "
                f"not {shown(key)}"
            )
    last = max(numbers, default=0)
    for number in range(last + 1):
        if f"w{number}" not in arrays:
            raise InputError(f"w{number} is missing; layers are numbered from 0, without gaps")
        if f"t{number}" not in arrays and number < last:
            raise InputError(f"t{number} is missing; only the last layer may go without thresholds")
    if f"lowest{last}" in arrays and f"t{last}" not in arrays:
        raise InputError(f"lowest{last} is for a layer with thresholds, but t{last} is missing")
    return last + 1


def _numbers(value: Any) -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except ValueError:
        raise InputError("its rows must be equally long") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"must hold real numbers, not {array.dtype.name} values")
    return array


def _weights(array: NDArray[Any], inputs: int | None, format_: NumberFormat) -> Integers:
    if array.ndim != 2 or not array.size or inputs not in (None, array.shape[1]):
        hint = "; it may need transposing" if array.ndim == 2 and len(array) == inputs else ""
        raise InputError(f"must have the shape [out, {inputs or 'in'}], not {list(array.shape)}{hint}")
    real = array.astype(np.float64)
    if (wrong := ~np.isfinite(real) | (real != np.round(real))).any():
        at = np.argwhere(wrong)[0].tolist()
        raise InputError(f"weights must be integers, not {array.item(*at)} at {at}")
    check_limit("a weight's magnitude", int(abs(real).max()), _MAX_ROW_WEIGHT)
    largest = max(-format_.lowest, format_.highest)
    check_limit("the sum of a row's magnitudes", int(abs(real).sum(axis=1).max()), _MAX_ROW_WEIGHT // largest)
    return array.astype(np.int64)


def _biases(array: NDArray[Any], rows: int) -> NDArray[np.float64]:
    if array.ndim and array.shape not in ((rows,), (rows, 1), (1, rows)):
        raise InputError(f"must hold one bias for each of {rows} rows, not the shape {list(array.shape)}")
    biases = np.broadcast_to(array.ravel(), rows).astype(np.float64)
    if (wrong := ~(abs(biases) <= _MAX_BIAS)).any():
        raise InputError(f"a bias must be a number within ±{_MAX_BIAS:,}, not {biases[wrong][0]}")
    return biases


def _thresholds(array: NDArray[Any], biases: NDArray[np.float64], scale: float) -> Integers:
    """For each threshold, the least whole sum with which `scale * sum + bias` reaches it."""
    rows = len(biases)
    if not array.ndim or array.shape in ((rows,), (1, rows)):
        array = np.broadcast_to(array.reshape(-1, 1), (rows, 1))
    if array.ndim != 2 or len(array) != rows or not array.size:
        raise InputError(
            f"must hold one threshold for each of {rows} rows, or have the shape [{rows}, steps], "
            f"not {list(array.shape)}"
        )
    if np.isnan(array).any():
        raise InputError(f"thresholds must be numbers, not nan at [{np.isnan(array).any(axis=1).argmax()}]")
    if array.dtype.kind in "iu" and scale == 1 and not biases.any():  # Floats would round large integers.
        return np.sort(array.astype(object).clip(-MAX_WEIGHT, MAX_WEIGHT).astype(np.int64))
    real, bias = array.astype(np.float64), biases[:, np.newaxis]
    sums = np.ceil(np.clip(real - bias, -MAX_WEIGHT * scale, MAX_WEIGHT * scale) / scale)
    # Subtracting the bias may round otherwise than adding it does.
    too_low, too_high = scale * sums + bias < real, scale * (sums - 1) + bias >= real
    sums = sums + too_low - too_high
    return np.sort(sums.astype(np.int64))


def _format(lowest: Any, steps: int, bit: NumberFormat) -> NumberFormat:
    if lowest is None:
        return bit if steps == 1 else NumberFormat(0, steps)
    value = _numbers(lowest)
    if value.size != 1 or value.item() not in range(-steps, 1):
        raise InputError(f"must be one integer from {-steps} to 0, not {shown(value.tolist())}")
    return NumberFormat(int(value.item()), int(value.item()) + steps)
