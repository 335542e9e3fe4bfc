import doctest
from collections.abc import Callable
from pathlib import Path

import pytest
from manual import examples


def test_the_examples(compile_java: Callable[..., Path], monkeypatch: pytest.MonkeyPatch) -> None:
    [source] = examples("python-api.md", "java")
    monkeypatch.chdir(compile_java({"Signals": source}).parent)
    text = "\n".join(examples("python-api.md", "pycon"))
    session = doctest.DocTestParser().get_doctest(text, {}, "python-api.md", None, None)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(session)
    assert attempted and not failed
