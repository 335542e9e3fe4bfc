"""How the tools word what goes wrong, and make text from class files safe for a terminal."""

import sys
from contextlib import suppress

from jvmjit.frontend.errors import LinkageError, UnsupportedClassVersionError


class ToolError(Exception):
    """Bad input. Its message is all that the user sees."""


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


def dotted(name: str) -> str:
    return name.replace("/", ".")


def counted(count: int, singular: str, plural: str) -> str:
    return f"{count} {singular if count == 1 else plural}"


def describe_fault(error: LinkageError) -> str:
    # The runtime puts the class's name before this kind of message.
    subject = "the class " if isinstance(error, UnsupportedClassVersionError) else ""
    return f"{type(error).__name__}: {subject}{error}"
