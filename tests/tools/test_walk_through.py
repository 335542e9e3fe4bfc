"""Runs the commands of docs/walk-through.md, and checks what the page says that they print."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from jvm import CHECKOUT, Jvm
from manual import examples
from tool import COMMAND, QUICKLY, copied_cache

PAGE = "walk-through.md"


def test_the_page_shows_the_examples_own_code() -> None:
    folder = CHECKOUT / "examples/walk-through"
    before, after = examples(PAGE, "java")
    assert before in (folder / "Ring.java").read_text()
    assert after in (folder / "split/Ring.java").read_text()


@pytest.mark.parametrize("is_verbatim", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_the_commands_print_what_the_page_says(
    jdk: Path, jvmjit: Jvm, tmp_path: Path, is_verbatim: bool
) -> None:
    """`bench` waits for the cache to fill, so the quick form has it measure HotSpot."""
    added = {} if is_verbatim else {"bench": (*QUICKLY, "--with", f"java={jdk}/bin/java")}
    folder = shutil.copytree(CHECKOUT / "examples/walk-through", tmp_path / "example")
    printed = []
    with copied_cache(jvmjit.cache, tmp_path / "cache") as cache:
        programs = {"javac": Jvm([f"{jdk}/bin/javac"], cache), "jvmjit-tool": Jvm(COMMAND, cache)}
        for line in "".join(examples(PAGE, "sh")).splitlines():
            program, *words = shlex.split(line)
            outcome = programs[program].run(*words, *added.get(words[0], ()), cwd=folder)
            assert outcome.status == 0, outcome
            printed += [outcome.stdout + outcome.stderr] * (program == "jvmjit-tool")
    report, *listings, bench = printed
    assert "Ring.sum" in report and (folder / "before.html").exists()
    for listing, excerpt in zip(listings, examples(PAGE, "text"), strict=True):
        assert all(line in listing for line in excerpt.splitlines()), listing
    assert re.search(r"cp=after .* to ", bench)
