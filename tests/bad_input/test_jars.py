"""A damaged jar is run or refused as it is by `java`."""

import io
import re
from collections.abc import Callable
from pathlib import Path
from random import Random
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

import pytest
from jvm import Jvm, Outcome

from .mutations import mutate_bytes

MAIN = 'public class Main { public static void main(String[] a) { System.out.println("ran"); } }'
# On the boot path, damaged compressed data can send `java` itself into an endless loop.
COMPRESSION_OF_LAUNCH = {"-jar a.jar": ZIP_DEFLATED, "-Xbootclasspath/a:a.jar Main": ZIP_STORED}


@pytest.fixture(scope="module")
def main_class(compile_java: Callable[..., Path]) -> bytes:
    return (compile_java({"Main": MAIN}, "-g:none") / "Main.class").read_bytes()


def jar_of(main_class: bytes, compression: int) -> bytes:
    data = io.BytesIO()
    with ZipFile(data, "w") as jar:
        jar.writestr(ZipInfo("META-INF/MANIFEST.MF"), "Main-Class: Main\r\n")
        jar.writestr(ZipInfo("Main.class"), main_class, compression)
    return data.getvalue()


def gist(outcome: Outcome) -> tuple[int, str, bool]:
    """Not a complaint's words: the two launchers notice some faults at different steps."""
    assert not re.search("Traceback|jvmjit: ", outcome.stderr), outcome.stderr
    return outcome.status, outcome.stdout, bool(outcome.stderr)


@pytest.mark.parametrize("count", [3, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize("launch", COMPRESSION_OF_LAUNCH)
def test_mutants(
    jvmjit: Jvm, hotspot: Jvm, main_class: bytes, tmp_path: Path, launch: str, count: int
) -> None:
    good_jar, different = jar_of(main_class, COMPRESSION_OF_LAUNCH[launch]), []
    for seed in range(count):
        mutant = mutate_bytes(Random(seed), good_jar)
        if main_class in good_jar and main_class not in mutant:
            continue  # `java` does not check a boot class, and may crash on a damaged one
        (tmp_path / "a.jar").write_bytes(mutant)
        ours, theirs = (jvm.run(*launch.split(), cwd=tmp_path) for jvm in (jvmjit, hotspot))
        if gist(ours) != gist(theirs):
            different.append((seed, ours, theirs))
    assert different == []
