"""BigInteger's magnitudes, which are ints from the most significant down, as 64-bit limbs."""

from .code import I64, Pointer, Value


def _swap_halves(value: Value) -> Value:
    return value.apply("fshl", value, 32)


def load_limb(end: Pointer, index: Value) -> Value:
    """Limb 0 is the last two ints before `end`."""
    return _swap_halves((end - index * 8 - 8).load(I64))


def store_limb(end: Pointer, index: Value, limb: Value) -> None:
    (end - index * 8 - 8).store(_swap_halves(limb.resized(64)))


def wide_product(a: Value, b: Value) -> Value:
    return a.resized(128) * b.resized(128)
