"""Structured code as LLVM IR text. Variables are stack slots, which LLVM turns into phis."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple


class Type(NamedTuple):
    """An integer, or a vector of them."""

    bits: int
    lanes: int = 0

    def __str__(self) -> str:
        return f"<{self.lanes} x i{self.bits}>" if self.lanes else f"i{self.bits}"


I8, I32, I64, I128 = Type(8), Type(32), Type(64), Type(128)


def _binary(instruction: str) -> Callable[[Value, Value | int], Value]:
    def operate(a: Value, b: Value | int) -> Value:
        result = a.type._replace(bits=1) if instruction.startswith("icmp") else a.type
        return a.code.value(result, f"{instruction} {a}, {a.like(b).name()}")

    return operate


class Value:
    """Arithmetic wraps, `>>` shifts zeros in, and comparisons are signed."""

    def __init__(self, code: Code, type: Type, name: str) -> None:
        self.code, self.type, self._name = code, type, name

    __add__, __sub__, __mul__ = _binary("add"), _binary("sub"), _binary("mul")
    __and__, __or__, __xor__ = _binary("and"), _binary("or"), _binary("xor")
    __lshift__, __rshift__ = _binary("shl"), _binary("lshr")
    __lt__, __le__ = _binary("icmp slt"), _binary("icmp sle")
    __gt__, __ge__ = _binary("icmp sgt"), _binary("icmp sge")
    equals, differs = _binary("icmp eq"), _binary("icmp ne")

    def __rsub__(self, other: int) -> Value:
        return self.like(other) - self

    def __bool__(self) -> bool:
        raise TypeError("not known until the kernel runs: use Code.when")

    def __str__(self) -> str:
        return f"{self.type} {self.name()}"

    def name(self) -> str:
        return self._name

    def like(self, other: Value | int) -> Value:
        return other if isinstance(other, Value) else self.code.constant(other, self.type)

    def resized(self, bits: int, is_signed: bool = False) -> Value:
        if bits == self.type.bits:
            return self
        widening = "sext" if is_signed else "zext"
        return self.cast(
            self.type._replace(bits=bits), "trunc" if bits < self.type.bits else widening
        )

    def cast(self, type: Type, instruction: str = "bitcast") -> Value:
        return self.code.value(type, f"{instruction} {self} to {type}")

    def apply(self, intrinsic: str, *others: Value | int) -> Value:
        return self.code.call(self.type, "llvm." + intrinsic, self, *map(self.like, others))

    def opaque(self) -> Value:
        """The same value, hidden from LLVM's algebra."""
        return self.code.value(self.type, f'call {self.type} asm "", "=r,0"({self}) memory(none)')

    def trailing_zeros(self) -> Value:
        """Of a value that is not 0."""
        return self.apply("cttz", self.code.constant(1, Type(1)))

    def choose(self, if_true: Value, if_false: Value | int) -> Value:
        return self.code.value(if_true.type, f"select {self}, {if_true}, {if_true.like(if_false)}")

    def shuffled(self, lanes: Iterable[int], second: Value | int = 0) -> Value:
        """Numbers beyond this vector's lanes are those of the second."""
        order = self.code.vector(32, lanes)
        result = Type(self.type.bits, order.type.lanes)
        return self.code.value(result, f"shufflevector {self}, {self.like(second)}, {order}")

    def repeated(self, lanes: int) -> Value:
        return self.cast(Type(self.type.bits, 1)).shuffled([0] * lanes)

    def as_bits(self) -> Value:
        """A vector of conditions as a 64-bit mask."""
        return self.cast(Type(self.type.lanes)).resized(64)


class Pointer:
    def __init__(self, code: Code, name: str) -> None:
        self._code, self._name = code, name

    def __str__(self) -> str:
        return f"ptr {self._name}"

    def __add__(self, offset: Value | int) -> Pointer:
        step = self._code.word(offset)
        return Pointer(self._code, self._code.assign(f"getelementptr i8, {self}, {step}"))

    def __sub__(self, offset: Value | int) -> Pointer:
        return self + (0 - offset)

    def load(self, type: Type) -> Value:
        return self._code.value(type, f"load {type}, {self}, align 1")

    def store(self, value: Value) -> None:
        self._code.lines.append(f"store {value}, {self}, align 1")


class Variable(Value):
    """Each use reads it anew."""

    def __init__(self, first: Value) -> None:
        super().__init__(first.code, first.type, "")
        self._slot = first.code.reserve(str(first.type))
        self.set(first)

    def name(self) -> str:
        return self._slot.load(self.type).name()

    def set(self, value: Value) -> None:
        self._slot.store(value)


class Code:
    """The body of one function."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.definitions: set[str] = set()  # of the functions that it calls
        self._count = 0

    def _new_name(self) -> str:
        self._count += 1
        return f"k{self._count}"

    def assign(self, instruction: str) -> str:
        name = "%" + self._new_name()
        self.lines.append(f"{name} = {instruction}")
        return name

    def value(self, type: Type, instruction: str) -> Value:
        return Value(self, type, self.assign(instruction))

    def constant(self, number: int, type: Type) -> Value:
        return Value(self, type, f"splat (i{type.bits} {number})" if type.lanes else str(number))

    def word(self, number: Value | int) -> Value:
        return number if isinstance(number, Value) else self.constant(number, I64)

    def vector(self, bits: int, numbers: Iterable[int]) -> Value:
        lanes = [f"i{bits} {number}" for number in numbers]
        return Value(self, Type(bits, len(lanes)), f"<{', '.join(lanes)}>")

    def reserve(self, llvm_type: str) -> Pointer:
        name = "%" + self._new_name()
        self.lines.insert(0, f"{name} = alloca {llvm_type}")
        return Pointer(self, name)

    def call(self, result: Type, function: str, *arguments: Value | Pointer) -> Value:
        return self.value(result, f"call {result} @{function}({', '.join(map(str, arguments))})")

    def copy(self, target: Pointer, source: Pointer, size: Value) -> None:
        self.lines.append(f"call void @llvm.memcpy.p0.p0.i64({target}, {source}, {size}, i1 false)")

    def leave(self, result: Value | int) -> None:
        self.lines += [f"ret {self.word(result)}", self._new_name() + ":"]

    @contextmanager
    def when(self, condition: Value) -> Iterator[None]:
        then, rest = self._new_name(), self._new_name()
        self.lines += [f"br {condition}, label %{then}, label %{rest}", then + ":"]
        yield
        self.lines += [f"br label %{rest}", rest + ":"]

    @contextmanager
    def repeat_while(self, condition: Callable[[], Value]) -> Iterator[None]:
        head = self._new_name()
        self.lines += [f"br label %{head}", head + ":"]
        with self.when(condition()):
            yield
            self.lines += [f"br label %{head}", self._new_name() + ":"]

    @contextmanager
    def count(self, start: Value | int, end: Value, step: int = 1) -> Iterator[Value]:
        index = Variable(self.word(start))
        with self.repeat_while(lambda: index < end):
            yield index
            index.set(index + step)
