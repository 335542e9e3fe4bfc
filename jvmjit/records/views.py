"""Classes, fields and methods as the optimiser sees them. There is one view of each record."""

from __future__ import annotations

from functools import cache, cached_property
from typing import Any

from jvmjit._runtime import ffi, lib
from jvmjit.frontend.classfile import Access
from jvmjit.frontend.descriptors import storage_letter
from jvmjit.frontend.flow import Flow

from .memory import address_of, classfile_of, method_of, record
from .method_data import DataLayout
from .tables import read_items


class ClassView:
    def __init__(self, address: int) -> None:
        self.address = address
        self.record = known = record("Class", address)
        self.name: str = ffi.string(known.name).decode(errors="replace")
        self.key: tuple[int, int, int] = known.key.low, known.key.high, known.definition
        self.is_interface = bool(known.is_interface)
        self.is_boot = bool(known.is_boot)
        self.element = class_view(address_of(known.element)) if known.element else None
        self.letter: str = known.letter.decode()  # of an array's elements

    @cached_property
    def is_final(self) -> bool:
        if self.element:
            return self.element.is_final
        return not self.record.table or bool(self.record.table.access & Access.FINAL)

    @cached_property
    def superclass(self) -> ClassView | None:
        return class_view(address_of(self.record.super)) if self.record.super else None

    @property
    def array(self) -> ClassView | None:
        return class_view(address_of(self.record.array)) if self.record.array else None

    def field(self, name: str) -> FieldView:
        """The one that this class declares."""
        index = next(each.index for each in classfile_of(self.record).fields if each.name == name)
        return field_view(address_of(self.record.fields + index))

    def is_subtype_of(self, other: ClassView) -> bool:
        return bool(lib.class_is_subtype(self.address, other.address))

    def select(self, method: MethodView) -> MethodView | None:
        if not self.is_subtype_of(method.holder):
            return None
        target = lib.selected_method(self.address, method.address)
        is_stand_in = record("Method", target).binding >= lib.BINDING_CONFLICT
        return None if is_stand_in else method_view(target)

    def __repr__(self) -> str:
        return self.name


class FieldView:
    def __init__(self, address: int) -> None:
        self.address = address
        known = record("Field", address)
        self.holder = class_view(address_of(known.holder))
        self.index: int = known - known.holder.fields
        declared = classfile_of(known.holder).fields[self.index]
        self.name, self.descriptor = declared.name, declared.descriptor
        self.access = declared.access
        self.letter = storage_letter(declared.descriptor)
        self.is_static = declared.is_static
        self.is_volatile = bool(declared.access & Access.VOLATILE)
        self.is_stable = bool(known.info.flags & lib.MEMBER_STABLE)
        # In the instance, or in the mirror.
        layout = known.holder.layout
        self.offset: int = read_items(layout, "uint32_t", layout.field_offsets)[self.index]

    def __repr__(self) -> str:
        return f"{self.holder}.{self.name}"


class MethodView:
    def __init__(self, address: int) -> None:
        self.address = address
        self.record = record("Method", address)
        self.holder = class_view(address_of(self.record.holder))
        self.declared = method_of(address)
        self.key = (*self.holder.key, self.declared.index)
        self.flags: int = self.record.info.flags

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.declared)

    @cached_property
    def layout(self) -> DataLayout:
        return DataLayout(self.flow)

    @property
    def is_bound(self) -> bool:
        """Whether a virtual call of it can only ever reach itself."""
        return bool(self.declared.access & (Access.FINAL | Access.PRIVATE)) or self.holder.is_final

    def codes(self) -> list[Any]:
        found, code = [], self.record.codes
        while code:
            found.append(code)
            code = code.next
        return found

    def __repr__(self) -> str:
        return str(self.declared)


class_view = cache(ClassView)
field_view = cache(FieldView)
method_view = cache(MethodView)


def primitive_array_class(letter: str) -> ClassView:
    return class_view(lib.primitive_array_class(ord(letter)))
