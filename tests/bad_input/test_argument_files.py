"""Random argument files give the words that `java` reads from them."""

import subprocess
from collections.abc import Callable
from pathlib import Path
from random import Random

import pytest

from jvmjit.launcher.command_line import parse
from jvmjit.launcher.word_splitting import split_argument_file

ECHO = """public class Echo {
    public static void main(String[] words) {
        for (String word : words) System.out.print(word + "\\0");
    }
}"""
PIECES = [
    *("a", "-Db=c", "é", "日本", "n", "t", "@", "@@", "\ufeff", "\v", "x" * 1500),
    *(" ", " ", "\t", "\f", "\n", "\n", "\r\n", "\r", "#", "\\", "\\", '"', '"', "'"),
]


def random_text(seed: int) -> str:
    random = Random(seed)
    return "".join(random.choices(PIECES, k=random.randrange(16)))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('a ""', ["a"]),
        ('a ""\n', ["a", ""]),
        ('a "b\\', ["a"]),
        ('a "b\\\r\n', ["a"]),
        ('"a"b# comment\r\nc', ["ac"]),
    ],
)
def test_corners_of_javas_rules(text: str, words: list[str]) -> None:
    assert split_argument_file(text) == words


@pytest.mark.parametrize("count", [15, pytest.param(1000, marks=pytest.mark.slow)])
def test_words(jdk: Path, compile_java: Callable[..., Path], tmp_path: Path, count: int) -> None:
    """No file after the main class is read, so each needs a run of its own."""
    environment = {"LANG": "C.UTF-8", "JAVA_HOME": str(jdk)}
    path = tmp_path / "options"
    words = ["-Xint", "-XX:+UseSerialGC", "-cp", str(compile_java({"Echo": ECHO})), f"@{path}"]
    different = []
    for seed in range(count):
        path.write_bytes(f"Echo {random_text(seed)}".encode())
        output = subprocess.check_output([jdk / "bin/java", *words], env=environment)
        theirs, ours = output.decode().split("\0")[:-1], parse(words, environment).arguments
        if ours != theirs:
            different.append((random_text(seed), theirs, ours))
    assert different == []
