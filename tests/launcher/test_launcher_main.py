"""The launcher as a process, and its hand-over to C."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import cffi
import pytest

from jvmjit.launcher import options as constants
from jvmjit.launcher.command_line import parse
from jvmjit.launcher.main import main, to_struct
from jvmjit.launcher.vm_options import VM_VERSION

ROOT = Path(__file__).resolve().parents[2]


def run_python(*arguments: str, **environment: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def ffi() -> cffi.FFI:
    """The real declarations, without the extension module."""
    headers = "".join(path.read_text() for path in sorted((ROOT / "runtime_c").glob("*.h")))
    ffi = cffi.FFI()
    for name in "LaunchMode", "ExecutionMode", "VersionOutput", "Tier", "Options":
        ffi.cdef(re.findall(rf"typedef \w+ {{[^{{}}]*}} {name};", headers)[0])
    return ffi


def test_options_mirror_the_header(ffi: cffi.FFI) -> None:
    assert set(vars(constants.Options())) == set(dir(ffi.new("Options *")))
    for enum in "LaunchMode", "ExecutionMode", "VersionOutput", "Tier":
        values = ffi.typeof(enum).relements
        assert {name: getattr(constants, name) for name in values} == values


def test_the_struct_holds_the_original_bytes(ffi: cffi.FFI) -> None:
    kept_alive: list[object] = []
    arguments = ["--no-cache", "--stats", "-Xmx5g", "-Dmy=1", "Main", os.fsdecode(b"\xff"), ""]
    struct = to_struct(ffi, parse(arguments, {}), kept_alive)

    def strings(array: cffi.FFI.CData) -> list[object]:
        return [ffi.string(array[0]), *strings(array + 1)] if array[0] else []

    assert ffi.string(struct.main) == b"Main"
    assert strings(struct.arguments) == [b"\xff", b""]
    assert strings(struct.worker)[1:] == [b"-P", b"-m", b"jvmjit.codegen.worker"]
    properties = strings(struct.properties)
    assert dict(zip(properties[::2], properties[1::2], strict=True))[b"my"] == b"1"
    assert (struct.cache_folder, struct.max_heap, struct.stats) == (ffi.NULL, 5 << 30, 1)


def test_the_vm_version_is_the_projects() -> None:
    assert tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"] == VM_VERSION


def test_an_ordinary_launch_imports_only_the_launcher(jdk: Path) -> None:
    script = """if True:
        import sys
        before = set(sys.modules)
        from jvmjit.launcher import main, host, command_line
        command_line.parse(["-Xmx1g", "-ea", "-cp", "a/*", "Main"], host.restore_environment())
        print(*sorted(set(sys.modules) - before))"""
    result = run_python("-S", "-c", script, JAVA_HOME=str(jdk), HOME="/home")
    modules = "command_line", "host", "main", "options", "vm_options"
    expected = ["jvmjit", "jvmjit.launcher", *(f"jvmjit.launcher.{name}" for name in modules)]
    assert result.stdout.split() == expected


@pytest.mark.parametrize("variables", [{"LANG": "C"}, {"LC_CTYPE": "C"}, {"LC_CTYPE": "C.UTF-8"}])
def test_children_see_the_original_environment(variables: dict[str, str]) -> None:
    script = """if True:
        import os
        from jvmjit.launcher import host
        print(host.restore_environment(), flush=True)
        os.execv("/usr/bin/env", ["env"])"""
    lines = run_python("-c", script, **variables).stdout.splitlines()
    assert lines == [str(variables), *map("=".join, variables.items())]


def test_errors_end_the_process_as_they_do_java() -> None:
    result = run_python("-m", "jvmjit", "-foo", "Main")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("Unrecognized option: -foo\nError: Could not create")


def test_another_platform_gets_one_sentence(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(SystemExit, match="runs only on Linux on x86-64"):
        main()
