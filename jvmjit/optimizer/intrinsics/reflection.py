"""Classes, threads, references and the hints that the JDK gives to compilers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jvmjit._runtime import lib
from jvmjit.frontend.descriptors import INT, LONG, REFERENCE, VOID
from jvmjit.records.views import MethodView

from .. import objects
from ..ir import Node, ObjectType
from .registry import Declined, intrinsic, non_null, speculate

if TYPE_CHECKING:
    from ..parser import Parser


@intrinsic("java/lang/Object", "getClass")
def _get_class(p: Parser, method: MethodView, value: Node) -> Node:
    return objects.mirror_of(p.b, p.b.add("class_of", INT, value))


@intrinsic("java/lang/Object", "hashCode")
@intrinsic("java/lang/System", "identityHashCode")
def _identity_hash(p: Parser, method: MethodView, value: Node) -> Node:
    return p.b.add("machine", INT, non_null(p, value), info="identity_hash")


@intrinsic("java/lang/Class", "isInstance")
def _is_instance(p: Parser, method: MethodView, mirror: Node, value: Node) -> Node:
    return p.b.add("instance_of", INT, value, p.b.add("mirrored", INT, mirror), info=False)


@intrinsic("java/lang/Class", "cast")
def _cast(p: Parser, method: MethodView, mirror: Node, value: Node) -> Node:
    test = p.b.add("instance_of", INT, value, p.b.add("mirrored", INT, mirror), info=True)
    speculate(p, (test, True))
    return p.b.refined(value)


@intrinsic("java/lang/Class", "isAssignableFrom")
def _is_assignable(p: Parser, method: MethodView, target: Node, source: Node) -> Node:
    b = p.b
    return b.add(
        "subtype", INT, b.add("mirrored", INT, non_null(p, source)), b.add("mirrored", INT, target)
    )


@intrinsic("jdk/internal/reflect/Reflection", "getCallerClass")
def _caller_class(p: Parser, method: MethodView) -> Node:
    caller = p.caller.method if p.caller else None
    if (
        not caller
        or caller.flags & lib.MEMBER_HIDDEN
        or caller.holder.name.startswith(("java/lang/", "jdk/internal/reflect/"))
    ):
        raise Declined
    return objects.mirror_of(p.b, p.b.record(caller.holder))


@intrinsic("java/lang/Thread", "currentThread")
def _current_thread(p: Parser, method: MethodView) -> Node:
    return p.b.add("current_thread", REFERENCE, type=ObjectType.of(method.holder))


@intrinsic("java/lang/System", "nanoTime")
def _nano_time(p: Parser, method: MethodView) -> Node:
    return p.b.add("runtime_call", LONG, info="monotonic_nanos")


@intrinsic("java/lang/ref/Reference", "get0")
def _get_referent(p: Parser, method: MethodView, reference: Node) -> Node:
    return objects.load_field(p.b, reference, method.holder.field("referent"))


@intrinsic("java/lang/ref/Reference", "refersTo0")
def _refers_to(p: Parser, method: MethodView, reference: Node, value: Node) -> Node:
    return p.b.as_value(
        p.b.test("eq", objects.load_field(p.b, reference, method.holder.field("referent")), value)
    )


@intrinsic("java/lang/ref/Reference", "reachabilityFence")
@intrinsic("java/lang/Thread", "ensureMaterializedForStackWalk")
def _keep_alive(p: Parser, method: MethodView, value: Node) -> None:
    p.b.add("keep_alive", VOID, value)


@intrinsic("java/lang/invoke/MethodHandleImpl", "isCompileConstant")
def _is_constant(p: Parser, method: MethodView, value: Node) -> Node:
    return p.constant(INT, value.constant is not None)


@intrinsic("java/lang/invoke/MethodHandleImpl", "profileBoolean")
def _profile_boolean(p: Parser, method: MethodView, result: Node, counters: Node) -> Node:
    return result
