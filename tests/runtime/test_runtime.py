"""The collector, monitors, unloading, reflection and JNI, each while collections go on."""

from collections.abc import Callable
from pathlib import Path

import pytest
from jdk import compile_library
from jvm import Jvm

FOLDER = Path(__file__).parent
OUTPUTS = {
    "Collector": "the graph is whole\nreferences are cleared in order\n",
    "Monitors": "500 turns\n400 still wait\n200 still wait\n0 still wait\n",
    "Unloading": "3 unloaded\n" * 3,
    "NativeAllocation": "all kept\n",
}


@pytest.fixture(scope="module")
def classes(jdk: Path, compile_java: Callable[..., Path]) -> Path:
    folder = compile_java({path.stem: path.read_text() for path in FOLDER.glob("*.java")})
    compile_library(jdk, FOLDER / "native_allocation.c", folder / "library.so")
    return folder


def check(jvm: Jvm, classes: Path, name: str, *flags: str) -> None:
    options = "-Xmx16m", "--enable-native-access=ALL-UNNAMED", *flags
    assert jvm.run(*options, "-cp", classes, name, classes / "library.so") == (0, OUTPUTS[name], "")


@pytest.mark.parametrize("name", OUTPUTS)
def test_program(java: Jvm, classes: Path, name: str) -> None:
    check(java, classes, name)


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["-Xint", "-Xcomp", "--gc-stress=61"])
@pytest.mark.parametrize("name", OUTPUTS)
def test_in_each_mode(jvmjit: Jvm, classes: Path, name: str, flag: str) -> None:
    check(jvmjit, classes, name, flag)


def test_frequent_collections_from_boot_on(jvmjit: Jvm, classes: Path) -> None:
    """The interval is odd, so that collections also fall between a string's two allocations."""
    names = ["java.math.BigDecimal", "java.time.LocalDate", "java.util.Scanner"]
    flags = "--no-cache", "-Xint", "--gc-stress=7"
    output = jvmjit.output(*flags, "-cp", classes, "BusyFrontEnd", *names)
    assert output.split() == [str(len(name)) for name in names]
