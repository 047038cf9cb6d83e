"""A just-in-time compiler: kernels are written in Python, as LLVM IR, and compiled for this processor.

A kernel's Python function runs once, to emit instructions. So `for` and `if` act at compile time, while
`Kernel.loop` and the operators of `Value` act at run time.
"""

from __future__ import annotations

import ctypes
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from llvmlite import binding as llvm
from llvmlite import ir

Integer, Vector = ir.IntType, ir.VectorType
I1, I8, I16, I32, I64 = map(Integer, (1, 8, 16, 32, 64))

# A function that writes a kernel, and the constants that it takes after the `Kernel`.
Recipe = tuple[Any, ...]

_lock = threading.Lock()
_addresses: dict[tuple[Host, Recipe], int] = {}
_loaded: list[Any] = []  # Machine code lives as long as its LLVM engine.


class Host(NamedTuple):
    """The processor that the kernels are compiled for."""

    triple: str
    cpu: str
    features: str

    @classmethod
    def detect(cls) -> Host:
        """This processor, less the features that start with a word in `MP_HDL_CPU_OFF`."""
        off = tuple(os.environ.get("MP_HDL_CPU_OFF", "").replace(",", " ").split())
        try:
            found = llvm.get_host_cpu_features()
        except RuntimeError:  # LLVM cannot list them on every system.
            found = {}
        flags = sorted(
            f"+{name}" if on and not name.startswith(off) else f"-{name}" for name, on in found.items()
        )
        return cls(llvm.get_process_triple(), llvm.get_host_cpu_name(), ",".join(flags))

    def has(self, feature: str) -> bool:
        return f"+{feature}" in self.features.split(",")

    @property
    def vector_bytes(self) -> int:
        if self.has("avx512bw"):
            return 64
        return 32 if self.has("avx2") else 16


def _operator(name: str) -> Callable[[Value, Value | int], Value]:
    def apply(self: Value, other: Value | int) -> Value:
        operand = self.kernel.constant(self.type, other) if isinstance(other, int) else other
        return self.kernel.emit(name, self, operand)

    return apply


class Value:
    """An integer or a vector in a kernel. Addresses are 64-bit integers."""

    def __init__(self, kernel: Kernel, raw: Any) -> None:
        self.kernel, self.raw, self.type = kernel, raw, raw.type

    __add__, __sub__, __mul__ = _operator("add"), _operator("sub"), _operator("mul")
    __and__, __or__, __xor__ = _operator("and_"), _operator("or_"), _operator("xor")
    __lshift__, __rshift__ = _operator("shl"), _operator("lshr")

    def compare(self, relation: str, number: int) -> Value:
        return self.kernel.emit("icmp_signed", relation, self, self.kernel.constant(self.type, number))

    def choose(self, if_true: Value, if_false: Value) -> Value:
        return self.kernel.emit("select", self, if_true, if_false)

    def at_most(self, limit: Value) -> Value:
        return self.kernel.emit("icmp_signed", "<", self, limit).choose(self, limit)

    def cast(self, how: str, kind: Any) -> Value:
        return self.kernel.emit(how, self, kind)

    def shuffle(self, other: Value, picks: Sequence[int]) -> Value:
        return self.kernel.emit("shuffle_vector", self, other, Vector(I32, len(picks))(list(picks)))

    def broadcast(self, count: int) -> Value:
        single = self.cast("bitcast", Vector(self.type, 1))
        return single.shuffle(single, [0] * count)

    def load(self, kind: Any) -> Value:
        return self.kernel.emit("load", self.cast("inttoptr", ir.PointerType()), align=1, typ=kind)

    def store(self, value: Value) -> None:
        self.kernel.emit("store", value, self.cast("inttoptr", ir.PointerType()), align=1)

    def store_past_cache(self, value: Value) -> None:
        """A non-temporal store. The address must be a multiple of the value's size."""
        store = self.kernel.emit("store", value, self.cast("inttoptr", ir.PointerType())).raw
        store.set_metadata("nontemporal", store.module.add_metadata([I32(1)]))

    def entry(self, index: int) -> Value:
        """An entry of the table of 32-bit numbers at this address."""
        return (self + 4 * index).load(I32).cast("zext", I64)


class Variable:
    """A value that a loop changes. It ends up in a register."""

    def __init__(self, first: Value) -> None:
        self._kernel = first.kernel
        with self._kernel.builder.goto_entry_block():
            self._cell = self._kernel.builder.alloca(first.type)
        self.value = first

    @property
    def value(self) -> Value:
        return self._kernel.emit("load", self._cell)

    @value.setter
    def value(self, value: Value) -> None:
        self._kernel.emit("store", value, self._cell)


class Kernel:
    """A function being written. It takes 64-bit integers and returns one."""

    def __init__(self, host: Host, module: Any, name: str) -> None:
        self.host, self._module, self._name = host, module, name

    def arguments(self, count: int) -> list[Value]:
        function = ir.Function(self._module, ir.FunctionType(I64, [I64] * count), self._name)
        function.attributes.add("nounwind")
        self.builder = ir.IRBuilder(function.append_basic_block())
        return [Value(self, argument) for argument in function.args]

    def emit(self, instruction: str, *operands: Any, **options: Any) -> Value:
        raw = (operand.raw if isinstance(operand, Value) else operand for operand in operands)
        return Value(self, getattr(self.builder, instruction)(*raw, **options))

    def constant(self, kind: Any, number: int) -> Value:
        return Value(self, kind(number or None))  # None is LLVM's zeroinitializer.

    def intrinsic(self, name: str, result: Any, *operands: Value) -> Value:
        kind = ir.FunctionType(result, [operand.type for operand in operands])
        function = self._module.globals.get(name) or ir.Function(self._module, kind, name)
        return self.emit("call", function, [operand.raw for operand in operands])

    def call(self, address: Value, *operands: Value) -> Value:
        pointer = address.cast("inttoptr", ir.FunctionType(I64, [I64] * len(operands)).as_pointer())
        return self.emit("call", pointer, [operand.raw for operand in operands])

    def prefetch(self, address: Value) -> None:
        for_reading, into_every_cache, as_data = (self.constant(I32, number) for number in (0, 3, 1))
        pointer = address.cast("inttoptr", ir.PointerType())
        self.intrinsic("llvm.prefetch.p0", ir.VoidType(), pointer, for_reading, into_every_cache, as_data)

    @contextmanager
    def loop(self, stop: Value, step: int = 1) -> Iterator[Value]:
        """Like `for index in range(0, stop, step)`."""
        index = Variable(self.constant(I64, 0))
        body, after = self.builder.append_basic_block(), self.builder.append_basic_block()
        self.emit("cbranch", stop.compare(">", 0), body, after)
        self.builder.position_at_end(body)
        yield index.value
        index.value += step
        self.emit("cbranch", self.emit("icmp_signed", "<", index.value, stop), body, after)
        self.builder.position_at_end(after)


def addresses(host: Host, recipes: Sequence[Recipe]) -> list[int]:
    """Where each recipe's machine code is. A process compiles each once."""
    with _lock:
        if new := [recipe for recipe in dict.fromkeys(recipes) if (host, recipe) not in _addresses]:
            machine = target_machine(host)
            engine = llvm.create_mcjit_compiler(write_module(host, new, machine), machine)
            engine.finalize_object()
            _loaded.append(engine)
            for number, recipe in enumerate(new):
                _addresses[host, recipe] = engine.get_function_address(f"kernel{number}")
        return [_addresses[host, recipe] for recipe in recipes]


@cache
def function(host: Host, arguments: int, *recipe: Any) -> Callable[..., int]:
    """A kernel to call from Python. Other threads run meanwhile."""
    return ctypes.CFUNCTYPE(*[ctypes.c_int64] * (1 + arguments))(addresses(host, [recipe])[0])


def target_machine(host: Host) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(host.triple)
    return target.create_target_machine(cpu=host.cpu, features=host.features, opt=1, jit=True)


def write_module(host: Host, recipes: Sequence[Recipe], machine: Any) -> Any:
    source = ir.Module()
    source.triple = host.triple
    for number, (write, *constants) in enumerate(recipes):
        kernel = Kernel(host, source, f"kernel{number}")
        kernel.emit("ret", write(kernel, *constants))
    module = llvm.parse_assembly(str(source))
    module.verify()
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    return module
