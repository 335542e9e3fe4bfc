"""The tables through which translated code reaches the runtime. Each fills itself on a miss."""

from collections.abc import Callable
from typing import Any, NoReturn

from jvmjit._runtime import lib
from jvmjit.frontend.classfile import Access
from jvmjit.frontend.descriptors import BYTES_OF_LETTER
from jvmjit.frontend.emitter import Site, Use
from jvmjit.records.memory import WORDS, record
from jvmjit.records.method_data import packed


class Thrown(Exception):
    """A Java exception is pending on this thread."""


def fail() -> NoReturn:
    raise Thrown


class Memo(dict[Any, Any]):
    def __init__(self, compute: Callable[[Any], Any]) -> None:
        self._compute = compute

    def __missing__(self, key: Any) -> Any:
        value = self[key] = self._compute(key)
        return value


class Dispatch(dict[int, int]):
    """A virtual call's target by receiver class, or 0 until `select` has met that class."""

    def __init__(self, word: int) -> None:
        self._word = word

    def __missing__(self, receiver_class: int) -> int:
        return 0

    def select(self, receiver: int) -> int:
        method: int = lib.select_method(self._word, receiver) or fail()
        self[WORDS[receiver * 2]] = method
        return method


class Sites(dict[int, Any]):
    """By word: a record's address, a field's index in its view, or the word of a constant."""

    def __init__(self, method: int, data: int, sites: dict[int, tuple[Site, str]]) -> None:
        self._method, self._data, self._sites = method, data, sites
        self.volatile: set[int] = set()

    def __missing__(self, word: int) -> Any:
        site, letter = self._sites[word]
        address = self._data + 4 * word
        value = lib.link_site(address, self._method, packed(site)) or fail()
        if letter:
            field = record("Field", value)
            value = field.offset // BYTES_OF_LETTER[letter]
            if field.info.access & Access.VOLATILE:
                self.volatile.add(word)
        elif site.use in (Use.VIRTUAL, Use.INTERFACE):
            value = Dispatch(address)
        elif site.use in (Use.CONSTANT, Use.DYNAMIC):
            value = word
        if WORDS[address // 4]:
            self[word] = value
        return value
