"""`jvmjit-tool bench`. Most cases run on HotSpot, which needs no cache filled."""

import json
import shlex
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from jvm import Jvm
from manual import examples
from tool import COMMAND, QUICKLY, copied_cache, write_jar

from jvmjit.tools.bench.comparison import compare
from jvmjit.tools.bench.configurations import read_configuration
from jvmjit.tools.bench.experiment import Sample, Series, run_experiment
from jvmjit.tools.bench.programs import Program

ON_HOTSPOT = *QUICKLY, "--with", "java -XX:+UseSerialGC"

WORK = """
package p;

public class Work {
    private static String show(byte b, long j, float f, char c, boolean z, String s, double[] d) {
        d[0] += VERSION;
        return b + " " + j + " " + f + " " + c + " " + z + " " + s + " " + Integer.getInteger("n");
    }
    static Object fresh() { return new Object(); }
    static int divide(int x) { return x / Integer.getInteger("n", 1); }
    static void take(Thread thread) {}
    int own() { return 0; }

    public static void main(String[] args) throws Exception {
        Thread.sleep(Integer.getInteger("sleep", 0));
        System.out.println("same\\n" + args[0] + VERSION);
    }
}
"""


@pytest.fixture(scope="module")
def folder(compile_java: Callable[..., Path], tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("bench")
    [sums] = examples("bench.md", "java")
    for version, name in enumerate(["classes", "après tout"]):
        sources = {"Sums": sums, "p.Work": WORK.replace("VERSION", str(version))}
        classes = shutil.copytree(compile_java(sources, "-XDstringConcat=inline"), folder / name)
        files = {"p/Work.class": (classes / "p/Work.class").read_bytes()}
        write_jar(folder / f"{version}.jar", files, "Main-Class: p.Work\r\n")
    return folder


@pytest.fixture(scope="module")
def cache(jvmjit: Jvm, folder: Path) -> Iterator[Path]:
    with copied_cache(jvmjit.cache, folder / "cache") as copy:
        yield copy


@pytest.fixture
def bench(cache: Path, folder: Path) -> Callable[..., str]:
    def bench(*arguments: str, status: int = 0) -> str:
        outcome = Jvm([*COMMAND, "bench"], cache).run(*arguments, cwd=folder)
        assert outcome.status == status and "Traceback" not in outcome.stderr, outcome
        return outcome.stdout or outcome.stderr

    return bench


def problems(document: str) -> list[str | None]:
    return [each["problem"] for each in json.loads(document)["configurations"]]


def test_the_examples_in_the_manual(bench: Callable[..., str], folder: Path) -> None:
    method, program = (shlex.split(each)[2:] for each in examples("bench.md", "sh"))
    title, _, _, base, narrow, java = bench(*QUICKLY, *method).splitlines()
    assert title == "Sums.total random:1000"
    assert base.startswith("jvmjit") and base.endswith("base")
    assert narrow.startswith("vector-width=0") and " to " in narrow and java.startswith("java ")

    base, small = json.loads(bench(*QUICKLY, "--json", *program))["configurations"]
    assert small["ratio"]["low"] <= small["ratio"]["value"] <= small["ratio"]["high"]
    assert (small["name"], len(small["samples"]), small["notes"]) == ("heap=64m", 2, [])
    assert (folder / "heap.png").read_bytes().startswith(b"\x89PNG")


def test_arguments_arrive_and_outcomes_are_compared(bench: Callable[..., str]) -> None:
    call = "p.Work.show", "-128", "0x100000000", "-5e-1", "é", "true", "$(a) [b]", "-1,2"
    others = "--vs=-Dn=1", "--vs", "'cp=après tout'", "--vs", "name=again"
    found = problems(bench(*call, "-cp", "classes", *others, *ON_HOTSPOT, "--json", status=1))
    shown = "-128 4294967296 -0.5 é true $(a) [b]"
    assert found[1] == f"its result differs: '{shown} 1' instead of '{shown} null'"
    assert "'argument 7 with hash" in str(found[2])
    assert found[0] is found[3] is None


def test_identity_hashes_are_not_compared(bench: Callable[..., str]) -> None:
    other_hashes = "--vs=-XX:+UnlockExperimentalVMOptions -XX:hashCode=2"
    document = bench("p.Work.fresh", "-cp", "classes", other_hashes, *ON_HOTSPOT, "--json")
    assert [each["notes"] for each in json.loads(document)["configurations"]] == [[], []]


def test_a_failure_costs_only_its_configuration(bench: Callable[..., str]) -> None:
    table = bench("p.Work.divide", "1", "-cp", "classes", "--vs=-Dn=0", *ON_HOTSPOT, status=1)
    _, _, _, base, failed, reason = table.splitlines()
    assert "±" in base and failed.endswith("failed")
    assert reason.endswith("java.lang.ArithmeticException: / by zero")


def test_programs_that_differ_or_hang(bench: Callable[..., str]) -> None:
    others = "--vs", "cp=1.jar", "--vs=-Dsleep=100000", "--timeout", "2", "--json"
    assert problems(bench(*others, *ON_HOTSPOT, "--", "-jar", "0.jar", "--vs", status=1)) == [
        None,
        "its output differs: '--vs1' instead of '--vs0'",
        "did not end within 2 s",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "give either a METHOD"),
        ("-- -Xmx1g", "no program is named"),
        ("p.Work.own", "not a static method"),
        ("p.Work.divide", "takes 1 argument, not 0"),
        ("p.Work.divide 2147483648", "not a value of type int"),
        ("p.Work.take x", "java.lang.Thread cannot be given"),
        ("p.Work.fresh --vs llvm-level=9", "--jit-llvm-level takes"),
        ("p.Work.fresh --vs fast", "not java, KEY=VALUE or an option"),
        ("p.Work.fresh --vs java=absent", "not a program"),
        ("p.Work.fresh --plot absent/a.png", "cannot write"),
    ],
)
def test_bad_input(bench: Callable[..., str], arguments: str, message: str) -> None:
    [line] = bench("-cp", "classes", *arguments.split(), status=1).splitlines()
    assert message in line


def test_checking_options_does_not_announce_the_option_variables(
    monkeypatch: pytest.MonkeyPatch, capfd: pytest.CaptureFixture[str]
) -> None:
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Dn=1")
    assert read_configuration("heap=64m", "", "jdk").options == ["-Xmx64m"]
    assert not capfd.readouterr().err


def test_a_source_program_is_checked_with_the_chosen_jdk(
    jdk: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.delenv("JAVA_HOME", raising=False)
    for name in "PATH", "JVMJIT_CACHE_DIR":
        monkeypatch.setenv(name, str(tmp_path))
    source = tmp_path / "Main.java"
    source.write_text("void main() {}")
    program = Program(["-ea", str(source)], str(jdk), timeout=1)
    configuration = read_configuration("heap=64m", "", str(jdk))
    assert program.arguments(configuration) == ["-ea", "-Xmx64m", str(source)]


def test_runs_take_turns_and_those_that_compile_are_repeated() -> None:
    order = []

    def series(name: str, times: list[float]) -> Series:
        def run() -> Sample:
            order.append(name)
            time = times.pop(0)
            return Sample({"time": time}, (b"",), has_compiled=not time)

        return Series(name, run)

    both = [series("a", [0, 9, 1, 0, 10, 100]), series("b", [9, 1, 20, 400])]
    run_experiment(both, runs=3)
    assert "".join(order) == "aab" + "ab" + "baa" + "ab"
    ratio = compare(both, "time", "output")[1].ratio
    # The ratios are 1, 2 and 4, and Student's t for two degrees of freedom is 4.303.
    spread = 2 ** (4.303 / 3**0.5)
    assert ratio and [ratio.low, ratio.value, ratio.high] == pytest.approx(
        [2 / spread, 2, 2 * spread], rel=1e-3
    )
