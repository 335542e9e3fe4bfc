"""The detail message of a NullPointerException that an instruction throws (JEP 358).

It says what failed and, as far as the bytecode shows it, which expression was null.
"""

import re
from typing import NamedTuple

from .classfile import Code, ConstantPool, MemberRef, Method
from .descriptors import PRIMITIVE_NAMES, signature, width, words
from .opcodes import NO_FALL_THROUGH, SHUFFLES, Instruction, decode, jump_targets
from .stack_effects import stack_effect

_MAX_DEPTH = 5  # how many steps of an expression such as a.b.c[0] are spelled out
_MAX_TRACED_WORDS = 1_000_000  # of all stacks together; beyond it no cause is given
_TRACKED_LOCALS = 64  # HotSpot takes every later local to have been written

_ELEMENT_NAMES = {
    **{prefix: PRIMITIVE_NAMES[letter] for prefix, letter in zip("csilfd", "CSIJFD", strict=True)},
    "b": "byte/boolean",
    "a": "object",
}
_ACTIONS = {
    **{f"{prefix}aload": f"load from {name} array" for prefix, name in _ELEMENT_NAMES.items()},
    **{f"{prefix}astore": f"store to {name} array" for prefix, name in _ELEMENT_NAMES.items()},
    "arraylength": "read the array length",
    "athrow": "throw exception",
    "monitorenter": "enter synchronized block",
    "monitorexit": "exit synchronized block",
}
_CALLS_WITH_RECEIVER = ("invokevirtual", "invokespecial", "invokeinterface")
_CALLS = (*_CALLS_WITH_RECEIVER, "invokestatic")
_SHORTENED_PACKAGE = re.compile(r"^java\.lang\.(?=Object|String)")


class _State(NamedTuple):
    """What is known before an instruction."""

    sources: tuple[Instruction | None, ...]  # what pushed each stack word, if only one thing can
    written: frozenset[int]  # locals that may no longer hold their argument


def describe_null_access(method: Method, bci: int) -> str | None:
    """None if the instruction cannot fail on null, so that the program made the exception."""
    code, pool = method.code, method.owner.pool
    if code is None:
        return None
    instructions = decode(code.bytecode)
    failed = next((each for each in instructions if each.bci == bci), None)
    action = failed and _action(pool, failed)
    if not failed or not action:
        return None
    expressions = _Expressions(method, code, _trace_sources(pool, code, instructions, bci))
    source = expressions.source(failed, 0)
    cause = expressions.text(source, _MAX_DEPTH)
    if not source or not cause:
        return f"Cannot {action}"
    subject = "the return value of " if source.opcode.name in _CALLS else ""
    return f'Cannot {action} because {subject}"{cause}" is null'


def _action(pool: ConstantPool, instruction: Instruction) -> str | None:
    name = instruction.opcode.name
    if name in ("getfield", "putfield"):
        verb = "read" if name == "getfield" else "assign"
        return f'{verb} field "{pool.member(instruction.operand).name}"'
    if name in _CALLS_WITH_RECEIVER:
        method = pool.member(instruction.operand)
        return None if method.name == "<init>" else f'invoke "{_method_text(method)}"'
    return _ACTIONS.get(name)


def _class_text(name: str) -> str:
    if name in ("java/lang/Object", "java/lang/String"):
        return name.removeprefix("java/lang/")
    return name.replace("/", ".")


def _parameter_text(descriptor: str) -> str:
    element = descriptor.lstrip("[")
    # Among parameters HotSpot goes by prefix, so that StringBuilder is shortened too.
    name = PRIMITIVE_NAMES.get(element) or element[1:-1].replace("/", ".")
    return _SHORTENED_PACKAGE.sub("", name) + "[]" * (len(descriptor) - len(element))


def _method_text(method: MemberRef) -> str:
    parameters = ", ".join(map(_parameter_text, signature(method.descriptor).parameters))
    return f"{_class_text(method.owner)}.{method.name}({parameters})"


def _step(pool: ConstantPool, instruction: Instruction, state: _State) -> _State:
    sources, written = state
    opcode = instruction.opcode
    if opcode.name == "checkcast":  # the value is still the same expression
        return state
    if opcode.name in SHUFFLES:
        count, order = SHUFFLES[opcode.name]
        taken = sources[-count:]
        return _State(sources[:-count] + tuple(taken[position] for position in order), written)
    pops, pushes = map(words, stack_effect(pool, instruction))
    if opcode.operands == "local" and pops and instruction.operand < _TRACKED_LOCALS:
        written = written.union(range(instruction.operand, instruction.operand + pops))
    return _State(sources[: len(sources) - pops] + (instruction,) * pushes, written)


def _trace_sources(
    pool: ConstantPool, code: Code, instructions: list[Instruction], goal: int
) -> dict[int, _State]:
    """Sweep through the code until `goal` is reached.

    This stops short of a fixed point where HotSpot does, because programs compare the messages.
    """
    states = {handler.target: _State((None,), frozenset()) for handler in code.handlers}
    states[0] = _State((), frozenset())
    reached = traced_words = 0
    while reached < len(states):
        reached = len(states)
        for instruction in instructions:
            if instruction.bci not in states:
                continue
            if instruction.bci == goal:
                return states
            state = _step(pool, instruction, states[instruction.bci])
            targets = jump_targets(instruction)
            if instruction.opcode.name not in NO_FALL_THROUGH:
                targets.append(instruction.end)
            for target in targets:
                if target in states:
                    states[target] = _merge(state, states[target])
                else:
                    states[target] = state
                    traced_words += len(state.sources)
            if traced_words > _MAX_TRACED_WORDS:
                return states
    return states


def _merge(first: _State, second: _State) -> _State:
    pairs = zip(first.sources, second.sources, strict=False)
    sources = tuple(one if one is other else None for one, other in pairs)
    return _State(sources, first.written | second.written)


class _Expressions:
    """Rebuilds source text for the values on the stack."""

    def __init__(self, method: Method, code: Code, states: dict[int, _State]) -> None:
        self.method = method
        self.pool = method.owner.pool
        self.code = code
        self.states = states

    def source(self, user: Instruction, operand: int) -> Instruction | None:
        """What pushed one of the words that `user` pops; 0 is the deepest."""
        if user.bci not in self.states:
            return None
        pops, _ = stack_effect(self.pool, user)
        return self.states[user.bci].sources[operand - words(pops)]

    def text(self, source: Instruction | None, depth: int) -> str | None:
        if source is None or depth == 0:
            return None
        name = source.opcode.name
        if name in ("iload", "aload"):
            return self._variable_name(source) or self._unnamed_variable(source)
        if name == "aconst_null":
            return "null"
        if name.startswith("iconst") or name in ("bipush", "sipush"):
            return str(source.operand)
        if name in ("iaload", "aaload"):
            array = self.text(self.source(source, 0), depth - 1)
            index = self.text(self.source(source, 1), depth)
            return f"{array or '<array>'}[{index or '...'}]"
        if name == "getstatic":
            field = self.pool.member(source.operand)
            return f"{_class_text(field.owner)}.{field.name}"
        if name == "getfield":
            holder = self.text(self.source(source, 0), depth - 1)
            field = self.pool.member(source.operand)
            return f"{holder}.{field.name}" if holder else field.name
        return _method_text(self.pool.member(source.operand)) if name in _CALLS else None

    def _variable_name(self, load: Instruction) -> str | None:
        for start, length, name, _, slot in self.code.local_variables():
            if slot == load.operand and start <= load.bci <= start + length:
                return self.pool.text(name)
        return None

    def _unnamed_variable(self, load: Instruction) -> str:
        slot = load.operand
        if slot < _TRACKED_LOCALS and slot not in self.states[load.bci].written:
            end = 0 if self.method.is_static else 1
            if slot < end:
                return "this"
            for number, kind in enumerate(self.method.signature.parameter_kinds, start=1):
                end += width(kind)
                if slot < end:
                    return f"<parameter{number}>"
        return f"<local{slot}>"
