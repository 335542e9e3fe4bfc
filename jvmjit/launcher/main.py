"""The entry point: from the command line to the C runtime."""

import sys

TYPE_CHECKING = False  # importing `typing` would cost more than the whole launcher
if TYPE_CHECKING:
    from typing import Any

    from .options import Options


def is_supported_platform() -> bool:
    if sys.platform != "linux" or sys.maxsize < 1 << 32:
        return False
    import posix

    return posix.uname().machine == "x86_64"


def to_struct(ffi: "Any", options: "Options", kept_alive: list[object]) -> "Any":
    """Fill C's `Options`. What it points to is freed when `kept_alive` is."""
    from .host import encode

    def to_c(value: object) -> object:
        if isinstance(value, str):
            kept_alive.append(ffi.new("char[]", encode(value)))
        elif isinstance(value, dict):
            return to_c([text for pair in value.items() for text in pair])
        elif isinstance(value, list):
            kept_alive.append(ffi.new("const char *[]", [*map(to_c, value), ffi.NULL]))
        else:
            return ffi.NULL if value is None else value
        return kept_alive[-1]

    return ffi.new("Options *", {name: to_c(value) for name, value in vars(options).items()})


def main() -> None:
    if not is_supported_platform():
        sys.exit("jvmjit runs only on Linux on x86-64, with a 64-bit Python.")
    from . import host
    from .command_line import parse
    from .options import Exit

    try:
        options = parse(sys.argv[1:], host.restore_environment())
    except Exit as stop:
        host.write(host.STDOUT, stop.stdout)
        host.write(host.STDERR, stop.stderr)
        sys.exit(stop.status)
    except KeyboardInterrupt:
        sys.exit(130)

    from jvmjit._runtime import ffi, lib  # type: ignore[import-not-found, unused-ignore]

    kept_alive: list[object] = []
    lib.vm_run(to_struct(ffi, options, kept_alive))
