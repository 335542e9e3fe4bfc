"""A sample may be taken at any instruction, of CPython too."""

import ctypes
import signal
import time
from collections.abc import Callable
from pathlib import Path

import pytest
from jvm import Jvm

BUSY = """
public class Busy {
    public static void main(String[] args) throws Exception {
        System.out.println(java.nio.file.Path.of("/proc/thread-self").toRealPath().getFileName());
        var words = new java.util.concurrent.ConcurrentSkipListMap<String, Integer>();
        for (int i = 0; i < 300; i++) words.merge("w" + i % 97, i, Integer::sum);
        System.gc();
        System.out.println(words.firstEntry());
    }
}
"""
SAMPLE_SIGNAL = signal.SIGRTMIN + 9


@pytest.mark.skipif(
    "config.option.sanitize", reason="such a sample reads a stale pointer on purpose"
)
def test_a_storm_of_samples(jvmjit: Jvm, compile_java: Callable[..., Path], tmp_path: Path) -> None:
    flags = "-Xint", "--profile", f"--event-log={tmp_path / 'log'}"
    send = ctypes.CDLL(None).tgkill
    with jvmjit.start(*flags, "-cp", compile_java({"Busy": BUSY}), "Busy") as process:
        assert process.stdout
        main_thread = int(process.stdout.readline())
        while process.poll() is None:
            send(process.pid, main_thread, SAMPLE_SIGNAL)
            time.sleep(1e-5)
        assert (process.communicate(), process.returncode) == (("w0=582\n", ""), 0)
