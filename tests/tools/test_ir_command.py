"""`jvmjit-tool ir` and `asm`, the options for the compiler's knobs, and `--jit-replace`."""

import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import llvmlite.binding as llvm
import pytest
from jvm import Jvm, Outcome
from tool import COMMAND

from jvmjit.codegen.target import cpu_features, target_machine
from jvmjit.launcher.jit_options import CPUS
from jvmjit.tools.inspection import Inspector
from jvmjit.tools.inspection.texts import assembly_text, ir_text

SOURCE = """\
package p;

public class Work {
    static { System.out.println("initialised"); }
    static Object kept;

    record Pair(int a, int b) {}

    static int scale(int x) {
        return x * 1234 + Other.zero; // \x1b[31m é
    }
    static int total(int[] values) {
        int total = 0;
        for (int i = 0; i < values.length; i++) total += values[i];
        return total;
    }
    static int gather(int[] values) {
        int total = 0;
        for (int i = 0; i < values.length; i++)
            total += scale(values[values[i]]);
        return total;
    }
    static int pairs(int x) {
        kept = new Pair(x, x);
        return new Pair(x, 2).a();
    }
    static int add(float[] values) {
        float total = 0;
        for (float value : values) total += value;
        return (int) total;
    }
    static int add(int x) { return x; }
    static native void outside();

    public static void main(String[] args) {
        int[] values = {1, 1, 1, 1, 1, 1, 1, 1};
        long sum = 0;
        for (int i = 0; i < 200_000; i++) sum += gather(values);
        System.out.println(sum);
    }
}
class Other { static int zero; }
"""
PROGRAM = "-Xbatch", "-cp", "classes", "p.Work"
Tool = Callable[..., str]


@pytest.fixture(scope="module")
def folder(compile_java: Callable[..., Path], tmp_path_factory: pytest.TempPathFactory) -> Path:
    built = compile_java({"p.Work": SOURCE.replace("\n", "\r\n")}).parent
    return shutil.copytree(built, tmp_path_factory.mktemp("ir") / "après tout")


@pytest.fixture(scope="module")
def tool(jvmjit: Jvm, folder: Path) -> Tool:
    def tool(*arguments: str, status: int = 0) -> str:
        outcome = Jvm(COMMAND, jvmjit.cache).run(*arguments, cwd=folder)
        assert outcome.status == status and "Traceback" not in outcome.stderr, outcome
        assert status or "--" in arguments or not outcome.stderr  # nothing of the program ran
        return outcome.stderr if status else outcome.stdout

    return tool


@pytest.fixture(scope="module")
def first_run(tool: Tool) -> str:
    """It also puts the JDK's boot in the cache, which the other tests gain from."""
    return tool("ir", "p.Work.gather", "--", *PROGRAM)


@pytest.fixture(scope="module")
def snapshot(first_run: str, jvmjit: Jvm, folder: Path) -> Iterator[Inspector]:
    """Of a run from the cache. The first run's worker stores its code soon after the exit."""
    for _ in range(30):
        jvmjit.output("--jit-snapshot=run", *PROGRAM, cwd=folder)
        with Inspector.of_run(folder / "run", [folder / "src"]) as inspector:
            if any((each.tier, each.origin) == ("optimized", "cached") for each in inspector.codes):
                yield inspector
                return
    pytest.fail("no optimised code came from the cache")


def test_a_run_shows_its_code_with_sources_and_without_cold_paths(first_run: str) -> None:
    assert first_run.startswith("; p.Work.gather(int[]): optimized, compiled in this run;")
    assert "; Work.scale:10 < Work.gather:20  return x * 1234" in first_run
    assert "// \\u001b[31m é\n" in first_run and "\x1b" not in first_run
    assert "@Other.class" in first_run and "; int[]" in first_run
    assert "cold lines" in first_run and "save_trap" not in first_run and "!dbg" not in first_run
    assert "initialised" not in first_run


def test_all_cached_code_is_compiled_again_to_the_same_bytes(snapshot: Inspector) -> None:
    codes = [each for each in snapshot.codes if each.method.holder == "p.Work" and each.has_run]
    assert {(each.tier, each.entry) for each in codes} >= {
        ("baseline", "call"),
        ("optimized", "call"),
        ("optimized", "loop"),
    }
    for code in codes:
        found = snapshot.inspect(code)
        assert not found.caveat and found.llvm and found.llvm_optimized
        assert bool(found.ssa) == bool(found.blocks) == (code.tier == "optimized")
        places = [line.place for line in found.assembly if line.place]
        assert places and all([*place.chain()][-1].method == code.method for place in places)


def test_code_that_was_installed_but_never_entered_is_not_shown(
    snapshot: Inspector, tool: Tool
) -> None:
    listing = tool("asm", "p.Work.main", "--snapshot", "run", "--cold")
    [title] = re.findall(r"(?m)^; p.Work.main.*", listing)
    assert re.search(r"optimized, loop at bci \d+, from the cache", title)
    assert "call      save_trap" in listing and "; it also ran as: baseline" in listing
    assert "no compiled code" in tool("ir", "p.Work.total", "--snapshot", "run", status=1)


def test_decisions_have_reasons(first_run: str, tool: Tool) -> None:
    text = tool("ir", "p.Work.*(*)I", "-cp", "classes", "--why")
    for expected in (
        r"Work.total:14  for .*\n +loop vectorised: width: \d",
        r"loop not vectorised: it has a range check at Work.gather:20",
        r"loop not vectorised: Java fixes the order .*; LLVM at Work.add:29",
        r"range check hoisted",
        r"range check kept: the index is not of the form",
        r"Work.pairs:24 .*\n +Work\$Pair escapes: it is stored in the field kept",
        r"Work.pairs:25 .*\n +Work\$Pair removed",
        r"\n  Work.pairs:25  Work\$Pair.<init> inlined.*\n    \S+  Record.<init> inlined: tiny",
    ):
        assert re.search(expected, text), expected


def test_a_diff_follows_each_pass_that_changed_something(first_run: str, tool: Tool) -> None:
    text = tool("ir", "p.Work.total", "-cp", "classes", "--diff", "--color", "always")
    passes = re.findall(r"; after (\w+)", text)
    assert passes.index("range_checks") < passes.index("LoopVectorizePass")
    assert "escape" not in passes
    assert re.search(r"\x1b\[31m-  v\d+ = guard \[exception\]", text)


def test_the_knobs_change_the_code(
    first_run: str, jvmjit: Jvm, folder: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("JVMJIT_CACHE_DIR", str(jvmjit.cache))
    monkeypatch.setenv("PYTHONPATH", jvmjit.environment["PYTHONPATH"])
    path = [folder / "classes"]
    old = assembly_text("p.Work.total", path, jit_options=["--jit-cpu=x86-64"])
    assert " paddd " in old and "ymm" not in old
    assert " x i32>" not in ir_text("p.Work.total", path, jit_options=["--jit-vector-width=0"])
    plain = ir_text(
        "p.Work.pairs", path, jit_options=["--jit-llvm-level=0", "--jit-inline-budget=0"]
    )
    assert "ptr nest @Work$Pair.<init>" in plain and "tail call" not in plain


def test_another_cpu_never_has_features_that_this_one_lacks() -> None:
    assert {"sse2"} <= cpu_features("x86-64") < cpu_features("znver5") <= cpu_features()
    with llvm.parse_assembly("define void @f() { ret void }") as module:
        assert all(target_machine(0, cpu).emit_object(module) for cpu in CPUS)


@pytest.fixture(scope="module")
def raw(first_run: str, tool: Tool) -> str:
    return tool("ir", "p.Work.scale", "-cp", "classes", "--raw")


def run_replaced(jvmjit: Jvm, folder: Path, text: str, *program: str) -> Outcome:
    (folder / "edited.ll").write_text(text, newline="\r\n")
    return jvmjit.run("--jit-replace=p.Work.scale=edited.ll", *(program or PROGRAM), cwd=folder)


def test_edited_ir_runs_from_the_first_call_and_stays_out_of_the_cache(
    raw: str, snapshot: Inspector, jvmjit: Jvm, folder: Path
) -> None:
    llvm.parse_assembly(raw).verify()
    for factor in "1000", "7":
        outcome = run_replaced(jvmjit, folder, raw.replace(", 1234", f", {factor}"))
        assert outcome == (0, f"initialised\n{1_600_000 * int(factor)}\n", "")
    assert jvmjit.output(*PROGRAM, cwd=folder).endswith(f"{1_600_000 * 1234}\n")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (" mul ", " mull ", r"edited.ll is not valid LLVM IR: line \d+: expected instruction"),
        ("(i32 %a0)", "(i32 %a0, i64 %b)", r"gives @m the type .*\(i32, i64\), not"),
        ("\n$m =", "\ndeclare void @puts()\n$m =", "uses @puts, which the runtime does not have"),
        ("jvmjit unit", "unit", "has no !jvmjit.unit"),
    ],
)
def test_bad_ir_is_refused(
    raw: str, jvmjit: Jvm, folder: Path, old: str, new: str, message: str
) -> None:
    outcome = run_replaced(jvmjit, folder, raw.replace(old, new))
    assert outcome[:2] == (1, "")
    assert re.fullmatch(f"Error: --jit-replace: .*{message}.*\n", outcome.stderr)


def test_ir_for_an_older_class_is_refused(raw: str, jvmjit: Jvm, folder: Path) -> None:
    changed = shutil.copytree(folder / "classes", folder / "changed") / "p/Work.class"
    changed.write_bytes(changed.read_bytes().replace(b"initialised", b"Initialised"))
    outcome = run_replaced(jvmjit, folder, raw, "-cp", "changed", "p.Work")
    assert outcome.status == 1 and "p.Work.scale(I)I no longer fits" in outcome.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("p.Work.add", "ambiguous; the candidates are p.Work.add([F)I, p.Work.add(I)I"),
        ("p.Work.totl", "the candidates are p.Work.total([I)I"),
        ("Work.total", "the candidates are p.Work"),
        ("total", "is not a method"),
        ("p.Work.total --jit-cpu=z80", "--jit-cpu takes one of"),
        ("p.Work.total --jit-inline-budget=-1", "requires a number"),
        ("p.Work.total --raw --stage ssa", "--raw prints one module"),
    ],
)
def test_bad_input_gets_one_line(tool: Tool, arguments: str, message: str) -> None:
    error = tool("ir", *arguments.split(), "-cp", "classes", status=1)
    assert message in error and error.count("\n") == 1


def test_the_commands_do_not_load_the_compiler_themselves() -> None:
    script = "import sys, jvmjit.tools.ir_command; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"llvmlite", "capstone", "pygments"} & set(loaded)
