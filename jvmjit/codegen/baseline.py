"""The baseline tier: bytecode to LLVM IR in one pass, with a profile.

The code depends on nothing but its own class's bytes. It keeps its frame in memory after a Frame
record, and before each instruction that can reach a safepoint stores there the bci and which slots
hold live references. LLVM's time goes by the instruction, so whatever takes more than a few is a
call of a helper in runtime_c/jit/baseline.c.

A method's resumable code is a second copy, which can be entered with a frame's slots at any block,
before any instruction that can throw, and after any call.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from jvmjit._runtime import ffi, lib
from jvmjit.frontend.arithmetic import OPERATIONS, Number
from jvmjit.frontend.classfile import Access, ReferenceKind
from jvmjit.frontend.descriptors import INT, KIND_OF_LETTER, REFERENCE, VOID, Kind
from jvmjit.frontend.emitter import Site, Use
from jvmjit.frontend.flow import Flow
from jvmjit.frontend.semantics import emit_block
from jvmjit.optimizer.compilation import Unsupported
from jvmjit.records.method_data import packed
from jvmjit.records.slot_emitter import SlotEmitter
from jvmjit.records.steps import Steps

from .arithmetic import INTEGER_PREDICATES, TYPES
from .function import WORD_TYPES, FunctionBuilder, Typed, Unit, literal, offset_of, result_type

_FRAME_SIZE = ffi.sizeof("Frame")
_SITE_OFFSET = offset_of("Frame", "site")

_LEAVES = -1  # in place of a landing
_MOST_SLOTS = 1 << 14  # a frame is written before the stack is checked, so it must fit the reserve
_DEEPEST_STACK = 1024  # each instruction takes time for each value below it


class Operand(NamedTuple):
    kind: Kind
    text: str  # empty while the value is only in its slot
    slot: int = -1


class BaselineEmitter(SlotEmitter[Operand]):
    def __init__(self, flow: Flow, entry: int, name: str) -> None:
        super().__init__(flow)
        self._is_resumable = entry == lib.ENTRY_RESUME
        self._entries: dict[int, str] = {}  # the labels at which it can be resumed
        steps = Steps()
        self.out = FunctionBuilder(Unit(name, lib.TIER_BASELINE, entry, steps))
        self._method = steps.add(lib.STEP_METHOD, steps.own_class, number=flow.method.index)
        self._data = steps.add(lib.STEP_DATA, self._method, len(flow.blocks), self.layout.size)
        self._result = flow.method.signature.result_kind
        # The landings that each kind of exit leads to.
        self._exits: defaultdict[str, set[int]] = defaultdict(set)
        self._landing = _LEAVES
        self._replacements: list[str] = []  # the inputs of the phi of a loop's optimised code

    def compile(self) -> Unit:
        out = self.out
        if self.flow.slot_count > _MOST_SLOTS:
            raise Unsupported("its frame is too large")
        out.emit(f"%frame = alloca [{_FRAME_SIZE // 8 + self.flow.slot_count} x i64]")
        out.emit(f"%result = alloca {WORD_TYPES[self._result]}\n%thrown = alloca i32")
        parameters = self._enter_resumed() if self._is_resumable else self._enter_called()
        emit_block(self, self.flow.prologue)
        self.emit_reached_blocks()
        self._emit_exits()
        out.finish(self._result, parameters)
        return out.unit

    def _frame_arguments(self) -> list[Typed]:
        return [
            ("ptr", "%frame"),
            ("ptr", self.out.symbol(self._method)),
            ("i32", str(self.flow.slot_count)),
        ]

    def _enter_called(self) -> list[Typed]:
        out, parameters = self.out, []
        for slot, kind in self.flow.argument_slots:
            parameters.append((WORD_TYPES[kind], f"%a{slot}"))
            out.emit(f"store {WORD_TYPES[kind]} %a{slot}, ptr {self._slot_pointer(slot)}")
        self._store_site(0)
        self._thread = out.runtime_call("enter_frame", "ptr", *self._frame_arguments())
        out.leave_if(out.value(f"icmp eq ptr {self._thread}, null"), "overflow")
        return parameters

    def _enter_resumed(self) -> list[Typed]:
        out = self.out
        self._thread = out.runtime_call(
            "resume_frame", "ptr", *self._frame_arguments(), ("ptr", "%slots")
        )
        self._take_exception()
        out.emit("br label %resume")
        out.start("prologue")
        return [("ptr", "%slots"), ("i32", "%where")]

    def _offer_entry(self, entry: int) -> None:
        if (
            self._is_resumable
            and entry not in self._entries
            and self.bci != self.flow.prologue.start
        ):
            self._spill(everything=True)
            label = self._entries[entry] = self.out.new_label()
            self.out.emit(f"br label %{label}")
            self.out.start(label)

    def _emit_exits(self) -> None:
        out, exits = self.out, self._exits
        for kind, helper in ("null", "throw_null_pointer"), ("zero", "throw_division_by_zero"):
            for landing in exits[kind]:
                out.start(f"{kind}{landing}")
                out.runtime_call(helper, "void")
                out.emit(f"br label %pending{landing}")
        for landing in exits["null"] | exits["zero"] | exits["pending"]:
            out.start(f"pending{landing}")
            self._take_exception()
            out.emit(f"br label %{self._caught(landing)}")
        for landing in exits["caught"]:
            out.start(f"caught{landing}")
            self._write(
                self.flow.stack_base, Operand(REFERENCE, out.value("load i32, ptr %thrown"))
            )
            out.emit(f"br label %b{landing}")
        if self._replacements:
            out.start("replace")
            code = out.value(f"phi ptr {', '.join(self._replacements)}")
            pair = out.value(
                f"call {result_type(self._result)} {code}(ptr {self._slot_pointer(0)})"
            )
            self._leave_with(*out.split(self._result, pair))
        if self._is_resumable:
            out.start("resume")
            cases = " ".join(
                f"i32 {entry}, label %{label}" for entry, label in self._entries.items()
            )
            out.emit(f"switch i32 %where, label %prologue [{cases}]")
        out.start("exit")
        out.emit(f"store ptr {out.value('load ptr, ptr %frame')}, ptr {self._thread}")
        if not self._is_resumable:
            out.emit("br label %return\noverflow:")
            self._take_exception()
            out.emit("br label %return\nreturn:")
        word = out.value(f"load {WORD_TYPES[self._result]}, ptr %result")
        out.return_pair(self._result, word, out.value("load i32, ptr %thrown"))

    def _take_exception(self) -> None:
        self.out.emit(f"store i32 {self.out.runtime_call('take_exception', 'i32')}, ptr %thrown")

    def _caught(self, landing: int) -> str:
        if landing == _LEAVES:
            return "exit"
        self._exits["caught"].add(landing)
        return f"caught{landing}"

    def _fail_if(self, test: str, kind: str = "pending") -> None:
        self._exits[kind].add(self._landing)
        self.out.leave_if(self.out.value(test), f"{kind}{self._landing}")

    def _helper(self, name: str, result: str, *arguments: Typed) -> str:
        """Calls a runtime function that returns 0 after throwing."""
        value = self.out.runtime_call(name, result, *arguments)
        self._fail_if(f"icmp eq {result} {value}, zeroinitializer")
        return value

    def _slot_pointer(self, slot: int) -> str:
        return self.out.offset("%frame", _FRAME_SIZE + 8 * slot)

    def _data_pointer(self, word: int) -> str:
        return self.out.symbol(self._data, 4 * word)

    def _text(self, value: Operand) -> str:
        return value.text or self.out.value(
            f"load {TYPES[value.kind]}, ptr {self._slot_pointer(value.slot)}"
        )

    def _typed(self, value: Operand) -> Typed:
        return TYPES[value.kind], self._text(value)

    def _write(self, slot: int, value: Operand) -> None:
        self.out.emit(
            f"store {TYPES[value.kind]} {self._text(value)}, ptr {self._slot_pointer(slot)}"
        )

    def _site(self, site: Site) -> tuple[Typed, Typed]:
        return ("ptr", self._data_pointer(self.layout.sites[self.bci])), ("i32", str(packed(site)))

    def _spill(self, everything: bool) -> None:
        """Moves the stack's references, or all its values, to their slots."""
        base = self.flow.stack_base
        moving = [
            slot
            for slot, value in enumerate(self.stack, base)
            if value.slot != slot
            and (
                everything
                or value.slot >= base
                or (value.kind == REFERENCE and value.text[:1] == "%")
            )
        ]
        texts = [self._text(self.stack[slot - base]) for slot in moving]
        for slot, text in zip(moving, texts, strict=True):
            kind = self.stack[slot - base].kind
            self._write(slot, Operand(kind, text))
            self.stack[slot - base] = Operand(kind, "", slot)

    def _store_site(self, bci: int) -> None:
        live = self.flow.live_references(self.bci)
        for value in self.stack:
            if value.kind == REFERENCE and value.slot >= 0:
                live |= 1 << value.slot
        pointer = self.out.offset("%frame", _SITE_OFFSET)
        self.out.emit(f"store i64 {(live << lib.BCI_BITS | bci) & (1 << 64) - 1}, ptr {pointer}")

    def before_throwing(self) -> None:
        if len(self.stack) > _DEEPEST_STACK:
            raise Unsupported("its operand stack is too deep")
        landing = self.reach_landing()
        self._landing = landing.start if landing else _LEAVES
        self._offer_entry(self.bci)
        self._spill(everything=False)
        self._store_site(self.reported_bci)

    def start_block(self) -> None:
        out, start = self.out, self.block.start
        out.start(f"b{start}")
        self._entries[start] = out.label
        if not start and not self.block.is_loop_header:
            return  # it counts as the invocations
        counter = self._data_pointer(self.layout.counters[start])
        count = out.value(f"add i32 {out.value(f'load i32, ptr {counter}')}, 1")
        out.emit(f"store i32 {count}, ptr {counter}")
        if self.block.is_loop_header:
            is_due = out.value(
                f"icmp eq i32 {out.value(f'and i32 {count}, {lib.TICK_INTERVAL - 1}')}, 0"
            )
            out.emit(f"br i1 {is_due}, label %tick{start}, label %body{start}")
            out.start(f"tick{start}")
            self._store_site(start)
            code = out.runtime_call("loop_tick", "ptr", ("i32", count))
            self._replacements.append(f"[{code}, %tick{start}]")
            has_code = out.value(f"icmp ne ptr {code}, null")
            out.emit(f"br i1 {has_code}, label %replace, label %body{start}")
            out.start(f"body{start}")

    def constant(self, kind: Kind, value: Number) -> Operand:
        return Operand(kind, literal(kind, value))

    def load(self, slot: int, kind: Kind) -> Operand:
        return Operand(kind, "", slot)

    def store(self, slot: int, value: Operand) -> None:
        self.stack = [
            Operand(each.kind, self._text(each)) if each.slot == slot else each
            for each in self.stack
        ]
        self._write(slot, value)

    def compute(self, operation: str, *operands: Operand) -> Operand:
        return Operand(
            OPERATIONS[operation].result,
            self.out.compute(operation, [self._text(each) for each in operands]),
        )

    def check_divisor(self, divisor: Operand) -> Operand:
        self._fail_if(f"icmp eq {TYPES[divisor.kind]} {self._text(divisor)}, 0", "zero")
        return divisor

    def check_null(self, value: Operand) -> Operand:
        self._fail_if(f"icmp eq i32 {self._text(value)}, 0", "null")
        return value

    def load_constant(self, site: Site, kind: Kind) -> Operand:
        value = self._helper("constant_at", "i32", *self._site(site))
        if site.use is Use.DYNAMIC:
            word = self.out.runtime_call(
                "dynamic_value", "i64", ("i32", value), ("i32", str(ord(kind)))
            )
            value = self.out.from_word(
                kind, word if kind in "JD" else self.out.value(f"trunc i64 {word} to i32")
            )
        return Operand(kind, value)

    def own_mirror(self) -> Operand:
        pointer = self.out.symbol(self.out.unit.steps.own_class, offset_of("Class", "mirror"))
        return Operand(REFERENCE, self.out.load(REFERENCE, pointer))

    def _field_pointer(self, site: Site, holder: Operand | None) -> str:
        if holder:
            return self._helper("field_at", "ptr", *self._site(site), self._typed(holder))
        return self._helper("static_at", "ptr", *self._site(site))

    def load_field(self, site: Site, letter: str, holder: Operand | None) -> Operand:
        return Operand(
            KIND_OF_LETTER[letter], self.out.load(letter, self._field_pointer(site, holder))
        )

    def _is_own_plain_field(self, site: Site) -> bool:
        owner = self.flow.method.owner
        field = owner.own_member(owner.pool.member(site.entry))
        return field is not None and not field.access & Access.VOLATILE

    def store_field(self, site: Site, letter: str, holder: Operand | None, value: Operand) -> None:
        pointer = self._field_pointer(site, holder)
        self.out.store(letter, pointer, self._text(value))
        if letter == REFERENCE:
            self.out.mark_card(pointer)
        if not self._is_own_plain_field(site):
            self.out.runtime_call("fence_if_volatile", "void", self._site(site)[0])

    def array_length(self, array: Operand) -> Operand:
        pointer = self.out.offset(
            self.out.object_pointer(self._text(array)), lib.ARRAY_LENGTH_OFFSET
        )
        return Operand(INT, self.out.load(INT, pointer))

    def load_element(self, letter: str, array: Operand, index: Operand) -> Operand:
        pointer = self._helper("element_at", "ptr", self._typed(array), self._typed(index))
        return Operand(KIND_OF_LETTER[letter], self.out.load(letter, pointer))

    def store_element(self, letter: str, array: Operand, index: Operand, value: Operand) -> None:
        place = self._typed(array), self._typed(index)
        if letter in "LB":
            self._helper("store_checked_element", "i32", *place, self._typed(value))
        else:
            self.out.store(letter, self._helper("element_at", "ptr", *place), self._text(value))

    def new_instance(self, site: Site) -> Operand:
        return Operand(REFERENCE, self._helper("new_instance_at", "i32", *self._site(site)))

    def new_array(self, element: Site | str, length: Operand) -> Operand:
        if isinstance(element, str):
            array_class = self.out.runtime_call(
                "primitive_array_class", "i32", ("i32", str(ord(element)))
            )
        else:
            array_class = self._helper("constant_at", "i32", *self._site(element))
        return Operand(
            REFERENCE, self._helper("new_array", "i32", ("i32", array_class), self._typed(length))
        )

    def new_multi_array(self, site: Site, lengths: Sequence[Operand]) -> Operand:
        array_class = "i32", self._helper("constant_at", "i32", *self._site(site))
        counts = ("i32", str(len(lengths))), *map(self._typed, lengths)
        return Operand(REFERENCE, self._helper("new_multi_array_of", "i32", array_class, *counts))

    def instance_of(self, site: Site, value: Operand) -> Operand:
        answer = self.out.runtime_call(
            "instance_of_at", "i32", *self._site(site), self._typed(value)
        )
        self._fail_if(f"icmp slt i32 {answer}, 0")
        return Operand(INT, answer)

    def check_cast(self, site: Site, value: Operand) -> Operand:
        self._helper("check_cast_at", "i32", *self._site(site), self._typed(value))
        return value

    def enter_monitor(self, value: Operand) -> None:
        self._helper("monitor_enter", "i32", self._typed(value))

    def exit_monitor(self, value: Operand) -> None:
        self._helper("monitor_exit", "i32", self._typed(value))

    def _call(self, method: str, arguments: Sequence[Operand], result: Kind) -> Operand | None:
        out = self.out
        words = [out.to_word(argument.kind, self._text(argument)) for argument in arguments]
        word, exception = out.call_java(method, words, result)
        out.emit(f"store i32 {exception}, ptr %thrown")
        if result != VOID:
            self.stack.append(Operand(result, out.from_word(result, word)))
        if self._is_resumable:
            self._offer_entry(self.bci | lib.ENTRY_AFTER_CALL)
            exception = out.value("load i32, ptr %thrown")
        out.leave_if(out.value(f"icmp ne i32 {exception}, 0"), self._caught(self._landing))
        return None if result == VOID else self.stack.pop()

    def invoke(self, site: Site, arguments: Sequence[Operand], result: Kind) -> Operand | None:
        if site.use in (Use.VIRTUAL, Use.INTERFACE, Use.SPECIAL):
            helper = "special_target_at" if site.use is Use.SPECIAL else "virtual_target_at"
            method = self.out.runtime_call(
                helper, "ptr", *self._site(site), self._typed(arguments[0])
            )
        else:
            method = self.out.runtime_call("static_target_at", "ptr", *self._site(site))
        if site.use in (Use.HANDLE, Use.INDY):
            appendix = self.out.load(REFERENCE, self._data_pointer(self.layout.sites[self.bci] + 1))
            self.stack += [*arguments, Operand(REFERENCE, appendix)]
            self._spill(everything=False)
            self._store_site(self.bci)
            arguments = self.pop_many(len(arguments) + 1)
        return self._call(method, arguments, result)

    def invoke_basic(self, arguments: Sequence[Operand], result: Kind) -> Operand | None:
        method = self._helper("basic_target", "i32", self._typed(arguments[0]))
        return self._call(self.out.record_pointer(method), arguments, result)

    def invoke_member(
        self, how: ReferenceKind, member_name: Operand, arguments: Sequence[Operand], result: Kind
    ) -> Operand | None:
        receiver = ("i32", "0") if how is ReferenceKind.INVOKE_STATIC else self._typed(arguments[0])
        method = self._helper(
            "handle_target", "i32", self._typed(member_name), receiver, ("i32", str(how.value))
        )
        return self._call(self.out.record_pointer(method), arguments, result)

    def _label(self, target: int) -> str:
        self.reach(target)
        return f"label %b{target}"

    def jump(self, target: int) -> None:
        self._spill(everything=True)
        self.out.emit("br " + self._label(target))

    def branch(
        self, condition: str, left: Operand, right: Operand, target: int, otherwise: int | None
    ) -> None:
        test = f"icmp {INTEGER_PREDICATES[condition]} i32 {self._text(left)}, {self._text(right)}"
        self._spill(everything=True)
        if otherwise is None:
            self.reach(target)
            self.out.leave_if(self.out.value(test), f"b{target}")
            self.leave_throwing(self.stack[-1])
        else:
            self.out.emit(
                f"br i1 {self.out.value(test)}, {self._label(target)}, {self._label(otherwise)}"
            )

    def switch(self, value: Operand, cases: Sequence[tuple[int, int]], default: int) -> None:
        key = self._text(value)
        self._spill(everything=True)
        listed = " ".join(f"i32 {case}, {self._label(target)}" for case, target in cases)
        self.out.emit(f"switch i32 {key}, {self._label(default)} [{listed}]")

    def _leave_with(self, word: str | None, exception: str) -> None:
        if word and self._result != VOID:
            self.out.emit(f"store {WORD_TYPES[self._result]} {word}, ptr %result")
        self.out.emit(f"store i32 {exception}, ptr %thrown\nbr label %exit")

    def leave(self, result: Operand | None) -> None:
        self._leave_with(
            self.out.to_word(result.kind, self._text(result))[1] if result else None, "0"
        )

    def leave_throwing(self, exception: Operand) -> None:
        self._leave_with(None, self._text(exception))
