"""The ways to name a program, and the options that change what it sees."""

from collections.abc import Callable
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from jdk import compile_sources
from jvm import Jvm

Compile = Callable[..., Path]

SOURCES = {
    "Main": """public class Main {
        public static void main(String[] args) throws Exception {
            System.out.println(String.join("|", args) + " " + lib.Edition.of());
            String.class.getDeclaredField("value").setAccessible(true);
            for (Class<?> type : new Class<?>[] {Main.class, lib.Edition.class, String.class})
                System.out.println(type.desiredAssertionStatus());
            for (Class<?> type : new Class<?>[] {boot.InJar.class, Class.forName("InFolder")})
                System.out.println(type.getClassLoader() + " " + type.getModule().isNamed());
            System.out.println(boot.InJar.class.getPackage().getImplementationVersion());
            System.out.println(boot.InJar.class.getResource("InJar.class").getProtocol());
            assert false : "checked";
        }
    }""",
    "lib.Edition": "package lib; public class Edition { public static int of() { return 8; } }",
    "boot.InJar": "package boot; public class InJar {}",
    "InFolder": "public class InFolder extends boot.InJar {}",
    "NoMain": "class NoMain {}",
}
MODULES = {
    "library/module-info": "module library { exports api; provides Runnable with inner.Task; }",
    "library/api/Open": "package api; public class Open { private static int secret = 5; }",
    "library/inner/Task": """package inner; public class Task implements Runnable {
        public void run() { System.out.println(getClass().getModule()); }
    }""",
    "app/module-info": "module app { requires library; uses Runnable; }",
    "app/app/Main": """package app; public class Main {
        public static void main(String[] args) throws Exception {
            java.util.ServiceLoader.load(Runnable.class).forEach(Runnable::run);
            System.out.println(api.Open.class.getDeclaredField("secret").trySetAccessible());
            System.out.println(ModuleLayer.boot().findModule("java.sql").isPresent());
            try {
                new inner.Task().run();
            } catch (IllegalAccessError refused) {
                System.out.println(refused.getMessage());
            }
            System.out.println(new Throwable().getStackTrace()[0].toString().split(":")[0]);
        }
    }""",
}


def write_jar(path: Path, manifest: list[str], files: dict[str, Path]) -> None:
    with ZipFile(path, "w", ZIP_DEFLATED) as jar:
        jar.writestr("META-INF/MANIFEST.MF", "\n".join(["Manifest-Version: 1.0", *manifest, ""]))
        for name, folder in files.items():
            jar.write(folder / name.removeprefix("META-INF/versions/21/"), name)


@pytest.fixture(scope="module")
def classes(compile_java: Compile) -> Path:
    return compile_java(SOURCES)


@pytest.fixture(scope="module")
def modules(jdk: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("modules")
    flags = f"--module-source-path={folder}/src", "--add-exports=library/inner=app"
    return compile_sources(jdk, folder, MODULES, *flags)


def test_a_manifest_the_boot_class_path_and_assertions(
    java: Jvm, classes: Path, compile_java: Compile, tmp_path: Path
) -> None:
    newer = compile_java({"lib.Edition": SOURCES["lib.Edition"].replace("8", "21")})
    manifest = ["Main-Class: Main", "Class-Path: lib.jar", "Add-Opens: java.base/java.lang"]
    editions = {"lib/Edition.class": classes, "META-INF/versions/21/lib/Edition.class": newer}
    write_jar(tmp_path / "app.jar", manifest, {"Main.class": classes})
    write_jar(tmp_path / "lib.jar", ["Multi-Release: true"], editions)
    write_jar(tmp_path / "boot.jar", ["Implementation-Version: 3"], {"boot/InJar.class": classes})
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/InFolder.class").write_bytes((classes / "InFolder.class").read_bytes())
    (tmp_path / "options").write_text("-Xbootclasspath/a:absent:folder:options:boot.jar -da:lib...")
    outcome = java.run(
        *("@options", "-jar", "app.jar", "a b", "", "@c"),
        cwd=tmp_path,
        env={"JAVA_TOOL_OPTIONS": "-ea"},
    )
    assert outcome[:2] == (1, "a b||@c 21\ntrue\nfalse\nfalse\nnull false\nnull false\n3\njar\n")
    assert "java.lang.AssertionError: checked" in outcome.stderr


def test_modules_are_encapsulated(java: Jvm, modules: Path) -> None:
    assert java.output("-p", modules, "-m", "app/app.Main").splitlines() == [
        *("module library", "false", "false"),
        "class app.Main (in module app) cannot access class inner.Task (in module library)"
        " because module library does not export inner to module app",
        "app/app.Main.main(Main.java",
    ]


@pytest.mark.slow
def test_options_open_modules(java: Jvm, modules: Path) -> None:
    flags = "--add-exports=library/inner=app", "--add-opens=library/api=app"
    output = java.output(*flags, "--add-modules", "java.sql", "-p", modules, "-m", "app/app.Main")
    assert output.splitlines()[:4] == ["module library", "true", "true", "module library"]


def test_a_source_file(java: Jvm, jdk: Path, tmp_path: Path) -> None:
    source = tmp_path / "Greet.java"
    source.write_text('void main(String[] args) { IO.println("hello " + args[0]); }')
    assert java.output(source, "you", env={"JAVA_HOME": str(jdk)}) == "hello you\n"


def test_the_version_and_the_logs(java: Jvm) -> None:
    outcome = java.run("-verbose:class", "-version")
    assert outcome.status == 0
    assert outcome.stderr.startswith('openjdk version "25')
    assert "[class,load] java.lang.Object source: " in outcome.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Absent"], "Error: Could not find or load main class Absent\nCaused by: java.lang.Class"),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                (["NoMain"], "Error: Main method not found in class NoMain"),
                (["-m", "absent"], "java.lang.module.FindException: Module absent not found"),
                (["-Djava.system.class.loader=Absent", "Main"], "initialization of VM\njava.lang."),
            ]
        ),
    ],
)
def test_errors(java: Jvm, classes: Path, arguments: list[str], message: str) -> None:
    outcome = java.run("-cp", classes, *arguments)
    assert outcome.status == 1
    assert message in outcome.stdout + outcome.stderr
