"""Every shape gives HotSpot's results, and one that is too large for a tier stays below it."""

import re
from collections.abc import Callable
from pathlib import Path
from zipfile import ZipFile

import pytest
from jvm import Jvm

from jvmjit.frontend.classfile import Access
from jvmjit.frontend.classwriter import ClassWriter
from jvmjit.optimizer.pipeline import MAX_BYTECODE_SIZE

from .shapes import LARGEST, SHAPES, classes_of

# HotSpot follows each of the 2^40 paths.
DIAMONDS = "Diamonds " + " ".join(str(39 + 31 * n) for n in range(9)) + "\n"
OTHERS = [name for name in SHAPES if name != "Diamonds"]
COMMON = "-Xss64m", "-Djdk.reflect.useNativeAccessorOnly=true"


@pytest.fixture(scope="module")
def runner(compile_java: Callable[..., Path]) -> Path:
    return compile_java({"Extremes": Path(__file__).with_name("Extremes.java").read_text()})


@pytest.mark.parametrize(
    ("size", "flags", "rounds", "names"),
    [
        (1500, "", 0, OTHERS),
        (LARGEST, "", 0, ["Constants", "TableSwitch"]),
        *(
            pytest.param(*case, OTHERS, marks=pytest.mark.slow)
            for case in [
                (LARGEST, "-Xint", 0),
                (LARGEST, "-Xbatch", 20),
                (1500, "-Xbatch --gc-stress=2000", 7000),
            ]
        ),
        *(
            pytest.param(MAX_BYTECODE_SIZE, "-Xbatch", 7000, [name], marks=pytest.mark.slow)
            for name in ("Branches", "Calls", "TableSwitch", "TryBlocks", "NestedLoops")
        ),
    ],
)
def test_shapes(
    jvmjit: Jvm,
    hotspot: Jvm,
    runner: Path,
    tmp_path: Path,
    size: int,
    flags: str,
    rounds: int,
    names: list[str],
) -> None:
    with ZipFile(tmp_path / "shapes.jar", "w") as jar:
        for name in *names, "Diamonds":
            for class_name, data in classes_of(name, size).items():
                jar.writestr(class_name + ".class", data)
    command = *COMMON, "-cp", f"{runner}:{jar.filename}", "Extremes", str(rounds), *names
    outcome = jvmjit.run(*flags.split(), "-XX:+PrintCompilation", *command, "Diamonds")
    assert outcome[:2] == (0, hotspot.output(*command) + DIAMONDS), outcome.stderr[-2000:]
    assert "cannot compile" not in outcome.stderr
    if (size, flags) == (LARGEST, "-Xbatch"):
        refused = re.findall(r"(\w+)\.run\S* stays in a lower tier", outcome.stderr)
        assert refused == ["LastLocal", "DeepStack", "DeepCopies"]


@pytest.mark.slow
def test_a_jar_of_50000_classes(
    jvmjit: Jvm, compile_java: Callable[..., Path], tmp_path: Path
) -> None:
    main = """public class Main { public static void main(String[] args) throws Exception {
        long sum = 0;
        for (int i = 0; i < 50000; i++)
            sum += Class.forName("p" + i % 99 + ".C" + i).getField("f").getInt(null);
        System.out.println(sum);
    } }"""
    with ZipFile(tmp_path / "many.jar", "w") as jar:
        for number in range(50_000):
            writer = ClassWriter(f"p{number % 99}/C{number}")
            writer.add_field(Access.PUBLIC | Access.STATIC, "f", "I")
            code = writer.add_method(Access.STATIC, "<clinit>", "()V").push(number)
            code.with_member("putstatic", writer.name, "f", "I").emit("return")
            jar.writestr(writer.name + ".class", writer.to_bytes())
    path = f"{compile_java({'Main': main})}:{jar.filename}"
    assert jvmjit.output("-cp", path, "Main") == f"{sum(range(50_000))}\n"
