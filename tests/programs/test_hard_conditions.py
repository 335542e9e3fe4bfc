"""A process that is short of something gives the right result, or says what it lacks."""

import os
import resource
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import pytest
from jvm import Jvm

Program = list[str | Path]
WORK = "8412074559286297072\n"  # as on HotSpot
GIGABYTE = 1 << 30
unsanitized = pytest.mark.skipif(
    "config.option.sanitize", reason="ASan needs terabytes of addresses"
)


@pytest.fixture(scope="module")
def hardship(compile_java: Callable[..., Path]) -> Program:
    source = Path(__file__).with_name("Hardship.java").read_text()
    return ["-cp", compile_java({"Hardship": source}), "Hardship"]


def limited(kind: int, limit: int) -> Callable[[], None]:
    return lambda: resource.setrlimit(kind, (limit, limit))


def test_no_room_for_files_and_one_processor(jvmjit: Jvm, hardship: Program) -> None:
    def restrict() -> None:
        limited(resource.RLIMIT_FSIZE, 0)()
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    outcome = jvmjit.run("-Xbatch", "-XX:+PrintCompilation", *hardship, "work", preexec_fn=restrict)
    assert outcome[:2] == (0, WORK)
    assert "optimized Hardship.work" in outcome.stderr


@unsanitized
def test_few_addresses_and_a_small_stack(jvmjit: Jvm, hardship: Program) -> None:
    limit = limited(resource.RLIMIT_AS, 4 * GIGABYTE)
    output = jvmjit.output("-Xss200k", *hardship, "work", "overflow", "threads", preexec_fn=limit)
    assert output == WORK + "overflowed\nunable to create native thread\n"


@unsanitized
def test_too_few_addresses(jvmjit: Jvm, hardship: Program) -> None:
    outcome = jvmjit.run(*hardship, "work", preexec_fn=limited(resource.RLIMIT_AS, GIGABYTE))
    assert outcome[:2] == (1, "")
    assert outcome.stderr.endswith("raise `ulimit -v` from 1024 MB, or lower -Xmx\n")


def test_all_files_in_use(jvmjit: Jvm, hardship: Program) -> None:
    output = jvmjit.output(
        *hardship, "files", "work", preexec_fn=limited(resource.RLIMIT_NOFILE, 64)
    )
    assert output == "/dev/null (Too many open files) Cannot invoke\n" + WORK


def test_the_limit_of_open_files_is_lifted(java: Jvm, hardship: Program) -> None:
    def restrict() -> None:
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 200))

    with java.start(*hardship, "overflow", "wait", preexec_fn=restrict) as process:
        assert process.stdout and process.stdout.readline() == "overflowed\n"
        assert resource.prlimit(process.pid, resource.RLIMIT_NOFILE) == (200, 200)


def test_a_trap_with_a_full_heap_reaches_the_handler(jvmjit: Jvm, hardship: Program) -> None:
    outcome = jvmjit.run("-Xbatch", "-Xmx8m", "-XX:+PrintCompilation", *hardship, "fill")
    assert outcome[:2] == (0, "-1\n")
    assert ": memory, at bci" in outcome.stderr


def test_a_class_file_is_kept_once(java: Jvm, hardship: Program) -> None:
    assert java.output(*hardship, "redefine") == "all defined\n"


@pytest.mark.slow
def test_too_many_classes(jvmjit: Jvm, hardship: Program) -> None:
    assert jvmjit.output("--no-cache", *hardship, "define", "work") == "Metaspace\n" + WORK


def test_the_limits_of_a_control_group(jvmjit: Jvm, hardship: Program, tmp_path: Path) -> None:
    """A private mount shows the process a group of either version, with 256 MB and half a CPU."""
    for folder, name, text in [
        (".", "memory.max", 256 << 20),
        (".", "cpu.max", "50000 100000"),
        ("memory", "memory.limit_in_bytes", 256 << 20),
        ("cpu", "cpu.cfs_quota_us", 50_000),
        ("cpu", "cpu.cfs_period_us", 100_000),
    ]:
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / name).write_text(f"{text}\n")
    script = 'mount --bind "$0" /sys/fs/cgroup && exec "$@"'
    confined = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, str(tmp_path)]
    if subprocess.run([*confined, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no private mounts")
    jvm = Jvm([*confined, *jvmjit.command], jvmjit.cache)
    assert jvm.output(*hardship, "machine", "work") == "1 64\n" + WORK


def children_of(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGABRT])
def test_every_worker_dies(jvmjit: Jvm, hardship: Program, number: int) -> None:
    arguments = "--no-cache", "-Xbatch", *hardship, "work", "overflow"
    killed = set()
    with jvmjit.start(*arguments, preexec_fn=limited(resource.RLIMIT_CORE, 0)) as process:
        while process.poll() is None:
            time.sleep(0.4)
            for worker in set(children_of(process.pid)) - killed:
                os.kill(worker, number)
                killed.add(worker)
        assert (process.communicate(), process.returncode) == ((WORK + "overflowed\n", ""), 0)
    assert killed


@pytest.mark.parametrize("action", ["crash", pytest.param("crash-hot", marks=pytest.mark.slow)])
def test_a_fault_is_reported_with_the_java_stack(
    jvmjit: Jvm, hardship: Program, action: str
) -> None:
    flags = "-Xbatch", "--sun-misc-unsafe-memory-access=allow"
    outcome = jvmjit.run(*flags, *hardship, action, preexec_fn=limited(resource.RLIMIT_CORE, 0))
    assert outcome.status == -signal.SIGABRT
    assert outcome.stderr.startswith("jvmjit: fatal error: Segmentation fault at address (nil)")
    methods = [line.split("(")[0] for line in outcome.stderr.splitlines()[-2:]]
    assert methods == ["\tat Hardship.crash", "\tat Hardship.main"]


@pytest.mark.slow
def test_a_truncated_mapping_is_named_as_the_cause(jvmjit: Jvm, hardship: Program) -> None:
    outcome = jvmjit.run(*hardship, "truncated", preexec_fn=limited(resource.RLIMIT_CORE, 0))
    assert outcome.status == -signal.SIGABRT
    assert "A mapped file was truncated" in outcome.stderr
    assert "at Hardship.readTruncated" in outcome.stderr


@pytest.mark.slow
def test_deep_reflection_in_the_interpreter(java: Jvm, hardship: Program) -> None:
    assert java.output("-Xint", "-Xss16m", *hardship, "reflect") == "3000\n"


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["-Xint", "-Xbatch"])
def test_the_largest_array(java: Jvm, hardship: Program, flag: str) -> None:
    output = java.output(flag, "-Xmx3g", *hardship, "array")
    assert output == "-335767 -4 Requested array size exceeds VM limit\n"
