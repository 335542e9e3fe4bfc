"""Finds the source and lists the bytecode of a method."""

import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from jvmjit._runtime import ffi, lib
from jvmjit.frontend.classfile import ClassFile
from jvmjit.frontend.descriptors import package_of
from jvmjit.optimizer.ir import Position
from jvmjit.records.memory import record
from jvmjit.records.views import MethodView
from jvmjit.vm.attributes import read_attribute

from ..listing.instructions import list_instruction
from .model import Line, MethodText
from .records import place_of

# Where sources lie, seen from the classes or a jar: plain, Maven's way and Gradle's.
_NEARBY = (
    *(".", "..", "src", "../src", "src/main/java", "../src/main/java", "../../src/main/java"),
    "../../../../src/main/java",
)
_JDK_PACKAGES = "java/", "javax/", "jdk/", "sun/", "com/sun/"  # whichever loader defines them


@cache
def _archive(path: Path) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


@cache
def _jdk_members(path: Path) -> dict[str, str]:
    """Its sources are in a folder for each module."""
    return {name.partition("/")[2]: name for name in _archive(path).namelist()}


def _source_file(classfile: ClassFile) -> str | None:
    attribute = read_attribute(classfile, classfile, "SourceFile")
    return classfile.pool.text(attribute.u2()) if attribute else None


def _roots(entry: str) -> Iterator[Path]:
    path = Path(entry).absolute()
    if os.path.isfile(path):
        yield from (path, path.with_name(f"{path.stem}-sources.jar"))
        path = path.parent
    yield from (path / each for each in _NEARBY)


class Sources:
    def __init__(self, source_path: list[str], class_path: list[str]) -> None:
        guessed = [root for entry in [*class_path, "."] for root in _roots(entry)]
        self._roots = [root for root in [*map(Path, source_path), *guessed] if os.path.exists(root)]
        self._lines = cache(self._read_lines)

    def _read(self, member: str, is_in_jdk: bool) -> bytes:
        if is_in_jdk:
            home = os.fsdecode(ffi.string(record("Journal", lib.ARENA_START).java_home))
            path = Path(home, "lib", "src.zip")
            with suppress(OSError, KeyError, zipfile.BadZipFile):
                return _archive(path).read(_jdk_members(path)[member])
        for root in self._roots:
            with suppress(OSError, KeyError, ValueError, zipfile.BadZipFile):
                if root.is_dir():
                    return (root / member).read_bytes()
                if root.name == member.rpartition("/")[2]:
                    return root.read_bytes()
                return _archive(root).read(member)
        return b""

    def _read_lines(self, member: str, is_in_jdk: bool) -> list[str]:
        text = self._read(member, is_in_jdk).decode(errors="replace")
        return re.split(r"\r\n|\r|\n", text) if text else []

    def text_of(self, method: MethodView) -> MethodText:
        classfile, flow = method.declared.owner, method.flow
        file = _source_file(classfile)
        numbers = [line for _, line in method.declared.line_numbers()]
        source: dict[int, str] = {}
        # The name comes from the class file, and must not lead to another folder.
        if file and numbers and "/" not in file:
            member = f"{package_of(classfile.name)}/{file}".lstrip("/")
            lines = self._lines(member, member.startswith(_JDK_PACKAGES))
            wanted = range(max(min(numbers) - 1, 1), min(max(numbers), len(lines)) + 1)
            source = {number: lines[number - 1] for number in wanted}
        bytecode = [
            Line(text, place_of(Position(method, each.bci, None)))
            for each in flow.instructions
            for text in list_instruction(flow.pool, flow.code.bytecode, each)
        ]
        return MethodText(file, source, bytecode)
