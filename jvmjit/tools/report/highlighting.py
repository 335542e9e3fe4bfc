"""Splits lines of code into spans, each a CSS class and a text. The page makes the markup."""

# mypy: disable-error-code="import-untyped"

from collections.abc import Sequence
from functools import cache
from itertools import accumulate, groupby, pairwise
from typing import Any

from pygments.lexers.jvm import JavaLexer
from pygments.token import Comment, Keyword, Literal, Name

from ..inspection.colours import lexer_of
from ..messages import printable

Spans = list[tuple[str, str]]

_LONGEST_LINE = 2000  # a class file's constant, or generated source, can have megabytes
_ONES = str.maketrans("0123456789", "1" * 10)
_CLASSES = {
    Comment: "comment",
    Keyword.Type: "type",
    Keyword: "keyword",
    Literal: "literal",
    Name.Function: "name",
    Name.Label: "name",
}


@cache
def _class_of(token: Any) -> str:
    return next((name for kind, name in _CLASSES.items() if token in kind), "")


def tidy(text: str) -> str:
    return printable(text[:_LONGEST_LINE].expandtabs(4))


def _lex(lexer: Any, lines: Sequence[str]) -> list[Spans]:
    found: list[Spans] = [[]]
    tokens = lexer.get_tokens_unprocessed("".join(tidy(line) + "\n" for line in lines))
    for name, run in groupby(tokens, lambda token: _class_of(token[1])):
        for number, text in enumerate("".join(token[2] for token in run).split("\n")):
            if number:
                found.append([])
            if text:
                found[-1].append((name, text))
    return found[: len(lines)]


def java_spans(lines: Sequence[str]) -> list[Spans]:
    return _lex(JavaLexer(), lines)


@cache
def _pattern_spans(language: str, pattern: str) -> list[tuple[str, slice]]:
    spans = _lex(lexer_of(language), [pattern])[0]
    bounds = pairwise([0, *accumulate(len(text) for _, text in spans)])
    return [(name, slice(*each)) for (name, _), each in zip(spans, bounds, strict=True)]


def line_spans(language: str, text: str) -> Spans:
    """Lexing is slow, and most lines of IR differ from an earlier one only in their digits."""
    text = tidy(text)[:_LONGEST_LINE]
    return [(name, text[part]) for name, part in _pattern_spans(language, text.translate(_ONES))]
