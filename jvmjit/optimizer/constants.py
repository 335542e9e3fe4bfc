"""Objects that are constant for the rest of the run, read from the copies in the journal."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from jvmjit._runtime import lib
from jvmjit.frontend.classfile import Access
from jvmjit.frontend.descriptors import INT
from jvmjit.records.memory import WORDS, address_of
from jvmjit.records.steps import Step
from jvmjit.records.views import ClassView, FieldView, class_view

if TYPE_CHECKING:
    from .observations import Observations

BOXES = frozenset(
    "java/lang/" + name
    for name in ("Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double")
)
# Reflection cannot change the final fields of these.
_TRUSTED_PREFIXES = (
    *("java/lang/invoke/", "sun/invoke/", "jdk/internal/reflect/", "jdk/internal/foreign/"),
    "java/util/concurrent/atomic/AtomicIntegerFieldUpdater",
    "java/util/concurrent/atomic/AtomicLongFieldUpdater",
    "java/util/concurrent/atomic/AtomicReferenceFieldUpdater",
)
_TRUSTED_CLASSES = BOXES | {"java/lang/String", "java/lang/Class"}
# The VM writes these although they are final.
_REWRITTEN = {
    *(("java/lang/System", name) for name in ("in", "out", "err")),
    ("java/lang/invoke/CallSite", "target"),
}


def is_immutable(field: FieldView) -> bool:
    """Whether it keeps the value that its constructor or initialiser gave it."""
    holder = field.holder
    if not field.access & Access.FINAL or (
        holder.is_boot and (holder.name, field.name) in _REWRITTEN
    ):
        return False
    if field.is_static or holder.record.is_hidden or holder.record.table.is_record:
        return True
    return holder.is_boot and (
        holder.name in _TRUSTED_CLASSES or holder.name.startswith(_TRUSTED_PREFIXES)
    )


class ConstantObject(NamedTuple):
    seen: Observations
    copy: int  # its number there
    step: Step  # that finds the object in another run
    path: tuple[int, ...]  # names it for good: a class's key, then numbers and offsets
    stable_dimensions: int = 0  # how deep its elements are constant once set

    @property
    def type(self) -> ClassView:
        return self.seen.class_of(self.copy)

    @property
    def mirrored(self) -> ClassView:
        return self.seen.hidden_record(self.copy, class_view)

    @property
    def shape(self) -> int:
        """Stands for what code assumes of it: its class, or the class that it mirrors."""
        is_mirror = self.type.record.kind == lib.CLASS_MIRROR
        return hash((self.mirrored if is_mirror else self.type).key)

    @property
    def has_elements(self) -> bool:
        return bool(self.stable_dimensions and self.read(lib.MARK_OFFSET, INT))

    def read(self, offset: int, letter: str) -> Any:
        return self.seen.read(self.copy, offset, letter)


class Constants:
    """The roots of the VM's copies: the mirrors of classes, and the objects of linked sites."""

    def __init__(self, copies: Any) -> None:
        words: list[int] = []
        if copies and copies.root_count:
            # Each ConstantRoot is three words; reading thousands through cffi would be slow.
            start = address_of(copies.roots) // 4
            words = WORDS[start : start + 3 * copies.root_count].tolist()
        holders = words[::3]
        self._copies = dict(zip(holders, words[1::3], strict=True))
        self._is_initialized = dict(zip(holders, words[2::3], strict=True))

    def copy_at(self, holder: int) -> int | None:
        """The copy for the address of a class or of a site's word."""
        copy = self._copies.get(holder, 0)
        return copy if copy > lib.NOT_COPIED else None

    def is_initialized(self, holder: ClassView) -> bool:
        return bool(self._is_initialized.get(holder.address))
