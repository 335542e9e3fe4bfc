"""Fixtures that all tests share."""

from collections.abc import Callable
from pathlib import Path

import pytest
from jdk import compile_sources, find_jdk


@pytest.fixture(scope="session")
def jdk() -> Path:
    """The home folder of a JDK 25 that has javac."""
    return find_jdk()


@pytest.fixture(scope="session")
def compile_java(jdk: Path, tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Path]:
    """`compile_java({class name: source}, *javac_flags)` returns a new folder of classes."""

    def compile_java(sources: dict[str, str], *javac_flags: str) -> Path:
        return compile_sources(jdk, tmp_path_factory.mktemp("java"), sources, *javac_flags)

    return compile_java
