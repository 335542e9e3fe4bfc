"""Unsafe's accesses, atomic operations and fences."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from jvmjit._runtime import lib
from jvmjit.frontend.classfile import Access
from jvmjit.frontend.descriptors import INT, KIND_OF_LETTER, VOID
from jvmjit.records.views import MethodView

from ..ir import Node, RawAccess
from ..objects import mirrored_class
from .registry import Declined, intrinsic

if TYPE_CHECKING:
    from ..parser import Parser

UNSAFE = "jdk/internal/misc/Unsafe"
_TYPES = dict(
    zip(
        ("Boolean", "Byte", "Char", "Short", "Int", "Long", "Float", "Double", "Reference"),
        "ZBCSIJFDL",
        strict=True,
    )
)
_LOAD_ORDERS = {
    "": "",
    "Opaque": "monotonic",
    "Acquire": "acquire",
    "Volatile": "seq_cst",
    "Unaligned": "",
}
_STORE_ORDERS = {
    "": "",
    "Opaque": "monotonic",
    "Release": "release",
    "Volatile": "seq_cst",
    "Unaligned": "",
}
_FENCES = {
    "loadFence": "acquire",
    "storeFence": "release",
    "storeStoreFence": "release",
    "fullFence": "seq_cst",
}


def _load(
    letter: str, order: str, p: Parser, method: MethodView, unsafe: Node, *place: Node
) -> Node:
    if len(place) != 2:
        raise Declined
    if order:
        return p.b.add("load_raw", KIND_OF_LETTER[letter], *place, info=RawAccess(letter, order))
    value = p.b.add("read_raw", KIND_OF_LETTER[letter], *place, info=letter)
    return p.b.as_value(p.b.test("ne", value, p.constant(INT, 0))) if letter == "Z" else value


def _store(
    letter: str, order: str, p: Parser, method: MethodView, unsafe: Node, *arguments: Node
) -> None:
    if len(arguments) != 3:
        raise Declined
    p.add_with_recovery("store_raw", VOID, *arguments, info=RawAccess(letter, order))


def _atomic(
    letter: str, operation: str, p: Parser, method: MethodView, unsafe: Node, *arguments: Node
) -> Node:
    kind = method.declared.signature.result_kind
    return p.add_with_recovery("atomic", kind, *arguments, info=(letter, operation))


for _type, _letter in _TYPES.items():
    for _suffix, _order in _LOAD_ORDERS.items():
        intrinsic(UNSAFE, f"get{_type}{_suffix}")(partial(_load, _letter, _order))
    for _suffix, _order in _STORE_ORDERS.items():
        intrinsic(UNSAFE, f"put{_type}{_suffix}")(partial(_store, _letter, _order))
    if _letter in "IJL":
        for _name, _operation in (
            ("compareAndSet", "set"),
            ("compareAndExchange", "exchange"),
            ("getAndSet", "xchg"),
            ("getAndAdd", "add"),
        ):
            intrinsic(UNSAFE, _name + _type)(partial(_atomic, _letter, _operation))


@intrinsic(UNSAFE, *_FENCES)
def _fence(p: Parser, method: MethodView, unsafe: Node) -> None:
    p.b.add("fence", VOID, info=_FENCES[method.declared.name])


@intrinsic(UNSAFE, "allocateInstance")
def _allocate_instance(p: Parser, method: MethodView, unsafe: Node, mirror: Node) -> Node:
    made = mirrored_class(mirror)
    if (
        not made
        or not p.c.seen.is_initialized(made)
        or not made.record.instance_size
        or made.record.has_finalizer
        or made.record.table.access & Access.ABSTRACT
    ):
        raise Declined
    p.b.require(p.c.facts.steps.add(lib.STEP_CHECK_INITIALIZED, p.c.facts.name(made)))
    return p.allocate(p.c.graph.record(made), p.constant(INT, 0))


@intrinsic(UNSAFE, "allocateUninitializedArray0")
def _allocate_array(
    p: Parser, method: MethodView, unsafe: Node, mirror: Node, length: Node
) -> Node:
    element = mirrored_class(mirror)
    array = p.c.seen.array_of(element) if element else None
    if not array:
        raise Declined
    return p.allocate_array(p.b.record(array), length)
