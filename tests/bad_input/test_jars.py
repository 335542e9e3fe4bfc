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


@pytest.fixture(scope="module")
def good_jar(compile_java: Callable[..., Path]) -> bytes:
    data = io.BytesIO()
    with ZipFile(data, "w") as jar:
        jar.writestr(ZipInfo("META-INF/MANIFEST.MF"), "Main-Class: Main\r\n")
        main = compile_java({"Main": MAIN}, "-g:none") / "Main.class"
        jar.writestr(ZipInfo("Main.class"), main.read_bytes(), ZIP_DEFLATED)
    return data.getvalue()


def gist(outcome: Outcome) -> tuple[int, str, bool]:
    """Not a complaint's words: the two launchers notice some faults at different steps."""
    assert not re.search("Traceback|jvmjit: ", outcome.stderr), outcome.stderr
    return outcome.status, outcome.stdout, bool(outcome.stderr)


@pytest.mark.parametrize("count", [2, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize("launch", ["-jar a.jar", "-Xbootclasspath/a:a.jar Main"])
def test_mutants(
    jvmjit: Jvm, hotspot: Jvm, good_jar: bytes, tmp_path: Path, launch: str, count: int
) -> None:
    different = []
    for seed in range(count):
        (tmp_path / "a.jar").write_bytes(mutate_bytes(Random(seed), good_jar))
        ours, theirs = (jvm.run(*launch.split(), cwd=tmp_path) for jvm in (jvmjit, hotspot))
        if gist(ours) != gist(theirs):
            different.append((seed, ours, theirs))
    assert different == []
