"""CRC-32 and CRC-32C, without the inversions before and after.

These take a byte's lowest bit first. So with the data as one little-endian polynomial of n bits,
and P reversed, the CRC is (crc + data) / x**n mod P.
"""

from .carryless import PAIR, carryless_product
from .code import I64, I128, Code, Pointer, Value, Variable
from .kernel import COMPACT, kernel

_STREAMS = 4  # of 16 bytes, to hide the multiplier's latency


def _divide_one(polynomial: int, bits: int) -> tuple[int, int]:
    """1 / P mod x**bits, and 1 / x**bits mod P."""
    quotient, rest = 0, 1
    for bit in range(bits):
        quotient |= (rest & 1) << bit
        rest = (rest ^ polynomial * (rest & 1)) >> 1
    return quotient, rest


def _define(name: str, polynomial: int) -> None:
    def times(value: Value, factor: int) -> Value:
        pair = value.resized(128).cast(PAIR)
        return carryless_product(pair, 0, pair.like(factor), 0).cast(I128)

    def divided(word: Value, bits: Value) -> Value:
        """Adds the multiple of P that clears the word's low bits, and shifts them out."""
        unused = 64 - bits
        quotient = times(word, _divide_one(polynomial, 64)[0]).resized(64) << unused >> unused
        return ((times(quotient, polynomial) ^ word.resized(128)) >> bits.resized(128)).resized(64)

    def folded(block: Value, size: int) -> Value:
        """What has the same effect that many bytes later."""
        exponents = 8 * size, 8 * size - 64
        factors = block.code.vector(64, [_divide_one(polynomial, each)[1] for each in exponents])
        return carryless_product(block, 0, factors, 0) ^ carryless_product(block, 1, factors, 1)

    @kernel(COMPACT, name)
    def update(code: Code, initial: Value, data: Pointer, size: Value) -> Value:
        crc, whole, stride = Variable(initial & 0xFFFFFFFF), code.word(64), 16 * _STREAMS
        done = size & -stride
        with code.when(done > 0):
            streams = [Variable((data + 16 * i).load(PAIR)) for i in range(_STREAMS)]
            streams[0].set(streams[0] ^ crc.resized(128).cast(PAIR))
            with code.count(stride, done, stride) as at:
                for i, stream in enumerate(streams):
                    stream.set(folded(stream, stride) ^ (data + at + 16 * i).load(PAIR))
            last: Value = streams[-1]
            for i, stream in enumerate(streams[:-1]):
                last ^= folded(stream, stride - 16 - 16 * i)
            last = last.cast(I128)
            crc.set(divided(divided(last.resized(64), whole) ^ (last >> 64).resized(64), whole))
        with code.count(done, size - 7, 8) as at:
            crc.set(divided(crc ^ (data + at).load(I64), whole))
        bits = (size & 7) * 8
        with code.when(bits > 0):
            crc.set(divided(crc ^ ((data + size - 8).load(I64) >> (64 - bits)), bits))
        return crc


_define("crc32", 0x1DB710641)
_define("crc32c", 0x105EC76F1)
