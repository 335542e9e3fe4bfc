"""A small share of what `python -m bad_input.classes` runs."""

from pathlib import Path

import pytest
from jvm import Jvm

from .classes import MODES, Fuzzer


@pytest.mark.parametrize(
    ("mode", "count"),
    [
        ("default", 250),
        pytest.param("baseline", 1000, marks=pytest.mark.slow),
        pytest.param("optimized", 200, marks=pytest.mark.slow),
    ],
)
def test_mutants_fare_as_on_hotspot(
    jdk: Path, jvmjit: Jvm, tmp_path: Path, mode: str, count: int
) -> None:
    fuzzer = Fuzzer(jdk, jvmjit, tmp_path)
    assert [fault for _, fault in fuzzer.faults(range(count), MODES[mode])] == []
    assert fuzzer.counts["ran"] > count / 6
    assert fuzzer.counts["refused with another error"] < count / 50
    assert bool(fuzzer.counts["optimised"]) or mode != "optimized"
