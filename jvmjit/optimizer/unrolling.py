"""Tells which loops to parse one iteration at a time, because the compiler can see how they end.

Such a loop counts to a small constant, or walks a chain of new objects, as a stream does to join
its stages. Without it the objects stay known, so their calls can be inlined and they need not be
allocated.
"""

from jvmjit.frontend.flow import Block

from .ir import Node

MOST_ROUNDS = 8
BUDGET = 1500  # bytes of loop bodies in one compilation; nested loops multiply
_MOST_COUNTED_ROUNDS = 4
LARGEST_BODY = 100  # bytes


def _known_number(value: Node) -> int | None:
    """An int, or the length of a new array. Any other new object counts as 0."""
    number: int | None = (value.args[1] if value.op == "allocate" else value).value
    return number


def has_known_end(header: Block, values: dict[int, Node], changed: set[int]) -> bool:
    *operands, test = header.instructions
    if not test.opcode.name.startswith("if"):
        return False
    numbers: list[int | None] = [] if "cmp" in test.opcode.name else [0]
    is_moving = False
    for instruction in operands:
        name = instruction.opcode.name
        if name.startswith(("iload", "aload")) and instruction.operand in values:
            numbers.append(_known_number(values[instruction.operand].base))
            is_moving |= instruction.operand in changed
        elif name.startswith(("iconst", "bipush")):
            numbers.append(instruction.operand)
        elif name not in ("getfield", "arraylength"):
            return False
    known = [number for number in numbers if number is not None]
    return is_moving and known == numbers and max(known) - min(known) <= _MOST_COUNTED_ROUNDS
