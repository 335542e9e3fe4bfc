"""Twice as deep a stack costs the front end about twice as much. Steps are counted, not timed."""

import sys
import tracemalloc
from typing import Any

import pytest

from jvmjit._runtime import lib
from jvmjit.frontend.classfile import parse
from jvmjit.frontend.flow import Flow
from jvmjit.frontend.verifier import verify
from jvmjit.interpreter.translation import Translator

from .shapes import classes_of


def cost(name: str, size: int) -> tuple[int, int]:
    """The lines of Python that run, and the bytes that the shapes of the stack take."""
    classfile = parse(classes_of(name, size)[name])
    flow, lines = Flow(classfile.methods[0]), 0

    def count(*_: object) -> Any:
        nonlocal lines
        lines += 1
        return count

    tracemalloc.start()
    assert flow.stack_before[0] == ""
    memory, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    tracer = sys.gettrace()
    sys.settrace(count)
    try:
        verify(classfile, [])
        Translator(flow, lib.ENTRY_NORMAL).translate()
    finally:
        sys.settrace(tracer)
    return lines, memory


@pytest.mark.parametrize("name", ["DeepStack", "DeepCopies"])
def test_costs_are_linear(name: str) -> None:
    for small, large in zip(cost(name, 6000), cost(name, 12_000), strict=True):
        assert large < 2.3 * small
