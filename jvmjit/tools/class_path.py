"""Finds class files by name where the VM would: in the JDK, then along the class path."""

import argparse
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from jvmjit.launcher.host import JAVA_VERSION, expand_wildcards, find_java_home
from jvmjit.launcher.options import Exit

from .containers import Entry, Folder, Jar, LoneFile, open_container
from .messages import ToolError
from .module_image import ModuleImage

PathLike = str | os.PathLike[str]
ClassPathLike = PathLike | Iterable[PathLike]


class ClassPath:
    def __init__(self, java_home: str) -> None:
        self.java_home = java_home
        self._image = ModuleImage(java_home)
        self._containers: dict[str, Folder | Jar] = {}  # by real path, in the order of search

    def add(self, container: Folder | Jar) -> None:
        key = os.path.realpath(container.path)
        if key not in self._containers:
            self._containers[key] = container
            if isinstance(container, Jar):
                self.add_if_usable(container.references())

    def add_if_usable(self, paths: Iterable[Path]) -> None:
        """Like `java`, pass over what is absent or damaged. For paths the user did not type."""
        for path in paths:
            if os.path.exists(path) and os.path.realpath(path) not in self._containers:
                with suppress(ToolError):
                    self.add(open_container(path))

    def add_root_of(self, origin: str, name: str) -> None:
        """A class file in its package's folder shows where the rest of its program is."""
        path = os.path.abspath(origin)
        root = path.removesuffix(f"/{name}.class")
        if root != path and os.path.isfile(path):
            self.add(Folder(Path(root or "/")))

    def names(self) -> Iterator[str]:
        """Of the classes outside the JDK, going by where their files are."""
        for container in self._containers.values():
            for entry in container.entries():
                path = entry.origin.removeprefix(str(container.path)).lstrip("!/")
                yield path.removesuffix(".class")

    def find(self, name: str) -> Entry | None:
        if entry := self._image.find(name):
            return entry
        for container in self._containers.values():
            if entry := container.find(name):
                return entry
        return None


def add_class_path_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        *("-cp", "-classpath", "--class-path"),
        dest="class_path",
        metavar="PATH",
        help="folders, jars and folder/* wildcards, separated by ':' (default: $CLASSPATH, or .)",
    )
    parser.add_argument(
        "--java-home",
        metavar="FOLDER",
        help=f"the JDK {JAVA_VERSION} whose class library to use (default: the one jvmjit uses)",
    )


def class_path_text(class_path: ClassPathLike | None) -> str | None:
    if class_path is None:
        return None
    entries = [class_path] if isinstance(class_path, str | os.PathLike) else class_path
    return ":".join(os.fspath(entry) for entry in entries)


def _split(class_path: str) -> list[Path]:
    paths = [Path(each) for each in expand_wildcards(class_path).split(":")]
    # A wildcard stays as it is if its folder has no jars.
    return [path for path in paths if path.name != "*" or not os.path.isdir(path.parent)]


def class_path_from(
    arguments: argparse.Namespace, inputs: Iterable[Folder | Jar | LoneFile] = ()
) -> ClassPath:
    """The class path that the options ask for, after the command's own inputs."""
    return open_class_path(arguments.class_path, arguments.java_home, inputs)


def open_class_path(
    text: str | None, java_home: str | None, inputs: Iterable[Folder | Jar | LoneFile] = ()
) -> ClassPath:
    try:
        class_path = ClassPath(find_java_home(java_home, dict(os.environ)))
    except Exit as error:
        raise ToolError(error.stderr.removeprefix("Error: ")) from None
    for each in inputs:
        if not isinstance(each, LoneFile):
            class_path.add(each)
    if text is None:
        class_path.add_if_usable(_split(os.environ.get("CLASSPATH", ".")))
    else:
        for path in _split(text):
            class_path.add(open_container(path))
    return class_path
