"""Runs jvmjit with a runtime that is built for AddressSanitizer and UBSan."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from jvm import CHECKOUT

SANITIZED_SUITES = "events", "programs", "runtime", "vm"

_FOLDER = CHECKOUT / "build" / "sanitized"
_OPTIONS = (
    "protect_shadow_gap=0",  # the heap is there
    "detect_stack_use_after_return=0",  # which would hide variables from the collector
    "use_sigaltstack=0",  # the runtime gives its threads one
    "detect_leaks=0",  # the VM exits without finalising Python
    "allocator_may_return_null=1",  # which Java sees as an OutOfMemoryError
    "malloc_context_size=8",
)


def sanitized_command(reports: Path) -> list[str]:
    """Builds that runtime. Each process that finds an error writes a file in `reports`."""
    build = [sys.executable, CHECKOUT / "runtime_c" / "build.py", "--sanitize", _FOLDER]
    subprocess.run(build, check=True)
    compiler = shlex.split(os.environ.get("CC", "cc"))
    library = subprocess.check_output([*compiler, "-print-file-name=libasan.so"], text=True)
    log = f"log_path={reports}/report"
    return [
        "env",
        f"LD_PRELOAD={library.strip()}",
        f"ASAN_OPTIONS={':'.join((*_OPTIONS, log))}",
        f"UBSAN_OPTIONS=print_stacktrace=1:{log}",
        f"PYTHONPATH={_FOLDER}",
        *(sys.executable, "-P", "-m", "jvmjit"),
    ]
