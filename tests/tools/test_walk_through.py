"""Runs the commands of docs/walk-through.md, and checks what the page says that they print."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from jvm import CHECKOUT, Jvm
from manual import examples
from tool import COMMAND

from jvmjit.cache.folder import clear

PAGE = "walk-through.md"
QUICKLY = "--runs", "2", "--warm-up", "0.01", "--time", "0.01"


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
    # A copy, since `bench` would wait for all that other tests have left to compile.
    cache = tmp_path / "cache"
    subprocess.run(["cp", "-a", jvmjit.cache, cache])
    programs = {"javac": Jvm([str(jdk / "bin/javac")], cache), "jvmjit-tool": Jvm(COMMAND, cache)}
    printed = []
    try:
        for line in "".join(examples(PAGE, "sh")).splitlines():
            program, *words = shlex.split(line)
            outcome = programs[program].run(*words, *added.get(words[0], ()), cwd=folder)
            assert outcome.status == 0, outcome
            printed += [outcome.stdout + outcome.stderr] * (program == "jvmjit-tool")
    finally:
        clear(cache)
    report, *listings, bench = printed
    assert "Ring.sum" in report and (folder / "before.html").exists()
    for listing, excerpt in zip(listings, examples(PAGE, "text"), strict=True):
        assert all(line in listing for line in excerpt.splitlines()), listing
    assert re.search(r"cp=after .* to ", bench)
