"""The instruction set (JVMS 6.5): each opcode's operands and stack effect, and the decoder.

A stack effect is two strings of kinds, deepest first. It is `*` when it depends on the constant
pool or on the kinds on the stack. Short forms decode to the general one: `iload_1` is `iload 1`,
`goto_w` is `goto`, and `wide` disappears.
"""

import struct
from typing import Any, NamedTuple

from .errors import VerifyError


class Opcode(NamedTuple):
    code: int
    name: str
    operands: str  # a key of _OPERAND_LAYOUTS, or "switch" or "wide"
    pops: str
    pushes: str
    general: str  # the name of the opcode it decodes to
    implied: Any  # the operand that a short form implies


class SwitchTable(NamedTuple):
    default: int
    cases: list[tuple[int, int]]  # value, target


class Instruction(NamedTuple):
    bci: int
    opcode: Opcode
    operand: Any  # a local, a pool index, a value, an absolute target or a SwitchTable
    extra: int  # iinc's increment, multianewarray's dimensions, invokeinterface's count
    end: int


_OPERAND_LAYOUTS = {
    name: struct.Struct(">" + layout)
    for name, layout in {
        "": "",
        "byte": "b",
        "short": "h",
        "local": "B",
        "increment": "Bb",
        "array_type": "B",
        "short_pool": "B",
        "pool": "H",
        "dimensions": "HB",
        "interface": "HBx",
        "dynamic": "HH",
        "branch": "h",
        "far_branch": "i",
    }.items()
}
_WIDE_LAYOUTS = {"local": struct.Struct(">H"), "increment": struct.Struct(">Hh")}

KIND_OF_PREFIX = dict(zip("ilfda", "IJFDL", strict=True))
ELEMENT_OF_PREFIX = dict(zip("ilfdabcs", "IJFDLBCS", strict=True))
ELEMENT_OF_ARRAY_TYPE = dict(enumerate("ZCFDBSIJ", start=4))
CONDITIONS = ("eq", "ne", "lt", "ge", "gt", "le")

# name: (stack words taken, the order in which they go back; 0 is the deepest)
SHUFFLES: dict[str, tuple[int, tuple[int, ...]]] = {
    "pop": (1, ()),
    "pop2": (2, ()),
    "dup": (1, (0, 0)),
    "dup_x1": (2, (1, 0, 1)),
    "dup_x2": (3, (2, 0, 1, 2)),
    "dup2": (2, (0, 1, 0, 1)),
    "dup2_x1": (3, (1, 2, 0, 1, 2)),
    "dup2_x2": (4, (2, 3, 0, 1, 2, 3)),
    "swap": (2, (1, 0)),
}


def _build_table() -> list[Opcode]:
    table: list[Opcode] = []

    def add(
        name: str, effect: str, operands: str = "", general: str = "", implied: Any = None
    ) -> None:
        pops, pushes = ("*", "*") if effect == "*" else effect.split(">")
        table.append(Opcode(len(table), name, operands, pops, pushes, general or name, implied))

    def add_accesses(verb: str, local_effect: str, array_effect: str) -> None:
        for prefix, kind in KIND_OF_PREFIX.items():
            add(prefix + verb, local_effect.format(kind), "local")
        for prefix, kind in KIND_OF_PREFIX.items():
            for n in range(4):
                add(f"{prefix}{verb}_{n}", local_effect.format(kind), "", prefix + verb, n)
        for prefix in ELEMENT_OF_PREFIX:
            add(f"{prefix}a{verb}", array_effect.format(KIND_OF_PREFIX.get(prefix, "I")))

    def add_family(verb: str, prefixes: str, effect: str) -> None:
        for prefix in prefixes:
            add(prefix + verb, effect.replace("x", KIND_OF_PREFIX[prefix]))

    add("nop", ">")
    add("aconst_null", ">L", implied=0)
    for prefix, values in ("i", range(-1, 6)), ("l", (0, 1)), ("f", (0, 1, 2)), ("d", (0, 1)):
        for value in values:
            name = f"{prefix}const_{value}".replace("-", "m")
            add(
                name, ">" + KIND_OF_PREFIX[prefix], implied=value * 1.0 if prefix in "fd" else value
            )
    add("bipush", ">I", "byte")
    add("sipush", ">I", "short")
    add("ldc", "*", "short_pool")
    add("ldc_w", "*", "pool", "ldc")
    add("ldc2_w", "*", "pool")
    add_accesses("load", ">{}", "LI>{}")
    add_accesses("store", "{}>", "LI{}>")
    for name in SHUFFLES:
        add(name, "*")
    for verb in "add", "sub", "mul", "div", "rem":
        add_family(verb, "ilfd", "xx>x")
    add_family("neg", "ilfd", "x>x")
    for verb in "shl", "shr", "ushr":
        add_family(verb, "il", "xI>x")
    for verb in "and", "or", "xor":
        add_family(verb, "il", "xx>x")
    add("iinc", ">", "increment")
    for source in "ilfd":
        for target in "ilfd".replace(source, ""):
            add_family(f"2{target}", source, "x>" + KIND_OF_PREFIX[target])
    for target in "bcs":
        add(f"i2{target}", "I>I")
    for name in "lcmp", "fcmpl", "fcmpg", "dcmpl", "dcmpg":
        add_family(name[1:], name[0], "xx>I")
    for stem, effect, count in ("if", "I>", 6), ("if_icmp", "II>", 6), ("if_acmp", "LL>", 2):
        for condition in CONDITIONS[:count]:
            add(stem + condition, effect, "branch")
    add("goto", ">", "branch")
    add("jsr", "*", "branch")
    add("ret", ">", "local")
    add("tableswitch", "I>", "switch")
    add("lookupswitch", "I>", "switch")
    add_family("return", "ilfda", "x>")
    add("return", ">")
    for name in "getstatic", "putstatic", "getfield", "putfield":
        add(name, "*", "pool")
    for name in "invokevirtual", "invokespecial", "invokestatic":
        add(name, "*", "pool")
    add("invokeinterface", "*", "interface")
    add("invokedynamic", "*", "dynamic")
    add("new", ">L", "pool")
    add("newarray", "I>L", "array_type")
    add("anewarray", "I>L", "pool")
    add("arraylength", "L>I")
    add("athrow", "L>")
    add("checkcast", "L>L", "pool")
    add("instanceof", "L>I", "pool")
    add("monitorenter", "L>")
    add("monitorexit", "L>")
    add("wide", "*", "wide")
    add("multianewarray", "*", "dimensions")
    add("ifnull", "L>", "branch")
    add("ifnonnull", "L>", "branch")
    add("goto_w", ">", "far_branch", "goto")
    add("jsr_w", "*", "far_branch", "jsr")
    return table


OPCODES = _build_table()
BY_NAME = {opcode.name: opcode for opcode in OPCODES}
RETURNS = frozenset(name for name in BY_NAME if name.endswith("return"))
NO_FALL_THROUGH = RETURNS | {"goto", "jsr", "ret", "athrow", "tableswitch", "lookupswitch"}

_DECODING = [
    (BY_NAME[opcode.general], opcode.implied, _OPERAND_LAYOUTS.get(opcode.operands))
    for opcode in OPCODES
]


def _decode_switch(code: bytes, bci: int, opcode: Opcode) -> Instruction:
    start = (bci + 4) & ~3
    if opcode.name == "tableswitch":
        default, low, high = struct.unpack_from(">iii", code, start)
        end = start + 12 + 4 * (high - low + 1)
        if high < low:
            raise VerifyError(f"tableswitch at offset {bci} has low above high")
        offsets = struct.unpack_from(f">{high - low + 1}i", code, start + 12)
        cases = [(value, bci + offset) for value, offset in enumerate(offsets, low)]
    else:
        default, count = struct.unpack_from(">ii", code, start)
        end = start + 8 + 8 * count
        pairs = struct.unpack_from(f">{2 * count}i", code, start + 8)
        cases = [(pairs[i], bci + pairs[i + 1]) for i in range(0, len(pairs), 2)]
    return Instruction(bci, opcode, SwitchTable(bci + default, cases), 0, end)


def decode(code: bytes) -> list[Instruction]:
    instructions = []
    make = tuple.__new__  # a third of the cost of calling Instruction
    bci, length = 0, len(code)
    try:
        while bci < length:
            opcode, operand, layout = _DECODING[code[bci]]
            end, extra = bci + 1, 0
            if layout is None:
                if opcode.name != "wide":
                    instructions.append(_decode_switch(code, bci, opcode))
                    bci = instructions[-1].end
                    continue
                opcode = OPCODES[code[end]]
                layout = _WIDE_LAYOUTS[opcode.operands]
                end += 1
            if layout.size:
                operand, *rest = layout.unpack_from(code, end)
                end += layout.size
                if rest:
                    extra = rest[0]
                elif opcode.operands == "branch":
                    operand += bci
            instructions.append(make(Instruction, (bci, opcode, operand, extra, end)))
            bci = end
    except (IndexError, KeyError, struct.error):
        raise VerifyError(f"Bad instruction at offset {bci}") from None
    return instructions


def jump_targets(instruction: Instruction) -> list[int]:
    """Where an instruction may jump, leaving out `ret` and falling through."""
    operands = instruction.opcode.operands
    if operands == "switch":
        table = instruction.operand
        return [table.default, *(target for _, target in table.cases)]
    return [instruction.operand] if operands == "branch" else []
