"""A small share of what `python -m random_programs.comparison` runs."""

import re
from pathlib import Path

import pytest

from .comparison import MODES, Comparison
from .generator import subjects


def regressions() -> tuple[dict[str, str], list[str]]:
    source = Path(__file__).with_name("Regressions.java").read_text()
    return {"Regressions": source}, re.findall(r"^class (\w+) extends Subject", source, re.M)


def test_a_small_program_and_the_regressions(jdk: Path, tmp_path: Path) -> None:
    comparison, random = Comparison(jdk, tmp_path), subjects(seed=0, count=4)
    sources, names = regressions()
    assert not list(comparison.faults(sources | random, [*names, *random], ["batch", "stress"]))
    assert comparison.optimized_count >= len(random)


@pytest.mark.slow
def test_in_every_mode(jdk: Path, tmp_path: Path) -> None:
    random = subjects(seed=1, count=20)
    sources, names = regressions()
    comparison = Comparison(jdk, tmp_path)
    assert not list(comparison.faults(sources | random, [*names, *random], list(MODES)))
