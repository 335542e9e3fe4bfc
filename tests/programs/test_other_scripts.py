"""Paths, names and arguments beyond ASCII, which must fare as under `java` in each locale."""

import shutil
from collections.abc import Callable
from pathlib import Path
from zipfile import ZipFile

import pytest
from jvm import Jvm

FOLDER = "dossier é 日本 😀"
SOURCE = """package paquète;
public class Größe {
    static class 𝒳 { static int 値(int[] ü) { return ü.length; } }
    static void show(Object text) {
        System.out.println(text.toString().hashCode() + " " + text);
    }
    public static void main(String[] arguments) throws Exception {
        for (String argument : arguments) show(argument);
        for (String name : new String[] {"clé", "java.class.path", "user.dir", "sun.java.command"})
            show(String.valueOf(System.getProperty(name)));
        try {
            𝒳.値(null);
        } catch (NullPointerException e) {
            show(e.getMessage());
            show(e.getStackTrace()[0]);
        }
    }
}"""
ASCII = """public class Plain {
    public static void main(String[] arguments) {
        for (String argument : arguments) System.out.println(argument.hashCode());
        System.out.println(System.getProperty("k").hashCode());
        System.out.println(System.getProperty("java.class.path").hashCode());
    }
}"""
COMMANDS = [
    ["-Dclé=é 😀", "-cp", FOLDER, "paquète.Größe", "a b", "é日本😀", "\udcff"],
    ["-Dk=é", "@é.txt", "😀"],
    ["-jar", f"{FOLDER}/ü b.jar", "é"],
    ["-cp", f"{FOLDER}/*", "paquète.Größe"],
    [f"-Xbootclasspath/a:{FOLDER}", "paquète.Größe"],
    ["-cp", FOLDER, "Größe😀"],
    ["-jar", "é absent.jar"],
]


@pytest.fixture(scope="module")
def folder(compile_java: Callable[..., Path], hotspot: Jvm) -> Path:
    classes = compile_java({"Plain": ASCII})
    root = classes.parent
    (root / "Größe.java").write_text(SOURCE, encoding="utf-8")
    hotspot.output(
        "-m", "jdk.compiler/com.sun.tools.javac.Main", "-g", "-d", FOLDER, "Größe.java", cwd=root
    )
    archive = shutil.make_archive(str(root / "archive"), "zip", root / FOLDER)
    with ZipFile(archive, "a") as jar:
        jar.writestr("META-INF/MANIFEST.MF", "Main-Class: paquète.Größe\r\n")
    shutil.move(archive, root / FOLDER / "ü b.jar")
    options = f'# é\r\n-cp "classes:{FOLDER}"\r\nPlain "é ü"\r\n日本\r\n'
    (root / "é.txt").write_bytes(options.encode())
    return root


@pytest.mark.parametrize(
    ("locale", "command"),
    [
        pytest.param(
            locale,
            command,
            marks=[] if (locale, number) in (("C.UTF-8", 0), ("C", 1)) else pytest.mark.slow,
        )
        for locale in ("C.UTF-8", "C")
        for number, command in enumerate(COMMANDS)
    ],
)
def test_as_under_java(
    jvmjit: Jvm, hotspot: Jvm, folder: Path, locale: str, command: list[str]
) -> None:
    ours, theirs = (
        jvm.run(*command, cwd=folder, env={"LANG": locale}) for jvm in (jvmjit, hotspot)
    )
    assert ours == theirs
