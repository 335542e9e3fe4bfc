"""The entry point of `jvmjit-tool`."""

import argparse
import io
import os
import signal
import sys

from . import cache_command, disasm_command, verify_command
from .messages import ToolError, complain

_COMMANDS = {
    "disasm": (disasm_command, "show what is in a class file"),
    "verify": (verify_command, "check classes without running them"),
    "cache": (cache_command, "show, wait for or empty the code cache"),
}


def _drop_unwritten_output() -> None:
    """Python would try again at exit, and print that failure too."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main() -> None:
    parser = argparse.ArgumentParser(prog="jvmjit-tool", description="Tools that go with jvmjit.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (module, summary) in _COMMANDS.items():
        module.configure(commands.add_parser(name, help=summary, description=summary))
    arguments = parser.parse_args()
    if sys.stdout is None:
        sys.exit("jvmjit-tool: the standard output is closed")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _COMMANDS[arguments.command][0].run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        _drop_unwritten_output()
        complain("the output was closed before all of it was written")
        status = 128 + signal.SIGPIPE
    except (OSError, ToolError) as error:
        _drop_unwritten_output()
        complain(str(error))
        status = 1
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    sys.exit(status)
