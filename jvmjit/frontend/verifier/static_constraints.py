"""Static constraints (JVMS 4.9.1): what must hold of an instruction whether or not it can run.

Those on pool entries are in `effects`. Each pass checks jump targets against its own blocks.
"""

from collections.abc import Container
from itertools import pairwise

from ..classfile import Code
from ..opcodes import ELEMENT_OF_ARRAY_TYPE, Instruction
from .context import ClassContext
from .effects import FIXED_EFFECTS
from .types import MisplacedOffset, Rejection, dimensions


def check_operands(context: ClassContext, code: Code, instruction: Instruction) -> None:
    bci, opcode, operand, extra, end = instruction
    layout = opcode.operands
    if layout in ("local", "increment"):
        effect = FIXED_EFFECTS[opcode.name]
        if operand + max(1, len(effect.pops), len(effect.pushes)) > code.max_locals:
            raise Rejection("Illegal local variable number")
    elif layout in ("pool", "short_pool"):
        context.effects[opcode.name, operand]
    elif layout == "interface":
        if extra != len(context.effects[opcode.name, operand].pops):
            raise Rejection("Inconsistent args count operand in invokeinterface")
        if code.bytecode[end - 1]:
            raise Rejection("Fourth operand byte of invokeinterface must be zero")
    elif layout == "dynamic":
        context.effects[opcode.name, operand]
        if extra:
            raise Rejection("Third and fourth operand bytes of invokedynamic must be zero")
    elif layout == "dimensions":
        (array,) = context.effects[opcode.name, operand].pushes
        if not 0 < extra <= dimensions(array):
            raise Rejection("Illegal dimension in multianewarray instruction")
    elif layout == "array_type":
        if operand not in ELEMENT_OF_ARRAY_TYPE:
            raise Rejection("Illegal primitive array type")
    elif layout == "switch":
        if any(first[0] >= second[0] for first, second in pairwise(operand.cases)):
            raise Rejection("Unsorted lookupswitch instruction")
        if context.classfile.major_version < 51 and any(code.bytecode[bci + 1 : (bci + 4) & ~3]):
            raise Rejection("Nonzero padding byte in lookupswitch or tableswitch")


def check_handler_offsets(code: Code, boundaries: Container[int]) -> None:
    """`boundaries` are the offsets at which an instruction starts or the code ends."""
    for start, end, target, _ in code.handlers:
        if start not in boundaries or end not in boundaries:
            raise MisplacedOffset("Illegal exception table range")
        if target not in boundaries:
            raise MisplacedOffset("Illegal exception table handler")


def check_variable_offsets(code: Code, boundaries: Container[int]) -> None:
    for variable in code.local_variables():
        if variable.start not in boundaries or variable.start + variable.length not in boundaries:
            raise MisplacedOffset("Illegal local variable table range")
