"""Assignability (JVMS 4.10.1.2) and protected members (JVMS 4.10.1.8), without loading classes."""

from collections.abc import Sequence
from typing import NamedTuple

from ..classfile import Access, ClassFile, MemberRef
from .types import (
    ANY_ARRAY,
    ANY_REFERENCE,
    BYTE_OR_BOOLEAN_ARRAY,
    NULL,
    OBJECT,
    REFERENCE_INITIALS,
    TOP,
    Type,
    class_names,
)

_ARRAY_INTERFACES = ("Ljava/lang/Cloneable;", "Ljava/io/Serializable;")


class Superclass(NamedTuple):
    classfile: ClassFile
    same_package: bool  # the same run-time package as the class being verified


class TypeConstraint(NamedTuple):
    """Unless `target` is an interface, `source` must be its subclass, or else VerifyError."""

    source: str
    target: str
    message: str


Question = tuple[str, str]  # the source and the target of a constraint


class Hierarchy:
    """What is known of the classes around the one being verified."""

    def __init__(self, classfile: ClassFile, superclasses: Sequence[Superclass]) -> None:
        self._is_old = classfile.major_version < 50
        self._chain = [Superclass(classfile, True), *superclasses]
        self._height = {link.classfile.name: height for height, link in enumerate(self._chain)}
        self.direct_interfaces = set(map(classfile.pool.class_name, classfile.interface_indexes))
        self._interfaces = self.direct_interfaces | (
            {classfile.name} if classfile.is_interface else set()
        )

    def conditions(self, found: Type, expected: Type) -> list[Question] | None:
        """What must hold for `found` to be assignable to `expected`; None if it cannot be."""
        if found == expected or expected == TOP:
            return []
        if expected == ANY_REFERENCE:
            holds = found[0] in REFERENCE_INITIALS
        elif expected == ANY_ARRAY:
            holds = found == NULL or found[0] == "["
        elif expected == BYTE_OR_BOOLEAN_ARRAY:
            holds = found in (NULL, "[B", "[Z")
        elif expected[0] not in "L[":
            holds = False
        elif found[0] == "[":
            if expected[0] == "[":
                return self.conditions(found[1:], expected[1:])
            holds = expected == OBJECT or expected in _ARRAY_INTERFACES
            if not holds and self._is_old and len(found) == 2:
                # HotSpot's inference lets an array of primitives pass for any interface.
                return self.conditions(OBJECT, expected)
        elif found[0] == expected[0] == "L":
            return [] if expected == OBJECT else self._class_conditions(found, expected[1:-1])
        else:
            holds = found == NULL
        return [] if holds else None

    def _class_conditions(self, found: Type, target: str) -> list[Question] | None:
        if target in self._interfaces:
            return []
        questions = []
        for source in class_names(found):
            if source in self._height and target in self._height:
                if self._height[source] > self._height[target]:
                    return None
            elif source != target:
                questions.append((source, target))
        return questions

    def is_protected_elsewhere(self, reference: MemberRef) -> bool:
        """Whether this names a protected member that a superclass in another package declares."""
        height = self._height.get(reference.owner)
        if not height:
            return False
        for classfile, same_package in self._chain[height:]:
            if member := classfile.members.get(reference[1:]):
                return bool(member.access & Access.PROTECTED) and not same_package
        return False
