"""Compares what becomes of mutated classes on jvmjit and on HotSpot. From the `tests` folder:

    python -m bad_input.classes --seeds 0 5000
    python -m bad_input.classes --seeds 0 1000 --mode optimized

A failure names a seed. `--keep FOLDER` writes the mutants that failed there.
"""

import argparse
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

from jdk import compile_sources, find_jdk
from jvm import Jvm

from jvmjit.cache.folder import clear
from jvmjit.frontend.classfile import Access
from jvmjit.frontend.classwriter import ClassWriter, Label, u2

from .mutations import mutate_class

FOLDER = Path(__file__).parent
# The class to run for each that may be mutated. Those of tests/programs are only linked.
_ENTRIES = {
    **{name: name for name in ("Numbers", "Branches", "Elements", "Handlers", "Subroutines")},
    **dict.fromkeys(("Members", "Shape", "Sized"), "Members"),
    **dict.fromkeys(
        ("Dynamic", "Dynamic$Node", "Dynamic$Leaf", "Dynamic$Pair", "Point"), "Dynamic"
    ),
}
_ENDLESS = "(endless)"
_REFUSAL = re.compile(r"(defined)? !java\.lang\.\w*(Class|Verify|Access)\w*Error")
_HOTSPOT_PATIENCE, _OUR_PATIENCE = 300, 30_000  # milliseconds


class Mode(NamedTuple):
    flags: str
    rounds: int
    only_code: bool  # and only the mutants that run


MODES = {
    "default": Mode("", 1, only_code=False),
    "baseline": Mode("-Xbatch --jit-tier=baseline", 40, only_code=True),
    "optimized": Mode("-Xbatch", 12_000, only_code=True),
}


class Case(NamedTuple):
    seed: int
    name: str
    data: bytes
    changes: str

    def to_bytes(self) -> bytes:
        texts = _ENTRIES.get(self.name, "").encode(), self.name.encode()
        return (
            b"".join(u2(len(text)) + text for text in texts)
            + len(self.data).to_bytes(4)
            + self.data
        )


def _subroutines() -> bytes:
    """Nested `finally` blocks as javac wrote them until Java 1.4."""
    writer = ClassWriter(
        "Subroutines", interfaces=["java/util/function/IntToLongFunction"], version=49
    )
    code = writer.add_method(Access.PUBLIC, "<init>", "()V").emit("aload_0")
    code.with_member("invokespecial", "java/lang/Object", "<init>", "()V").emit("return")
    code = writer.add_method(Access.PUBLIC, "applyAsLong", "(I)J")
    outer, inner, skip, handler = Label(), Label(), Label(), Label()
    start = code.place()
    code.push(12).emit("iload_1").emit("idiv").emit("istore_2").emit("jsr", outer)
    code.emit("iload_2").emit("iload_1").emit("iadd").emit("istore_1")
    code.add_handler(start, code.place(), handler)
    code.emit("iload_1").emit("i2l").emit("lreturn").place(handler)
    code.emit("astore_2").emit("jsr", outer).emit("aload_2").emit("athrow").place(outer)
    code.emit("astore_3").emit("iload_1").push(3).emit("if_icmplt", skip).emit("jsr", inner)
    code.emit("iinc", 1, 5).place(skip)
    code.emit("ret", 3).place(inner)
    code.emit("astore", 4).emit("iload_1").push(7).emit("imul").emit("istore_1").emit("ret", 4)
    return writer.to_bytes()


class Fuzzer:
    def __init__(self, jdk: Path, jvmjit: Jvm, folder: Path) -> None:
        self._jvmjit, self._folder = jvmjit, folder
        self._hotspot = Jvm([str(jdk / "bin" / "java"), "-Xint", "-XX:+UseSerialGC"], folder)
        paths = [*FOLDER.glob("*.java"), *FOLDER.parent.glob("programs/core/*.java")]
        sources = {path.stem: path.read_text(encoding="utf-8") for path in paths}
        self._classes = compile_sources(jdk, folder / "originals", sources, "-g", "-parameters")
        (self._classes / "Subroutines.class").write_bytes(_subroutines())
        self._originals = {
            path.stem: path.read_bytes() for path in sorted(self._classes.glob("*.class"))
        }
        self.counts: Counter[str] = Counter()
        self._compiler_faults: list[str] = []

    def case(self, seed: int, only_code: bool) -> Case:
        random = Random(seed)
        is_run = only_code or random.random() < 0.7
        name = random.choice(list(_ENTRIES if is_run else self._originals))
        return Case(seed, name, *mutate_class(random, self._originals[name], only_code))

    def _outcomes(self, jvm: Jvm, cases: Sequence[Case], mode: Mode) -> dict[Case, str]:
        """A line for each case. A JVM that ends early is started again after the case at fault."""
        lines: list[str] = []
        path, is_ours = self._folder / "mutants", jvm is self._jvmjit
        flags = [*mode.flags.split(), "-XX:+PrintCompilation"] if is_ours else []
        limits = str(_OUR_PATIENCE if is_ours else _HOTSPOT_PATIENCE), str(mode.rounds)
        trial = "-Xmx64m", "-cp", self._classes, "Trial", self._classes, path, *limits
        while rest := cases[len(lines) :]:
            path.write_bytes(b"".join(case.to_bytes() for case in rest))
            status, stdout, stderr = jvm.run(*flags, *trial, cwd=self._folder)
            lines += stdout.split("\n")[:-1]
            self._compiler_faults += re.findall(r"(?m)^cannot compile .*\n.*\n(?: .*\n)*.*", stderr)
            self.counts["optimised"] += len(re.findall(r"compiled +optimi[sz]ed [A-Z]", stderr))
            if len(lines) < len(cases):
                lines.append(_ENDLESS if status == 3 else f"(died) {stderr[-1500:]}")
        return dict(zip(cases, lines, strict=True))

    def faults(self, seeds: range, mode: Mode) -> Iterator[tuple[Case | None, str]]:
        cases = [self.case(seed, mode.only_code) for seed in seeds]
        expected = self._outcomes(self._hotspot, cases, mode)
        cases = [
            case
            for case, line in expected.items()
            if line != _ENDLESS and (_stage(line) == "ran" or not mode.only_code)
        ]
        for case, ours in self._outcomes(self._jvmjit, cases, mode).items():
            theirs = expected[case]
            self.counts[_stage(theirs)] += 1
            if ours == theirs:
                continue
            if liberty := _liberty(ours, theirs):
                self.counts[liberty] += 1
            else:
                title = f"seed {case.seed}, {case.name}, {case.changes}"
                yield case, f"{title}\n  HotSpot: {theirs}\n  jvmjit:  {ours}"
        while self._compiler_faults:
            yield None, self._compiler_faults.pop()


def _stage(line: str) -> str:
    """The last one that the mutant passed."""
    return next((each for each in ("ran", "linked", "defined") if each in line.split()), "refused")


def _liberty(ours: str, theirs: str) -> str | None:
    """The difference, if it is one that the JVMS leaves open and docs/support.md lists."""
    if _REFUSAL.fullmatch(ours) and _REFUSAL.fullmatch(theirs):
        return "refused with another error"
    if theirs == "defined !java.lang.NoClassDefFoundError" and " linked " in ours:
        return "verified without a missing class"
    if "IllegalMonitorStateException" in theirs and _stage(ours) == "ran":
        return "locks that do not nest"
    if "StackOverflowError" in theirs and _stage(ours) == "ran":
        return "a frame too large for HotSpot's stack"
    return None


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 2000), metavar=("FIRST", "END"))
    parser.add_argument("--mode", choices=MODES, default="default")
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    mode, (first, end) = MODES[options.mode], options.seeds
    step, count = (200 if options.mode == "optimized" else 2000), 0
    with tempfile.TemporaryDirectory() as name:
        jvmjit = Jvm([sys.executable, "-m", "jvmjit"], Path(name, "cache"))
        fuzzer = Fuzzer(find_jdk(), jvmjit, Path(name))
        for start in range(first, end, step):
            for case, fault in fuzzer.faults(range(start, min(start + step, end)), mode):
                count += 1
                print(fault, flush=True)
                if case and options.keep:
                    (options.keep / f"{case.seed}.class").write_bytes(case.data)
        clear(jvmjit.cache)
    print(f"{count} faults in {dict(fuzzer.counts)}")
    sys.exit(count > 0)


if __name__ == "__main__":
    main()
