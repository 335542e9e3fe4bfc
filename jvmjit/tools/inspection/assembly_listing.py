"""Disassembles a CodeTable, with labels for jumps and names for what is relocated."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import capstone  # type: ignore[import-untyped]

from jvmjit._runtime import lib

from .cold_paths import settled
from .model import Line
from .records import THREAD_FIELDS, items, table_bytes
from .tagging import Tag

# Put where an address will go, to be found again in the text. A relative one comes out near it.
_MARK = 0x7A000000
_MARKED = re.compile(r"(?:rip \+ )?0x7a[0-9a-f]{6}\b")
_ENDS_PATH = "jmp", "ret", "ud2", "int3"
_OWN_CODE = 0  # the step for the code's own address


class _Instruction(NamedTuple):
    offset: int
    name: str
    operands: str


def function_size(table: Any) -> int:
    """Constants and kernels follow the function, which only refers to itself in jump tables."""
    starts = [
        each.addend + 4 * (each.kind == lib.RELOCATE_RELATIVE_32)
        for each in items(table, "Relocation", "relocations")
        if each.value == _OWN_CODE and each.addend > each.offset
    ]
    return min(starts, default=int(table.machine_code.count))


def _instructions(table: Any, steps: Sequence[str]) -> list[_Instruction]:
    code, names = bytearray(table_bytes(table, "machine_code")), {}
    for each in items(table, "Relocation", "relocations"):
        code[each.offset : each.offset + 4] = _MARK.to_bytes(4, "little")
        has_offset = each.addend > 0 and each.kind != lib.RELOCATE_RELATIVE_32
        name = steps[each.value] + f"+{each.addend}" * has_offset
        names[each.offset] = name if each.value != _OWN_CODE else f".{each.addend:x}"
    reader = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
    reader.skipdata = True
    found = []
    for offset, size, name, operands in reader.disasm_lite(bytes(code[: function_size(table)]), 0):
        for symbol in (names[at] for at in range(offset, offset + size) if at in names):
            if symbol[0] == ".":
                symbol = ("kernel" if name == "call" else "constant") + symbol
            operands = _MARKED.sub(symbol.replace("\\", "\\\\"), operands, 1)
        operands = re.sub(
            r"gs:\[(0x\w+|\d)\]", lambda m: f"gs:[{THREAD_FIELDS[int(m[1], 0)]}]", operands
        )
        found.append(_Instruction(offset, name, operands))
    while found and (found[-1].name in ("int3", ".byte") or "nop" in found[-1].name):
        found.pop()
    return found


def assembly_lines(table: Any, steps: Sequence[str], tags: Mapping[int, Tag]) -> list[Line]:
    """`tags` has the tag from each offset on."""
    instructions, starts = _instructions(table, steps), sorted(tags)
    jumps = {
        offset: int(operands, 0)
        for offset, name, operands in instructions
        if name[0] == "j" and re.fullmatch(r"0x[0-9a-f]+|\d", operands)
    }
    labels = {target: f"L{number}" for number, target in enumerate(sorted(set(jumps.values())), 1)}
    blocks: dict[int, list[Line]] = {}
    successors: dict[int, list[int]] = {}
    block, previous = 0, "ret"
    for offset, name, operands in instructions:
        if offset in labels or previous[0] == "j" or previous in _ENDS_PATH:
            if previous not in _ENDS_PATH:
                successors[block].append(offset)
            block = offset
            blocks[block] = [Line(f"{labels[offset]}:")] if offset in labels else []
            successors[block] = []
        if offset in jumps:
            successors[block].append(jumps[offset])
            operands = labels[jumps[offset]]
        row = bisect_right(starts, offset)
        tag = tags[starts[row - 1]] if row else Tag()
        operands = "" if name == "nop" else operands
        blocks[block].append(tag.line(f"  {name:9} {operands}".rstrip(), offset))
        previous = name
    return settled(blocks, successors)
