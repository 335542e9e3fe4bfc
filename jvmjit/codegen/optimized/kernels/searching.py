"""Compares and searches bytes. A short input takes one vector that ends with it, and no loop."""

from collections.abc import Callable
from functools import partial

from .code import I8, Code, Pointer, Type, Value, Variable
from .kernel import APART, COMPACT, INLINE, kernel

_SHORT, _LONG = 16, 32

# Takes an offset and a number of bytes, and gives a mask of those that are sought.
Test = Callable[[Value, int], Value]


def _differences(a: Pointer, b: Pointer, at: Value, lanes: int) -> Value:
    return (a + at).load(Type(8, lanes)).differs((b + at).load(Type(8, lanes))).as_bits()


def _negatives(data: Pointer, at: Value, lanes: int) -> Value:
    return ((data + at).load(Type(8, lanes)) < 0).as_bits()


def _first_in_last(test: Test, size: Value, lanes: int) -> Value:
    """The first offset that is sought among the last `lanes`, or else the size."""
    at = size - lanes
    start = at.apply("smax", 0)
    return start + ((test(at, lanes) | 1 << lanes) >> (start - at)).trailing_zeros()


def _first(code: Code, test: Test, size: Value, lanes: int) -> Value:
    with code.count(0, size - lanes, lanes) as at:
        found = test(at, lanes)
        with code.when(found.differs(0)):
            code.leave(at + found.trailing_zeros())
    return _first_in_last(test, size, lanes)


@kernel(APART)
def long_mismatch(code: Code, a: Pointer, b: Pointer, size: Value) -> Value:
    return _first(code, partial(_differences, a, b), size, _LONG)


@kernel(INLINE)
def array_mismatch(code: Code, a: Pointer, b: Pointer, size: Value) -> Value:
    """The offset of the first byte that differs, or the size."""
    with code.when(size > _SHORT):
        code.leave(long_mismatch(code, a, b, size))
    return _first_in_last(partial(_differences, a, b), size, _SHORT)


@kernel(COMPACT)
def find_mismatch(code: Code, a: Pointer, b: Pointer, size: Value) -> Value:
    """The same for any memory: it reads nothing outside."""
    with code.when(size >= _LONG):
        code.leave(long_mismatch(code, a, b, size))
    with code.when(size >= 8):
        code.leave(_first(code, partial(_differences, a, b), size, 8))
    with code.count(0, size) as at, code.when((a + at).load(I8).differs((b + at).load(I8))):
        code.leave(at)
    return size


@kernel(INLINE)
def equal_bytes(code: Code, a: Pointer, a_size: Value, b: Pointer, b_size: Value) -> Value:
    with code.when(a_size.differs(b_size)):
        code.leave(0)
    with code.when(a_size > _SHORT):
        code.leave(long_mismatch(code, a, b, a_size).equals(a_size).resized(64))
    return (_differences(a, b, a_size - _SHORT, _SHORT) >> (_SHORT - a_size)).equals(0).resized(64)


@kernel(INLINE)
def compare_bytes(code: Code, a: Pointer, a_size: Value, b: Pointer, b_size: Value) -> Value:
    """As String.compareTo."""
    shared = a_size.apply("smin", b_size)
    at = array_mismatch(code, a, b, shared)
    with code.when(at.equals(shared)):
        code.leave(a_size - b_size)
    return (a + at).load(I8).resized(64) - (b + at).load(I8).resized(64)


@kernel(APART)
def long_count_positives(code: Code, data: Pointer, size: Value) -> Value:
    return _first(code, partial(_negatives, data), size, _LONG)


@kernel(INLINE)
def count_positives(code: Code, data: Pointer, size: Value) -> Value:
    with code.when(size > _SHORT):
        code.leave(long_count_positives(code, data, size))
    return _first_in_last(partial(_negatives, data), size, _SHORT)


@kernel(APART)
def find_bytes(
    code: Code, text: Pointer, start: Value, end: Value, word: Pointer, size: Value
) -> Value:
    """Where a word that is not empty first occurs, or -1. Its two ends pick the places to try."""
    last, limit = size - 1, end - size + 1
    first_byte, last_byte = word.load(I8), (word + last).load(I8)

    def search(lanes: int) -> None:
        vector = Type(8, lanes)
        with code.count(start, limit, lanes) as block:
            at = block.apply("smin", limit - lanes)
            begins = (text + at).load(vector).equals(first_byte.repeated(lanes))
            ends = (text + at + last).load(vector).equals(last_byte.repeated(lanes))
            places = Variable((begins & ends).as_bits() >> (block - at))
            with code.repeat_while(lambda: places.differs(0)):
                place = block + places.trailing_zeros()
                with code.when(array_mismatch(code, text + place, word, last).equals(last)):
                    code.leave(place)
                places.set(places & (places - 1))

    with code.when(limit - start > _SHORT):
        search(_LONG)
        code.leave(-1)
    search(_SHORT)
    return code.word(-1)
