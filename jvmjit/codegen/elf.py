"""Takes functions out of the object files that LLVM writes. All that depends on the CPU is here."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from jvmjit._runtime import lib

_HEADER = struct.Struct("<40xQ12xHH")  # e_shoff, e_shnum, e_shstrndx
_SECTION = struct.Struct("<IIQQQQIIQQ")
_SYMBOL = struct.Struct("<IBBHQQ")
_RELOCATION = struct.Struct("<QIIq")
_SYMBOL_TABLE, _RELOCATION_TABLE = 2, 4
_RELOCATION_KINDS = {
    1: lib.RELOCATE_ABSOLUTE_64,  # R_X86_64_64
    **dict.fromkeys((2, 4), lib.RELOCATE_RELATIVE_32),  # R_X86_64_PC32, R_X86_64_PLT32
    **dict.fromkeys((10, 11), lib.RELOCATE_ABSOLUTE_32),  # R_X86_64_32, R_X86_64_32S
}


class _Section(NamedTuple):
    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int


class Reference(NamedTuple):
    offset: int
    kind: int
    symbol: str | None  # None for the start of the code itself
    addend: int


class ObjectFile:
    def __init__(self, data: bytes) -> None:
        self._data = data
        start, count, names = _HEADER.unpack_from(data)
        headers = data[start : start + _SECTION.size * count]
        self._sections = [_Section._make(each) for each in _SECTION.iter_unpack(headers)]
        self._section_names = self._sections[names]
        self._relocations = {
            each.info: each for each in self._sections if each.type == _RELOCATION_TABLE
        }
        table = next(each for each in self._sections if each.type == _SYMBOL_TABLE)
        self._symbols = [
            (self._name(self._sections[table.link], name), section, value)
            for name, _, _, section, value, _ in _SYMBOL.iter_unpack(self._contents(table))
        ]
        self._section_of = {name: section for name, section, _ in self._symbols if section}

    def _contents(self, section: _Section) -> bytes:
        return self._data[section.offset : section.offset + section.size]

    def _name(self, strings: _Section, offset: int) -> str:
        start = strings.offset + offset
        return self._data[start : self._data.index(0, start)].decode()

    def extract(self, function: str) -> tuple[bytearray, list[Reference]]:
        """The function's code, followed by the constants that it uses."""
        code, references = bytearray(), []
        starts: dict[int, int] = {}
        order: list[int] = []

        def place(number: int) -> int:
            if number not in starts:
                section = self._sections[number]
                code.extend(b"\xcc" * (-len(code) % max(section.alignment, 1)))
                starts[number] = len(code)
                code.extend(self._contents(section))
                order.append(number)
            return starts[number]

        place(self._section_of[function])
        for number in order:
            table = self._relocations.get(number)
            for offset, kind, symbol, addend in _RELOCATION.iter_unpack(
                self._contents(table) if table else b""
            ):
                name, section, value = self._symbols[symbol]
                target = (None, place(section) + value + addend) if section else (name, addend)
                references.append(
                    Reference(starts[number] + offset, _RELOCATION_KINDS[kind], *target)
                )
        return code, references

    def section(self, name: str) -> bytes:
        """Empty if there is none."""
        named = (
            each for each in self._sections if self._name(self._section_names, each.name) == name
        )
        return next(map(self._contents, named), b"")

    def call_sites(self) -> Iterator[tuple[int, int]]:
        """The return offset and the id of each statepoint, in a file with one function."""
        # The layout is version 3 of LLVM's stack map section.
        if data := self.section(".llvm_stackmaps"):
            functions, constants, records = struct.unpack_from("<III", data, 4)
            position = 16 + 24 * functions + 8 * constants
            for _ in range(records):
                identity, offset, _, locations = struct.unpack_from("<QIHH", data, position)
                yield offset, identity
                position = position + 16 + 12 * locations + 7 & ~7
                (live_outs,) = struct.unpack_from("<H", data, position + 2)
                position = position + 4 + 4 * live_outs + 7 & ~7
