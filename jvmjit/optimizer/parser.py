"""The operations of bytecode in SSA. A site that is linked is assumed to stay so; any other is a
trap, or after that has been taken, a call of the runtime."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from jvmjit._runtime import lib
from jvmjit.frontend.arithmetic import OPERATIONS, Number
from jvmjit.frontend.classfile import Access, ReferenceKind, Tag
from jvmjit.frontend.descriptors import INT, KIND_OF_LETTER, LONG, REFERENCE, VOID, Kind
from jvmjit.frontend.emitter import Site, Use
from jvmjit.records.method_data import packed
from jvmjit.records.steps import Step
from jvmjit.records.views import (
    ClassView,
    FieldView,
    MethodView,
    class_view,
    field_view,
    primitive_array_class,
)

from . import calls, objects
from .builder import DeadEnd
from .constants import ConstantObject
from .facts import View
from .flow_parser import FlowParser
from .ir import ANY, NON_NULL, Node, ObjectType, RawAccess, Shape

T = TypeVar("T")


class Parser(FlowParser):
    _constructed: Node | None = None  # the object whose final fields the method sets

    def inline(self, method: MethodView, arguments: Sequence[Node]) -> Node | None:
        callee = Parser(self.b, method, self, method.flow.prologue.start)
        callee.parse(
            {
                slot: value
                for (slot, _), value in zip(method.flow.argument_slots, arguments, strict=False)
            }
        )
        self.resume_building()
        return calls.join_results(self.b, callee.returns)

    def leave(self, result: Node | None) -> None:
        if self.method.declared.name == "<init>" and self._constructed:
            self.b.add("publish", VOID, self._constructed)
        super().leave(result)

    def site_step(self, site: Site) -> Step:
        facts = self.c.facts
        facts.data(self.method)
        return facts.steps.add(
            lib.STEP_SITE, facts.name(self.method), self.method.layout.sites[self.bci], packed(site)
        )

    def linked(self, view: Callable[[int], T]) -> T | None:
        """What the instruction's site is linked to, or None if it must be linked as it runs."""
        value = self.c.seen.linked(self.method, self.bci, view)
        position = self.position_at(self.bci)
        if not value and self.c.speculates and not self.c.has_trapped(position, lib.TRAP_UNLINKED):
            self.b.trap(lib.TRAP_UNLINKED, position)
        return value

    @property
    def _linked_at(self) -> int:
        return self.c.seen.linked_at(self.method, self.bci)

    def assume_linked(self, site: Site, view: View) -> None:
        fact = self.c.facts.equal(self.site_step(site), self.c.facts.name(view))
        self.b.require(fact, self._linked_at)

    def assume_entry(self, entry: int, named: ClassView) -> Node:
        facts = self.c.facts
        resolved = facts.steps.add(lib.STEP_ENTRY, facts.name(self.method.holder), number=entry)
        self.b.require(facts.equal(resolved, facts.name(named)), self._linked_at)
        return self.c.graph.record(named)

    def site_address(self) -> Node:
        data = self.c.facts.data(self.method)
        self.b.require(data)
        return self.b.add("site_address", INT, info=(data, self.method.layout.sites[self.bci]))

    def link_now(self, site: Site, kind: Kind = INT) -> Node:
        method = self.b.record(self.method)
        return self.checked_call(
            "link_site", kind, self.site_address(), method, self.constant(INT, packed(site))
        )

    def site_object(self, word: int, step: Step, stable_dimensions: int = 0) -> Node:
        """The object that a word of the method's data refers to."""
        b, info = self.b, (self.c.facts.data(self.method), word)
        if copy := self.c.seen.site_object(self.method, word):
            found = ConstantObject(
                self.c.seen, copy, step, (*self.method.key, word), stable_dimensions
            )
            if self.c.seen.is_steady(found.path, found.shape):
                return objects.constant_object(b, found, "site_constant", info=info)
        b.require(step)
        return b.add("site_constant", REFERENCE, b.proof(), info=info, type=NON_NULL)

    def _class_at(self, site: Site) -> Node:
        if klass := self.linked(class_view):
            self.assume_linked(site, klass)
            return self.c.graph.record(klass)
        return self.link_now(site)

    def constant(self, kind: Kind, value: Number) -> Node:
        return self.c.graph.constant(kind, value)

    def compute(self, operation: str, *operands: Node) -> Node:
        return self.b.add(operation, OPERATIONS[operation].result, *operands)

    def check_divisor(self, divisor: Node) -> Node:
        self.check(
            self.b.test("ne", divisor, self.constant(divisor.kind, 0)), "throw_division_by_zero"
        )
        return divisor

    def check_null(self, value: Node) -> Node:
        self.check(
            self.b.test("ne", self.b.refined(value), self.constant(REFERENCE, 0)),
            "throw_null_pointer",
        )
        return self.b.refined(value)

    def load_constant(self, site: Site, kind: Kind) -> Node:
        b, tag = self.b, self.flow.pool.tags[site.entry]
        if not self.linked(bool):
            value = self.link_now(site, REFERENCE)
        elif tag == Tag.CLASS:
            named = self.c.seen.resolved_class(self.method.holder, site.entry)
            return objects.mirror_of(b, self.assume_entry(site.entry, named))
        else:
            b.require(self.site_step(site), self._linked_at * (tag != Tag.STRING))
            value = self.site_object(
                self.method.layout.sites[self.bci], self.site_step(site), site.use is Use.DYNAMIC
            )
        if site.use is Use.CONSTANT:
            return value
        if kind == REFERENCE:
            return objects.load_element(b, kind, value, self.constant(INT, 0), value)
        word = b.add(
            "runtime_call", LONG, value, self.constant(INT, ord(kind)), info="dynamic_value"
        )
        word = word if kind in "JD" else self.compute("l2i", word)
        return b.add("machine", kind, word, info="from_bits") if kind in "FD" else word

    def own_mirror(self) -> Node:
        return objects.mirror_of(self.b, self.b.record(self.method.holder))

    def _field_at(self, site: Site, holder: Node | None) -> tuple[FieldView | Node, Node]:
        """The field, or else its offset, and the object that has it."""
        b = self.b
        if field := self.linked(field_view):
            self.assume_linked(site, field)
            if holder:
                return field, self.check_null(holder)
            return field, objects.mirror_of(b, b.record(field.holder))
        offset = b.add("record_field", LONG, self.link_now(site), info=("Field", "offset", LONG))
        return offset, self.check_null(holder) if holder else self.constant(REFERENCE, 0)

    def load_field(self, site: Site, letter: str, holder: Node | None) -> Node:
        field, holder = self._field_at(site, holder)
        if isinstance(field, FieldView):
            return objects.load_field(self.b, holder, field)
        return self.b.add(
            "load_raw", KIND_OF_LETTER[letter], holder, field, info=RawAccess(letter, "seq_cst")
        )

    def recovery_state(self) -> Node | None:
        """Where to go on if an allocation here fails. Without handlers the error simply leaves."""
        return self.b.state() if self.is_protected else None

    def add_with_recovery(
        self, op: str, kind: Kind, *args: Node, info: object, type: ObjectType = ANY
    ) -> Node:
        """For a node that allocates, or before which escape analysis may allocate its arguments."""
        state = self.recovery_state()
        node = self.b.add(op, kind, *args, info=info, type=type)
        node.state = state
        return node

    def store_field(self, site: Site, letter: str, holder: Node | None, value: Node) -> None:
        field, holder = self._field_at(site, holder)
        state, value = self.recovery_state() if letter == REFERENCE else None, self.b.refined(value)
        if isinstance(field, FieldView):
            objects.store_field(self.b, holder, field, value).state = state
            if field.access & Access.FINAL and not field.is_static:
                self._constructed = holder
        else:
            self.b.add(
                "store_raw", VOID, holder, field, value, info=RawAccess(letter, "seq_cst")
            ).state = state

    def array_length(self, array: Node) -> Node:
        return objects.array_length(self.b, array)

    def _check_index(self, array: Node, index: Node) -> tuple[Node, Node]:
        array = self.check_null(array)
        length = self.array_length(array)
        return array, self.check(
            self.b.test("ult", index, length), "throw_bad_index", index, length
        )

    def load_element(self, letter: str, array: Node, index: Node) -> Node:
        array, proof = self._check_index(array, index)
        return objects.load_element(self.b, letter, array, index, proof)

    def _check_storable(self, array: Node, value: Node) -> None:
        b, source = self.b, value.base
        if source.op == "load_element" and source.args[0].base is array.base:
            return
        if array.type.is_exact and array.type.bound and array.type.bound.element:
            element = b.record(array.type.bound.element)
        else:
            # Its class may have been read before it was known to be an array, unlike its length.
            klass, proof = b.add("class_of", INT, array), self.array_length(array)
            element = b.add("record_field", INT, klass, proof, info=("Class", "element", INT))
        self.check(
            (b.add("instance_of", INT, value, element, info=True), True),
            "check_store",
            array,
            value,
        )

    def store_element(self, letter: str, array: Node, index: Node, value: Node) -> None:
        b, (array, proof) = self.b, self._check_index(array, index)
        value = b.refined(value)
        if letter == REFERENCE:
            self._check_storable(array, value)
        elif letter == "B" and array.type.element != "B" and value.value not in (0, 1):
            stored = b.add(
                "record_field", INT, b.add("class_of", INT, array), info=("Class", "letter", "B")
            )
            is_bytes = b.as_value(b.test("eq", stored, self.constant(INT, ord("B"))))
            mask = self.compute("ior", self.compute("ineg", is_bytes), self.constant(INT, 1))
            value = self.compute("iand", value, mask)  # a boolean array keeps only the lowest bit
        state = self.recovery_state() if letter == REFERENCE else None
        objects.store_element(b, letter, array, index, proof, value).state = state

    def allocate(self, klass: Node, length: Node) -> Node:
        shape, known = Shape(type=klass.info), ObjectType.of(klass.info, is_exact=True)
        return self.add_with_recovery("allocate", REFERENCE, klass, length, info=shape, type=known)

    def new_instance(self, site: Site) -> Node:
        klass = self._class_at(site)
        if klass.op == "record" and not klass.info.record.has_finalizer:
            return self.allocate(klass, self.constant(INT, 0))
        return self.checked_call("new_instance", REFERENCE, klass)

    def allocate_array(self, klass: Node, length: Node) -> Node:
        if klass.op != "record":
            return self.checked_call("new_array", REFERENCE, klass, length)
        self.check(
            self.b.test("ult", length, self.constant(INT, lib.MAX_ARRAY_LENGTH + 1)),
            "new_array",
            klass,
            length,
        )
        return self.allocate(klass, length)

    def new_array(self, element: Site | str, length: Node) -> Node:
        klass = (
            self.b.record(primitive_array_class(element))
            if isinstance(element, str)
            else self._class_at(element)
        )
        return self.allocate_array(klass, length)

    def new_multi_array(self, site: Site, lengths: Sequence[Node]) -> Node:
        klass = self._class_at(site)
        known = ObjectType.of(klass.info, is_exact=True) if klass.op == "record" else NON_NULL
        return self.checked_call(
            "new_multi_array_of",
            REFERENCE,
            klass,
            self.constant(INT, len(lengths)),
            *lengths,
            type=known,
        )

    def _class_unless_null(self, site: Site, value: Node) -> Node:
        """A site that has only met null is not linked, and must not be for another null."""
        b, is_null = self.b, self.b.test("eq", value, self.constant(REFERENCE, 0))
        if self.c.seen.linked(self.method, self.bci, class_view) or b.truth(is_null) is False:
            return self._class_at(site)
        unused = b.record(self.method.holder)
        if b.truth(is_null):
            return unused
        b.path, if_null = b.split(is_null, 0.99)[::-1]
        ways = [(if_null, unused)]
        try:
            klass = self._class_at(site)
            ways.append((b.path, klass))
        except DeadEnd:
            pass
        return b.join([path for path, _ in ways], [[klass for _, klass in ways]])[0]

    def instance_of(self, site: Site, value: Node) -> Node:
        klass = self._class_unless_null(site, self.b.refined(value))
        return self.b.add("instance_of", INT, self.b.refined(value), klass, info=False)

    def check_cast(self, site: Site, value: Node) -> Node:
        b = self.b
        klass = self._class_unless_null(site, b.refined(value))
        passes = b.add("instance_of", INT, b.refined(value), klass, info=True)
        proof = self.check((passes, True), "check_cast", value, klass)
        if klass.op != "record":
            b.keep_after(value, proof, b.refined(value).type)
        return b.refined(value)

    def enter_monitor(self, value: Node) -> None:
        path = self.b.path
        self.b.add("enter_monitor", VOID, value, info=value.base in path.monitors)
        path.monitors += (value.base,)

    def exit_monitor(self, value: Node) -> None:
        path = self.b.path
        if path.monitors[-1:] == (value.base,):
            path.monitors = path.monitors[:-1]
            self.b.add("exit_monitor", VOID, value, info=value.base in path.monitors)
        else:
            path.monitors = ()
            self.checked_call("monitor_exit", INT, value)

    def invoke(self, site: Site, arguments: Sequence[Node], result: Kind) -> Node | None:
        return calls.invoke(self, site, [self.b.refined(each) for each in arguments], result)

    def invoke_basic(self, arguments: Sequence[Node], result: Kind) -> Node | None:
        return calls.invoke_basic(self, [self.b.refined(each) for each in arguments], result)

    def invoke_member(
        self, how: ReferenceKind, member_name: Node, arguments: Sequence[Node], result: Kind
    ) -> Node | None:
        return calls.invoke_member(
            self, how, member_name, [self.b.refined(each) for each in arguments], result
        )
