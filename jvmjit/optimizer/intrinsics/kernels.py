"""Calls of the code generator's kernels, which check nothing: every range is guarded here."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from jvmjit._runtime import lib
from jvmjit.frontend.descriptors import BYTES_OF_LETTER, INT, LONG

from ..ir import Node
from .registry import Declined, non_null, speculate

if TYPE_CHECKING:
    from ..parser import Parser


class Place(NamedTuple):
    base: Node
    offset: Node  # in bytes


def _as_node(p: Parser, value: Node | int) -> Node:
    return value if isinstance(value, Node) else p.constant(INT, value)


def require_extension(p: Parser, name: str) -> None:
    if name not in p.c.cpu_features:
        raise Declined


def first_element(p: Parser, array: Node) -> Place:
    return Place(non_null(p, array), p.constant(LONG, lib.ARRAY_BASE))


def elements(
    p: Parser, letter: str, array: Node, start: Node | int, count: Node | int, is_text: bool = False
) -> Place:
    """Guards that the array has them. With `is_text` they are the chars in a string's bytes."""
    array, start, count = non_null(p, array), _as_node(p, start), _as_node(p, count)
    length = p.array_length(array)
    if is_text:
        length = p.compute("ishr", length, p.constant(INT, 1))
    speculate(
        p,
        p.b.test("ge", p.compute("ior", start, count), p.constant(INT, 0)),
        p.b.test("le", count, p.compute("isub", length, start)),
    )
    scaled = p.compute("lmul", p.compute("i2l", start), p.constant(LONG, BYTES_OF_LETTER[letter]))
    return Place(array, p.compute("ladd", scaled, p.constant(LONG, lib.ARRAY_BASE)))


def _operands(p: Parser, arguments: tuple[Place | Node | int, ...]) -> list[Node]:
    operands: list[Node] = []
    for argument in arguments:
        if isinstance(argument, Place):
            operands += argument
        else:
            number = _as_node(p, argument)
            operands.append(p.compute("i2l", number) if number.kind == INT else number)
    return operands


def read_long(p: Parser, kernel: str, *arguments: Place | Node | int) -> Node:
    return p.b.add("kernel", LONG, *_operands(p, arguments), info=kernel)


def read(p: Parser, kernel: str, *arguments: Place | Node | int) -> Node:
    """The int that a kernel returns which changes nothing."""
    return p.compute("l2i", read_long(p, kernel, *arguments))


def write_long(p: Parser, kernel: str, *arguments: Place | Node | int) -> Node:
    return p.add_with_recovery("writing_kernel", LONG, *_operands(p, arguments), info=kernel)


def write(p: Parser, kernel: str, *arguments: Place | Node | int) -> Node:
    """The int that a kernel returns which changes arrays of primitives."""
    return p.compute("l2i", write_long(p, kernel, *arguments))
