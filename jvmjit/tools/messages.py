"""How the tools word what goes wrong, and make text from class files safe for a terminal."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from jvmjit.frontend.errors import LinkageError, UnsupportedClassVersionError

_MOST_CANDIDATES = 20


class ToolError(Exception):
    """Bad input. Its message is all that the user sees."""


def check_writable(path: Path) -> None:
    """For a result's file, before work that may be long."""
    existed = path.exists()
    try:
        path.open("a").close()
    except OSError as error:
        raise ToolError(f"cannot write {path}: {error.strerror}") from None
    if not existed:
        path.unlink()


def printable(text: str) -> str:
    """One line without control characters: a class file's names may hold any."""
    if text.isprintable():
        return text
    paired = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
    return "".join([each if each.isprintable() else _escape(each) for each in paired])


def _escape(character: str) -> str:
    if character in "\t\n\r" or character > "\uffff":
        return character.encode("unicode_escape").decode()
    return f"\\u{ord(character):04x}"


def complain(message: str) -> None:
    with suppress(OSError):  # both streams may be the same closed pipe
        print(f"jvmjit-tool: {printable(message)}", file=sys.stderr)


def counted(count: int, singular: str, plural: str) -> str:
    return f"{count} {singular if count == 1 else plural}"


def candidates(found: Sequence[object]) -> str:
    """The end of a message about a name that is wrong or ambiguous. Empty if none was found."""
    shown = ", ".join(map(str, found[:_MOST_CANDIDATES]))
    if len(found) > _MOST_CANDIDATES:
        shown += f" and {len(found) - _MOST_CANDIDATES} more"
    return f"; the candidates are {shown}" if found else ""


def describe_fault(error: LinkageError) -> str:
    # The runtime puts the class's name before this kind of message.
    subject = "the class " if isinstance(error, UnsupportedClassVersionError) else ""
    return f"{type(error).__name__}: {subject}{error}"
