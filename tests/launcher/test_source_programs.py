"""`jvmjit Foo.java`. HotSpot runs what the launcher selects."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from jvmjit.launcher.command_line import parse
from jvmjit.launcher.options import Exit, Options
from jvmjit.launcher.source_builds import Outline, outline_of


@pytest.fixture
def environment(jdk: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> dict[str, str]:
    monkeypatch.chdir(tmp_path)
    return {"JAVA_HOME": str(jdk), "JVMJIT_CACHE_DIR": str(tmp_path / "cache"), "PATH": ""}


def output_of(options: Options) -> str:
    class_path = options.properties["java.class.path"]
    command = [options.java_home + "/bin/java", "-cp", class_path, str(options.main)]
    return subprocess.check_output([*command, *options.arguments], text=True)


def test_classes_are_kept_until_a_source_changes(environment: dict[str, str]) -> None:
    Path("app").mkdir()
    Path("app/Main.java").write_text(
        "package app; class A {} class Main { void main(String[] a) { IO.print(Text.X + a[0]); } }"
    )
    Path("app/Text.java").write_text('package app; class Text { static final String X = "old "; }')
    command = ["app/Main.java", "word"]
    first = parse(command, environment)
    assert output_of(first) == "old word"
    assert parse(command, environment | {"JAVA_HOME": ""}).main == "app.Main"  # has no javac

    Path("app/Text.java").write_text('package app; class Text { static final String X = "new "; }')
    abandoned = Path("cache/sources/key/build")
    abandoned.mkdir(parents=True)
    os.utime(abandoned, (0, 0))
    assert output_of(parse(command, environment)) == "new word"
    assert output_of(first) == "old word"
    assert not abandoned.parent.exists()


def test_damaged_or_untrusted_classes_are_not_run(environment: dict[str, str]) -> None:
    Path("A.java").write_text('void main() { IO.print("hi"); }')
    parse(["A.java"], environment)
    Path("cache").chmod(0o777)
    with pytest.raises(Exit, match="needs javac"):
        parse(["A.java"], environment | {"JAVA_HOME": ""})
    Path("cache").chmod(0o700)
    next(Path("cache").rglob("A.class")).write_bytes(b"")
    assert output_of(parse(["A.java"], environment)) == "hi"


def test_a_script_of_any_name(environment: dict[str, str]) -> None:
    Path("say-hi").write_text('#!/bin/jvmjit\npublic class Hi { void main() { IO.print("hi"); } }')
    assert output_of(parse(["--source", "25", "say-hi"], environment)) == "hi"


def test_compile_errors_name_the_users_file(environment: dict[str, str]) -> None:
    Path("Bad.java").write_text("class Bad { int x = y; }")
    with pytest.raises(Exit, match="(?s)^Bad.java:1: error.*error: compilation failed$"):
        parse(["Bad.java"], environment)
    assert list(Path("cache/sources").iterdir()) == []


def test_without_javac_it_says_how_to_get_one(environment: dict[str, str]) -> None:
    Path("A.java").write_text("void main() {}")
    with pytest.raises(Exit, match="(?s)needs javac.*Install a JDK"):
        parse(["A.java"], environment | {"JAVA_HOME": ""})


def test_a_missing_file_is_taken_for_a_class(environment: dict[str, str]) -> None:
    assert parse(["Missing.java"], environment).main == "Missing.java"


def test_without_a_cache_the_classes_last_as_long_as_the_process(
    environment: dict[str, str], tmp_path: Path
) -> None:
    Path("A.java").write_text("void main() {}")
    Path("temporary").mkdir()
    script = """if True:
        import os
        from jvmjit.launcher.command_line import parse
        options = parse(["--no-cache", "A.java"], dict(os.environ))
        print(options.main, *os.listdir(options.properties["java.class.path"].split(":")[0]))"""
    root = Path(__file__).resolve().parents[2]
    environment |= {"TMPDIR": str(tmp_path / "temporary"), "PYTHONPATH": str(root)}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment)
    assert output == b"A A.class\n"
    deadline = time.monotonic() + 10
    while os.listdir("temporary") and time.monotonic() < deadline:
        time.sleep(0.01)
    assert os.listdir("temporary") == []
    assert not Path("cache").exists()


@pytest.mark.parametrize(
    ("source", "outline"),
    [
        ("package a.b; class A {} public final class B {}", (["a", "b"], "A", "B")),
        ('/* class X { */ @Use(Y.class) @T("class Z {") enum A { B }', ([], "A", None)),
        ("class A { char c = '}'; public class Inner {} }", ([], "A", None)),
        ("public record Point(int x) {} void main() {}", ([], None, None)),
    ],
)
def test_outlines(source: str, outline: tuple[list[str], str | None, str | None]) -> None:
    assert outline_of(source) == Outline(*outline)
