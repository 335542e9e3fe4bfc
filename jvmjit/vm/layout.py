"""Prepares a class (JVMS 5.4.2): its supertypes, vtable and itables.

Every method that can be selected has a vtable slot, those that a class only inherits from an
interface too. An itable is then a list of slots.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from jvmjit._runtime import lib
from jvmjit.frontend.classfile import Access, ClassFile, Method
from jvmjit.frontend.errors import IncompatibleClassChangeError
from jvmjit.frontend.opcodes import BY_NAME
from jvmjit.records.tables import TableWriter

from .fields import FieldLayout, lay_out_fields

_KINDS = {
    "java/lang/Class": lib.CLASS_MIRROR,
    "java/lang/ref/SoftReference": lib.CLASS_SOFT_REFERENCE,
    "java/lang/ref/WeakReference": lib.CLASS_WEAK_REFERENCE,
    "java/lang/ref/FinalReference": lib.CLASS_FINAL_REFERENCE,
    "java/lang/ref/PhantomReference": lib.CLASS_PHANTOM_REFERENCE,
}
_EMPTY_BODY = bytes([BY_NAME["return"].code])

Selector = tuple[str, str]  # name, descriptor


class Slot(NamedTuple):
    holder: Layout
    method: Method
    package: Hashable  # the only run-time package that can override it; None for any
    is_conflict: bool = False


class Layout:
    def __init__(
        self,
        classfile: ClassFile,
        superclass: Layout | None,
        interfaces: Sequence[Layout],
        package: Hashable,
        is_boot: bool,
    ) -> None:
        self.classfile = classfile
        inherited = superclass.fields if superclass else None
        self.fields: FieldLayout = lay_out_fields(classfile, inherited, is_boot)
        self.kind: int = superclass.kind if superclass else lib.CLASS_INSTANCE
        if is_boot:
            self.kind = _KINDS.get(classfile.name, self.kind)
        self.virtuals: dict[Selector, Method] = {
            (method.name, method.descriptor): method
            for method in classfile.methods
            if not method.access & (Access.STATIC | Access.PRIVATE) and method.name[0] != "<"
        }
        # Each with its path: the number of a direct supertype, and its number among that one's.
        self.supertypes: dict[Layout, tuple[int, int]] = {self: (0, 0)}
        for number, parent in enumerate((superclass, *interfaces)):
            for index, supertype in enumerate(parent.supertypes if parent else ()):
                self.supertypes.setdefault(supertype, (number, index))
        self.vtable: list[Slot] = list(superclass.vtable) if superclass else []
        self._slots: dict[Selector, tuple[int, ...]] = dict(superclass._slots) if superclass else {}
        self._changed: set[int] = set()
        self._method_slots = [lib.NO_SLOT] * len(classfile.methods)
        self._interfaces = [
            each for each in self.supertypes if each.classfile.is_interface and each is not self
        ]
        if not classfile.is_interface:
            for selector, method in self.virtuals.items():
                self._method_slots[method.index] = self._declare(selector, method, package)
            known = superclass.supertypes if superclass else {}
            self._inherit_from([each for each in self._interfaces if each not in known])

    def _set(self, number: int, slot: Slot) -> None:
        self.vtable[number] = slot
        self._changed.add(number)

    def _append(self, selector: Selector, slot: Slot) -> int:
        number = len(self.vtable)
        self.vtable.append(slot)
        self._changed.add(number)
        self._slots[selector] = (*self._slots.get(selector, ()), number)
        return number

    def _declare(self, selector: Selector, method: Method, package: Hashable) -> int:
        """JVMS 5.4.5. A slot serves as the method's own if just the same methods override both."""
        reach = None if method.access & (Access.PUBLIC | Access.PROTECTED) else package
        own = None
        for number in self._slots.get(selector, ()):
            old = self.vtable[number]
            if old.package not in (None, package):
                continue
            if old.method.access & Access.FINAL:
                name = self.classfile.name.replace("/", ".")
                raise IncompatibleClassChangeError(
                    f"class {name} overrides final method {str(old.method).replace('/', '.')}"
                )
            self._set(number, Slot(self, method, reach and old.package))
            if self.vtable[number].package == reach:
                own = number
        return self._append(selector, Slot(self, method, reach)) if own is None else own

    def _inherit_from(self, new_interfaces: list[Layout]) -> None:
        declaring: dict[Selector, list[Layout]] = {
            selector: [] for each in new_interfaces for selector in each.virtuals
        }
        for each in self._interfaces if declaring else ():
            for selector in declaring.keys() & each.virtuals.keys():
                declaring[selector].append(each)
        for selector, holders in declaring.items():
            numbers = self._slots.get(selector)
            if not numbers:
                self._append(selector, self._most_specific(selector, holders))
            elif self.vtable[numbers[-1]].holder.classfile.is_interface:
                self._set(numbers[-1], self._most_specific(selector, holders))

    @staticmethod
    def _most_specific(selector: Selector, holders: list[Layout]) -> Slot:
        """JVMS 5.4.3.3."""
        holders = [a for a in holders if not any(a is not b and a in b.supertypes for b in holders)]
        defaults = [
            each for each in holders if not each.virtuals[selector].access & Access.ABSTRACT
        ]
        holder = (defaults or holders)[0]
        return Slot(holder, holder.virtuals[selector], None, len(defaults) > 1)

    def _itable(self, interface: Layout) -> list[int]:
        if self.classfile.is_interface:
            return []
        slots = [lib.NO_SLOT] * len(interface.classfile.methods)
        for selector, method in interface.virtuals.items():
            slots[method.index] = self._slots[selector][-1]
        return slots

    def _has_finalizer(self) -> bool:
        code = self.vtable[self._slots["finalize", "()V"][-1]].method.code
        return code is not None and code.bytecode != _EMPTY_BODY

    def table(self) -> bytes:
        table = TableWriter("LayoutTable")
        numbers = {supertype: number for number, supertype in enumerate(self.supertypes)}
        changed = {number: self.vtable[number] for number in sorted(self._changed)}
        changes = [
            (number, numbers[slot.holder], slot.method.index, slot.is_conflict)
            for number, slot in changed.items()
        ]
        itables = [
            (numbers[each], table.items("uint32_t", self._itable(each)))
            for each in self._interfaces
        ]
        return table.finish(
            instance_size=self.fields.end + 7 & ~7,
            mirror_size=self.fields.statics_end + 7 & ~7,
            static_reference_count=self.fields.static_reference_count,
            vtable_length=len(self.vtable),
            kind=self.kind,
            has_finalizer=self._has_finalizer(),
            has_default_methods=any(
                not method.access & (Access.STATIC | Access.ABSTRACT)
                for method in self.classfile.methods
            ),
            field_offsets=table.items("uint32_t", self.fields.offsets),
            reference_offsets=table.items("uint32_t", self.fields.reference_offsets),
            supertypes=table.items("SupertypePath", list(self.supertypes.values())[1:]),
            method_slots=table.items("uint32_t", self._method_slots),
            vtable_changes=table.items("VtableEntry", changes),
            itables=table.items("ItableInfo", itables),
        )
