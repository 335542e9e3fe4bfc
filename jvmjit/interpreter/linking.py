"""The table through which translated code reaches its link sites. It fills itself on a miss."""

from typing import Any

from jvmjit._runtime import lib
from jvmjit.frontend.classfile import Access
from jvmjit.frontend.descriptors import BYTES_OF_LETTER
from jvmjit.frontend.emitter import DISPATCHED_USES, Site, Use
from jvmjit.records.memory import WORDS, record
from jvmjit.records.method_data import packed

from .helpers import Function, Memo, fail, field_setter, null

_PUTS = frozenset((Use.PUT_FIELD, Use.PUT_STATIC))
_CONSTANTS = frozenset((Use.CONSTANT, Use.DYNAMIC))


def _selector(address: int, functions: Memo) -> Function:
    """Maps the receiver of a virtual call to the function to call."""
    targets: dict[int, int] = {}

    def select(receiver: int) -> Any:
        receiver_class = WORDS[(receiver or null()) * 2]
        if receiver_class not in targets:
            targets[receiver_class] = lib.select_method(address, receiver) or fail()
        return functions[targets[receiver_class]]

    return select


class Sites(dict[int, Any]):
    """By word: a record's address, a constant's word, a selector, a field's setter, or the index
    of a field in its view."""

    def __init__(
        self, method: int, data: int, sites: dict[int, tuple[Site, str]], functions: Memo
    ) -> None:
        self._method, self._data, self._sites, self._functions = method, data, sites, functions

    def __missing__(self, word: int) -> Any:
        site, letter = self._sites[word]
        address = self._data + 4 * word
        value = lib.link_site(address, self._method, packed(site)) or fail()
        if letter:
            field = record("Field", value)
            value = field.offset // BYTES_OF_LETTER[letter]
            if site.use in _PUTS:
                access = field.info.access
                value = field_setter(
                    letter, value, bool(access & Access.STATIC), bool(access & Access.VOLATILE)
                )
        elif site.use in DISPATCHED_USES:
            value = _selector(address, self._functions)
        elif site.use in _CONSTANTS:
            value = word
        if WORDS[address // 4]:
            self[word] = value
        return value
