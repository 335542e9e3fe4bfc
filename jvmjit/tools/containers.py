"""What class files come in: folders, jars, and files on their own."""

import os
import re
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from jvmjit.frontend.classfile import MAGIC, ClassFile, parse
from jvmjit.frontend.format_check import check_format
from jvmjit.launcher.archives import ZIP_ERRORS
from jvmjit.launcher.host import JAVA_VERSION

from .messages import ToolError

_VERSIONS = "META-INF/versions/"
_VERSIONED = re.compile(_VERSIONS + r"([1-9][0-9]{0,8})/(.+)")
_FIRST_VERSIONED_RELEASE = 8
_NAME_IS_UTF8 = 0x800  # a flag of a zip's member


class Entry(NamedTuple):
    """A class file that is not read yet, so that a damaged one does not hide the others."""

    origin: str
    read: Callable[[], bytes]
    is_in_jdk: bool = False

    def checked(self) -> ClassFile:
        """Parsed, and past the format check (JVMS 4.8), which the JDK's own classes are spared."""
        classfile = parse(self.read())
        if not self.is_in_jdk:
            check_format(classfile)
        return classfile


def _unreadable(path: str | Path, error: OSError) -> ToolError:
    return ToolError(f"cannot read {path}: {error.strerror}")


def _read_file(path: Path, size: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise _unreadable(path, error) from None


def _file_entry(path: Path) -> Entry:
    return Entry(str(path), lambda: _read_file(path))


def _file_name(name: str) -> str:
    """A class's name is UTF-16 code units, and a file's is characters."""
    units = name.encode("utf-16-le", "surrogatepass")
    return units.decode("utf-16-le", "replace") + ".class"


class LoneFile:
    def __init__(self, path: Path) -> None:
        self.path = path

    def entries(self) -> Iterator[Entry]:
        yield _file_entry(self.path)


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def find(self, name: str) -> Entry | None:
        path = Path(f"{self.path}/{_file_name(name)}")
        return _file_entry(path) if os.path.isfile(path) else None

    def entries(self) -> Iterator[Entry]:
        def refuse(error: OSError) -> None:
            raise _unreadable(error.filename, error)

        for folder, subfolders, files in os.walk(self.path, onerror=refuse):
            subfolders.sort()
            for file in sorted(files):
                if file.endswith(".class"):
                    yield _file_entry(Path(folder, file))


class Jar:
    """Of a multi-release jar, this shows the one version of each class that the VM would load."""

    def __init__(self, path: Path) -> None:
        self.path = path
        _read_file(path, 0)  # tells a missing file from a damaged one
        try:
            self._archive = zipfile.ZipFile(path)
        except ZIP_ERRORS:
            raise ToolError(f"{path} is not a jar, or is damaged") from None
        self._members = {_member_name(each): each for each in self._archive.infolist()}
        self._manifest = self._read_manifest()
        names = [name for name in self._members if name.endswith(".class")]
        self._classes = {name: name for name in names if not name.startswith(_VERSIONS)}
        if self._manifest.get("multi-release", "").lower() == "true":
            matches = filter(None, map(_VERSIONED.fullmatch, names))
            for match in sorted(matches, key=lambda match: int(match[1])):
                if _FIRST_VERSIONED_RELEASE <= int(match[1]) <= JAVA_VERSION:
                    self._classes[match[2]] = match[0]

    def _read(self, member: str) -> bytes:
        try:
            return self._archive.read(self._members[member])
        except ZIP_ERRORS:
            raise ToolError(f"{self.path} is damaged: cannot unpack {member}") from None

    def _read_manifest(self) -> dict[str, str]:
        """The main section, by lower-case name."""
        member = next((n for n in self._members if n.upper() == "META-INF/MANIFEST.MF"), None)
        text = re.sub(rb"\r\n?", b"\n", self._read(member) if member else b"")
        section = text.partition(b"\n\n")[0].replace(b"\n ", b"").decode(errors="replace")
        pairs = [line.partition(":") for line in section.split("\n")]
        return {name.lower(): value.strip() for name, _, value in pairs}

    def _entry(self, member: str) -> Entry:
        return Entry(f"{self.path}!/{member}", lambda: self._read(member))

    def find(self, name: str) -> Entry | None:
        member = self._classes.get(_file_name(name))
        return self._entry(member) if member else None

    def entries(self) -> Iterator[Entry]:
        return (self._entry(self._classes[name]) for name in sorted(self._classes))

    def references(self) -> list[Path]:
        """What the manifest adds to the class path."""
        urls = self._manifest.get("class-path", "").split()
        return [self.path.resolve().parent / unquote(url.removeprefix("file:")) for url in urls]


def _member_name(member: zipfile.ZipInfo) -> str:
    """Java takes names for UTF-8 even without the flag that says so."""
    if member.flag_bits & _NAME_IS_UTF8 or member.filename.isascii():
        return member.filename
    try:
        return member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename


def open_container(path: Path) -> Folder | Jar:
    return Folder(path) if os.path.isdir(path) else Jar(path)


def open_input(path: Path) -> Folder | Jar | LoneFile:
    """What a command was asked to look at."""
    if not os.path.isdir(path) and (
        path.suffix == ".class" or _read_file(path, 4) == MAGIC.to_bytes(4)
    ):
        _read_file(path, 0)
        return LoneFile(path)
    return open_container(path)
