"""The pieces that all parts of a listing share: columns and flags."""

from collections.abc import Iterable, Iterator

Lines = Iterator[str]
FlagNames = dict[int, str]

_COMMENT_COLUMN = 40

_VISIBILITY = {0x1: "public", 0x2: "private", 0x4: "protected"}
_MEMBER = _VISIBILITY | {0x8: "static", 0x10: "final", 0x1000: "synthetic"}
_TYPE = {0x200: "interface", 0x400: "abstract", 0x2000: "annotation", 0x4000: "enum"}
CLASS_FLAGS = _TYPE | {0x1: "public", 0x10: "final", 0x20: "super", 0x1000: "synthetic"}
CLASS_FLAGS |= {0x8000: "module"}
INNER_CLASS_FLAGS = _MEMBER | _TYPE
FIELD_FLAGS = _MEMBER | {0x40: "volatile", 0x80: "transient", 0x4000: "enum"}
METHOD_FLAGS = _MEMBER | {0x20: "synchronized", 0x40: "bridge", 0x80: "varargs", 0x100: "native"}
METHOD_FLAGS |= {0x400: "abstract", 0x800: "strict"}
ORIGIN_FLAGS = {0x1000: "synthetic", 0x8000: "mandated"}


def indented(lines: Iterable[str]) -> Lines:
    return ("  " + line if line else line for line in lines)


def commented(text: str, comment: str) -> str:
    return f"{text:{_COMMENT_COLUMN - 1}} // {comment}"


def flag_words(flags: int, names: FlagNames) -> list[str]:
    return [name for bit, name in sorted(names.items()) if flags & bit]


def flags_line(flags: int, names: FlagNames) -> str:
    words = ", ".join(["ACC_" + word.upper() for word in flag_words(flags, names)])
    return f"flags: (0x{flags:04x}) {words}".rstrip()


def hex_dump(data: bytes) -> Lines:
    return (data[start : start + 16].hex(" ") for start in range(0, len(data), 16))
