"""A worker that aborts names what it was compiling; one that is killed or finishes does not."""

import subprocess
import sys
from pathlib import Path

import pytest
from jvm import CHECKOUT

from jvmjit.cache.crash_note import take_suspects

WORKER = """import os, pathlib, resource, sys
from jvmjit.cache.crash_note import noting_a_crash
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
with noting_a_crash(pathlib.Path(sys.argv[1]), [(1, 2**64 - 1)]):
    os.kill(os.getpid(), int(sys.argv[2]))
"""


@pytest.mark.parametrize(("signal", "blamed"), [(6, {(1, 2**64 - 1)}), (9, set()), (0, set())])
def test_what_is_blamed(tmp_path: Path, signal: int, blamed: set[tuple[int, int]]) -> None:
    worker = subprocess.run([sys.executable, "-c", WORKER, tmp_path, str(signal)], cwd=CHECKOUT)
    assert worker.returncode == -signal
    assert take_suspects(tmp_path) == blamed
    assert not list(tmp_path.iterdir())
