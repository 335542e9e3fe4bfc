"""A METHOD as the user writes it: `pkg.Class.name`, with an optional descriptor and `*`."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from jvmjit.frontend.classfile import Method
from jvmjit.frontend.descriptors import signature
from jvmjit.frontend.errors import LinkageError

from .class_path import ClassPath
from .java_names import dotted, java_type, unqualified
from .messages import ToolError, candidates, describe_fault

HELP = "pkg.Class.name, with an optional descriptor such as (II)I; * stands for any text"


class MethodName(NamedTuple):
    holder: str  # with dots
    name: str
    descriptor: str

    @staticmethod
    def of(method: Method) -> "MethodName":
        return MethodName(dotted(method.owner.name), method.name, method.descriptor)

    @property
    def short(self) -> str:
        """Such as `String.charAt`."""
        return f"{unqualified(self.holder)}.{self.name}"

    @property
    def in_java(self) -> str:
        """Such as `java.lang.String.charAt(int)`."""
        types = (unqualified(java_type(each)) for each in signature(self.descriptor).parameters)
        return f"{self.holder}.{self.name}({', '.join(types)})"

    def __str__(self) -> str:
        """A METHOD that matches only this."""
        return f"{self.holder}.{self.name}{self.descriptor}"


def _fits(pattern: str, text: str) -> bool:
    return bool(re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), text, re.DOTALL))


class MethodPattern:
    def __init__(self, text: str) -> None:
        self.text = text
        qualified, bracket, rest = text.partition("(")
        self.holder, _, self.name = dotted(qualified.replace("::", ".")).rpartition(".")
        if not (self.name and all(self.holder.split("."))):
            raise ToolError(f"'{text}' is not a method: write {HELP}")
        # The result's type may be left out.
        any_result = "*" if not rest or rest.endswith(")") else ""
        self._descriptor = bracket + rest.replace(".", "/") + any_result

    @property
    def has_wildcard(self) -> bool:
        return "*" in self.text

    def matches(self, method: MethodName) -> bool:
        return (
            _fits(self.name, method.name)
            and _fits(self.holder, method.holder)
            and _fits(self._descriptor, method.descriptor)
        )

    def select(self, methods: Iterable[MethodName], only_one: bool = False) -> list[MethodName]:
        """The matches, of which there may only be several if a wildcard asks for them."""
        known = list(dict.fromkeys(methods))
        found = [method for method in known if self.matches(method)]
        if len(found) > 1 and (only_one or not self.has_wildcard):
            raise ToolError(f"{self.text} is ambiguous{candidates(found)}")
        if not found:
            raise ToolError(f"no method matches {self.text}{candidates(self._nearest(known))}")
        return found

    def _nearest(self, known: Sequence[MethodName]) -> list[MethodName]:
        pool = [method for method in known if _fits(self.holder, method.holder)]
        names = get_close_matches(self.name, {method.name for method in pool or known})
        if self.name in names:
            names = [self.name]
        return [each for name in names for each in pool or known if each.name == name] or pool


def find_methods(text: str, class_path: ClassPath, only_one: bool = False) -> list[Method]:
    """The methods that a METHOD names in the JDK or on the class path. Raises ToolError if none."""
    pattern = MethodPattern(text)
    if "*" in pattern.holder:
        names = [name for name in class_path.names() if _fits(pattern.holder, dotted(name))]
    else:
        names = [pattern.holder.replace(".", "/")]
    methods = {MethodName.of(each): each for name in names for each in _declared(name, class_path)}
    if not methods:
        known = {unqualified(dotted(name)): dotted(name) for name in class_path.names()}
        close = [known[each] for each in get_close_matches(unqualified(pattern.holder), known)]
        raise ToolError(
            f"no class {pattern.holder} with methods is in the JDK or on the class path"
            + candidates(close)
        )
    return [methods[name] for name in pattern.select(methods, only_one)]


def _declared(name: str, class_path: ClassPath) -> list[Method]:
    entry = class_path.find(name)
    if not entry:
        return []
    try:
        classfile = entry.checked()
    except LinkageError as error:
        raise ToolError(f"cannot read {entry.origin}: {describe_fault(error)}") from None
    return classfile.methods if classfile.name == name else []
