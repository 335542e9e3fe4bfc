"""The JVM as a process: signals, standard streams, the locale and what it maps."""

import os
import signal
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path

import pytest
from jvm import Jvm

Host = list[str | Path]


@pytest.fixture(scope="module")
def host(compile_java: Callable[..., Path]) -> Host:
    source = Path(__file__).with_name("Host.java").read_text()
    return ["-cp", compile_java({"Host": source}), "Host"]


def default_signals() -> None:
    """A shell's background jobs ignore some signals, and so would the JVM."""
    for number in signal.SIGINT, signal.SIGHUP, signal.SIGQUIT:
        signal.signal(number, signal.SIG_DFL)


def test_hotspot_is_not_mapped(jvmjit: Jvm, host: Host) -> None:
    libraries = {Path(line).name for line in jvmjit.output(*host, "libraries").splitlines()}
    assert "libjava.so" in libraries
    assert "libjvm.so" not in libraries


@pytest.mark.parametrize(
    "number", [signal.SIGINT, signal.SIGTERM, pytest.param(signal.SIGHUP, marks=pytest.mark.slow)]
)
def test_a_thread_dump_and_then_the_end(java: Jvm, host: Host, number: int) -> None:
    with java.start(*host, "hook", "spin", preexec_fn=default_signals) as process:
        assert process.stdout
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGQUIT)
        dump = "".join(takewhile(lambda line: "Host.main(" not in line, process.stdout))
        assert "Full thread dump" in dump
        assert '\n"main" #3 ' in dump
        assert "\tat Host.spin(Host.java:" in dump
        process.send_signal(number)
        assert process.stdout.read().endswith("hook ran\n")
        assert process.wait() == 128 + number


def test_a_reader_that_leaves_is_only_an_error(java: Jvm, host: Host) -> None:
    with java.start(*host, "flood") as process:
        assert process.stdout and process.stderr
        assert process.stdout.readline() == "more\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("stdout failed\n", 0)


def test_a_closed_stdout(java: Jvm, host: Host) -> None:
    outcome = java.run(*host, "flood", preexec_fn=lambda: os.close(1))
    assert outcome == (0, "", "stdout failed\n")


def test_the_c_locale_a_pipe_and_halting(java: Jvm, host: Host) -> None:
    text = "é" * 100_000
    outcome = java.run(*host, "hook", "locale", "é", "copy", "halt", stdin=text, env={"LANG": "C"})
    assert outcome == (7, "ANSI_X3.4-1968 ANSI_X3.4-1968\nnull 65533 ?\n" + text, "")


@pytest.mark.slow
def test_an_uncaught_lack_of_memory(java: Jvm, host: Host) -> None:
    outcome = java.run("-Xmx16m", *host, "locale", "é", "hook", "exhaust")
    assert outcome[:2] == (1, "UTF-8 UTF-8\nnull 233 é\nhook ran\n")
    assert outcome.stderr.startswith(
        'Exception in thread "main" java.lang.OutOfMemoryError: Java heap space\n\tat Host.exhaust'
    )
