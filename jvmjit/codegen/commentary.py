"""What LLVM says about its passes. It can only print that on stderr, by options that are global."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import NamedTuple, TypeVar

import llvmlite.binding as llvm  # type: ignore[import-untyped]

T = TypeVar("T")


class Remark(NamedTuple):
    tag: int  # as in line_tables
    text: str


@cache
def _turn_on(option: str) -> None:
    llvm.set_option("jvmjit", option)


@contextmanager
def _listening(options: list[str], read: Callable[[str], list[T]]) -> Iterator[list[T]]:
    """The list is filled when the block ends."""
    for option in options:
        _turn_on(option)
    heard: list[T] = []
    with tempfile.TemporaryFile() as capture, open(os.dup(2), "wb") as stderr:
        os.dup2(capture.fileno(), 2)
        try:
            yield heard
        finally:
            os.dup2(stderr.fileno(), 2)
        capture.seek(0)
        heard += read(capture.read().decode(errors="replace"))


def _remarks(text: str) -> list[Remark]:
    found = re.findall(r"^remark: tags:(\d+):\d+: (.*)", text, re.MULTILINE)
    return [Remark(int(tag), words) for tag, words in found]


def vectorizer_remarks() -> AbstractContextManager[list[Remark]]:
    kinds = "", "-missed", "-analysis"
    return _listening([f"-pass-remarks{kind}=loop-vectorize" for kind in kinds], _remarks)


def _changes(text: str) -> list[tuple[str, str]]:
    _, *parts = re.split(r"^\*\*\* IR Dump After (.*?) on .*\n", text, flags=re.MULTILINE)
    return [pair for pair in zip(parts[::2], parts[1::2], strict=True) if " @m(" in pair[1]]


def changes_by_pass() -> AbstractContextManager[list[tuple[str, str]]]:
    """Each pass that changed the function, and its text after that."""
    return _listening(["-print-changed=quiet", "-print-loop-func-scope"], _changes)
