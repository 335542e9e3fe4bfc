"""Bytecode (JVMS 6.5) as text, with the verifier's frames if there are any."""

from collections.abc import Mapping

from jvmjit.frontend.classfile import ConstantPool
from jvmjit.frontend.errors import VerifyError
from jvmjit.frontend.opcodes import ELEMENT_OF_ARRAY_TYPE, OPCODES, Instruction, decode
from jvmjit.frontend.verifier import Frame, describe
from jvmjit.frontend.verifier.types import SECOND_HALF

from ..java_names import java_type
from .constants import tagged_constant
from .text import Lines, commented, hex_dump, indented

_WITH_SECOND_OPERAND = "increment", "dimensions", "interface", "dynamic"
_WITH_POOL_INDEX = "short_pool", "pool", "dimensions", "interface", "dynamic"
_MARGIN = " " * 7


def list_instruction(pool: ConstantPool, bytecode: bytes, instruction: Instruction) -> Lines:
    bci, general, operand, extra, _ = instruction
    # Decoding hides short and wide forms, so the name comes from the bytes.
    opcode = OPCODES[bytecode[bci]]
    name, form = opcode.name, opcode.operands
    if form == "wide":
        name, form = general.name + "_w", general.operands
    start = f"{bci:5}: {name:13} "
    second = f", {extra}" if form in _WITH_SECOND_OPERAND else ""
    if form in _WITH_POOL_INDEX:
        yield commented(f"{start}#{operand}{second}", tagged_constant(pool, operand))
    elif form == "switch":
        yield start + "{"
        for value, target in *operand.cases, ("default", operand.default):
            yield f"{_MARGIN}{value:>12}: {target}"
        yield _MARGIN + "}"
    elif form == "array_type":
        yield start + java_type(ELEMENT_OF_ARRAY_TYPE.get(operand, f"<invalid type {operand}>"))
    else:
        yield f"{start}{operand}{second}" if form else start.rstrip()


def _frame_line(frame: Frame) -> str:
    # Locals keep one item for each slot, so that they can be counted.
    variables = ["-" if each == SECOND_HALF else describe(each) for each in frame.locals]
    stack = [describe(each) for each in frame.stack if each != SECOND_HALF]
    return f"{_MARGIN}; locals [{', '.join(variables)}] stack [{', '.join(stack)}]"


def list_instructions(pool: ConstantPool, bytecode: bytes, frames: Mapping[int, Frame]) -> Lines:
    try:
        instructions = decode(bytecode)
    except VerifyError as error:
        yield f"<malformed: {error}>"
        yield from indented(hex_dump(bytecode))
        return
    for instruction in instructions:
        if instruction.bci in frames:
            yield _frame_line(frames[instruction.bci])
        yield from list_instruction(pool, bytecode, instruction)
