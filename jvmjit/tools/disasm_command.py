"""`jvmjit-tool disasm`."""

import argparse
import os
from collections.abc import Iterable
from pathlib import Path

from jvmjit.frontend.classfile import Access, ClassFile, parse
from jvmjit.frontend.errors import LinkageError
from jvmjit.frontend.format_check import check_format

from .class_path import add_class_path_options, class_path_from
from .containers import Entry, open_input
from .listing.classes import list_class
from .listing.layouts import list_layout
from .loader import Loader, MissingClass
from .messages import ToolError, complain, describe_fault, printable

SUMMARY = "show what is in a class file"


def _print(lines: Iterable[str]) -> None:
    print("\n".join([printable(line) for line in lines]))


def _show_layout(entry: Entry, classfile: ClassFile, loader: Loader) -> None:
    try:
        check_format(classfile)
        loader.offer(classfile.name, entry)
        _print(list_layout(loader.derive(classfile)))
    except (LinkageError, MissingClass) as error:
        problem = describe_fault(error) if isinstance(error, LinkageError) else error
        raise ToolError(f"cannot lay out {entry.origin}: {problem}") from None


def _show(entry: Entry, with_frames: bool, loader: Loader | None) -> None:
    try:
        classfile = parse(entry.read())
        _print([f"Classfile {entry.origin}", *list_class(classfile, with_frames)])
    except LinkageError as error:
        raise ToolError(f"cannot read {entry.origin}: {describe_fault(error)}") from None
    if loader and not classfile.access & Access.MODULE:
        _show_layout(entry, classfile, loader)


def _find(target: str, arguments: argparse.Namespace) -> tuple[list[Entry], Loader]:
    """A class goes before a folder of the same name, as a package may be."""
    if not (os.path.isfile(target) or target.endswith((".class", ".jar"))):
        class_path = class_path_from(arguments)
        name = target.replace(".", "/")
        if all(name.split("/")) and (entry := class_path.find(name)):
            return [entry], Loader(class_path)
        if not os.path.isdir(target):
            raise ToolError(f"{target} is neither a file nor a class in the JDK or the class path")
    container = open_input(Path(target))
    entries = list(container.entries())
    if not entries:
        raise ToolError(f"there are no class files in {target}")
    return entries, Loader(class_path_from(arguments, [container]))


def run(arguments: argparse.Namespace) -> int:
    status = 0
    for target in arguments.targets:
        entries, loader = _find(target, arguments)
        for entry in entries:
            try:
                _show(entry, arguments.frames, loader if arguments.layout else None)
            except ToolError as error:
                complain(str(error))
                status = 1
    return status


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "targets",
        nargs="+",
        metavar="CLASS|FILE|JAR",
        help="a class such as java.util.Map$Entry, a class file, or all of a jar or a folder",
    )
    add_class_path_options(parser)
    parser.add_argument(
        "--frames", action="store_true", help="add the verifier's types before each instruction"
    )
    parser.add_argument(
        "--layout", action="store_true", help="add the offsets of the fields, and the vtable"
    )
