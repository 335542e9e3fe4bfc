"""Arrays, and the byte arrays inside strings."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jvmjit._runtime import ffi, lib
from jvmjit.frontend.descriptors import INT, LONG, REFERENCE, VOID
from jvmjit.records.views import MethodView

from ..builder import Condition
from ..ir import Node, RawAccess
from .kernels import Place, read_long
from .registry import Declined, intrinsic, kernel_intrinsic, non_null, speculate

if TYPE_CHECKING:
    from ..parser import Parser


def _fits(p: Parser, array: Node, start: Node, length: Node) -> Condition:
    return p.b.test("le", length, p.compute("isub", p.array_length(array), start))


def _byte_offset(p: Parser, index: Node, shift: int = 0) -> Node:
    scaled = p.compute("lshl", p.compute("i2l", index), p.constant(INT, shift))
    return p.compute("ladd", scaled, p.constant(LONG, lib.ARRAY_BASE))


@intrinsic("java/lang/System", "arraycopy")
def _array_copy(
    p: Parser, method: MethodView, source: Node, start: Node, target: Node, to: Node, length: Node
) -> None:
    b, letter = p.b, source.type.element or target.type.element
    try:
        if not letter:
            raise Declined
        source, target = non_null(p, source), non_null(p, target)
        if letter == REFERENCE or source.type.element != target.type.element:
            speculate(
                p, b.test("eq", b.add("class_of", INT, source), b.add("class_of", INT, target))
            )
        signs = p.compute("ior", p.compute("ior", start, to), length)
        source, target = b.refined(source), b.refined(target)
        speculate(
            p,
            b.test("ge", signs, p.constant(INT, 0)),
            _fits(p, source, start, length),
            _fits(p, target, to, length),
        )
    except Declined:
        if not p.c.speculates or p.c.has_trapped(b.position, lib.TRAP_EXCEPTION):
            raise
        # The copy that cannot throw is told apart first, so that a failure has changed nothing.
        state = b.state()
        is_done = b.add(
            "runtime_call", INT, source, start, target, to, length, info="try_copy_array"
        )
        is_done.state = b.path.state = state
        b.guard(b.test("ne", is_done, p.constant(INT, 0)), lib.TRAP_EXCEPTION)
        b.path.state = None
        return
    stored = letter.replace("Z", "B")
    p.add_with_recovery("copy", VOID, source, start, target, to, length, info=stored)
    b.forget_memory(stored)


@intrinsic("java/lang/Object", "clone")
def _clone(p: Parser, method: MethodView, original: Node) -> Node:
    block, index = p.flow.locate(p.bci)
    owner = p.flow.pool.member(block.instructions[index].operand).owner
    if not (original.type.element or owner[0] == "["):
        raise Declined
    return p.checked_call("clone_array", REFERENCE, original, type=original.type)


@intrinsic("java/lang/reflect/Array", "newArray")
def _new_array(p: Parser, method: MethodView, mirror: Node, length: Node) -> Node:
    b = p.b
    klass = b.add(
        "read_raw", INT, p.constant(REFERENCE, 0), _array_field(p, non_null(p, mirror)), info=INT
    )
    speculate(p, b.test("ne", klass, p.constant(INT, 0)), b.test("ge", length, p.constant(INT, 0)))
    return p.allocate_array(klass, length)


def _array_field(p: Parser, mirror: Node) -> Node:
    element = p.compute("i2l", p.b.add("mirrored", INT, mirror))
    return p.compute("ladd", element, p.constant(LONG, ffi.offsetof("Class", "array")))


@intrinsic("jdk/internal/util/Preconditions", "checkIndex(IILjava/util/function/BiFunction;)I")
def _check_index(p: Parser, method: MethodView, index: Node, length: Node, formatter: Node) -> Node:
    speculate(p, p.b.test("ge", length, p.constant(INT, 0)), p.b.test("ult", index, length))
    return index


@intrinsic("java/lang/StringUTF16", "getChar")
def _get_char(p: Parser, method: MethodView, array: Node, index: Node) -> Node:
    return p.b.add("read_raw", INT, array, _byte_offset(p, index, 1), info="C")


@intrinsic("java/lang/StringUTF16", "putChar")
def _put_char(p: Parser, method: MethodView, array: Node, index: Node, value: Node) -> None:
    p.b.add("store_raw", VOID, array, _byte_offset(p, index, 1), value, info=RawAccess("C"))


@intrinsic("java/lang/StringLatin1", "indexOfChar")
def _index_of(
    p: Parser, method: MethodView, array: Node, value: Node, start: Node, end: Node
) -> Node:
    array, zero = non_null(p, array), p.constant(INT, 0)
    speculate(p, p.b.test("ge", start, zero), _fits(p, array, zero, end))
    return p.b.add("read_call", INT, array, value, start, end, info="find_byte")


@kernel_intrinsic("jdk/internal/util/ArraysSupport", "vectorizedMismatch")
def _mismatch(
    p: Parser,
    method: MethodView,
    a: Node,
    a_offset: Node,
    c: Node,
    c_offset: Node,
    length: Node,
    shift: Node,
) -> Node:
    """The index of the first difference, or else -1: no elements are left to compare."""
    b, size = p.b, p.compute("lshl", p.compute("i2l", length), shift)
    offset = read_long(p, "find_mismatch", Place(a, a_offset), Place(c, c_offset), size)
    index = p.compute("l2i", p.compute("lshr", offset, shift))
    return p.compute("ior", index, p.compute("ineg", b.as_value(b.test("eq", offset, size))))
