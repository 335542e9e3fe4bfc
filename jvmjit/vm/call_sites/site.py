"""A call site as the generators see it, and what all their classes have in common."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from jvmjit.frontend.classfile import Access, ClassFile, MemberRef, Tag
from jvmjit.frontend.classwriter import ClassWriter, CodeWriter
from jvmjit.frontend.descriptors import MAX_ARGUMENT_WORDS, signature, words

LINK_METHOD = "link$"
OBJECT, STRING = "Ljava/lang/Object;", "Ljava/lang/String;"

# The last version that has no stack maps, so that code with branches is valid without them.
VERSION_WITHOUT_STACK_MAPS = 49


class UnusualSite(Exception):
    """The site is for its bootstrap method to link, or to reject."""


def require(condition: object) -> None:
    if not condition:
        raise UnusualSite


def is_reference(descriptor: str) -> bool:
    return descriptor[0] in "L["


def class_name_of(descriptor: str) -> str:
    return descriptor[1:-1] if descriptor[0] == "L" else descriptor


def words_of(descriptors: Iterable[str]) -> int:
    return words("".join([descriptor[0] for descriptor in descriptors]))


def with_locals(descriptors: Iterable[str], first: int = 0) -> list[tuple[str, int]]:
    """Pair each type with its local variable, when they follow each other from `first`."""
    pairs = []
    for descriptor in descriptors:
        pairs.append((descriptor, first))
        first += words(descriptor[0])
    return pairs


class Handle(NamedTuple):
    kind: int
    owner: str
    name: str
    descriptor: str
    in_interface: bool

    @property
    def member(self) -> MemberRef:
        return MemberRef(self.owner, self.name, self.descriptor)


class Site:
    """The `take_` methods read the static arguments in order, insisting on their types."""

    def __init__(
        self, host: ClassFile, name: str, descriptor: str, arguments: Sequence[int]
    ) -> None:
        self.host = host
        self.name = name
        self.parameters, self.result, _, _ = signature(descriptor)
        self._unread = list(reversed(arguments))

    @property
    def has_arguments(self) -> bool:
        return bool(self._unread)

    def _take(self, tag: Tag) -> int:
        require(self._unread and self.host.pool.tags[self._unread[-1]] == tag)
        return self._unread.pop()

    def _take_text(self, tag: Tag) -> str:
        return self.host.pool.text(self.host.pool.entries[self._take(tag)][0])

    def take_string(self) -> str:
        return self._take_text(Tag.STRING)

    def take_class(self) -> str:
        return self._take_text(Tag.CLASS)

    def take_method_type(self) -> str:
        return self._take_text(Tag.METHOD_TYPE)

    def take_count(self) -> int:
        count = int(self.host.pool.number(self._take(Tag.INTEGER)))
        require(count >= 0)
        return count

    def take_handle(self) -> Handle:
        pool = self.host.pool
        kind, member = pool.entries[self._take(Tag.METHOD_HANDLE)]
        return Handle(kind, *pool.member(member), pool.tags[member] == Tag.INTERFACE_METHOD)

    def new_class(
        self, suffix: str, version: int = VERSION_WITHOUT_STACK_MAPS, interfaces: Sequence[str] = ()
    ) -> ClassWriter:
        name = f"{self.host.name}$${suffix}"
        access = Access.FINAL | Access.SUPER | Access.SYNTHETIC
        return ClassWriter(name, interfaces=interfaces, access=access, version=version)


def add_link_method(writer: ClassWriter, parameters: Sequence[str], result: str) -> CodeWriter:
    require(words_of(parameters) < MAX_ARGUMENT_WORDS)
    descriptor = f"({''.join(parameters)}{OBJECT}){result}"
    return writer.add_method(Access.STATIC | Access.SYNTHETIC, LINK_METHOD, descriptor)
