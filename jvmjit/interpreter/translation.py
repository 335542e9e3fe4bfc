"""Translates a method to the source of a Python function.

Slot n is the variable `vn`. Pure operations stay expressions; anything else is a statement, so that
at each line that can reach a safepoint all references are in named variables. The blocks stand in
order under tests of `b`, the start of the next one to run. `running` defines the other names.

Handlers and blocks that end in a throw seldom run, so a method's normal function leaves them out.
Reaching one goes on in a second function that is entered there.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from jvmjit._runtime import lib
from jvmjit.frontend.arithmetic import COMPARISONS, OPERATIONS, Number, to_bits
from jvmjit.frontend.classfile import ReferenceKind
from jvmjit.frontend.descriptors import BYTES_OF_LETTER, INT, KIND_OF_LETTER, REFERENCE, VOID, Kind
from jvmjit.frontend.emitter import DISPATCHED_USES, Site, Use
from jvmjit.frontend.flow import Block, Flow
from jvmjit.frontend.semantics import emit_block
from jvmjit.frontend.stack_effects import MOST_SHUFFLED
from jvmjit.records.slot_emitter import SlotEmitter

TICK_MASK, COUNT_MASK = 15, 2**31 - 1
_BLOCKS_PER_GROUP = 8
_LONGEST_EXPRESSION = 400  # characters; CPython's parser limits nesting
_DEEPEST_LISTED_STACK = 300  # or else the lists would grow with the square of the depth
_DEEPEST_LAZY_STACK = 32  # above it a local is copied at once, so that a store has few to look at
_ENTRY_CODE = -1  # stands for a block's start; the code at the entry comes before all blocks
_NO_LANDING = -1
HANDED_OVER = -1


@dataclass(slots=True)  # made in half the time of a named tuple
class Expression:
    kind: Kind
    text: str  # an atom, or in brackets
    slots: int = 0  # a bit for each that it reads


@cache
def _variable(slot: int, kind: Kind) -> Expression:
    return Expression(kind, f"v{slot}", 1 << slot)


@dataclass(slots=True)
class Place:
    """What a line is doing, for stack traces, the collector and exceptions."""

    bci: int
    reported_bci: int  # HANDED_OVER once other code runs in this frame's place
    stack_references: tuple[str, ...] | None  # None if any variable may be one
    landing: int  # _NO_LANDING if exceptions leave the method


Line = tuple[str, Place]


class Translator(SlotEmitter[Expression]):
    def __init__(self, flow: Flow, entry: int) -> None:
        super().__init__(flow)
        self.entry = entry
        self.sites: dict[int, tuple[Site, str]] = {}  # by word, with a field's letter
        self.switches: dict[str, dict[int, int]] = {}
        self._place = Place(self.bci, 0, (), _NO_LANDING)
        self._lines: list[Line] = []
        self._bodies: dict[int, list[Line]] = {_ENTRY_CODE: self._lines}
        self._temporary_count = 0
        self._non_null: set[str] = set()
        self._never_null: tuple[str, ...] = ()
        self._loops = self._catches = False

    def translate(self) -> list[Line]:
        names = ",".join(f"v{slot}" for slot, _ in self.entry_slots())
        head = [(f"def run(d,{names}):", self._place)]
        if self.entry == lib.ENTRY_NORMAL:
            head.append((" d=enter(d)", self._place))
            if not self.flow.method.is_static and not any(
                each.operand == 0 and each.opcode.name == "astore"
                for each in self.flow.instructions
            ):
                self._never_null = ("v0",)
        self._emit_entry()
        self.emit_reached_blocks()
        return head + self._assemble()

    def _entry_stack(self, bci: int) -> str:
        stack = self.flow.stack_before[bci]
        if self.entry & lib.ENTRY_AFTER_CALL:
            block, index = self.flow.locate(bci)
            count, pushes = self.flow.stack_effect(block.instructions[index])
            return stack[: len(stack) - count] + pushes
        return stack

    def entry_slots(self) -> list[tuple[int, Kind]]:
        """The slots that hold something where the code is entered."""
        if self.entry == lib.ENTRY_NORMAL:
            return self.flow.argument_slots
        bci = self.entry & ~lib.ENTRY_AFTER_CALL
        stack = enumerate(self._entry_stack(bci), self.flow.stack_base)
        return [*self.flow.variables(self.flow.live_before(bci)), *stack]

    def _emit_entry(self) -> None:
        bci = self.entry & ~lib.ENTRY_AFTER_CALL
        if self.entry == lib.ENTRY_NORMAL:
            emit_block(self, self.flow.prologue)
            return
        block, index = self.flow.locate(bci)
        self.enter_block(block, bci, self._entry_stack(bci))
        if self.entry & lib.ENTRY_AFTER_CALL:
            self.before_throwing()
            self._emit("if has_exception():fail()")
            emit_block(self, block, index + 1)
        elif index:
            emit_block(self, block, index)
        else:
            self.jump(bci)

    def _assemble(self) -> list[Line]:
        place, indent = self._place, " " * (1 + self._loops + self._catches)
        starts = sorted(self._bodies)
        if starts == [_ENTRY_CODE, 0] and not self._loops:
            return [(" " + text, at) for start in starts for text, at in self._bodies[start]]
        lines = (
            [(f" b={_ENTRY_CODE}", place)]
            + [(" while True:", place)] * self._loops
            + [("  try:", place)] * self._catches
        )
        is_entered_once = self.entry == lib.ENTRY_NORMAL and not self._loops

        def add(group: list[int], indent: str) -> None:
            """Groups nest, so that a jump passes few tests however many blocks there are."""
            if len(group) > 2 * _BLOCKS_PER_GROUP:
                size = max(_BLOCKS_PER_GROUP, len(group) // _BLOCKS_PER_GROUP)
                for first in range(0, len(group), size):
                    inner = group[first : first + size]
                    lines.append((f"{indent}if b<={inner[-1]}:", place))
                    add(inner, indent + " ")
                return
            for start in group:
                if start == starts[-1] or (start <= 0 and is_entered_once):
                    lines.extend([(indent + text, at) for text, at in self._bodies[start]])
                elif self._bodies[start]:
                    lines.append((f"{indent}if b<={start}:", place))
                    lines.extend([(f"{indent} {text}", at) for text, at in self._bodies[start]])

        add(starts, indent)
        if self._catches:
            lines.append(("  except Thrown as x:", place))
            lines.append(("   if (b:=P[x.__traceback__.tb_lineno].landing)<0:raise", place))
            lines.append((f"   v{self.flow.stack_base}=take_exception()", place))
        return lines

    def _emit(self, text: str) -> None:
        self._lines.append((text, self._place))

    def _assign(self, kind: Kind, text: str) -> Expression:
        self._temporary_count += 1
        name = f"t{self._temporary_count}"
        self._non_null.discard(name)
        self._emit(f"{name}={text}")
        return Expression(kind, name)

    def _new_object(self, text: str) -> Expression:
        value = self._assign(REFERENCE, text + " or fail()")
        self._non_null.add(value.text)
        return value

    def _linked(self, site: Site, letter: str = "") -> str:
        word = self.layout.sites[self.bci]
        self.sites[word] = site, letter
        return f"T[{word}]"

    def _is_left_out(self, block: Block) -> bool:
        if self.entry != lib.ENTRY_NORMAL or not block.start:
            return False
        return block.is_added or block.instructions[-1].opcode.name == "athrow"

    def _hand_over(self, helper: str, indent: str = "") -> None:
        start = self.block.start
        self._place = Place(start, HANDED_OVER, (), _NO_LANDING)
        self._emit(f"{indent}return {helper}(d,M,{start},locals())")

    def emit_reached_block(self) -> None:
        self._lines = self._bodies[self.block.start] = []
        if self._is_left_out(self.block):
            self._hand_over("go_on")
        else:
            super().emit_reached_block()

    def start_block(self) -> None:
        start = self.block.start
        self._temporary_count = 0
        self._non_null = set(self._never_null)
        if not self.block.is_loop_header:
            if start:
                self._emit(f"K[{self.layout.counters[start]}]+=1")
            return
        self.before_throwing()
        counter = f"K[{self.layout.counters[start]}]"
        self._emit(f"{counter}=n={counter}+1&{COUNT_MASK}")
        self._emit(f"if not n&{TICK_MASK} and tick(M,{start},n):")
        self._hand_over("resume", " ")

    def before_throwing(self) -> None:
        landing = self.reach_landing()
        if landing:
            self._loops = self._catches = True
        names = None
        if len(self.stack) <= _DEEPEST_LISTED_STACK:
            names = tuple([value.text for value in self.stack if value.kind == REFERENCE])
        target = landing.start if landing else _NO_LANDING
        self._place = Place(self.bci, self.reported_bci, names, target)

    def constant(self, kind: Kind, value: Number) -> Expression:
        if not math.isfinite(value):
            return Expression(kind, f"from_bits({kind!r},{to_bits(kind, value)})")
        text = repr(value)
        return Expression(kind, f"({text})" if text[0] == "-" else text)

    def load(self, slot: int, kind: Kind) -> Expression:
        value = _variable(slot, kind)
        is_deep = len(self.stack) >= _DEEPEST_LAZY_STACK and slot < self.flow.stack_base
        return self._assign(kind, value.text) if is_deep else value

    def store(self, slot: int, value: Expression) -> None:
        for i, other in enumerate(self.stack[: _DEEPEST_LAZY_STACK + MOST_SHUFFLED]):
            if other.slots >> slot & 1:
                self.stack[i] = self._assign(other.kind, other.text)
        name = f"v{slot}"
        (self._non_null.add if value.text in self._non_null else self._non_null.discard)(name)
        is_just_computed = self._lines and self._lines[-1][0].startswith(value.text + "=")
        if is_just_computed and not value.slots and not self.stack:  # `t1=f()` becomes `v3=f()`
            text, place = self._lines[-1]
            self._lines[-1] = name + text[len(value.text) :], place
        else:
            self._emit(f"{name}={value.text}")
        if not self.stack:
            self._temporary_count = 0

    def share(self, value: Expression) -> Expression:
        is_deep = value.slots and len(self.stack) > _DEEPEST_LAZY_STACK
        return self._assign(value.kind, value.text) if is_deep or value.text[0] == "(" else value

    def compute(self, operation: str, *operands: Expression) -> Expression:
        _, kind, template = OPERATIONS[operation]
        if "cmp" in operation:
            operands = tuple(self.share(operand) for operand in operands)
        text = template.format(*[operand.text for operand in operands])
        if len(text) > _LONGEST_EXPRESSION:
            return self._assign(kind, text)
        return Expression(kind, f"({text})", operands[0].slots | operands[-1].slots)

    def check_divisor(self, divisor: Expression) -> Expression:
        divisor = self.share(divisor)
        if divisor.text[0] not in "123456789":
            self._emit(f"if not {divisor.text}:divide_by_zero()")
        return divisor

    def _checked(self, value: Expression) -> str:
        """The reference, in an expression that throws if it is null."""
        if value.text in self._non_null:
            return value.text
        self._non_null.add(value.text)
        return f"({value.text} or null())"

    def check_null(self, value: Expression) -> Expression:
        if value.text not in self._non_null:
            self._emit(self._checked(value))
        return value

    def load_constant(self, site: Site, kind: Kind) -> Expression:
        if site.use is Use.CONSTANT:
            return self._assign(REFERENCE, f"K[{self._linked(site)}]")
        return self._assign(
            kind, f"from_bits({kind!r},dynamic_value(K[{self._linked(site)}],{ord(kind)}))"
        )

    def own_mirror(self) -> Expression:
        return self._assign(REFERENCE, "own_mirror(M)")

    def load_field(self, site: Site, letter: str, holder: Expression | None) -> Expression:
        index = self._linked(site, letter)
        if holder:
            index += f"+{self._checked(holder)}*{8 // BYTES_OF_LETTER[letter]}"
        return self._assign(KIND_OF_LETTER[letter], f"{letter}[{index}]")

    def store_field(
        self, site: Site, letter: str, holder: Expression | None, value: Expression
    ) -> None:
        self._emit(f"{self._linked(site, letter)}({value.text},{holder.text if holder else ''})")

    def array_length(self, array: Expression) -> Expression:
        return self._assign(INT, f"I[{array.text}*2+{lib.ARRAY_LENGTH_OFFSET // 4}]")

    def load_element(self, letter: str, array: Expression, index: Expression) -> Expression:
        return self._assign(KIND_OF_LETTER[letter], f"load_{letter}({array.text},{index.text})")

    def store_element(
        self, letter: str, array: Expression, index: Expression, value: Expression
    ) -> None:
        self._emit(f"store_{letter}({array.text},{index.text},{value.text})")

    def new_instance(self, site: Site) -> Expression:
        return self._new_object(f"new_instance({self._linked(site)})")

    def new_array(self, element: Site | str, length: Expression) -> Expression:
        array_type = f"ARRAY_OF[{element!r}]" if isinstance(element, str) else self._linked(element)
        return self._new_object(f"new_array({array_type},{length.text})")

    def new_multi_array(self, site: Site, lengths: Sequence[Expression]) -> Expression:
        listed = ",".join(length.text for length in lengths)
        return self._new_object(f"new_multi_array({self._linked(site)},{len(lengths)},[{listed}])")

    def instance_of(self, site: Site, value: Expression) -> Expression:
        return self._assign(INT, f"{value.text} and instance_of({value.text},{self._linked(site)})")

    def check_cast(self, site: Site, value: Expression) -> Expression:
        self._emit(f"if {value.text}:cast({value.text},{self._linked(site)})")
        return value

    def enter_monitor(self, value: Expression) -> None:
        self._emit(f"monitor_enter({value.text}) or fail()")

    def exit_monitor(self, value: Expression) -> None:
        self._emit(f"monitor_exit({value.text}) or fail()")

    def _call(self, function: str, arguments: Sequence[str], result: Kind) -> Expression | None:
        call = f"{function}({','.join(['d', *arguments])})"
        if result != VOID:
            return self._assign(result, call)
        self._emit(call)
        return None

    def invoke(
        self, site: Site, arguments: Sequence[Expression], result: Kind
    ) -> Expression | None:
        method, texts = self._linked(site), [argument.text for argument in arguments]
        if site.use in DISPATCHED_USES:
            self._non_null.add(texts[0])
            return self._call(f"{method}({texts[0]})", texts, result)
        if site.use is Use.SPECIAL:
            texts[0] = self._checked(arguments[0])
        elif site.use is not Use.STATIC:
            texts.append(f"K[{self.layout.sites[self.bci] + 1}]")
        return self._call(f"CODE[{method}]", texts, result)

    def invoke_basic(self, arguments: Sequence[Expression], result: Kind) -> Expression | None:
        texts = [argument.text for argument in arguments]
        return self._call(f"CODE[basic_target({texts[0]}) or fail()]", texts, result)

    def invoke_member(
        self,
        how: ReferenceKind,
        member_name: Expression,
        arguments: Sequence[Expression],
        result: Kind,
    ) -> Expression | None:
        texts = [argument.text for argument in arguments]
        receiver = "0" if how is ReferenceKind.INVOKE_STATIC else texts[0]
        method = f"handle_target({member_name.text},{receiver},{how.value}) or fail()"
        return self._call(f"CODE[{method}]", texts, result)

    def _settle_stack(self, *operands: Expression) -> list[str]:
        """Moves the stack to its slots. Returns the operands as they were before that."""
        base = self.flow.stack_base
        moves = [
            (f"v{slot}", value.text)
            for slot, value in enumerate(self.stack, base)
            if value.text != f"v{slot}"
        ]
        if not moves:
            return [operand.text for operand in operands]
        texts = [
            (self._assign(each.kind, each.text) if each.slots >> base else each).text
            for each in operands
        ]
        self._emit("=".join(",".join(side) for side in zip(*moves, strict=True)))
        return texts

    def _going_to(self, target: int) -> str:
        self.reach(target)
        if self._lines is self._bodies[_ENTRY_CODE]:
            return f"b={target}" if target else ""
        if target <= self.block.start:
            self._loops = True
            return f"b={target};continue"
        return "" if target == self.block.instructions[-1].end else f"b={target}"

    def jump(self, target: int) -> None:
        self._settle_stack()
        if text := self._going_to(target):
            self._emit(text)

    def branch(
        self,
        condition: str,
        left: Expression,
        right: Expression,
        target: int,
        otherwise: int | None,
    ) -> None:
        test = COMPARISONS[condition].join(self._settle_stack(left, right))
        self._emit(f"if {test}:{self._going_to(target) or 'pass'}")
        if otherwise is None:
            self._emit(f"else:throw(v{self.flow.stack_base})")
        elif text := self._going_to(otherwise):
            self._emit("else:" + text)

    def switch(self, value: Expression, cases: Sequence[tuple[int, int]], default: int) -> None:
        (key,) = self._settle_stack(value)
        name = f"W{self.bci}"
        self.switches[name] = dict(cases)
        self._loops = True
        for target in default, *self.switches[name].values():
            self.reach(target)
        self._emit(f"b={name}.get({key},{default});continue")

    def leave(self, result: Expression | None) -> None:
        self._emit(f"return {result.text if result else 0}")

    def leave_throwing(self, exception: Expression) -> None:
        self._emit(f"throw({exception.text})")
