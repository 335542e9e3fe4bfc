"""A copy of Work.java's classes with a cache of its own."""

import os
import random
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

from jvm import Jvm

from jvmjit.cache.folder import wait_for_workers

# Each repeats itself, so that any long enough piece of it is found.
SECRETS = {"argument": "Zq7xKw" * 4, "property": "Jv3yXp" * 4, "variable": "Wk9zQd" * 4}
SECRETS["input"] = "Xj5qVb" * 4
# The path is relative, because optimised code is kept for the path as it was written.
CLASS_PATH = "classes:library.jar:first.jar:second.jar"
PAUSE = "-cp", "classes", "Pause"


class Run(NamedTuple):
    lines: dict[str, str]
    python_entries: int
    new_tables: int
    cached_tables: int
    cached_code: int
    optimized: int
    requested: int


class Warm(NamedTuple):
    folder: Path
    cache: Path
    third_run: Run


def write_jar(path: Path, class_file: Path) -> None:
    with ZipFile(path, "w") as jar:
        jar.write(class_file, class_file.name)


def lay_out(folder: Path, editions: list[Path]) -> None:
    old, new = editions
    for name, edition in ("classes", old), ("left", old), ("right", new):
        shutil.copytree(edition, folder / name)
    write_jar(folder / "library.jar", old / "Library.class")
    write_jar(folder / "first.jar", old / "Shadowed.class")
    write_jar(folder / "second.jar", new / "Shadowed.class")
    for name in "Library", "Shadowed":
        (folder / "classes" / f"{name}.class").unlink()


class Workbench:
    def __init__(self, jvm: Jvm, hotspot: Jvm, folder: Path) -> None:
        self.jvm, self._hotspot, self.folder, self.cache = jvm, hotspot, folder, jvm.cache

    def file(self, pattern: str) -> Path:
        (found,) = self.cache.glob(f"build-*/{pattern}")
        return found

    def _run(self, *arguments: str, **options: Any) -> Run:
        """The output must be HotSpot's."""
        outcome = self.jvm.run("--stats", *arguments, cwd=self.folder, **options)
        expected = self._hotspot.output(*arguments, cwd=self.folder, **options)
        assert outcome[:2] == (0, expected), outcome.stderr

        def count(pattern: str) -> int:
            numbers = re.findall(pattern, outcome.stderr)
            assert numbers, outcome.stderr
            return sum(map(int, numbers))

        return Run(
            dict(re.findall(r"(.*): (.*)", expected)),
            python_entries=count(r"Python entries: (\d+)"),
            new_tables=count(r"(\d+) for tables"),
            cached_tables=count(r"from the cache: (\d+)"),
            cached_code=count(r"(\d+) pieces of code"),
            optimized=count(r"optimised code: (\d+) installed"),
            requested=count(r"(\d+) requested"),
        )

    def work(
        self, *flags: str, path: str = CLASS_PATH, texts: dict[str, str] = SECRETS, **options: Any
    ) -> Run:
        arguments = *flags, f"-Dtext={texts['property']}", "-cp", path, "Work", texts["argument"]
        return self._run(
            *arguments, stdin=texts["input"], env={"TEXT": texts["variable"]}, **options
        )

    def pause(self, *arguments: str, **options: Any) -> Run:
        return self._run(*PAUSE, *arguments, **options)

    def wait(self) -> None:
        wait_for_workers(self.cache)


def interrupt(bench: Workbench, action: Callable[[int], object], *arguments: str) -> None:
    """Call `action` with the process's id, in the middle of a run that must succeed."""
    with bench.jvm.start(*PAUSE, *arguments, cwd=bench.folder) as process:
        assert process.stdout and process.stdout.readline() == "ready\n"
        action(process.pid)
        assert (process.communicate(""), process.returncode) == (("done\n", ""), 0)


def scramble(path: Path) -> None:
    with open(path, "r+b") as file:
        file.write(random.Random(0).randbytes(path.stat().st_size))


def truncate(path: Path) -> None:
    os.truncate(path, 0)
