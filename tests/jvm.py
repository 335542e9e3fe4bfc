"""Starts a JVM as a user would, in an environment that holds none of the developer's options."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Timer
from typing import Any, NamedTuple

CHECKOUT = Path(__file__).resolve().parent.parent
TIMEOUT_SECONDS = 240

_NOT_INHERITED = "JAVA_", "_JAVA_", "JDK_JAVA_", "CLASSPATH", "LANG", "LC_"


class Outcome(NamedTuple):
    status: int
    stdout: str
    stderr: str


class Jvm:
    def __init__(self, command: list[str], cache: Path) -> None:
        self.command, self.cache = command, cache
        self.environment = {
            **{
                name: os.environ[name] for name in os.environ if not name.startswith(_NOT_INHERITED)
            },
            "LANG": "C.UTF-8",
            "JVMJIT_CACHE_DIR": str(cache),
            "PYTHONPATH": str(CHECKOUT),
        }

    @contextmanager
    def start(
        self, *arguments: str | Path, env: dict[str, str] | None = None, **options: Any
    ) -> Iterator[subprocess.Popen[str]]:
        """The process has three pipes. It is killed if it outlasts the block or the time limit."""
        with subprocess.Popen(
            [*self.command, *arguments],
            env=self.environment | (env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            **options,
        ) as process:
            deadline = Timer(TIMEOUT_SECONDS, process.kill)
            deadline.start()
            try:
                yield process
            finally:
                deadline.cancel()
                process.kill()

    def run(self, *arguments: str | Path, stdin: str = "", **options: Any) -> Outcome:
        with self.start(*arguments, **options) as process:
            stdout, stderr = process.communicate(stdin)
            return Outcome(process.returncode, stdout, stderr)

    def output(self, *arguments: str | Path, **options: Any) -> str:
        """The stdout of a run that must succeed."""
        outcome = self.run(*arguments, **options)
        assert outcome.status == 0, outcome.stdout + outcome.stderr
        return outcome.stdout
