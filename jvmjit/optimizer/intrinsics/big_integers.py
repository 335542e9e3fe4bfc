"""The inner loops of BigInteger. Its callers never let a product overlap a factor."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jvmjit.frontend.descriptors import INT
from jvmjit.records.views import MethodView

from ..ir import Node
from .kernels import Place, elements, write
from .registry import kernel_intrinsic, non_null, speculate

if TYPE_CHECKING:
    from ..parser import Parser

_BIG_INTEGER = "java/math/BigInteger"
_LONGEST_MONTGOMERY = 512  # the kernels' buffers hold this many ints


def _ints(p: Parser, array: Node, length: Node) -> Place:
    return elements(p, INT, array, 0, length)


@kernel_intrinsic(_BIG_INTEGER, "implMultiplyToLen")
def _multiply(
    p: Parser, method: MethodView, x: Node, x_length: Node, y: Node, y_length: Node, z: Node
) -> Node:
    zero = p.constant(INT, 0)
    speculate(p, p.b.test("gt", x_length, zero), p.b.test("gt", y_length, zero))
    product = _ints(p, z, p.compute("iadd", x_length, y_length))
    write(p, "multiply", _ints(p, x, x_length), x_length, _ints(p, y, y_length), y_length, product)
    return product.base


@kernel_intrinsic(_BIG_INTEGER, "implSquareToLen")
def _square(p: Parser, method: MethodView, x: Node, length: Node, z: Node, z_length: Node) -> Node:
    speculate(p, p.b.test("eq", z_length, p.compute("iadd", length, length)))
    product = _ints(p, z, z_length)
    write(p, "square", _ints(p, x, length), length, product)
    return product.base


@kernel_intrinsic(_BIG_INTEGER, "implMulAdd")
def _multiply_add(
    p: Parser, method: MethodView, target: Node, x: Node, offset: Node, length: Node, factor: Node
) -> Node:
    end = p.compute("isub", p.array_length(non_null(p, target)), offset)
    changed = elements(p, INT, target, p.compute("isub", end, length), length)
    return write(p, "multiply_add", changed, _ints(p, x, length), length, factor)


@kernel_intrinsic(_BIG_INTEGER, "implMontgomeryMultiply", "implMontgomerySquare")
def _montgomery(p: Parser, method: MethodView, *arguments: Node) -> Node:
    """The caller has checked that the length is even and positive."""
    *inputs, length, inverse, z = arguments
    speculate(p, p.b.test("le", length, p.constant(INT, _LONGEST_MONTGOMERY)))
    kernel = "montgomery_square" if len(inputs) == 2 else "montgomery_multiply"
    product = _ints(p, z, length)
    write(p, kernel, *(_ints(p, each, length) for each in inputs), length, inverse, product)
    return product.base
