"""Each `Name.java` must print `Name.out`, which is what HotSpot 25 prints.

Header comments may give `// flags:`, an `// exit:` status and text for `// stderr:`. Starting a JVM
costs more than most programs, so by default they share a few; the slow tests give each its own.
"""

import re
from collections.abc import Callable
from pathlib import Path

import pytest
from jvm import Jvm

FOLDER = Path(__file__).parent


class Program:
    def __init__(self, path: Path) -> None:
        self.name, self.group = path.stem, path.parent.name
        self.source = path.read_text(encoding="utf-8")
        self.stdout = path.with_suffix(".out").read_text(encoding="utf-8")
        self.header = dict(re.findall(r"^// (flags|exit|stderr): (.*)$", self.source, re.MULTILINE))


PROGRAMS = {
    path.stem: Program(path.with_suffix(".java")) for path in sorted(FOLDER.glob("[cps]*/*.out"))
}
# These end the JVM, need the launcher to find their `main`, or look at the frames below it.
ALONE = [
    *("UncaughtException", "ExitFromThread", "ShutdownAfterLastThread"),
    *("InstanceMain", "InstanceMainNoArguments", "StackTraces", "StackWalking"),
]
QUICK_STRESS = ["OutOfMemoryRecovery", "StackOverflowRecovery"]


def names_in(group: str) -> list[str]:
    return [name for name, program in PROGRAMS.items() if program.group == group]


@pytest.fixture(scope="module")
def classes(compile_java: Callable[..., Path]) -> Path:
    sources = {name: program.source for name, program in PROGRAMS.items()}
    return compile_java(sources | {"Batch": (FOLDER / "Batch.java").read_text()})


def check_together(jvm: Jvm, classes: Path, names: list[str], *flags: str) -> None:
    names = [name for name in names if name not in ALONE]
    outputs = jvm.output(*flags, "-cp", classes, "Batch", *names).split("\f")
    assert dict(zip(names, outputs, strict=False)) == {
        name: PROGRAMS[name].stdout for name in names
    }


def check_alone(jvm: Jvm, classes: Path, name: str, *flags: str) -> None:
    header = PROGRAMS[name].header
    outcome = jvm.run(*flags, *header.get("flags", "").split(), "-cp", classes, name)
    assert outcome.status == int(header.get("exit", 0)), outcome.stderr
    assert outcome.stdout == PROGRAMS[name].stdout
    assert header.get("stderr", "") in outcome.stderr


def test_core_and_platform(jvmjit: Jvm, classes: Path) -> None:
    check_together(jvmjit, classes, names_in("core") + names_in("platform"), "-Xmx64m")


@pytest.mark.parametrize("name", ALONE + QUICK_STRESS)
def test_alone(jvmjit: Jvm, classes: Path, name: str) -> None:
    check_alone(jvmjit, classes, name)


@pytest.mark.parametrize("flag", ["-Xint", "-Xcomp", "--gc-stress=100"])
def test_a_few_in_each_mode(jvmjit: Jvm, classes: Path, flag: str) -> None:
    names = ["IntegerArithmetic", "Conversions", "Dispatch", "ExceptionsAndFinally", "InitFailure"]
    check_together(jvmjit, classes, names, flag)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in PROGRAMS if name not in ALONE + QUICK_STRESS])
def test_the_rest_alone(jvmjit: Jvm, classes: Path, name: str) -> None:
    check_alone(jvmjit, classes, name)


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["-Xint", "-Xcomp", "--gc-stress=100", "--java-home={jdk}"])
def test_core_in_each_mode(jvmjit: Jvm, jdk: Path, classes: Path, flag: str) -> None:
    flag = flag.format(jdk=jdk)
    check_together(jvmjit, classes, names_in("core"), flag)
    for name in sorted(set(names_in("core")) & set(ALONE)):
        check_alone(jvmjit, classes, name, flag)


@pytest.mark.slow
def test_the_expected_outputs_are_hotspots(hotspot: Jvm, classes: Path) -> None:
    for name in PROGRAMS:
        check_alone(hotspot, classes, name)


def test_subroutines_in_optimised_code(jvmjit: Jvm, classes: Path) -> None:
    check_alone(jvmjit, classes, "OldClassVersions", "-Xbatch")
