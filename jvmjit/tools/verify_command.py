"""`jvmjit-tool verify`: what the VM checks when it loads and links a class."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from jvmjit.frontend.classfile import ClassFile, parse
from jvmjit.frontend.descriptors import package_of
from jvmjit.frontend.errors import LinkageError, VerifyError
from jvmjit.frontend.format_check import check_format
from jvmjit.frontend.verifier import Superclass, verify
from jvmjit.vm.layout import Layout

from .class_path import add_class_path_options, class_path_from
from .containers import Entry, open_input
from .loader import Loader, MissingClass, superclasses_of
from .messages import ToolError, counted, describe_fault, dotted, printable

SUMMARY = "check classes without running them"


class _Checker:
    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self.fault_count = 0
        self.needed_by: dict[str, set[str]] = defaultdict(set)  # by the name of a missing class

    def check(self, entry: Entry) -> None:
        try:
            classfile = parse(entry.read())
            check_format(classfile)
            self._link(classfile)
        except (LinkageError, ToolError) as error:
            problem = describe_fault(error) if isinstance(error, LinkageError) else error
            print(printable(f"{entry.origin}: {problem}"))
            self.fault_count += 1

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


def _report_missing(needed_by: dict[str, set[str]]) -> None:
    for name, users in sorted(needed_by.items()):
        others = f" and {counted(len(users) - 1, 'other', 'others')}" if len(users) > 1 else ""
        print(printable(f"missing: {dotted(name)}, needed by {dotted(min(users))}{others}"))


def run(arguments: argparse.Namespace) -> int:
    inputs = [open_input(Path(path)) for path in arguments.paths]
    entries = [entry for each in inputs for entry in each.entries()]
    if not entries:
        raise ToolError(f"there are no class files in {', '.join(arguments.paths)}")
    entries = [each for each in entries if Path(each.origin).name != "module-info.class"]
    loader = Loader(class_path_from(arguments, inputs))
    for entry in entries:
        with suppress(LinkageError, ToolError):  # reported in its turn below
            loader.offer(parse(entry.read()).name, entry)
    checker = _Checker(loader)
    for entry in entries:
        checker.check(entry)
    _report_missing(checker.needed_by)
    summary = [
        f"{counted(len(entries), 'class', 'classes')} checked",
        counted(checker.fault_count, "fault", "faults"),
    ]
    if checker.needed_by:
        unfinished = len(set().union(*checker.needed_by.values()))
        missing = counted(len(checker.needed_by), "class is", "classes are")
        summary.append(f"{unfinished} checked only in part because {missing} not on the class path")
    print(", ".join(summary))
    return 1 if checker.fault_count else 0


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="a class file, a jar, or a folder of class files"
    )
    add_class_path_options(parser)
    parser.epilog = "The exit status is 1 if a class has a fault. A missing dependency is no fault."
