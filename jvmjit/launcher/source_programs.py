"""`jvmjit Foo.java`: finds the classes compiled from a source file, or has them compiled.

A build is a folder `sources/<key>/<name>` in the cache, which never changes once it is there. The
key covers the source file and javac's options. The build's `inputs` file has the hash of each other
file that javac may have read, so that a change to one of those is noticed too. Its name starts with
a checksum of its own files, so that damage is.
"""

import hashlib
import os

from . import host
from .options import Exit, Options

CLASSES, MAIN_CLASS, INPUTS = "classes", "main", "inputs"

_OPTIONS_FOR_JAVAC = (
    "--module-path=",
    "--upgrade-module-path=",
    "--add-modules=",
    "--limit-modules=",
    "--add-exports=",
    "--enable-preview",
)


class SourceProgram:
    def __init__(self, options: Options, path: str, version: str | None) -> None:
        text = host.read(path)
        if text is None:
            raise Exit(f"error: file not found: {path}")
        self.path, self.text, self.version = path, text, version
        self.java_home = options.java_home
        self.class_path = options.properties["java.class.path"]
        self.flags = [each for each in options.vm_arguments if each.startswith(_OPTIONS_FOR_JAVAC)]
        self._module_path = options.properties.get("jdk.module.path", "")

    def key(self) -> str:
        entries = [os.path.abspath(entry) for entry in self.class_path.split(":")]
        archives = list(entries)
        for entry in filter(None, self._module_path.split(":")):
            archives += [entry, *host.expand_wildcards(entry + "/*").split(":")]
        stamps = [(os.path.getmtime(f), os.path.getsize(f)) for f in archives if os.path.isfile(f)]
        facts = os.path.abspath(self.path), self.version, self.flags, entries, stamps
        return hashlib.sha256(ascii(facts).encode() + self.text).hexdigest()[:32]


def describe_input(path: str) -> str:
    """A line of a build's `inputs` file. That a file is absent is recorded too."""
    data = host.read(path)
    return f"{'absent' if data is None else hashlib.sha256(data).hexdigest()} {path}"


def checksum(build: str) -> str:
    paths = sorted(f"{folder}/{name}" for folder, _, names in os.walk(build) for name in names)
    files = [(path.removeprefix(build), describe_input(path).split()[0]) for path in paths]
    return hashlib.sha256(ascii(files).encode()).hexdigest()[:16]


def _is_current(build: str) -> bool:
    inputs = host.read(f"{build}/{INPUTS}")
    if inputs is None or not os.path.basename(build).startswith(checksum(build)):
        return False
    lines = filter(None, host.decode(inputs).split("\n"))
    return all(line == describe_input(line.partition(" ")[2]) for line in lines)


def _find_build(folder: str) -> str | None:
    try:
        builds = [f"{folder}/{name}" for name in os.listdir(folder) if not name.startswith(".")]
    except OSError:
        return None
    build = next(filter(_is_current, builds), None)
    if build and os.access(build, os.W_OK):
        os.utime(build)  # keeps it from being removed as unused
    return build


def compile_and_select(
    options: Options, path: str, version: str | None, environment: dict[str, str]
) -> None:
    """Make `options` run the classes of the source file."""
    program = SourceProgram(options, path, version)
    root, folder = options.cache_folder, None
    if root and not host.is_untrusted(root) and not host.is_untrusted(f"{root}/sources"):
        folder = f"{root}/sources/{program.key()}"
    build = folder and _find_build(folder)
    if not build:
        from .source_builds import make_build

        build = make_build(program, folder, environment)
    options.main = host.decode(host.read(f"{build}/{MAIN_CLASS}") or b"")
    options.properties["java.class.path"] = f"{build}/{CLASSES}:{program.class_path}"
    options.properties["jdk.launcher.sourcefile"] = os.path.abspath(path)
