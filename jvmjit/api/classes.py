"""A loaded Java class, as the VM describes it."""

from abc import ABC, abstractmethod
from difflib import get_close_matches
from typing import NamedTuple

from jvmjit.frontend.classfile import Access, decode_text
from jvmjit.frontend.descriptors import signature
from jvmjit.tools.java_names import dotted
from jvmjit.tools.messages import candidates


class JavaMethod(NamedTuple):
    address: int
    access: int
    name: str
    descriptor: str

    @property
    def parameters(self) -> tuple[str, ...]:
        return signature(self.descriptor).parameters

    @property
    def has_receiver(self) -> bool:
        return not self.access & Access.STATIC and self.name != "<init>"

    def __str__(self) -> str:
        return self.name + self.descriptor


class JavaClass:
    def __init__(self, address: int, description: bytes) -> None:
        self.address = address
        self.names: list[str] = []  # its own and then its supertypes', with slashes
        self._methods: dict[tuple[str, tuple[str, ...]], JavaMethod] = {}
        for entry in map(decode_text, description.split(b"\0")):
            if entry.startswith("/"):
                self.names.append(entry[1:])
                continue
            record, access, name, descriptor = entry.split("/", 3)
            if not int(access) & Access.BRIDGE and name != "<clinit>":
                # What comes first overrides or hides the rest.
                method = JavaMethod(int(record), int(access), name, descriptor)
                self._methods.setdefault((name, method.parameters), method)

    def select(self, text: str, has_receiver: bool) -> list[JavaMethod]:
        """The overloads that a name stands for, with an optional descriptor."""
        usable = [each for each in self._methods.values() if each.has_receiver == has_receiver]
        name, bracket, rest = text.partition("(")
        start = bracket + rest.replace(".", "/")
        named = [each for each in usable if each.name == name]
        if found := [each for each in named if each.descriptor.startswith(start)]:
            return found
        close = named or get_close_matches(name, {each.name for each in usable})
        raise AttributeError(
            f"{self} has no {'instance' if has_receiver else 'static'} method {text}"
            + candidates(close)
        )

    def __str__(self) -> str:
        return dotted(self.names[0])


class Instance(ABC):
    """A Java object, as far as choosing an overload needs it."""

    @property
    @abstractmethod
    def _class(self) -> JavaClass: ...
