"""Parsing and verifying, which need no VM."""

from pathlib import Path

from jvmjit.frontend.classfile import ClassFile, parse
from jvmjit.frontend.format_check import check_format
from jvmjit.tools.class_path import ClassPathLike, PathLike, class_path_text, open_class_path
from jvmjit.tools.containers import Entry, open_input
from jvmjit.tools.verification import Verification, verify_classes

from .errors import bad_input_as_value_error

Bytes = bytes | bytearray | memoryview


def parse_class(source: Bytes | PathLike) -> ClassFile:
    """Read a class file from its bytes or its path. Raises LinkageError if it is malformed."""
    classfile = parse(bytes(source) if isinstance(source, Bytes) else Path(source).read_bytes())
    check_format(classfile)
    return classfile


def verify(source: Bytes | PathLike, class_path: ClassPathLike | None = None) -> Verification:
    """Check a class file's bytes, or the class file, jar or folder at a path, as the VM would."""
    with bad_input_as_value_error():
        if isinstance(source, Bytes):
            inputs, entries = [], [Entry("<bytes>", lambda: bytes(source))]
        else:
            inputs = [open_input(Path(source))]
            entries = list(inputs[0].entries())
        if not entries:
            raise ValueError(f"there are no class files in {source!s}")
        return verify_classes(entries, open_class_path(class_path_text(class_path), None, inputs))
