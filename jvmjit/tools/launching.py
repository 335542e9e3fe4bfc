"""How the tools check a command line of `jvmjit`, and start it."""

import os
import signal
import subprocess
import sys
from typing import TextIO

from jvmjit.launcher.command_line import parse
from jvmjit.launcher.options import Exit, Options

from .messages import ToolError

JVMJIT = sys.executable, "-P", "-m", "jvmjit"


def parse_command_line(words: list[str], with_variables: bool = False) -> Options:
    """Variables such as JAVA_TOOL_OPTIONS are left to the VM, since reading one prints a notice."""
    environment = {
        name: text
        for name, text in os.environ.items()
        if with_variables or not name.endswith("_OPTIONS")
    }
    try:
        return parse(words, environment)
    except Exit as stop:
        raise ToolError(stop.reason) from None


def path_options(class_path: str | None, java_home: str | None) -> list[str]:
    options = {"--class-path": class_path, "--java-home": java_home}
    return [f"{name}={value}" for name, value in options.items() if value is not None]


def run_program(words: list[str], stdout: TextIO | None = None) -> int:
    """Ctrl-C ends only the program. The status is as a shell would give it."""
    handler = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        status = subprocess.run([*JVMJIT, *words], stdout=stdout).returncode
    finally:
        signal.signal(signal.SIGINT, handler)
    return status if status >= 0 else 128 - status
