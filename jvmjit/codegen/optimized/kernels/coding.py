"""Converts between chars and bytes. The last vector overlaps the one before it."""

from .code import I8, Code, Pointer, Type, Value
from .kernel import COMPACT, INLINE, kernel

_WIDTHS = 32, 8, 4
_CHAR = Type(16)


@kernel(COMPACT)
def inflate(code: Code, source: Pointer, target: Pointer, count: Value) -> None:
    for lanes in _WIDTHS:
        with code.when(count >= lanes):
            with code.count(0, count, lanes) as block:
                at = block.apply("smin", count - lanes)
                (target + at * 2).store((source + at).load(Type(8, lanes)).resized(16))
            code.leave(0)
    with code.count(0, count) as at:
        (target + at * 2).store((source + at).load(I8).resized(16))


@kernel(INLINE)
def compress_singly(
    code: Code, source: Pointer, target: Pointer, start: Value, count: Value, largest: Value
) -> Value:
    with code.count(start, count) as at:
        char = (source + at * 2).load(_CHAR)
        with code.when(char.resized(64) > largest):
            code.leave(at)
        (target + at).store(char.resized(8))
    return count


@kernel(COMPACT)
def compress(code: Code, source: Pointer, target: Pointer, count: Value, largest: Value) -> Value:
    """Copies the chars before the first that is above 127, or 255, and returns their number."""
    forbidden = (largest ^ -1).resized(16)
    for lanes in _WIDTHS:
        with code.when(count >= lanes):
            with code.count(0, count, lanes) as block:
                at = block.apply("smin", count - lanes)
                chars = (source + at * 2).load(Type(16, lanes))
                with code.when((chars & forbidden.repeated(lanes)).differs(0).as_bits().differs(0)):
                    code.leave(compress_singly(code, source, target, at, count, largest))
                (target + at).store(chars.resized(8))
            code.leave(count)
    return compress_singly(code, source, target, code.word(0), count, largest)
