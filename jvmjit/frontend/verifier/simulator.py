"""The type rule of each instruction (JVMS 4.10.1.9), shared by type checking and inference.

A simulator runs straight-line code on types. Its subclasses say where control goes from there.
The commonest rules read an Instruction by position, which is faster than by name.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..classfile import Code, Handler, MemberRef, Method, Tag
from ..descriptors import INT
from ..errors import ClassFormatError, VerifyError
from ..opcodes import (
    ELEMENT_OF_ARRAY_TYPE,
    NO_FALL_THROUGH,
    OPCODES,
    RETURNS,
    SHUFFLES,
    Instruction,
    Opcode,
    decode,
    jump_targets,
)
from .context import ClassContext
from .effects import FIXED_EFFECTS, call_effect
from .hierarchy import TypeConstraint
from .static_constraints import check_handler_offsets, check_operands
from .types import (
    ANY_REFERENCE,
    CONSTRUCTED,
    NULL,
    OBJECT,
    REFERENCE_INITIALS,
    RETURN_ADDRESS,
    SECOND_HALF,
    THROWABLE,
    TOP,
    UNINITIALIZED,
    UNINITIALIZED_THIS,
    Frame,
    Rejection,
    Type,
    class_type,
    describe,
    words_of,
)

_BAD_OPERAND = "Bad type on operand stack"
_BAD_LOCAL = "Bad local variable type"
_BAD_PROTECTED_ACCESS = "Bad access to protected data"
_UNDERFLOW = "Operand stack underflow"
_STORABLE_INITIALS = REFERENCE_INITIALS | {RETURN_ADDRESS[0]}


class Block(NamedTuple):
    instructions: list[Instruction]
    catches: Sequence[Handler]  # the same for all of its instructions


class Simulator(ABC):
    def __init__(
        self, context: ClassContext, method: Method, code: Code, trace: dict[int, Frame] | None
    ) -> None:
        self.context = context
        self.method = method
        self.code = code
        self.trace = trace
        self.effects = context.effects
        self.assignable = context.assignable
        self.instructions: list[Instruction] = []
        self.position_of: dict[int, int] = {}  # offset -> index in `instructions`
        self.bci = 0
        self.locals: list[Type] = []  # replaced to be changed, so that frames can share it
        self.stack: list[Type] = []
        self._caught = {0: THROWABLE}  # by a handler's pool index

    @abstractmethod
    def run_method(self) -> None: ...

    @abstractmethod
    def flow_to(self, target: int, stack: list[Type]) -> None:
        """Control may reach `target` with the current locals and this stack."""

    @abstractmethod
    def call_subroutine(self, instruction: Instruction) -> None: ...

    @abstractmethod
    def leave_subroutine(self, instruction: Instruction) -> None: ...

    def verify(self) -> None:
        try:
            self.instructions = instructions = decode(self.code.bytecode)
            self.position_of = {each[0]: position for position, each in enumerate(instructions)}
            self.position_of[len(self.code.bytecode)] = len(instructions)
            self.run_method()
        except Rejection as rejection:
            raise VerifyError(self._locate(str(rejection))) from None
        except (VerifyError, ClassFormatError) as error:
            raise type(error)(f"{error} in method {self.method}") from None

    def _locate(self, problem: str) -> str:
        opcode = OPCODES[self.code.bytecode[self.bci]]
        return f"{problem} in method {self.method} at offset {self.bci} ({opcode.name})"

    def arguments(self) -> list[Type]:
        words = call_effect(self.method.descriptor).pops
        if self.method.is_static:
            return words
        this = self.context.this_type
        is_constructor = self.method.name == "<init>" and this != OBJECT
        return [UNINITIALIZED_THIS if is_constructor else this, *words]

    def split(self, starts: Iterable[int]) -> dict[int, Block]:
        """Cut the code, in order, at these offsets and wherever the handlers change."""
        handlers, position_of = self.code.handlers, self.position_of
        cuts = {0, len(self.code.bytecode), *starts}
        if len(cuts) == 2 and not handlers:  # most methods
            return {0: Block(self.instructions, ())}
        if handlers:
            check_handler_offsets(self.code, position_of)
        for start, end, self.bci, catch_type in handlers:
            if catch_type:
                caught = self._caught[catch_type] = class_type(self.effects.class_name(catch_type))
                self.require(caught, THROWABLE, "Catch type is not a subclass of Throwable")
            cuts.update((start, end, self.bci))
        offsets = sorted(cuts)
        covering = self.code.covering_handlers(offsets)
        return {
            start: Block(self.instructions[position_of[start] : position_of[end]], catches)
            for (start, end), catches in zip(pairwise(offsets), covering, strict=False)
        }

    def run_block(self, block: Block) -> Instruction | None:
        """Returns the instruction that control does not fall through, if there is one."""
        instructions, catches = block
        stack, max_stack, trace = self.stack, self.code.max_stack, self.trace
        locals_thrown = None
        for instruction in instructions:
            self.bci = instruction[0]
            if trace is not None:
                trace[self.bci] = Frame(self.locals[:-1], stack.copy())
            if catches and self.locals is not locals_thrown:
                locals_thrown = self.locals
                self._throw_to(catches)
            rule, pops, pushes, stops = _RULES[instruction[1][0]]
            rule(self, instruction, pops, pushes)
            if len(stack) > max_stack:
                raise Rejection("Operand stack overflow")
            if stops:
                return instruction
            # A constructor that throws may have done its work, so handlers take that state too.
            if catches and rule is Simulator._invoke_special and self.locals is not locals_thrown:
                locals_thrown = self.locals
                self._throw_to(catches)
        return None

    def _throw_to(self, catches: Sequence[Handler]) -> None:
        for _, _, target, catch_type in catches:
            self.flow_to(target, [self._caught[catch_type]])

    def require(self, found: Type, expected: Type, problem: str) -> None:
        """Reject the code unless `found` is assignable to `expected`, now or by a constraint."""
        if (found, expected) in self.assignable:
            return
        questions = self.context.hierarchy.conditions(found, expected)
        if questions is None:
            raise Rejection(_mismatch(problem, found, expected))
        constraints = self.context.constraints
        for question in questions:
            if question not in constraints:
                message = self._locate(_mismatch(problem, found, expected))
                constraints[question] = TypeConstraint(*question, message)
        self.assignable.add((found, expected))

    def set_locals(self, index: int, words: list[Type]) -> None:
        # A long that loses one half needs no erasing: loading it checks both.
        end = index + len(words)
        if self.locals[index:end] != words:
            self.locals = self.locals.copy()
            self.locals[index:end] = words

    def _replace(self, pops: list[Type], pushes: list[Type]) -> list[Type]:
        """Change the top of the stack, and return what was there."""
        stack = self.stack
        position = len(pops)
        start = len(stack) - position
        found = stack[start:]
        if found != pops:
            if start < 0:
                raise Rejection(_UNDERFLOW)
            while position:  # from the top, which is the order in which HotSpot loads classes
                position -= 1
                actual, expected = found[position], pops[position]
                if actual != expected and (actual, expected) not in self.assignable:
                    if expected == SECOND_HALF:
                        expected = pops[position - 1]
                        raise Rejection(_mismatch(_BAD_OPERAND, actual, expected))
                    if actual == SECOND_HALF and start + position:
                        actual = stack[start + position - 1]
                        raise Rejection(_mismatch(_BAD_OPERAND, actual, expected))
                    self.require(actual, expected, _BAD_OPERAND)
        stack[start:] = pushes
        return found

    def _check_operands(self, instruction: Instruction) -> None:
        check_operands(self.context, self.code, instruction)

    # The rules. `pops` and `pushes` are the opcode's fixed effect, if it has one.

    def _compute(self, _: Instruction, pops: list[Type], pushes: list[Type]) -> None:
        self._replace(pops, pushes)

    def _push(self, _: Instruction, pops: list[Type], pushes: list[Type]) -> None:
        self.stack += pushes

    def _load(self, instruction: Instruction, pops: list[Type], pushes: list[Type]) -> None:
        index = instruction[2]
        if self.locals[index : index + len(pushes)] != pushes:
            self._reject_local(instruction, pushes[0])
        self.stack += pushes

    def _load_reference(self, instruction: Instruction, pops: object, pushes: object) -> None:
        index = instruction[2]
        found = self.locals[index] if index < len(self.locals) else TOP
        if found[0] not in REFERENCE_INITIALS:
            self._reject_local(instruction, ANY_REFERENCE)
        self.stack.append(found)

    def _increment(self, instruction: Instruction, pops: object, pushes: object) -> None:
        index = instruction.operand
        if self.locals[index : index + 1] != [INT]:
            self._reject_local(instruction, INT)

    def _reject_local(self, instruction: Instruction, expected: Type) -> None:
        self._check_operands(instruction)
        found = self.locals[instruction.operand]
        is_half_overwritten = found == expected
        raise Rejection(_mismatch(_BAD_LOCAL, TOP if is_half_overwritten else found, expected))

    def _store(self, instruction: Instruction, pops: list[Type], pushes: list[Type]) -> None:
        index, stack = instruction[2], self.stack
        if index + len(pops) > self.code.max_locals:
            self._check_operands(instruction)
        if pops[0] == ANY_REFERENCE and stack and stack[-1][0] in _STORABLE_INITIALS:
            self.set_locals(index, [stack.pop()])
        else:
            self.set_locals(index, self._replace(pops, pushes))

    def _load_element(self, _: Instruction, pops: list[Type], pushes: object) -> None:
        array = self._replace(pops, [])[0]
        self.stack.append(NULL if array == NULL else array[1:])

    def _duplicate(self, instruction: Instruction, pops: object, pushes: object) -> None:
        stack = self.stack
        if stack and stack[-1] not in (TOP, SECOND_HALF):
            stack.append(stack[-1])
        else:
            self._shuffle(instruction, pops, pushes)

    def _shuffle(self, instruction: Instruction, pops: object, pushes: object) -> None:
        count, order = SHUFFLES[instruction.opcode.name]
        taken = self.stack[-count:]
        if len(taken) < count:
            raise Rejection(_UNDERFLOW)
        if TOP in taken:
            raise Rejection(_mismatch(_BAD_OPERAND, TOP, "a value"))
        # The words move as two runs at most, and neither may start in the middle of a value.
        if taken[0] == SECOND_HALF or (order and taken[order[0]] == SECOND_HALF):
            raise Rejection(_mismatch(_BAD_OPERAND, "half of a long or double", "a whole value"))
        self.stack[-count:] = [taken[position] for position in order]

    def _branch(self, instruction: Instruction, pops: list[Type], pushes: list[Type]) -> None:
        self._replace(pops, pushes)
        self.flow_to(instruction[2], self.stack)

    def _switch(self, instruction: Instruction, pops: list[Type], pushes: list[Type]) -> None:
        self._check_operands(instruction)
        self._replace(pops, pushes)
        for target in dict.fromkeys(jump_targets(instruction)):
            self.flow_to(target, self.stack)

    def _jsr(self, instruction: Instruction, pops: object, pushes: object) -> None:
        self.call_subroutine(instruction)

    def _ret(self, instruction: Instruction, pops: object, pushes: object) -> None:
        self.leave_subroutine(instruction)

    def _return(self, _: Instruction, pops: list[Type], pushes: list[Type]) -> None:
        found = self._replace(pops, pushes)
        expected = words_of(self.method.signature.result)
        if found != expected:
            if not found or not expected:
                returned, declared = (found or ["void"])[0], (expected or ["void"])[0]
                raise Rejection(_mismatch("Bad return type", returned, declared))
            self.require(found[0], expected[0], "Bad return type")
        if self.locals[-1] != CONSTRUCTED and self.method.name == "<init>":
            raise Rejection("Constructor must call super() or this() before return")

    def _use_pool(self, instruction: Instruction, pops: object, pushes: object) -> None:
        taken, left, member, _ = self.effects[instruction[1][1], instruction[2]]
        if not taken:
            self.stack += left
        elif member:
            self._check_protected(member, self._replace(taken, left)[0])
        else:
            self._replace(taken, left)

    def _use_pool_and_count(self, instruction: Instruction, pops: object, pushes: object) -> None:
        self._check_operands(instruction)
        self._use_pool(instruction, pops, pushes)

    def _check_protected(self, member: MemberRef, receiver: Type) -> None:
        """JVMS 4.10.1.8."""
        if receiver[0] == "[" and member.name == "clone" and class_type(member.owner) == OBJECT:
            return  # an array's clone is public
        this = self.context.this_type
        if receiver == OBJECT:  # which `require` would let pass for an interface
            raise Rejection(_mismatch(_BAD_PROTECTED_ACCESS, receiver, this))
        self.require(receiver, this, _BAD_PROTECTED_ACCESS)

    def _put_field(self, instruction: Instruction, pops: object, pushes: object) -> None:
        taken, left, field, is_protected = self.effects["putfield", instruction.operand]
        assert field
        is_early = self.stack[-len(taken) :][:1] == [UNINITIALIZED_THIS]
        if is_early and self.context.classfile.own_member(field):
            taken = [UNINITIALIZED_THIS, *taken[1:]]
        receiver = self._replace(taken, left)[0]
        if is_protected:
            self._check_protected(field, receiver)

    def _invoke_special(self, instruction: Instruction, pops: object, pushes: object) -> None:
        taken, left, method, is_protected = self.effects["invokespecial", instruction.operand]
        assert method
        if method.name == "<init>":
            self._construct(method, taken, is_protected)
            return
        context, problem = self.context, "Bad invokespecial instruction"
        owner = method.owner
        if not (
            owner in (context.classfile.name, context.super_name)
            or owner in context.hierarchy.direct_interfaces
        ):
            self.require(context.this_type, taken[0], problem)
            if context.classfile.pool.tags[instruction.operand] == Tag.INTERFACE_METHOD:
                raise Rejection(f"{problem}: {owner} is not a direct superinterface")
        self._replace([context.this_type, *taken[1:]], left)

    def _construct(self, constructor: MemberRef, taken: list[Type], is_protected: bool) -> None:
        context = self.context
        receiver = self._replace([ANY_REFERENCE, *taken[1:]], [])[0]
        if receiver == UNINITIALIZED_THIS:
            created = context.this_type
            if constructor.owner not in (context.classfile.name, context.super_name):
                raise Rejection(_mismatch("Bad <init> method call", taken[0], created))
            self.set_locals(self.code.max_locals, [CONSTRUCTED])
        elif receiver.startswith(UNINITIALIZED):
            new = self.instructions[self.position_of[int(receiver.removeprefix(UNINITIALIZED))]]
            (created,) = self.effects["new", new.operand].pushes
            if created != taken[0]:
                raise Rejection(_mismatch("Call to wrong <init> method", taken[0], created))
            if is_protected:
                self._check_protected(constructor, created)
        else:
            raise Rejection(_mismatch(_BAD_OPERAND, receiver, "an uninitialized object"))
        self.stack[:] = [created if each == receiver else each for each in self.stack]
        while receiver in self.locals:
            self.set_locals(self.locals.index(receiver), [created])

    def _new(self, instruction: Instruction, pops: object, pushes: object) -> None:
        # No older object of this `new` can be in a frame that is reached: the first path to get
        # here had none, and frames only ever lose types.
        self.effects["new", instruction.operand]
        self.stack.append(f"{UNINITIALIZED}{instruction.bci}")

    def _new_primitive_array(
        self, instruction: Instruction, pops: list[Type], pushes: object
    ) -> None:
        self._check_operands(instruction)
        self._replace(pops, ["[" + ELEMENT_OF_ARRAY_TYPE[instruction.operand]])

    def _new_multi_array(self, instruction: Instruction, pops: object, pushes: object) -> None:
        self._check_operands(instruction)
        array = self.effects["multianewarray", instruction.operand].pushes
        self._replace([INT] * instruction.extra, array)


def _mismatch(problem: str, found: Type, expected: Type) -> str:
    return f"{problem}: expected {describe(expected)}, found {describe(found)}"


_Rule = Callable[[Simulator, Instruction, list[Type], list[Type]], None]

_RULE_OF_NAME: dict[str, _Rule] = {
    **dict.fromkeys(SHUFFLES, Simulator._shuffle),
    **dict.fromkeys(RETURNS, Simulator._return),
    "aload": Simulator._load_reference,
    "aaload": Simulator._load_element,
    "dup": Simulator._duplicate,
    "jsr": Simulator._jsr,
    "ret": Simulator._ret,
    "putfield": Simulator._put_field,
    "invokespecial": Simulator._invoke_special,
    "new": Simulator._new,
}
_RULE_OF_OPERANDS: dict[str, _Rule] = {
    "increment": Simulator._increment,
    "branch": Simulator._branch,
    "switch": Simulator._switch,
    "short_pool": Simulator._use_pool,
    "pool": Simulator._use_pool,
    "interface": Simulator._use_pool_and_count,
    "dynamic": Simulator._use_pool_and_count,
    "array_type": Simulator._new_primitive_array,
    "dimensions": Simulator._new_multi_array,
}


def _rule_of(opcode: Opcode) -> tuple[_Rule, list[Type], list[Type], bool]:
    pops, pushes = FIXED_EFFECTS[opcode.name][:2] if opcode.name in FIXED_EFFECTS else ([], [])
    rule: _Rule
    if opcode.operands == "local":
        rule = Simulator._store if pops else Simulator._load
    else:
        rule = Simulator._compute if pops else Simulator._push
    rule = _RULE_OF_NAME.get(opcode.name) or _RULE_OF_OPERANDS.get(opcode.operands, rule)
    return rule, pops, pushes, opcode.name in NO_FALL_THROUGH


_RULES = [_rule_of(opcode) for opcode in OPCODES]
