"""The process behind the Python API. It takes its control socket's number, then a command line."""

import sys

from . import host
from .command_line import parse
from .main import to_struct


def main() -> None:
    from jvmjit._runtime import ffi, lib  # type: ignore[import-not-found, unused-ignore]

    options = parse(sys.argv[2:], host.restore_environment())
    kept_alive: list[object] = []
    lib.vm_serve(to_struct(ffi, options, kept_alive), int(sys.argv[1]))


if __name__ == "__main__":
    main()
