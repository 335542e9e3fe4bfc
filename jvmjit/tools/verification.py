"""What the VM checks when it loads and links a class, without a VM."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from jvmjit.frontend.classfile import ClassFile, parse
from jvmjit.frontend.descriptors import package_of
from jvmjit.frontend.errors import LinkageError, VerifyError
from jvmjit.frontend.verifier import Superclass, verify
from jvmjit.vm.layout import Layout

from .class_path import ClassPath
from .containers import Entry
from .java_names import dotted
from .loader import Loader, MissingClass, superclasses_of
from .messages import ToolError, describe_fault


class Fault(NamedTuple):
    origin: str  # the class's file, or its place in a jar
    message: str  # starts with the name of the error, such as "VerifyError: "


class Verification(NamedTuple):
    class_count: int
    faults: list[Fault]  # the first of each class
    missing: dict[str, list[str]]  # each class that was not found, with those that need it


class _Checker:
    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self.needed_by: dict[str, set[str]] = defaultdict(set)  # by the name of a missing class

    def check(self, entry: Entry) -> Fault | None:
        try:
            self._link(entry.checked())
        except (LinkageError, ToolError) as error:
            problem = describe_fault(error) if isinstance(error, LinkageError) else str(error)
            return Fault(entry.origin, problem)
        return None

    @contextmanager
    def _noting_missing(self, classfile: ClassFile) -> Iterator[None]:
        try:
            yield
        except MissingClass as missing:
            self.needed_by[missing.name].add(classfile.name)

    def _link(self, classfile: ClassFile) -> None:
        """Whatever is missing, all that does not depend on it is still checked."""
        own: Layout | None = None
        for parent in filter(None, (classfile.super_index, *classfile.interface_indexes)):
            with self._noting_missing(classfile):
                self._loader.load(classfile.pool.class_name(parent))
        with suppress(MissingClass):
            own = self._loader.derive(classfile)

        def load(name: str) -> Layout:
            if name != classfile.name:
                return self._loader.load(name)
            # Not by name: another class of that name may come earlier on the class path.
            return own or self._loader.derive(classfile)

        for source, target, message in verify(classfile, self._superclasses(classfile)):
            with self._noting_missing(classfile):
                if not load(target).classfile.is_interface and not _extends(load(source), target):
                    raise VerifyError(message)

    def _superclasses(self, classfile: ClassFile) -> list[Superclass]:
        chain = []
        if classfile.super_name:
            with suppress(MissingClass):
                direct = self._loader.load(classfile.super_name)
                chain = [each.classfile for each in (direct, *superclasses_of(direct))]
        package = package_of(classfile.name)
        return [Superclass(each, package_of(each.name) == package) for each in chain]


def _extends(layout: Layout, name: str) -> bool:
    return any(each.classfile.name == name for each in layout.supertypes)


def verify_classes(entries: list[Entry], class_path: ClassPath) -> Verification:
    entries = [each for each in entries if Path(each.origin).name != "module-info.class"]
    loader = Loader(class_path)
    for entry in entries:
        with suppress(LinkageError, ToolError):  # reported in its turn below
            loader.offer(parse(entry.read()).name, entry)
    checker = _Checker(loader)
    faults = list(filter(None, map(checker.check, entries)))
    missing = {
        dotted(name): sorted(map(dotted, users))
        for name, users in sorted(checker.needed_by.items())
    }
    return Verification(len(entries), faults, missing)
