"""Carries a number on each instruction through LLVM, as its line in debug information."""

import re
import struct
from collections.abc import Iterator

_FIRST_NODE = 1_000_000  # past the unit's own metadata
_PREAMBLE = """
!llvm.dbg.cu = !{{!{0}}}
!llvm.module.flags = !{{!{3}, !{4}}}
!{0} = distinct !DICompileUnit(language: DW_LANG_C, file: !{1}, emissionKind: LineTablesOnly)
!{1} = !DIFile(filename: "tags", directory: "")
!{2} = distinct !DISubprogram(name: "m", file: !{1}, type: !DISubroutineType(types: !{{}}),
    spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !{0})
!{3} = !{{i32 2, !"Debug Info Version", i32 3}}
!{4} = !{{i32 2, !"Dwarf Version", i32 4}}
""".format(*range(_FIRST_NODE, _FIRST_NODE + 5))
_SCOPE, _FIRST_TAG = _FIRST_NODE + 2, _FIRST_NODE + 5


def with_tags(module: str, body: list[tuple[str, int]]) -> str:
    """`body` is every line between the function's first label and its end. Tags start at 1."""
    tagged = [
        text if text.endswith(":") else f"{text}, !dbg !{_FIRST_TAG + tag}" for text, tag in body
    ]
    head, _, rest = module.partition(" comdat {\nentry:\n")
    locations = [
        f"!{_FIRST_TAG + tag} = !DILocation(line: {tag}, scope: !{_SCOPE})"
        for tag in {tag for _, tag in body}
    ]
    after = rest[rest.index("\n}\n") :]
    return "\n".join(
        [f"{head} comdat !dbg !{_SCOPE} {{\nentry:", *tagged, after, _PREAMBLE, *locations]
    )


def tags_of_nodes(module: str) -> dict[str, int]:
    """By what follows `!dbg` in a module that LLVM has printed. 0 where it has merged several."""
    found = re.findall(r"^(!\d+) = (?:distinct )?!DILocation\(line: (\d+)", module, re.MULTILINE)
    return {node: int(line) for node, line in found}


def _read_number(data: Iterator[int], is_signed: bool = False) -> int:
    value, shift, byte = 0, 0, 0x80
    while byte & 0x80:
        byte = next(data)
        value, shift = value | (byte & 0x7F) << shift, shift + 7
    return value - (1 << shift) if is_signed and byte & 0x40 else value


def tags_of_offsets(debug_line: bytes) -> dict[int, int]:
    """The tag from each offset on, by the one function's line program (DWARF 4, section 6.2)."""
    extended, copy, advance_pc, advance_line, constant_advance = 0, 1, 2, 3, 8
    header_size, line_base, line_range, first_special = struct.unpack_from("<6xI3xbBB", debug_line)
    operand_counts = debug_line[15 : 15 + first_special]
    data, rows, offset, line = iter(debug_line[10 + header_size :]), {}, 0, 1
    for opcode in data:
        if opcode >= first_special:
            steps, lines = divmod(opcode - first_special, line_range)
            offset, line = offset + steps, line + line_base + lines
        elif opcode == advance_pc:
            offset += _read_number(data)
        elif opcode == advance_line:
            line += _read_number(data, is_signed=True)
        elif opcode == constant_advance:
            offset += (255 - first_special) // line_range
        elif opcode == extended:
            for _ in range(_read_number(data)):
                next(data)
        else:
            for _ in range(operand_counts[opcode]):
                _read_number(data)
        if opcode >= first_special or opcode == copy:
            rows[offset] = line
    return rows
