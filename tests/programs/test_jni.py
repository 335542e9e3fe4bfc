"""A JNI library that is compiled against the JDK's jni.h."""

from collections.abc import Callable
from pathlib import Path

import pytest
from jdk import compile_library
from jvm import Jvm

FOLDER = Path(__file__).parent / "jni"


@pytest.fixture(scope="module")
def arguments(jdk: Path, compile_java: Callable[..., Path]) -> list[str | Path]:
    classes = compile_java({"Jni": (FOLDER / "Jni.java").read_text()})
    library = classes / "library.so"
    compile_library(jdk, FOLDER / "library.c", library)
    return ["--enable-native-access=ALL-UNNAMED", "-cp", classes, "Jni", library]


def test_each_family_of_functions(java: Jvm, arguments: list[str | Path]) -> None:
    assert java.output(*arguments) == (FOLDER / "Jni.out").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["-Xint", "-Xcomp", "--gc-stress=100"])
def test_in_each_mode(jvmjit: Jvm, arguments: list[str | Path], flag: str) -> None:
    assert jvmjit.output(flag, *arguments) == (FOLDER / "Jni.out").read_text()
