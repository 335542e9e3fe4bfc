"""Compares jvmjit's modes with HotSpot on random programs. From the `tests` folder:

    python -m random_programs.comparison --seeds 0 100 --modes batch cached

A failure names a class. `--show` prints its source, and the name alone determines that.
"""

import argparse
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from jdk import compile_sources, find_jdk
from jvm import Jvm

from .generator import subject, subjects

_HOT = 6200  # calls: enough for the optimiser


class Mode(NamedTuple):
    flags: str
    warming_calls: int
    shares_cache: bool = True


# In this order, `batch` fills the cache for the three after it. -Xcomp would take that code too.
MODES = {
    "batch": Mode("-Xbatch", _HOT),
    "cached": Mode("-Xbatch", 40),
    "stress": Mode("-Xbatch --gc-stress=50", 40),
    "default": Mode("", _HOT),
    "interpreted": Mode("-Xint", 0),
    "baseline": Mode("-Xcomp", 0, shares_cache=False),
    "optimized": Mode("-Xcomp --jit-tier=optimized", 0, shares_cache=False),
}


class Comparison:
    def __init__(self, jdk: Path, folder: Path) -> None:
        self._jdk, self._folder = jdk, folder
        self.optimized_count = 0  # compilations of the random methods

    def _jvmjit(self, mode: str) -> Jvm:
        cache = self._folder / ("cache" if MODES[mode].shares_cache else f"cache-{mode}")
        return Jvm([sys.executable, "-m", "jvmjit", *MODES[mode].flags.split()], cache)

    def faults(
        self, sources: dict[str, str], names: Sequence[str], modes: Sequence[str]
    ) -> Iterator[str]:
        """Runs the subjects with those names, and describes what goes wrong."""
        harness = {"Harness": Path(__file__).with_name("Harness.java").read_text()}
        classes = compile_sources(self._jdk, self._folder, sources | harness, "-nowarn")
        hotspot = Jvm([str(self._jdk / "bin" / "java"), "-Xint"], self._folder)
        expected = hotspot.output("-cp", classes, "Harness", "0", *names).splitlines()
        for mode in modes:
            calls = str(MODES[mode].warming_calls)
            status, output, log = self._jvmjit(mode).run(
                "-XX:+PrintCompilation", "-cp", classes, "Harness", calls, *names
            )
            self.optimized_count += len(re.findall(r" (?:compiled|cached) +optimized S\d+_", log))
            lines = output.splitlines()
            for failure in re.findall(r"^cannot compile .*\n(?:Traceback.*\n| .*\n)*.*", log, re.M):
                yield f"{mode}: {failure}"
            for line in lines:
                if line not in expected:
                    start = " ".join(line.split()[:2])
                    right = next((each for each in expected if each.startswith(start)), "")
                    yield f"{mode}: {line}\n{'HotSpot':>{len(mode)}}: {right}"
            if status or len(lines) < len(expected):
                yield f"{mode}: status {status} after {lines[-1:]}\n{log[-1500:]}"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seeds", nargs=2, type=int, default=(0, 10), metavar=("FIRST", "END"))
    parser.add_argument("--methods", type=int, default=20, help="in each program")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=list(MODES))
    parser.add_argument("--folder", type=Path, help="keeps the sources, classes and caches")
    parser.add_argument("--show", metavar="CLASS", help="print its source and stop")
    arguments = parser.parse_args()
    if arguments.show:
        print(subject(arguments.show))
        return 0
    fault_count = 0
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        comparison = Comparison(find_jdk(), arguments.folder or Path(scratch))
        for seed in range(*arguments.seeds):
            sources = subjects(seed, arguments.methods)
            for fault in comparison.faults(sources, list(sources), arguments.modes):
                print(fault)
                fault_count += 1
            print(
                f"seed {seed}: {fault_count} faults so far,"
                f" in {comparison.optimized_count} optimised compilations",
                flush=True,
            )
    return bool(fault_count)


if __name__ == "__main__":
    sys.exit(main())
