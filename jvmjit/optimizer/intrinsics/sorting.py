"""The steps that `Arrays.sort` of numbers leaves to the VM."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jvmjit.frontend.descriptors import INT
from jvmjit.records.views import MethodView

from .. import objects
from ..ir import Node
from .kernels import elements, write, write_long
from .registry import Declined, intrinsic, speculate

if TYPE_CHECKING:
    from ..parser import Parser

LARGEST_SMALL_SORT = 512  # the JDK's limit grows with the depth, to about 450

_QUICKSORT = "java/util/DualPivotQuicksort"
_ARRAY = "Ljava/lang/Class;Ljava/lang/Object;JII"


def _letter(element_class: Node) -> str:
    klass = objects.mirrored_class(element_class)
    if not klass:
        raise Declined
    return klass.letter


@intrinsic(_QUICKSORT, f"sort({_ARRAY}L{_QUICKSORT}$SortOperation;)V")
def _small_sort(p: Parser, method: MethodView, *arguments: Node) -> None:
    element_class, array, _, low, high, _ = arguments
    letter, count = _letter(element_class), p.compute("isub", high, low)
    speculate(p, p.b.test("le", count, p.constant(INT, LARGEST_SMALL_SORT)))
    write(p, "small_sort_" + letter, elements(p, letter, array, low, count), count)


@intrinsic(_QUICKSORT, "partition")
def _partition(p: Parser, method: MethodView, *arguments: Node) -> Node:
    element_class, array, _, low, high, *pivots, _ = arguments
    letter, count = _letter(element_class), p.compute("isub", high, low)
    place = elements(p, letter, array, low, count)
    offsets = [p.compute("isub", at, low) for at in pivots]
    speculate(p, *(p.b.test("ult", offset, count) for offset in offsets))
    result = p.new_array(INT, p.constant(INT, 2))
    halves = write_long(p, "partition_" + letter, place, count, *offsets)
    for index in range(2):
        half = p.compute("l2i", p.compute("lushr", halves, p.constant(INT, 32 * index)))
        at, proof = p.constant(INT, index), p.constant(INT, 0)
        objects.store_element(p.b, INT, result, at, proof, p.compute("iadd", low, half))
    return result
