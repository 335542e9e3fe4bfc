"""Runs javac on a source program, and stores the result as `source_programs` describes."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jvmjit.frontend.classfile import ClassFile, Tag, parse

from . import host
from .options import Exit
from .source_programs import CLASSES, INPUTS, MAIN_CLASS, SourceProgram, checksum, describe_input

_UNUSED_BUILD_SECONDS = 30 * 24 * 3600
_JAVAC_FLAGS = (
    "-J-XX:TieredStopAtLevel=1",
    "-J-XX:+UseSerialGC",
    "-encoding",
    "UTF-8",
    "-proc:none",
    "-Xdiags:verbose",
    "-Xlint:deprecation,unchecked,overrides,-options",
)
_NO_JAVAC = (
    "Error: running a source file needs javac, which is in neither JAVA_HOME nor PATH.\n"
    f"Install a JDK, such as your system's package openjdk-{host.JAVA_VERSION}-jdk-headless or"
    f" conda-forge's openjdk={host.JAVA_VERSION}."
)
_COMMENT_OR_LITERAL = re.compile(
    r'//[^\n]*|/\*.*?\*/|"""(?:\\.|[^\\])*?"""|"(?:\\.|[^"\\])*"' + r"|'(?:\\.|[^'\\])*'", re.DOTALL
)
_TYPE_DECLARATION = re.compile(
    r"(\bpublic\b[^;{]*?)?(?<![.\w$])(?:class|interface|enum|record)\s+([\w$]+)"
)


class Outline(NamedTuple):
    package: list[str]
    first_class: str | None  # None in a compact source file, whose class is named after the file
    public_class: str | None


def outline_of(source: str) -> Outline:
    top_level, depth = "", 0
    for piece in re.split(r"([{}])", _COMMENT_OR_LITERAL.sub(" ", source)):
        if depth == 0:
            top_level += piece
        depth += (piece == "{") - (piece == "}")
    declaration = re.search(r"\bpackage\s+([\w$.\s]+);", top_level)
    package = re.findall(r"[\w$]+", declaration[1]) if declaration else []
    types = _TYPE_DECLARATION.findall(top_level)
    if not types or re.search(r"\bvoid\s+main\s*\(", top_level):
        return Outline(package, None, None)
    return Outline(package, types[0][1], next((name for public, name in types if public), None))


def _find_javac(java_home: str, environment: dict[str, str]) -> Path:
    homes = filter(None, (java_home, environment.get("JAVA_HOME")))
    folders = [*(home + "/bin" for home in homes), environment.get("PATH", os.defpath)]
    javac = shutil.which("javac", path=":".join(folders))
    if javac is None:
        raise Exit(_NO_JAVAC)
    return Path(javac)


def _version_flags(program: SourceProgram, javac: Path) -> list[str]:
    ours = str(host.JAVA_VERSION)
    if host.feature_release_of(str(javac.resolve().parent.parent)) > host.JAVA_VERSION:
        return ["--source", program.version or ours, "--target", ours]
    if program.version or "--enable-preview" in program.flags:
        return ["--source", program.version or ours]
    return []


def _source_root(file: Path, package: list[str]) -> Path | None:
    """Where the program's other files are, if this one is in the folder of its package."""
    folders = file.parent.parts
    depth = len(folders) - len(package)
    return Path(*folders[:depth]) if list(folders[depth:]) == package else None


def _choose_main_class(classes: dict[str, ClassFile], candidates: list[str]) -> str:
    """The file's first class if it has a `main`, else the class named after the file."""
    compiled = [classes[name] for name in candidates if name in classes]
    if not compiled:
        raise Exit("error: no class declared in source file")
    with_main = [each for each in compiled if any(m.name == "main" for m in each.methods)]
    return (with_main or compiled)[0].name.replace("/", ".")


def _possible_inputs(classes: Iterable[ClassFile], root: Path | None, class_path: str) -> set[str]:
    names = {
        each.pool.class_name(index)
        for each in classes
        for index, tag in enumerate(each.pool.tags)
        if tag == Tag.CLASS
    }
    places = [(os.path.abspath(entry), ".class") for entry in class_path.split(":")]
    if root:
        places.append((str(root), ".java"))
    return {
        f"{folder}/{name}{suffix}"
        for folder, suffix in places
        if os.path.isdir(folder)
        for name in names
        if not name.startswith(("java/", "["))
    }


def _compile(program: SourceProgram, build: Path, environment: dict[str, str]) -> None:
    file, text = Path(os.path.abspath(program.path)), program.text
    if text.startswith(b"#!") and file.suffix != ".java":
        text = b"//" + text[2:]
    outline = outline_of(text.decode(errors="replace"))
    root = _source_root(file, outline.package)
    own_name = file.stem if file.stem.replace("$", "_").isidentifier() else "Main"

    # A program may be in a file of any name, but javac wants a public class in a file of its own.
    copy = build / f"{outline.public_class or own_name}.java"
    copy.write_bytes(text)
    javac = _find_javac(program.java_home, environment)
    command = [str(javac), *_JAVAC_FLAGS, *_version_flags(program, javac), *program.flags]
    command += ["-cp", program.class_path or ".", "-sourcepath", str(root or build)]
    command += ["-Xprefer:source", "-d", str(build / CLASSES), str(copy)]
    # These are meant for the program, and may hold options that javac's own VM rejects.
    for_program = "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"
    variables = {name: value for name, value in environment.items() if name not in for_program}
    try:
        result = subprocess.run(
            command, env=variables, stdin=subprocess.DEVNULL, capture_output=True
        )
    except OSError as error:
        raise Exit(f"Error: could not run {javac}: {error.strerror}") from None
    messages = host.decode(result.stdout + result.stderr).replace(str(copy), program.path)
    if result.returncode:
        raise Exit(messages + "error: compilation failed")
    host.write(host.STDERR, messages.rstrip())
    copy.unlink()

    parsed = [parse(path.read_bytes()) for path in (build / CLASSES).rglob("*.class")]
    candidates = ["/".join([*outline.package, n]) for n in (outline.first_class, own_name) if n]
    main_class = _choose_main_class({each.name: each for each in parsed}, candidates)
    inputs = map(describe_input, sorted(_possible_inputs(parsed, root, program.class_path)))
    (build / MAIN_CLASS).write_bytes(host.encode(main_class))
    (build / INPUTS).write_bytes(host.encode("\n".join(inputs)))


def _remove_unused_builds(sources: Path) -> None:
    for build in list(sources.glob("*/*")):
        with suppress(OSError):  # another run may be removing it too
            if time.time() - build.stat().st_mtime > _UNUSED_BUILD_SECONDS:
                shutil.rmtree(build)
                build.parent.rmdir()


def _start_cached_build(folder: Path) -> Path | None:
    """None if the cache cannot be written. The leading dot hides the build until it is complete."""
    try:
        _remove_unused_builds(folder.parent)
        for each in folder.parent.parent, folder.parent, folder:
            each.mkdir(mode=0o700, parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix=".", dir=folder))
    except OSError:
        return None


def _remove_after_exit(folder: str) -> None:
    """The VM exits from C, so a detached shell does it once our end of a pipe has closed."""
    reading, _held_until_exit = os.pipe()
    subprocess.run(
        ["/bin/sh", "-c", 'exec 3<&0; (read -r line <&3; rm -rf -- "$0") &', folder],
        stdin=reading,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={"PATH": os.defpath},
        start_new_session=True,
    )
    os.close(reading)


def make_build(program: SourceProgram, folder: str | None, environment: dict[str, str]) -> str:
    """Compile into a new build in `folder`, or else into one that lasts as long as this process."""
    build = _start_cached_build(Path(folder)) if folder else None
    if build is None:
        temporary = tempfile.mkdtemp(prefix="jvmjit-")
        _remove_after_exit(temporary)
        _compile(program, Path(temporary), environment)
        return temporary
    try:
        _compile(program, build, environment)
    except BaseException:
        shutil.rmtree(build, ignore_errors=True)
        with suppress(OSError):
            build.parent.rmdir()
        raise
    return str(build.rename(build.with_name(checksum(str(build)) + build.name)))
