"""The two steps of the JDK's quicksort of numbers, without branches that depend on the numbers.

The JDK has taken out NaN and negative zero, so floats are ordered as integers: see `_Order.key`.
"""

from typing import NamedTuple

from jvmjit.optimizer.intrinsics.sorting import LARGEST_SMALL_SORT

from .code import I64, Code, Pointer, Type, Value, Variable
from .kernel import APART, COMPACT, kernel

_VECTOR_BYTES = 32


class _Order(NamedTuple):
    bits: int
    is_float: bool

    def key(self, value: Value) -> Value:
        """Its own inverse. Among negative floats, the larger bits are the smaller number."""
        if not self.is_float:
            return value
        return value ^ ((0 - (value >> (self.bits - 1))) >> 1)


def _swap(a: Pointer, b: Pointer, element: Type) -> None:
    first, second = a.load(element), b.load(element)
    a.store(second)
    b.store(first)


def _define_partition(letter: str, order: _Order) -> None:
    element, size = Type(order.bits), order.bits // 8

    def split(code: Code, data: Pointer, start: Value, end: Value, limit: Value) -> Value:
        """Moves the keys up to the limit to the front, and returns where the others start."""
        border = Variable(start)
        with code.count(start, end) as index:
            value = (data + index * size).load(element)
            _swap(data + index * size, data + border * size, element)
            border.set(border + (order.key(value) <= limit).resized(64))
        return border + 0

    @kernel(APART, "partition_" + letter)
    def partition(code: Code, data: Pointer, count: Value, first: Value, last: Value) -> Value:
        """Returns two indexes as halves. With one pivot, the elements between them equal it."""

        def key_at(index: Value | int) -> Value:
            return order.key((data + code.word(index) * size).load(element))

        with code.when(first.equals(last)):
            pivot = key_at(first)
            upper = split(code, data, code.word(0), count, pivot)
            is_least = pivot.equals(-(1 << (order.bits - 1)))
            lower = split(code, data, code.word(0), is_least.choose(code.word(0), upper), pivot - 1)
            code.leave(lower | upper << 32)
        # The JDK offers the least and greatest of five sorted samples. The next two split better.
        end = count - 1
        middle = (first + last) >> 1
        _swap(data, data + ((first + middle) >> 1) * size, element)
        _swap(data + end * size, data + ((middle + last) >> 1) * size, element)
        with code.when(key_at(0) > key_at(end)):
            _swap(data, data + end * size, element)
        upper = split(code, data, code.word(1), end, key_at(end))
        lower = split(code, data, code.word(1), upper, key_at(0)) - 1
        _swap(data, data + lower * size, element)
        _swap(data + end * size, data + upper * size, element)
        return lower | upper << 32


def _define_small_sort(letter: str, order: _Order) -> None:
    """Batcher's bitonic sort, in the form whose every comparison puts the smaller key first."""
    element, size = Type(order.bits), order.bits // 8
    lanes = _VECTOR_BYTES // size
    vector, backwards = Type(order.bits, lanes), range(lanes)[::-1]

    def exchanged(keys: Value, masks: list[int]) -> Value:
        for mask in masks:
            others = keys.shuffled(lane ^ mask for lane in range(lanes))
            choice = [lane + lanes * (lane > lane ^ mask) for lane in range(lanes)]
            keys = keys.apply("smin", others).shuffled(choice, keys.apply("smax", others))
        return keys

    def halvings(width: int) -> list[int]:
        return [width >> shift for shift in range(1, width.bit_length())]

    def exchange_vectors(code: Code, keys: Pointer, end: Value, mask: Value, flips: bool) -> None:
        with code.count(0, end, _VECTOR_BYTES) as offset:
            partner = offset ^ mask
            with code.when((partner > offset) & (partner < end)):
                a, b = (keys + offset).load(vector), (keys + partner).load(vector)
                b = b.shuffled(backwards) if flips else b
                larger = a.apply("smax", b)
                (keys + offset).store(a.apply("smin", b))
                (keys + partner).store(larger.shuffled(backwards) if flips else larger)

    @kernel(COMPACT, "small_sort_" + letter)
    def small_sort(code: Code, data: Pointer, count: Value) -> None:
        keys, end = code.reserve(f"[{LARGEST_SMALL_SORT + lanes} x {element}]"), count * size
        code.copy(keys, data, end)
        (keys + end).store(order.key(code.constant((1 << (order.bits - 1)) - 1, vector)))
        widths = reversed([lanes, *halvings(lanes)[:-1]])
        first_masks = [mask for width in widths for mask in (width - 1, *halvings(width // 2))]
        with code.count(0, end, _VECTOR_BYTES) as offset:
            (keys + offset).store(exchanged(order.key((keys + offset).load(vector)), first_masks))
        run = Variable(code.constant(_VECTOR_BYTES, I64))  # the bytes of each sorted stretch
        with code.repeat_while(lambda: run < end):
            exchange_vectors(code, keys, end, run * 2 - _VECTOR_BYTES, flips=True)
            distance = Variable(run >> 1)
            with code.repeat_while(lambda: distance >= _VECTOR_BYTES):
                exchange_vectors(code, keys, end, distance, flips=False)
                distance.set(distance >> 1)
            with code.count(0, end, _VECTOR_BYTES) as offset:
                (keys + offset).store(exchanged((keys + offset).load(vector), halvings(lanes)))
            run.set(run * 2)
        if order.is_float:
            with code.count(0, end, _VECTOR_BYTES) as offset:
                (keys + offset).store(order.key((keys + offset).load(vector)))
        code.copy(data, keys, end)


for _letter, _bits in ("I", 32), ("J", 64), ("F", 32), ("D", 64):
    _define_partition(_letter, _Order(_bits, _letter in "FD"))
    _define_small_sort(_letter, _Order(_bits, _letter in "FD"))
