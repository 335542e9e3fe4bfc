"""Where the runtime enters Python. Importing this makes the process ready for it."""

import gc
import sys
from errno import ENOMEM
from typing import Any

from jvmjit._runtime import ffi, lib
from jvmjit.interpreter.frames import list_frames
from jvmjit.interpreter.running import run_method

from .answers import answer

# Translated code counts its own depth.
sys.setrecursionlimit(2**31 - 1)
# A thread that comes back from C should not wait long for one that is interpreting.
sys.setswitchinterval(2e-4)
# Nearly everything that the front end makes stays alive, so looking for cycles is wasted.
gc.set_threshold(200_000, 50, 1000)


def _result(kind: int, arguments: Any) -> int:
    if kind == lib.RUN_METHOD:
        return run_method(*arguments) & (1 << 64) - 1
    if kind == lib.LIST_FRAMES:
        return list_frames(arguments[0], bool(arguments[1]), arguments[2])
    return 0 if kind == lib.GREET_THREAD else answer(kind, arguments)


@ffi.def_extern()  # type: ignore[untyped-decorator]
def serve_request(request: Any) -> None:
    try:
        request.result = _result(request.kind, request.arguments)
        request.completed = True
    except MemoryError:
        request.result = ENOMEM
