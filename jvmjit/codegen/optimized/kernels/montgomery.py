"""Montgomery products, a * b / 2**(32 * length) mod n, column by column (product scanning).

The length is even and at most 512 ints, a and b are below n, and `inverse` is -1 / n mod 2**64.
"""

from .code import I64, Code, Pointer, Type, Value, Variable
from .kernel import APART, kernel
from .limbs import load_limb, store_limb, wide_product

_BUFFER = "[256 x i64]"
_SUM = Type(192)


def _limb(buffer: Pointer, index: Value) -> Value:
    return (buffer + index * 8).load(I64)


def _unpack(code: Code, ints: Pointer, length: Value) -> Pointer:
    buffer = code.reserve(_BUFFER)
    with code.count(0, length >> 1) as i:
        (buffer + i * 8).store(load_limb(ints + length * 4, i))
    return buffer


def _product(a: Pointer, i: Value, b: Pointer, j: Value) -> Value:
    return wide_product(_limb(a, i), _limb(b, j)).resized(_SUM.bits)


def _multiply(
    code: Code, a: Pointer, b: Pointer, modulus: Pointer, length: Value, inverse: Value, z: Pointer
) -> None:
    n, limbs, z_end = _unpack(code, modulus, length), length >> 1, z + length * 4
    # The multiples of n that clear the low columns. The result takes their places as they fall due.
    m, total, zero = code.reserve(_BUFFER), Variable(code.constant(0, _SUM)), code.word(0)

    def add_column(column: Value, first: Value) -> None:
        """Works from both ends, which shortens the loop and halves the products of a square."""
        factors = Variable(code.constant(0, _SUM))
        with code.count(first, (column + 1) >> 1) as i:
            j = column - i
            for left, right in [(a, b)] if a is b else [(a, b), (b, a)]:
                factors.set(factors + _product(left, i, right, j))
            for left, right in (m, n), (n, m):
                total.set(total + _product(left, i, right, j))
        total.set(total + (factors * 2 if a is b else factors))
        with code.when((column & 1).equals(0)):
            middle = column >> 1
            total.set(total + _product(a, middle, b, middle) + _product(m, middle, n, middle))

    with code.count(0, limbs) as column:
        (m + column * 8).store(zero)
        add_column(column, zero)
        (m + column * 8).store(total.resized(64) * inverse)
        total.set((total + _product(m, column, n, zero)) >> 64)
    with code.count(0, limbs) as i:
        add_column(limbs + i, i + 1)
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
    _multiply(code, _unpack(code, x, length), _unpack(code, y, length), n, length, inverse, z)


@kernel(APART)
def montgomery_square(
    code: Code, x: Pointer, n: Pointer, length: Value, inverse: Value, z: Pointer
) -> None:
    a = _unpack(code, x, length)
    _multiply(code, a, a, n, length, inverse, z)
