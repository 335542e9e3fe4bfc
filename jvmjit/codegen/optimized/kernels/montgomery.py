"""Montgomery products, a * b / 2**(32 * length) mod n, column by column (product scanning).

The length is even and at most 512 ints, a and b are below n, and `inverse` is -1 / n mod 2**64.
"""

from collections.abc import Callable

from .code import I64, Code, Pointer, Type, Value, Variable
from .kernel import APART, kernel
from .limbs import load_limb, store_limb, wide_product

_BUFFER = "[256 x i64]"
_SUM = Type(192)

# Adds to the sum the products of limbs i and `column - i`, for i from `first` to `column - first`.
Column = Callable[[Variable, Value, Value], None]


def _limb(buffer: Pointer, index: Value) -> Value:
    return (buffer + index * 8).load(I64)


def _unpack(code: Code, ints: Pointer, length: Value) -> Pointer:
    buffer = code.reserve(_BUFFER)
    with code.count(0, length >> 1) as i:
        (buffer + i * 8).store(load_limb(ints + length * 4, i))
    return buffer


def _add_products(
    code: Code, total: Variable, a: Pointer, b: Pointer, column: Value, first: Value, end: Value
) -> None:
    with code.count(first, end) as i:
        total.set(total + wide_product(_limb(a, i), _limb(b, column - i)).resized(_SUM.bits))


def _reduce(
    code: Code, add_column: Column, modulus: Pointer, length: Value, inverse: Value, z: Pointer
) -> None:
    n, limbs, z_end = _unpack(code, modulus, length), length >> 1, z + length * 4
    # The multiples of n that clear the low columns. The result takes their places as they fall due.
    m, total, zero = code.reserve(_BUFFER), Variable(code.constant(0, _SUM)), code.word(0)
    with code.count(0, limbs) as column:
        add_column(total, column, zero)
        _add_products(code, total, m, n, column, zero, column)
        multiple = total.resized(64) * inverse
        (m + column * 8).store(multiple)
        total.set((total + wide_product(multiple, n.load(I64)).resized(_SUM.bits)) >> 64)
    with code.count(0, limbs) as i:
        add_column(total, limbs + i, i + 1)
        _add_products(code, total, m, n, limbs + i, i + 1, limbs)
        (m + i * 8).store(total.resized(64))
        total.set(total >> 64)

    # The result is below 2 * n. Subtract, and take that back without a branch if it borrowed.
    borrow = Variable(zero)
    with code.count(0, limbs) as i:
        difference = _limb(m, i).resized(128) - _limb(n, i).resized(128) - borrow.resized(128)
        (n + i * 8).store(difference.resized(64))
        borrow.set((difference >> 127).resized(64))
    was_reduced = borrow > total.resized(64)
    with code.count(0, limbs) as i:
        store_limb(z_end, i, was_reduced.choose(_limb(m, i), _limb(n, i)))


@kernel(APART)
def montgomery_multiply(
    code: Code, x: Pointer, y: Pointer, n: Pointer, length: Value, inverse: Value, z: Pointer
) -> None:
    a, b = _unpack(code, x, length), _unpack(code, y, length)

    def add_column(total: Variable, column: Value, first: Value) -> None:
        _add_products(code, total, a, b, column, first, column - first + 1)

    _reduce(code, add_column, n, length, inverse, z)


@kernel(APART)
def montgomery_square(
    code: Code, x: Pointer, n: Pointer, length: Value, inverse: Value, z: Pointer
) -> None:
    a = _unpack(code, x, length)

    def add_column(total: Variable, column: Value, first: Value) -> None:
        half = Variable(code.constant(0, _SUM))
        _add_products(code, half, a, a, column, first, (column + 1) >> 1)
        total.set(total + half + half)
        with code.when((column & 1).equals(0)):
            middle = _limb(a, column >> 1)
            total.set(total + wide_product(middle, middle).resized(_SUM.bits))

    _reduce(code, add_column, n, length, inverse, z)
