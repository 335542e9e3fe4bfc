"""Operations that translated code calls instead of spelling them out.

Most translated lines run only a few times, and CPython takes as long to compile forty characters
as to make several hundred calls.
"""

from collections.abc import Callable
from typing import Any, NoReturn

from jvmjit._runtime import lib
from jvmjit.frontend.descriptors import BYTES_OF_LETTER, REFERENCE
from jvmjit.records.memory import VIEWS, WORDS, address_of, record

Function = Callable[..., Any]

_BYTES = VIEWS["Z"]
_CARD_TABLE, _WORD_TO_CARD = lib.CARD_TABLE, lib.CARD_SHIFT - 2
_LENGTH_WORD = lib.ARRAY_LENGTH_OFFSET // 4


class Thrown(Exception):
    """A Java exception is pending on this thread."""


def fail() -> NoReturn:
    raise Thrown


def _throwing(throw: Function) -> Callable[..., NoReturn]:
    def run(*arguments: int) -> NoReturn:
        throw(*arguments)
        raise Thrown

    return run


null = _throwing(lib.throw_null_pointer)
overflow = _throwing(lib.throw_stack_overflow)


class Memo(dict[Any, Any]):
    def __init__(self, compute: Callable[[Any], Any]) -> None:
        self._compute = compute

    def __missing__(self, key: Any) -> Any:
        value = self[key] = self._compute(key)
        return value


_is_subtype = Memo(lambda pair: lib.class_is_subtype(*pair))
_element_class = Memo(lambda array_class: address_of(record("Class", array_class).element))
_byte_mask = Memo(lambda array_class: 1 if record("Class", array_class).letter == b"Z" else 255)


def _instance_of(value: int, target: int) -> Any:
    return _is_subtype[WORDS[value * 2], target]


def _cast(value: int, target: int) -> None:
    if not _is_subtype[WORDS[value * 2], target] and not lib.check_cast(value, target):
        fail()


def _store_reference(word: int, value: int) -> None:
    WORDS[word] = value
    _BYTES[_CARD_TABLE + (word >> _WORD_TO_CARD)] = 1


def field_setter(letter: str, index: int, is_static: bool, is_volatile: bool) -> Function:
    """`index` is the field's offset, or a static's address, in units of its size."""
    store = _store_reference if letter == REFERENCE else VIEWS[letter].__setitem__
    scale = 8 // BYTES_OF_LETTER[letter]

    def put(value: Any, holder: int = 0) -> None:
        store(index if is_static else index + (holder or null()) * scale, value)
        if is_volatile:
            lib.full_fence()

    return put


def _bad_index(array: int, index: int) -> NoReturn:
    lib.throw_bad_index(index, WORDS[array * 2 + _LENGTH_WORD])
    fail()


def _element_accessors(letter: str) -> dict[str, Function]:
    view, size = VIEWS[letter], BYTES_OF_LETTER[letter]
    scale, first, chars = 8 // size, lib.ARRAY_BASE // size, VIEWS["C"]

    def load(array: int, index: int) -> Any:
        if not WORDS[(array or null()) * 2 + _LENGTH_WORD] > index >= 0:
            _bad_index(array, index)
        return view[array * scale + first + index]

    def store(array: int, index: int, value: Any) -> None:
        if not WORDS[(array or null()) * 2 + _LENGTH_WORD] > index >= 0:
            _bad_index(array, index)
        position = array * scale + first + index
        if letter == REFERENCE:
            if value and not _is_subtype[WORDS[value * 2], _element_class[WORDS[array * 2]]]:
                lib.check_store(array, value)
                fail()
            _store_reference(position, value)
        elif size > 2:
            view[position] = value
        elif size == 2:
            chars[position] = value & 0xFFFF
        else:
            _BYTES[position] = value & _byte_mask[WORDS[array * 2]]

    return {"load_" + letter: load, "store_" + letter: store}


OPERATIONS: dict[str, Any] = {
    **{name: each for letter in "BCSIJFDL" for name, each in _element_accessors(letter).items()},
    "instance_of": _instance_of,
    "cast": _cast,
    "own_mirror": lambda method: record("Method", method).holder.mirror,
    "ARRAY_OF": Memo(lambda letter: lib.primitive_array_class(ord(letter))),
    "Thrown": Thrown,
    "fail": fail,
    "null": null,
    "throw": _throwing(lib.throw_object),
    "divide_by_zero": _throwing(lib.throw_division_by_zero),
}
