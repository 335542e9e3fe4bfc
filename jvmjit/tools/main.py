"""The entry point of `jvmjit-tool`."""

import argparse
import sys

from . import cache_command

_COMMANDS = {"cache": (cache_command, "show, wait for or empty the code cache")}


def main() -> None:
    parser = argparse.ArgumentParser(prog="jvmjit-tool", description="Tools that go with jvmjit.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (module, summary) in _COMMANDS.items():
        module.configure(commands.add_parser(name, help=summary, description=summary))
    arguments = parser.parse_args()
    try:
        sys.exit(_COMMANDS[arguments.command][0].run(arguments))
    except OSError as error:
        sys.exit(f"jvmjit-tool: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
