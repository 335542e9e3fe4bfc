"""The hash `31 * h + element` of strings and arrays, as eight interleaved hashes."""

from .code import I32, Code, Pointer, Type, Value, Variable
from .kernel import COMPACT, kernel

_LANES, _UNROLLING = 8, 4


def _power(exponent: int) -> int:
    return pow(31, exponent, 2**32)


def _define(name: str, bits: int, is_signed: bool) -> None:
    size = bits // 8

    @kernel(COMPACT, "hash_" + name)
    def hash_code(code: Code, data: Pointer, count: Value, initial: Value) -> Value:
        def block(index: Value) -> Value:
            return (data + index * size).load(Type(bits, _LANES)).resized(32, is_signed)

        odd, first = count & (_LANES - 1), Variable(initial.resized(32))
        if size * _LANES <= 16:
            # The initial value counts as one more element before the odd ones.
            lane = code.vector(32, range(_LANES))
            place = (_LANES - 1 - odd).resized(32).repeated(_LANES)
            before = lane.equals(place).choose(first.repeated(_LANES), 0)
            sums = Variable((lane > place).choose(block(odd - _LANES), before))
        else:
            with code.count(0, odd) as index:
                first.set(first * 31 + (data + index * size).load(I32))
            sums = Variable(first.repeated(1).shuffled([1] * (_LANES - 1) + [0]))

        stride = _LANES * _UNROLLING
        unrolled_start = count & (stride - 1)
        with code.count(odd, unrolled_start, _LANES) as index:
            sums.set(sums * _power(_LANES) + block(index))
        with code.count(unrolled_start, count, stride) as index:
            # Only one of the products waits for the round before.
            total = block(index + (stride - _LANES))
            for offset in range(0, stride - _LANES, _LANES):
                total += block(index + offset) * _power(stride - _LANES - offset)
            sums.set(sums * _power(stride) + total)
        weights = code.vector(32, map(_power, reversed(range(_LANES))))
        return code.call(I32, "llvm.vector.reduce.add", sums * weights).resized(64)


_define("unsigned_bytes", 8, False)
_define("bytes", 8, True)
_define("chars", 16, False)
_define("shorts", 16, True)
_define("ints", 32, True)
