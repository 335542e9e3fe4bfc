"""Polynomials over GF(2), whose bit i is the coefficient of x**i, multiplied by x86."""

from .code import I8, Type, Value

PAIR = Type(64, 2)


def carryless_product(a: Value, a_half: int, b: Value, b_half: int) -> Value:
    return a.apply("x86.pclmulqdq", b, a.code.constant(a_half | b_half << 4, I8))
