"""Splits argument files and environment variables into words, by `java`'s rules."""

from . import host
from .options import Exit

_LINE_ENDS = "\r\n"
_SPACES = " \t\f" + _LINE_ENDS
_QUOTES = "'\""
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "f": "\f"}


def split_variable(text: str) -> list[str] | None:
    """Quotes group words, and there are no escapes. None if a quote is not closed."""
    words: list[str] = []
    quote, in_word = "", False
    for character in text:
        if not quote and character in _SPACES:
            in_word = False
            continue
        if not in_word:
            words.append("")
            in_word = True
        if character == quote:
            quote = ""
        elif not quote and character in _QUOTES:
            quote = character
        else:
            words[-1] += character
    return None if quote else words


def _skip(text: str, position: int, characters: str) -> int:
    while position < len(text) and text[position] in characters:
        position += 1
    return position


def _find(text: str, position: int, characters: str) -> int:
    while position < len(text) and text[position] not in characters:
        position += 1
    return position


def _read_quoted(text: str, position: int) -> tuple[str, int]:
    """From an opening quote to its partner, or else to the end of the line.

    The position is past the end if the text stops in the middle of an escape.
    """
    quote, content = text[position], ""
    position += 1
    while True:
        end = _find(text, position, quote + "\\" + _LINE_ENDS)
        content += text[position:end]
        if not text.startswith("\\", end):
            return content, end + text.startswith(quote, end)
        escaped = text[end + 1 : end + 2]
        if escaped in _LINE_ENDS:  # continues on the next line, after its indentation
            position = _skip(text, end + 1, _SPACES)
            if position >= len(text):
                return content, len(text) + 1
        else:
            content += _ESCAPES.get(escaped, escaped)
            position = end + 2


def split_argument_file(text: str) -> list[str]:
    words, word = [], ""
    position = _skip(text, 0, _SPACES)
    while position < len(text):
        while position < len(text) and text[position] not in _SPACES + "#":
            if text[position] in _QUOTES:
                piece, position = _read_quoted(text, position)
            else:
                end = _find(text, position, _SPACES + _QUOTES + "#")
                piece, position = "" if text.startswith("#", end) else text[position:end], end
            word += piece
        # A comment takes the unquoted text that it touches with it. The rest joins the next word.
        if text.startswith("#", position):
            position = _find(text, position, _LINE_ENDS)
        elif position < len(text) or (position == len(text) and word):
            words.append(word)
            word = ""
        position = _skip(text, position, _SPACES)
    return words


def read_argument_file(path: str) -> list[str]:
    data = host.read(path)
    if data is None:
        raise Exit(f"Error: could not open `{path}'")
    if b"\0" in data:
        raise Exit(f"Error: argument file `{path}' is not plain text")
    return split_argument_file(host.decode(data))
