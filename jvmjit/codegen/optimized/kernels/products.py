"""Schoolbook products of BigInteger's magnitudes. Lengths are in ints.

The whole limbs are multiplied first. An int that is left at the top then adds a row of its own.
"""

from .code import I32, I128, Code, Pointer, Value, Variable
from .kernel import APART, INLINE, kernel
from .limbs import load_limb, store_limb, wide_product


@kernel(INLINE)
def add_row(code: Code, sum_end: Pointer, x_end: Pointer, limbs: Value, factor: Value) -> Value:
    """Adds x * factor to as many limbs, and returns the carry."""
    carry = Variable(code.word(0))
    with code.count(0, limbs) as i:
        total = wide_product(load_limb(x_end, i), factor) + load_limb(sum_end, i).resized(128)
        total += carry.resized(128)
        store_limb(sum_end, i, total)
        carry.set((total >> 64).resized(64))
    return carry


@kernel(APART)
def multiply_add(code: Code, target: Pointer, x: Pointer, length: Value, factor: Value) -> Value:
    """The same for any number of ints, and an unsigned int as the factor."""
    factor &= 0xFFFFFFFF
    carry = add_row(code, target + length * 4, x + length * 4, length >> 1, factor)
    with code.when((length & 1).equals(0)):
        code.leave(carry)
    total = x.load(I32).resized(64) * factor + target.load(I32).resized(64) + carry
    target.store(total.resized(32))
    return total >> 32


def _clear(code: Code, end: Pointer, limbs: Value) -> None:
    with code.count(0, limbs) as i:
        store_limb(end, i, code.word(0))


def _add_odd_rows(
    code: Code, x: Pointer, x_length: Value, y: Pointer, y_length: Value, z: Pointer
) -> None:
    def add_row_at(top: Pointer, row: Pointer, length: Value, factor: Pointer) -> None:
        carry = multiply_add(code, top + 4, row, length, factor.load(I32).resized(64))
        top.store(carry.resized(32))

    x_odd = x_length & 1
    with code.when((y_length & 1).differs(0)):
        add_row_at(z + x_odd * 4, x + x_odd * 4, x_length - x_odd, y)
    with code.when(x_odd.differs(0)):
        add_row_at(z, y, y_length, x)


@kernel(APART)
def multiply(
    code: Code, x: Pointer, x_length: Value, y: Pointer, y_length: Value, z: Pointer
) -> None:
    x_end, y_end, z_end = x + x_length * 4, y + y_length * 4, z + (x_length + y_length) * 4
    x_limbs, y_limbs = x_length >> 1, y_length >> 1
    _clear(code, z_end, x_limbs)
    with code.count(0, y_limbs) as i:
        carry = add_row(code, z_end - i * 8, x_end, x_limbs, load_limb(y_end, i))
        store_limb(z_end, i + x_limbs, carry)
    _add_odd_rows(code, x, x_length, y, y_length, z)


@kernel(APART)
def square(code: Code, x: Pointer, length: Value, z: Pointer) -> None:
    """Sums each product of two different limbs once, then doubles that and adds the squares."""
    x_end, z_end, limbs = x + length * 4, z + length * 8, length >> 1
    _clear(code, z_end, limbs)
    with code.count(0, limbs) as i:
        above = i + 1
        row = z_end - (i + above) * 8, x_end - above * 8, limbs - above
        store_limb(z_end, i + limbs, add_row(code, *row, load_limb(x_end, i)))
    carry = Variable(code.constant(0, I128))
    with code.count(0, limbs) as i:
        limb = load_limb(x_end, i)
        product = wide_product(limb, limb)
        for place, half in (i * 2, product), (i * 2 + 1, product >> 64):
            total = load_limb(z_end, place).resized(128) * 2 + half.resized(64).resized(128) + carry
            store_limb(z_end, place, total)
            carry.set(total >> 64)
    _add_odd_rows(code, x, length, x, length, z)
