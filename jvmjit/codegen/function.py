"""Builds one LLVM function as text, with the lowerings that both tiers share.

Java code passes every value in an integer register, with the Method in the static chain register,
and returns the value and any exception in two.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from jvmjit._runtime import ffi, lib
from jvmjit.frontend.arithmetic import Number, to_bits
from jvmjit.frontend.descriptors import Kind
from jvmjit.records.steps import Step, Steps

from .arithmetic import TEMPLATES, TYPES

WORD_TYPES = {"I": "i32", "J": "i64", "F": "i32", "D": "i64", "L": "i32", "V": "i32"}
MEMORY_TYPES = TYPES | {"Z": "i8", "B": "i8", "C": "i16", "S": "i16"}
_ALIGNMENTS = {"i8": 1, "i16": 2, "i32": 4, "float": 4, "i64": 8, "double": 8}
_WIDENING = {"Z": "zext", "B": "sext", "C": "zext", "S": "sext"}

Typed = tuple[str, str]  # an LLVM type and a value


def result_type(kind: Kind) -> str:
    return f"{{{WORD_TYPES[kind]}, i32}}"


def literal(kind: Kind, value: Number) -> str:
    if kind in "FD":
        return f"0x{to_bits('D', value) & (1 << 64) - 1:016X}"
    return str(value)


def offset_of(struct: str, *path: str) -> int:
    offset: int = ffi.offsetof(struct, *path)
    return offset


def typed_list(values: Sequence[Typed]) -> str:
    return ", ".join([f"{llvm_type} {value}" for llvm_type, value in values])


@dataclass
class Unit:
    """A function's IR, and what its CodeTable needs besides the machine code."""

    name: str
    tier: int
    entry: int
    steps: Steps
    text: str = ""
    declarations: set[str] = field(default_factory=set)
    # By statepoint id: the method, the bci, and 1 + the caller's id or else 0.
    positions: list[tuple[Step, int, int]] = field(default_factory=list)
    traps: list[dict[str, Any]] = field(default_factory=list)
    recipe: bytes = b""


class FunctionBuilder:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.lines: list[str] = []
        self.origins: dict[int, Any] = {}  # for the tools: what the lines from a number on are for
        self.label = "entry"
        self._count = 0

    def finish(self, result: Kind, parameters: Sequence[Typed], attributes: str = "") -> None:
        # A comdat gives the function and its jump tables sections of their own.
        name = self.unit.name
        self.unit.text = (
            f"${name} = comdat any\n"
            f"define dso_local {result_type(result)} @{name}({typed_list(parameters)})"
            " null_pointer_is_valid"  # Unsafe reaches native memory as an offset from null
            f' nounwind noredzone "frame-pointer"="all" {attributes} comdat {{\nentry:\n'
            + "\n".join(self.lines)
            + "\n}\n"
        )

    def emit(self, instruction: str) -> None:
        self.lines.append(instruction)

    def attribute_to(self, origin: object) -> None:
        self.origins[len(self.lines)] = origin

    def value(self, instruction: str) -> str:
        self._count += 1
        name = f"%t{self._count}"
        self.lines.append(f"{name} = {instruction}")
        return name

    def new_label(self, hint: str = "n") -> str:
        self._count += 1
        return f"{hint}{self._count}"

    def start(self, label: str) -> None:
        self.label = label
        self.lines.append(label + ":")

    def leave_if(self, condition: str, label: str, note: str = "") -> None:
        """Branches to the label, or else goes on in a new block."""
        rest = self.new_label()
        self.emit(f"br i1 {condition}, label %{label}, label %{rest}{note}")
        self.start(rest)

    def symbol(self, step: Step, offset: int = 0) -> str:
        """A pointer whose address is a step's value."""
        name = f"@{self.unit.name}.{step}"
        self.unit.declarations.add(f"{name} = external dso_local global i8")
        return f"getelementptr(i8, ptr {name}, i64 {offset})" if offset else name

    def address(self, step: Step) -> str:
        return f"ptrtoint(ptr {self.symbol(step)} to i32)"

    def runtime_call(
        self,
        name: str,
        result: str,
        *arguments: Typed,
        attributes: str = "",
        suffix: str = "",
        marker: str = "notail",
    ) -> str:
        """Each signature has a symbol of its own, which the linker maps to the one function."""
        types = [llvm_type for llvm_type, _ in arguments]
        symbol = f'@"{name}:{result}:{".".join(types)}"'
        self.unit.declarations.add(
            f"declare dso_local {result} {symbol}({', '.join(types)}) nounwind"
        )
        call = f"{marker} call {result} {symbol}({typed_list(arguments)}) {attributes}{suffix}"
        if result != "void":
            return self.value(call)
        self.emit(call)
        return ""

    def expand(self, template: Sequence[str], operands: Sequence[str]) -> str:
        results: dict[str, str] = {}
        for letter, instruction in zip("abcdefghijklmnop", template, strict=False):
            results[letter] = result = self.value(instruction.format(*operands, **results))
        return result

    def compute(self, operation: str, operands: Sequence[str]) -> str:
        return self.expand(TEMPLATES[operation], operands)

    def to_word(self, kind: Kind, value: str) -> Typed:
        if kind in "FD":
            value = self.value(f"bitcast {TYPES[kind]} {value} to {WORD_TYPES[kind]}")
        return WORD_TYPES[kind], value

    def from_word(self, kind: Kind, word: str) -> str:
        return (
            self.value(f"bitcast {WORD_TYPES[kind]} {word} to {TYPES[kind]}")
            if kind in "FD"
            else word
        )

    def offset(self, pointer: str, offset: int | str) -> str:
        return self.value(f"getelementptr i8, ptr {pointer}, i64 {offset}") if offset else pointer

    def record_pointer(self, address: str) -> str:
        return self.value(f"inttoptr i32 {address} to ptr")

    def object_pointer(self, reference: str) -> str:
        wide = self.value(f"zext i32 {reference} to i64")
        return self.value(
            f"inttoptr i64 {self.value(f'shl nuw nsw i64 {wide}, {lib.REFERENCE_SHIFT}')} to ptr"
        )

    def load(
        self, letter: str, pointer: str, order: str = "", notes: str = "", is_aligned: bool = True
    ) -> str:
        t = MEMORY_TYPES[letter]
        place = f"ptr {pointer} {order}, align {_ALIGNMENTS[t] if is_aligned else 1}{notes}"
        loaded = self.value(f"load {order and 'atomic '}{t}, {place}")
        return (
            self.value(f"{_WIDENING[letter]} {t} {loaded} to i32")
            if letter in _WIDENING
            else loaded
        )

    def store(
        self,
        letter: str,
        pointer: str,
        value: str,
        order: str = "",
        notes: str = "",
        is_aligned: bool = True,
    ) -> None:
        t = MEMORY_TYPES[letter]
        if letter in _WIDENING:
            value = self.value(f"trunc i32 {value} to {t}")
        place = f"ptr {pointer} {order}, align {_ALIGNMENTS[t] if is_aligned else 1}{notes}"
        self.emit(f"store {order and 'atomic '}{t} {value}, {place}")

    def mark_card(self, pointer: str, notes: str = "") -> None:
        card = self.value(
            f"lshr i64 {self.value(f'ptrtoint ptr {pointer} to i64')}, {lib.CARD_SHIFT}"
        )
        self.emit(
            f"store i8 1, ptr {self.offset(f'inttoptr(i64 {lib.CARD_TABLE} to ptr)', card)}{notes}"
        )

    def call_java(
        self, method: str, words: Sequence[Typed], result: Kind, suffix: str = "", order: str = ""
    ) -> tuple[str, str]:
        """Calls through a Method's entry. Returns the result, as a word, and the exception."""
        entry = self.value(f"load {order and 'atomic '}ptr, ptr {method} {order}, align 8")
        arguments = typed_list([("ptr nest", method), *words])
        pair = self.value(f"notail call {result_type(result)} {entry}({arguments}){suffix}")
        return self.split(result, pair)

    def split(self, result: Kind, pair: str) -> tuple[str, str]:
        word = self.value(f"extractvalue {result_type(result)} {pair}, 0") if result != "V" else "0"
        return word, self.value(f"extractvalue {result_type(result)} {pair}, 1")

    def return_pair(self, result: Kind, word: str, exception: str) -> None:
        t = result_type(result)
        first = self.value(f"insertvalue {t} undef, {WORD_TYPES[result]} {word}, 0")
        self.emit(f"ret {t} {self.value(f'insertvalue {t} {first}, i32 {exception}, 1')}")
