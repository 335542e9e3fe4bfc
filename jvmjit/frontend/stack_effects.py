"""The kinds that an instruction pops and pushes (JVMS 6.5), where the opcode table cannot say.

The code must be valid. A subroutine's return address counts as an int.
"""

from collections.abc import Sequence

from .classfile import ConstantPool, Tag
from .descriptors import INT, KIND_OF_LETTER, REFERENCE, VOID, Kind, signature, width
from .opcodes import SHUFFLES, Instruction

KIND_OF_CONSTANT: dict[int, Kind] = {
    Tag.INTEGER: "I",
    Tag.LONG: "J",
    Tag.FLOAT: "F",
    Tag.DOUBLE: "D",
}
MOST_SHUFFLED = max(count for count, _ in SHUFFLES.values())


def constant_kind(pool: ConstantPool, index: int) -> Kind:
    if pool.tags[index] == Tag.DYNAMIC:
        return KIND_OF_LETTER[pool.descriptor(index)[0]]
    return KIND_OF_CONSTANT.get(pool.tags[index], REFERENCE)


def stack_effect(pool: ConstantPool, instruction: Instruction) -> tuple[str, str]:
    """What it pops and what it pushes, deepest first. Not for the shuffles."""
    opcode, name = instruction.opcode, instruction.opcode.name
    if opcode.pops != "*":
        return opcode.pops, opcode.pushes
    if name == "jsr":
        return "", INT
    if name == "multianewarray":
        return INT * instruction.extra, REFERENCE
    if name.startswith("ldc"):
        return "", constant_kind(pool, instruction.operand)
    descriptor = pool.descriptor(instruction.operand)
    receiver = "" if name.endswith(("static", "dynamic")) else REFERENCE
    if name.startswith("invoke"):
        called = signature(descriptor)
        return receiver + called.parameter_kinds, called.result_kind.replace(VOID, "")
    value = KIND_OF_LETTER[descriptor[0]]
    return (receiver, value) if name.startswith("get") else (receiver + value, "")


def shuffle_order(name: str, kinds: Sequence[Kind]) -> tuple[int, list[int]]:
    """How many values a dup, pop or swap takes from a stack, and which of them it puts back.

    The top MOST_SHUFFLED kinds of the stack are enough.
    """
    words, order = SHUFFLES[name]
    value_at_word: list[int] = []
    taken = 0
    while len(value_at_word) < words:
        taken += 1
        value_at_word[:0] = [-taken] + [0] * (width(kinds[-taken]) - 1)
    return taken, [value_at_word[word] + taken for word in order if value_at_word[word]]
