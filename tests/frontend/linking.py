"""Defines and links test classes with our front end and with HotSpot, to compare the outcomes."""

import subprocess
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path

from jvmjit.frontend.classfile import Access, ClassFile, parse
from jvmjit.frontend.classwriter import ClassWriter
from jvmjit.frontend.errors import LinkageError, VerifyError
from jvmjit.frontend.format_check import check_format
from jvmjit.frontend.verifier import Superclass, TypeConstraint, verify

ACCEPTED = "accepted"
OBJECT = "java/lang/Object"

_LINKER = """
import java.util.zip.*;
public class Linker extends ClassLoader {
    public static void main(String[] args) throws Exception {
        var zip = new ZipInputStream(new java.io.FileInputStream(args[0]));
        while (zip.getNextEntry() != null) {
            byte[] bytes = zip.readAllBytes();
            try {
                new Linker().defineClass(null, bytes, 0, bytes.length).getFields();  // links it
                System.out.println("accepted");
            } catch (LinkageError e) {
                System.out.println(e.getClass().getSimpleName());
            }
        }
    }
}
"""


def _library() -> dict[str, ClassFile]:
    """Outlines of the JDK classes that the tests name."""
    root = ClassWriter(OBJECT, None)
    root.add_method(Access.PROTECTED | Access.NATIVE, "clone", "()Ljava/lang/Object;")
    abstract_list = ClassWriter("java/util/AbstractList")
    abstract_list.add_field(Access.PROTECTED, "modCount", "I")
    abstract_list.add_method(Access.PROTECTED, "<init>", "()V")
    writers = [
        root,
        abstract_list,
        ClassWriter("java/util/List", access=Access.INTERFACE | Access.ABSTRACT),
        *[ClassWriter(f"java/lang/{name}") for name in ("String", "Number", "Throwable")],
        *[ClassWriter(f"java/lang/{name}", "java/lang/Number") for name in ("Integer", "Long")],
    ]
    return {writer.name: parse(writer.to_bytes()) for writer in writers}


_LIBRARY = _library()


def _ancestors(name: str | None) -> list[str]:
    return [name, *_ancestors(_LIBRARY[name].super_name)] if name in _LIBRARY else []


def constraints_of(data: bytes) -> list[TypeConstraint]:
    classfile = parse(data)
    check_format(classfile)
    chain = [Superclass(_LIBRARY[name], False) for name in _ancestors(classfile.super_name)]
    return verify(classfile, chain)


def our_outcome(data: bytes) -> str:
    try:
        for source, target, message in constraints_of(data):
            is_interface = target in _LIBRARY and _LIBRARY[target].is_interface
            if not is_interface and target not in _ancestors(source):
                raise VerifyError(message)
    except LinkageError as error:
        return type(error).__name__
    return ACCEPTED


def hotspot_outcomes(
    jdk: Path, compile_java: Callable[..., Path], classes: Mapping[str, bytes]
) -> dict[str, str]:
    folder = compile_java({"Linker": _LINKER})
    archive = folder / "cases.zip"
    with zipfile.ZipFile(archive, "w") as cases:
        for number, data in enumerate(classes.values()):
            cases.writestr(str(number), data)
    command: list[str | Path] = [jdk / "bin/java", "-cp", folder, "Linker", archive]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return dict(zip(classes, output.splitlines(), strict=True))
