"""A damaged jar is run or refused as it is by `java`."""

import io
import re
from collections.abc import Callable
from pathlib import Path
from random import Random
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import pytest
from jvm import Jvm, Outcome

from .mutations import mutate_bytes

MAIN = 'public class Main { public static void main(String[] a) { System.out.println("ran"); } }'
LAUNCHES = "-jar a.jar", "-Xbootclasspath/a:a.jar Main"


@pytest.fixture(scope="module")
def main_class(compile_java: Callable[..., Path]) -> bytes:
    return (compile_java({"Main": MAIN}, "-g:none") / "Main.class").read_bytes()


def jar_of(main_class: bytes) -> bytes:
    data = io.BytesIO()
    with ZipFile(data, "w") as jar:
        jar.writestr(ZipInfo("META-INF/MANIFEST.MF"), "Main-Class: Main\r\n")
        jar.writestr(ZipInfo("Main.class"), main_class, ZIP_DEFLATED)
    return data.getvalue()


def gist(outcome: Outcome) -> tuple[int, str, bool]:
    """Not a complaint's words: the two launchers notice some faults at different steps."""
    assert not re.search("Traceback|jvmjit: ", outcome.stderr), outcome.stderr
    return outcome.status, outcome.stdout, bool(outcome.stderr)


@pytest.mark.parametrize("count", [3, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize("launch", LAUNCHES)
def test_mutants(
    jvmjit: Jvm, hotspot: Jvm, main_class: bytes, tmp_path: Path, launch: str, count: int
) -> None:
    good_jar, different = jar_of(main_class), []
    for seed in range(count):
        (tmp_path / "a.jar").write_bytes(mutate_bytes(Random(seed), good_jar))
        ours = jvmjit.run(*launch.split(), cwd=tmp_path)
        if ours.status == 1 and "corrupt jarfile a.jar on the boot class path" in ours.stderr:
            continue  # `java` does not check it, and may hang or crash
        theirs = hotspot.run(*launch.split(), cwd=tmp_path)
        if gist(ours) != gist(theirs):
            different.append((seed, ours, theirs))
    assert different == []


def test_a_boot_jar_must_be_whole(jvmjit: Jvm, main_class: bytes, tmp_path: Path) -> None:
    jar, path = bytearray(jar_of(main_class)), tmp_path / "a.jar"
    path.write_bytes(jar)
    assert jvmjit.output(f"-Xbootclasspath/a:{path}", "Main") == "ran\n"
    jar[jar.index(b"Main.class") + 50] ^= 1
    path.write_bytes(jar)
    outcome = jvmjit.run(f"-Xbootclasspath/a:{path}", "Main")
    assert outcome.status == 1
    assert outcome.stderr.startswith(f"Error: Invalid or corrupt jarfile {path} on the boot")
