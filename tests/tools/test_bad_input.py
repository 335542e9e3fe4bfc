"""Bad input gets one sentence."""

import os
import subprocess

import pytest
from tool import COMMAND, ENVIRONMENT, empty_class, tool, write_jar


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("verify gone.jar", "cannot read gone.jar: No such file or directory"),
        ("verify cut.jar", "cut.jar is not a jar, or is damaged"),
        ("verify empty", "there are no class files in empty"),
        ("verify Sub.class -cp gone", "cannot read gone: No such file or directory"),
        ("verify Sub.class --java-home empty", "--java-home empty is not a JDK 25"),
        ("disasm Gone.class", "cannot read Gone.class: No such file or directory"),
        ("disasm Cut.class", "cannot read Cut.class: ClassFormatError: Truncated class file"),
        ("disasm flipped.jar", "flipped.jar is damaged: cannot unpack Sub.class"),
        ("disasm java.lang.Gone", "java.lang.Gone is neither a file nor a class"),
        ("disasm Sub --layout", "cannot lay out Sub.class: Base is not on the class path"),
    ],
)
def test_bad_input(tmp_path, monkeypatch, arguments, expected):
    monkeypatch.chdir(tmp_path)
    data = empty_class("Sub", "Base")
    jar = write_jar(tmp_path / "good.jar", {"Sub.class": data}).read_bytes()
    (tmp_path / "empty").mkdir()
    (tmp_path / "Sub.class").write_bytes(data)
    (tmp_path / "Cut.class").write_bytes(data[:20])
    (tmp_path / "cut.jar").write_bytes(jar[:-30])
    (tmp_path / "flipped.jar").write_bytes(jar.replace(b"Base", b"Case"))
    (line,) = tool(*arguments.split(), status=1).stderr.splitlines()
    assert line.startswith(f"jvmjit-tool: {expected}")


def test_a_closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, "disasm", "java.lang.Runnable"]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, env=ENVIRONMENT)
    os.close(writer)
    assert result.returncode == 141
    assert result.stderr == b"jvmjit-tool: the output was closed before all of it was written\n"
