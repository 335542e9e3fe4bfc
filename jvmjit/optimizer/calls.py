"""Finds a call's target: from the site, the receiver's type, the profile or a constant handle."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from jvmjit._runtime import lib
from jvmjit.frontend.classfile import Access, ReferenceKind
from jvmjit.frontend.descriptors import INT, LONG, REFERENCE, VOID, Kind
from jvmjit.frontend.emitter import DISPATCHED_USES, Site, Use
from jvmjit.records.profile import Receivers
from jvmjit.records.views import ClassView, MethodView, method_view

from . import objects
from .builder import Builder, Condition, DeadEnd, Path
from .intrinsics import expand_intrinsic
from .ir import ANY, Node, ObjectType

if TYPE_CHECKING:
    from .parser import Parser

_WORTH_A_TEST = 0.1  # of a site's calls


def join_results(b: Builder, ways: Sequence[tuple[Path, Node | None]]) -> Node | None:
    if not ways:
        raise DeadEnd
    results = [result for _, result in ways if result]
    joined = b.join([path for path, _ in ways], [results] if results else [])
    return joined[0] if joined else None


def call(
    p: Parser, method: Node, arguments: Sequence[Node], result: Kind, known: ObjectType = ANY
) -> Node | None:
    """A real call."""
    b, is_protected = p.b, p.is_protected
    node = p.add_with_recovery("call", result, method, *arguments, info=is_protected, type=known)
    if is_protected:
        exception = b.add("exception", REFERENCE, node)
        p.throw_if(b.test("ne", exception, p.constant(REFERENCE, 0)), lambda: b.refined(exception))
    return None if result == VOID else node


def call_directly(
    p: Parser, target: MethodView, arguments: Sequence[Node], result: Kind
) -> Node | None:
    was_expanded, value = expand_intrinsic(p, target, arguments)
    if was_expanded:
        return value
    return inline_or_call(p, target, arguments, result)


def inline_or_call(
    p: Parser, target: MethodView, arguments: Sequence[Node], result: Kind
) -> Node | None:
    b, (is_inlined, reason) = p.b, p.b.inliner.decide(p, target, arguments)
    p.c.note("inline", b.position, target, "inlined" if is_inlined else "called", reason)
    if not is_inlined:
        return call(
            p,
            b.record(target),
            arguments,
            result,
            ObjectType.declared(target.declared.signature.result),
        )
    b.require(p.c.facts.name(target))
    p.c.inlined_calls[target] = p.c.inlined_calls.get(target, 0) + b.path.block.frequency
    return p.inline(target, arguments)


def _assume_selected(
    p: Parser, receiver: ClassView, resolved: MethodView, target: MethodView
) -> None:
    facts = p.c.facts
    selected = facts.steps.add(lib.STEP_VIRTUAL, facts.name(receiver), facts.name(resolved))
    p.b.require(facts.equal(selected, facts.name(target)), p.c.seen.defined_at(receiver))


def _select(p: Parser, resolved: MethodView, receiver: Node) -> Node:
    b = p.b
    method = b.add("select", INT, b.add("class_of", INT, receiver), info=resolved)
    b.require(p.c.facts.name(resolved))
    if resolved.holder.is_interface:
        p.check(
            b.test("ne", method, p.constant(INT, 0)),
            "throw_not_implemented",
            receiver,
            b.record(resolved.holder),
        )
    return method


def _likely_targets(
    p: Parser, resolved: MethodView, receiver: Node, seen: Receivers
) -> dict[MethodView, dict[ClassView, int]]:
    targets: dict[MethodView, dict[ClassView, int]] = {}
    bound = receiver.type.bound
    for klass, count in sorted(seen.counts.items(), key=lambda item: -item[1]):
        target = klass.select(resolved) if not bound or klass.is_subtype_of(bound) else None
        if target:
            targets.setdefault(target, {})[klass] = count
    return targets


def _dispatch(
    p: Parser, resolved: MethodView, arguments: list[Node], result: Kind, seen: Receivers
) -> Node | None:
    """Tests for the receivers that the profile has seen, and traps or dispatches for the rest."""
    b, receiver = p.b, arguments[0]
    targets = _likely_targets(p, resolved, receiver, seen)
    remaining = total = sum(sum(each.values()) for each in targets.values()) + seen.others
    is_complete = (
        bool(targets) and not seen.others and not p.c.has_trapped(b.position, lib.TRAP_RECEIVER)
    )
    ways: list[tuple[Path, Node | None]] = []
    for target, classes in targets.items():
        count = sum(classes.values())
        if not is_complete and count < total * _WORTH_A_TEST:
            continue
        first = next(iter(classes))
        test: Condition
        # A class that is not loaded yet has address 0, which no object's class equals.
        if len(classes) == 1:
            test = b.test("eq", b.add("class_of", INT, receiver), p.c.graph.record(first))
        else:
            test = b.test("eq", _select(p, resolved, receiver), p.c.graph.record(target))
        is_last = is_complete and count == remaining
        rest: Path | None = None
        if b.truth(test) is False:
            continue
        if is_last or b.truth(test):
            b.guard(test, lib.TRAP_RECEIVER)
        else:
            b.path, rest = b.split(test, count / remaining)
        remaining -= count
        with contextlib.suppress(DeadEnd):
            if len(classes) == 1:
                _assume_selected(p, first, resolved, target)
            else:
                b.require(p.c.facts.name(target), p.c.seen.defined_at(target.holder))
                b.assume_type(receiver, target.holder, b.guard(test, lib.TRAP_RECEIVER))
            value = call_directly(p, target, [b.refined(receiver), *arguments[1:]], result)
            b.path.block.is_protected = p.is_protected
            ways.append((b.path, value))
        p.resume_building()
        if rest is None:
            return join_results(b, ways)
        b.path = rest
    with contextlib.suppress(DeadEnd):
        p.c.note(
            "inline",
            b.position,
            resolved,
            "dispatched",
            "the receiver's class varies" if total else "the receiver's class is not known",
        )
        value = call(
            p,
            _select(p, resolved, receiver),
            arguments,
            result,
            ObjectType.declared(resolved.declared.signature.result),
        )
        b.path.block.is_protected = p.is_protected
        ways.append((b.path, value))
    return join_results(b, ways)


def _call_virtually(
    p: Parser, resolved: MethodView, arguments: list[Node], result: Kind, seen: Receivers
) -> Node | None:
    receiver = arguments[0] = p.check_null(arguments[0])
    known = receiver.type.bound
    if resolved.is_bound:
        if resolved.holder.is_interface:
            _select(p, resolved, receiver)
        return call_directly(p, resolved, arguments, result)
    target = known.select(resolved) if known and not known.is_interface else None
    if known and target and (receiver.type.is_exact or target.declared.access & Access.FINAL):
        _assume_selected(p, known, resolved, target)
        return call_directly(p, target, arguments, result)
    return _dispatch(p, resolved, arguments, result, seen)


def _invoke_unlinked(p: Parser, site: Site, arguments: list[Node], result: Kind) -> Node | None:
    method = p.link_now(site)
    if site.use in DISPATCHED_USES:
        method = p.checked_call("select_method", INT, p.site_address(), arguments[0])
    elif site.use is Use.SPECIAL:
        p.check_null(arguments[0])
    elif site.use is not Use.STATIC:
        appendix = p.compute("ladd", p.compute("i2l", p.site_address()), p.constant(LONG, 4))
        arguments.append(
            p.b.add("read_raw", REFERENCE, p.constant(REFERENCE, 0), appendix, info=REFERENCE)
        )
    return call(p, method, arguments, result)


def invoke(p: Parser, site: Site, arguments: list[Node], result: Kind) -> Node | None:
    b, target = p.b, p.linked(method_view)
    if not target:
        member = (
            p.flow.pool.member(site.entry).name if site.use is not Use.INDY else "invokedynamic"
        )
        p.c.note("inline", b.position, member, "called", "the call site is not linked yet")
        return _invoke_unlinked(p, site, arguments, result)
    p.assume_linked(site, target)
    if site.use in DISPATCHED_USES:
        seen = p.c.seen.receivers(p.method, p.bci)
        if interface := p.c.seen.required_interface(p.method, p.bci):
            receiver = p.check_null(arguments[0])
            required = p.assume_entry(p.flow.pool.entries[site.entry][0], interface)
            p.check(
                (b.add("instance_of", INT, receiver, required, info=False), True),
                "throw_not_implemented",
                receiver,
                required,
            )
        return _call_virtually(p, target, arguments, result, seen)
    if site.use is Use.SPECIAL:
        arguments[0] = p.check_null(arguments[0])
    elif site.use is not Use.STATIC:
        word = p.method.layout.sites[p.bci] + 1
        step = p.c.facts.steps.add(lib.STEP_DATA_WORD, p.c.facts.name(p.method), number=word)
        arguments.append(
            p.site_object(word, step)
            if p.c.seen.is_word_set(p.method, word)
            else p.constant(REFERENCE, 0)
        )
    return call_directly(p, target, arguments, result)


def _constant_field(p: Parser, holder: Node | None, class_name: str, name: str) -> Node | None:
    klass = holder.constant.type if holder and holder.constant else None
    while klass and klass.name != "java/lang/invoke/" + class_name:
        klass = klass.superclass
    return objects.load_field(p.b, holder, klass.field(name)) if holder and klass else None


def _constant_target(p: Parser, member_name: Node | None) -> MethodView | None:
    resolved = _constant_field(p, member_name, "MemberName", "method")
    if not resolved or not resolved.constant:
        return None
    target = p.c.seen.hidden_record(resolved.constant.copy, method_view)
    if target.flags & lib.MEMBER_POLYMORPHIC:
        return None
    step = objects.read_step(p.b, resolved.constant, lib.HIDDEN_SLOT_OFFSET, LONG)
    p.b.require(p.c.facts.equal(step, p.c.facts.name(target)), p.c.seen.defined_at(target.holder))
    return target


def invoke_basic(p: Parser, arguments: list[Node], result: Kind) -> Node | None:
    form = _constant_field(p, arguments[0], "MethodHandle", "form")
    if target := _constant_target(p, _constant_field(p, form, "LambdaForm", "vmentry")):
        return _call_adapted(p, target, arguments, result)
    return call(p, p.checked_call("basic_target", INT, arguments[0]), arguments, result)


def _call_adapted(
    p: Parser, target: MethodView, arguments: list[Node], result: Kind
) -> Node | None:
    if target.declared.signature.result_kind != result:
        return call(p, p.b.record(target), arguments, result)
    return call_directly(p, target, arguments, result)


def invoke_member(
    p: Parser, how: ReferenceKind, member_name: Node, arguments: list[Node], result: Kind
) -> Node | None:
    is_static = how is ReferenceKind.INVOKE_STATIC
    target = _constant_target(p, member_name)
    if not target:
        receiver = p.constant(REFERENCE, 0) if is_static else arguments[0]
        return call(
            p,
            p.checked_call("handle_target", INT, member_name, receiver, p.constant(INT, how)),
            arguments,
            result,
        )
    if how in (ReferenceKind.INVOKE_VIRTUAL, ReferenceKind.INVOKE_INTERFACE):
        return _call_virtually(p, target, arguments, result, Receivers({}, 0))
    if not is_static:
        arguments[0] = p.check_null(arguments[0])
    return _call_adapted(p, target, arguments, result)
