"""The entry point of `jvmjit-tool`."""

import argparse
import io
import os
import signal
import sys
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType

from . import __path__ as _package_path
from .messages import ToolError, complain


def _commands(words: list[str]) -> dict[str, ModuleType]:
    """Each `NAME_command` module is one. Only the one that is asked for is imported."""
    modules = (module.name for module in iter_modules(_package_path))
    names = [name.removesuffix("_command") for name in modules if name.endswith("_command")]
    chosen = [name for name in names if [name] == words[:1]]
    return {name: import_module(f".{name}_command", __package__) for name in chosen or names}


def _drop_unwritten_output() -> None:
    """Python would try again at exit, and print that failure too."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _parse(
    parser: argparse.ArgumentParser, command: argparse.ArgumentParser | None, words: list[str]
) -> argparse.Namespace:
    """A command that has a default for `java_arguments` gets there all that follows `--`."""
    if not command or command.get_default("java_arguments") is None:
        return parser.parse_args(words)
    end = words.index("--") if "--" in words else len(words)
    known = argparse.Namespace(command=words[0], java_arguments=words[end + 1 :])
    return command.parse_intermixed_args(words[1:end], known)


def main() -> None:
    parser = argparse.ArgumentParser(prog="jvmjit-tool", description="Tools that go with jvmjit.")
    commands = parser.add_subparsers(dest="command", required=True)
    words = sys.argv[1:]
    modules = _commands(words)
    for name, module in modules.items():
        module.configure(commands.add_parser(name, help=module.SUMMARY, description=module.SUMMARY))
    arguments = _parse(parser, commands.choices.get(words[0]) if words else None, words)
    if sys.stdout is None:
        sys.exit("jvmjit-tool: the standard output is closed")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = modules[arguments.command].run(arguments)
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
