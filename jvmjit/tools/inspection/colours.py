"""Rows for a terminal."""

# mypy: disable-error-code="import-untyped,misc"

from collections.abc import Iterable
from functools import cache
from typing import Any

from pygments import highlight
from pygments.console import ansiformat
from pygments.formatters import TerminalFormatter
from pygments.lexer import RegexLexer, bygroups
from pygments.lexers.asm import LlvmLexer
from pygments.token import Comment, Keyword, Name, Number, Text

from ..messages import printable
from .rows import Row

_COLOURS = {"title": "bold", "source": "yellow", "faint": "faint", "good": "green", "bad": "red"}


class _OperationLexer(RegexLexer):
    """For SSA and assembly, which both have an operation and its operands on each line."""

    tokens = {
        "root": [
            (r";.*", Comment),
            (r"\b[bL]\d+\b", Name.Function),
            (r"^( +)(v\d+)( = )(\w+)", bygroups(Text, Name.Variable, Text, Keyword)),
            (r"^ +\w+", Keyword),
            (r"\bv\d+\b", Name.Variable),
            (r"-?\b\d[\w.]*", Number),
            (r"[\w$]+|\s|.", Text),
        ]
    }


@cache
def lexer_of(language: str) -> Any:
    return (LlvmLexer if language.startswith("llvm") else _OperationLexer)(stripnl=False)


def coloured(rows: Iterable[Row]) -> str:
    formatter, lines = TerminalFormatter(), []
    for style, text, margin in rows:
        if style in _COLOURS:
            body = ansiformat(_COLOURS[style], printable(text)) + "\n"
        else:
            body = highlight(printable(text), lexer_of(style), formatter)
        lines.append((ansiformat("faint", printable(margin)) if margin else "") + body)
    return "".join(lines)
