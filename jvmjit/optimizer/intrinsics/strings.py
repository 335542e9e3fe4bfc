"""Comparing, searching, converting and hashing the arrays inside strings."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jvmjit.frontend.descriptors import INT
from jvmjit.records.views import MethodView

from ..ir import Node
from .kernels import Place, elements, first_element, read, write
from .registry import Declined, kernel_intrinsic, speculate

if TYPE_CHECKING:
    from ..parser import Parser

_LATIN1, _SUPPORT = "java/lang/StringLatin1", "jdk/internal/util/ArraysSupport"
# By the code of `newarray` (JVMS 6.5). The one for booleans stands for unsigned bytes.
_HASHED_TYPES = {4: "Z", 5: "C", 8: "B", 9: "S", 10: "I"}
_HASH_KERNELS = {"Z": "unsigned_bytes", "B": "bytes", "C": "chars", "S": "shorts", "I": "ints"}


def _whole(p: Parser, array: Node) -> tuple[Place, Node]:
    place = first_element(p, array)
    return place, p.array_length(place.base)


@kernel_intrinsic(_LATIN1, "equals")
def _equals(p: Parser, method: MethodView, a: Node, b: Node) -> Node:
    return read(p, "equal_bytes", *_whole(p, a), *_whole(p, b))


@kernel_intrinsic(_LATIN1, "compareTo([B[B)I")
def _compare(p: Parser, method: MethodView, a: Node, b: Node) -> Node:
    return read(p, "compare_bytes", *_whole(p, a), *_whole(p, b))


@kernel_intrinsic(_LATIN1, "compareTo([B[BII)I")
def _compare_prefixes(
    p: Parser, method: MethodView, a: Node, b: Node, a_size: Node, b_size: Node
) -> Node:
    first, second = elements(p, "B", a, 0, a_size), elements(p, "B", b, 0, b_size)
    return read(p, "compare_bytes", first, a_size, second, b_size)


@kernel_intrinsic(_LATIN1, "indexOf([BI[BII)I")
def _index_of(
    p: Parser, method: MethodView, text: Node, end: Node, word: Node, size: Node, start: Node
) -> Node:
    zero = p.constant(INT, 0)
    speculate(p, p.b.test("gt", size, zero), p.b.test("ge", start, zero))
    searched, sought = elements(p, "B", text, 0, end), elements(p, "B", word, 0, size)
    return read(p, "find_bytes", searched, start, end, sought, size)


@kernel_intrinsic("java/lang/StringCoding", "countPositives")
def _count_positives(p: Parser, method: MethodView, array: Node, start: Node, count: Node) -> Node:
    return read(p, "count_positives", elements(p, "B", array, start, count), count)


@kernel_intrinsic(_LATIN1, "inflate([BI[CII)V", "inflate([BI[BII)V")
def _inflate(
    p: Parser, method: MethodView, source: Node, start: Node, target: Node, to: Node, count: Node
) -> None:
    is_text = method.declared.signature.parameters[2] == "[B"
    narrow = elements(p, "B", source, start, count)
    wide = elements(p, "C", target, to, count, is_text)
    write(p, "inflate", narrow, wide, count)


@kernel_intrinsic("java/lang/StringUTF16", "compress([CI[BII)I", "compress([BI[BII)I")
@kernel_intrinsic("java/lang/StringCoding", "implEncodeISOArray", "implEncodeAsciiArray")
@kernel_intrinsic("sun/nio/cs/ISO_8859_1$Encoder", "implEncodeISOArray")
def _compress(
    p: Parser, method: MethodView, source: Node, start: Node, target: Node, to: Node, count: Node
) -> Node:
    is_text = method.declared.signature.parameters[0] == "[B"
    wide = elements(p, "C", source, start, count, is_text)
    narrow = elements(p, "B", target, to, count)
    largest = 0x7F if method.declared.name == "implEncodeAsciiArray" else 0xFF
    return write(p, "compress", wide, narrow, count, largest)


def _hash(
    p: Parser, letter: str, array: Node, start: Node, count: Node, initial: Node, is_text: bool
) -> Node:
    place = elements(p, letter, array, start, count, is_text)
    return read(p, "hash_" + _HASH_KERNELS[letter], place, count, initial)


@kernel_intrinsic(_SUPPORT, "vectorizedHashCode")
def _hash_code(
    p: Parser, method: MethodView, array: Node, start: Node, count: Node, initial: Node, type: Node
) -> Node:
    letter, stored = _HASHED_TYPES.get(type.value), array.type.element
    if not letter or not stored:
        raise Declined
    return _hash(p, letter, array, start, count, initial, (letter, stored) == ("C", "B"))


@kernel_intrinsic(_SUPPORT, *(f"hashCode(I[{letter}II)I" for letter in "BCSI"))
@kernel_intrinsic(_SUPPORT, "unsignedHashCode", "utf16hashCode")
def _typed_hash_code(
    p: Parser, method: MethodView, initial: Node, array: Node, start: Node, count: Node
) -> Node:
    """What `vectorizedHashCode` calls where the type is not a constant."""
    name, stored = method.declared.name, method.declared.signature.parameters[1][1]
    letter = {"unsignedHashCode": "Z", "utf16hashCode": "C"}.get(name, stored)
    return _hash(p, letter, array, start, count, initial, name == "utf16hashCode")
