"""Lowers the optimiser's graph to LLVM IR. The method `_lower_x` handles the operation `x`."""

from collections import Counter
from collections.abc import Callable

from jvmjit._runtime import lib
from jvmjit.frontend.descriptors import BYTES_OF_LETTER, REFERENCE, VOID
from jvmjit.optimizer.compilation import Compilation
from jvmjit.optimizer.ir import EFFECTS, NO_OVERFLOW, Block, Check, Node
from jvmjit.records.views import ClassView

from ..arithmetic import TEMPLATES, TYPES
from ..function import WORD_TYPES, FunctionBuilder, Typed, Unit, literal, offset_of, typed_list
from .exits import Exits
from .heap_access import NOT_OF_BUFFER, HeapAccess, thread_field
from .kernels import KERNELS
from .machine_operations import machine_operation
from .safepoints import Descriptions, bases_at_safepoints

_PREDICATES = {
    "eq": ("icmp eq", "fcmp oeq"),
    "lt": ("icmp slt", "fcmp olt"),
    "le": ("icmp sle", "fcmp ole"),
    "ult": ("icmp ult", ""),
}
_UNLOWERED = ("constant", "record", "phi", "pin", "state", "virtual", "keep_alive", "refine")


def _successors(end: Node) -> list[Block]:
    assert end.block
    return end.block.successors


def _label(block: Block) -> str:
    return f"label %b{block.number}"


class Lowering:
    def __init__(self, c: Compilation, name: str) -> None:
        self._c, self._facts = c, c.facts
        self.out = FunctionBuilder(Unit(name, lib.TIER_OPTIMIZED, c.entry, c.facts.steps))
        self._heap = HeapAccess(self.out)
        self._alias = self._heap.metadata.alias
        self._descriptions = Descriptions(self.out.unit, c.facts)
        self._exits = Exits(self.out, self._descriptions)
        self._bases = bases_at_safepoints(c.graph)
        self._result = c.method.declared.signature.result_kind
        self._values: dict[Node, str] = {}
        self._exceptions: dict[Node, str] = {}
        self._last_labels: dict[Block, str] = {}

    @property
    def alias_classes(self) -> list[object]:
        """What each `place` in the alias metadata stands for."""
        return list(self._heap.metadata.tags)

    def lower(self) -> Unit:
        out, graph = self.out, self._c.graph
        phi_lines = {}
        for block in graph.blocks:
            out.attribute_to(block)
            if block is not graph.entry:
                out.start(f"b{block.number}")
            for number, phi in enumerate(block.phis):
                self._values[phi], phi_lines[phi] = f"%p{block.number}.{number}", len(out.lines)
                out.emit("")
            for node in block.nodes:
                if node.op not in _UNLOWERED:
                    out.attribute_to(node)
                    self._values[node] = (
                        _LOWERINGS.get(node.op, Lowering._arithmetic)(self, node) or ""
                    )
            self._last_labels[block] = out.label
        for phi, line in phi_lines.items():
            assert phi.block
            inputs = [
                f"[{self._text(arg)}, %{self._last_labels[source]}]"
                for arg, source in zip(phi.args, phi.block.predecessors, strict=True)
            ]
            out.lines[line] = f"{self._values[phi]} = phi {TYPES[phi.kind]} {', '.join(inputs)}"
        self._exits.emit(self._result, self._text)
        kinds = self._c.method.declared.argument_kinds
        parameters = [(WORD_TYPES[kind], f"%a{number}") for number, kind in enumerate(kinds)]
        out.finish(
            self._result,
            parameters if self._c.entry == lib.ENTRY_NORMAL else [("ptr", "%slots")],
            f'"prefer-vector-width"="{self._c.settings.vector_width or 128}"',
        )
        out.unit.text += "\n".join(self._heap.metadata.lines) + "\n"
        self._facts.steps.required = self._facts.first_group.steps
        return out.unit

    def _text(self, node: Node) -> str:
        node = node.base
        if node.op == "constant":
            return literal(node.kind, node.info)
        return (
            self.out.address(self._facts.name(node.info))
            if node.op == "record"
            else self._values[node]
        )

    def _typed(self, node: Node) -> Typed:
        return TYPES[node.kind], self._text(node)

    def _object(self, node: Node, offset: int | str = 0) -> str:
        return self.out.offset(self.out.object_pointer(self._text(node)), offset)

    def _is_true(self, node: Node) -> str:
        return self.out.value(f"icmp ne i32 {self._text(node)}, 0")

    def _widened(self, condition: str) -> str:
        return self.out.value(f"zext i1 {condition} to i32")

    def _safepoint(self, node: Node) -> str:
        """What follows a call at which the stack may be walked."""
        assert node.position
        bases = ", ".join(f"i32 {self._text(base)}" for base in self._bases[node])
        return f' "statepoint-id"="{self._descriptions.position(node.position)}" ["deopt"({bases})]'

    def _slow_call(self, node: Node, name: str, *arguments: Typed) -> str:
        return self.out.runtime_call(name, "i32", *arguments, suffix=self._safepoint(node))

    def _arithmetic(self, node: Node) -> str:
        template = TEMPLATES[node.op]
        if node.info == NO_OVERFLOW:
            template = [template[0].replace(" ", " nsw ", 1)]
        return self.out.expand(template, [self._text(arg) for arg in node.args])

    def _lower_parameter(self, node: Node) -> str:
        if self._c.entry == lib.ENTRY_NORMAL:
            return self.out.from_word(node.kind, f"%a{node.info}")
        # Nothing keeps the slots current after a safepoint, so these loads must not move.
        return self.out.value(
            f"load volatile {TYPES[node.kind]}, ptr {self.out.offset('%slots', 8 * node.info)}"
        )

    def _lower_compare(self, node: Node) -> str:
        a, b = node.args
        test = f"{_PREDICATES[node.info][a.kind in 'FD']} {TYPES[a.kind]}"
        return self._widened(self.out.value(f"{test} {self._text(a)}, {self._text(b)}"))

    def _lower_choose(self, node: Node) -> str:
        values = typed_list([self._typed(arg) for arg in node.args[1:]])
        return self.out.value(
            f"select i1 {self._is_true(node.args[0])}, {values}, !unpredictable !{{}}"
        )

    def _lower_machine(self, node: Node) -> str:
        operands = [self._text(arg) for arg in node.args]
        if node.info == "identity_hash":
            return self._heap.identity_hash(operands[0])
        return machine_operation(self.out, node.info, node.kind, node.args[0].kind, operands)

    def _lower_ready(self, node: Node) -> str:
        step = self._facts.steps.add(lib.STEP_READY, self._facts.all_of(node.info))
        return self._widened(self.out.value(f"icmp eq i32 {self.out.address(step)}, {lib.READY}"))

    def _lower_class_of(self, node: Node) -> str:
        return self._heap.class_of(self._text(node.args[0]))

    def _lower_length(self, node: Node) -> str:
        notes = self._alias("length") + f", !range !{{i32 0, i32 {lib.MAX_ARRAY_LENGTH + 1}}}"
        return self.out.load("I", self._object(node.args[0], lib.ARRAY_LENGTH_OFFSET), notes=notes)

    def _lower_mirror(self, node: Node) -> str:
        klass, offset = node.args[0], offset_of("Class", "mirror")
        if klass.op == "record":
            # A mirror never moves, so its reference is a constant of this run.
            return self.out.address(
                self._facts.steps.add(lib.STEP_MIRROR, self._facts.name(klass.info))
            )
        return self._heap.record_field(self._text(klass), offset, REFERENCE)

    def _lower_mirrored(self, node: Node) -> str:
        return self.out.load(
            "I", self._object(node.args[0], lib.HIDDEN_SLOT_OFFSET), notes=self._alias("record")
        )

    def _lower_record_field(self, node: Node) -> str:
        struct, field, letter = node.info
        return self._heap.record_field(self._text(node.args[0]), offset_of(struct, field), letter)

    def _subtype_test(self, klass: str, target: Node) -> str:
        known: ClassView | None = target.info if target.op == "record" else None
        return self._heap.is_subtype(klass, self._text(target), known)

    def _lower_subtype(self, node: Node) -> str:
        return self._widened(self._subtype_test(self._text(node.args[0]), node.args[1]))

    def _lower_instance_of(self, node: Node) -> str:
        value, target = node.args

        def test() -> str:
            return self._subtype_test(self._heap.class_of(self._text(value)), target)

        if value.type.is_non_null:
            return self._widened(test())
        is_null = self.out.value(f"icmp eq i32 {self._text(value)}, 0")
        return self._widened(
            self._heap.either(
                is_null,
                "i1",
                str(node.info).lower(),
                test,
                ', !prof !{!"branch_weights", i32 1, i32 10}',
            )
        )

    def _lower_select(self, node: Node) -> str:
        method, holder = (
            self.out.address(self._facts.name(view)) for view in (node.info, node.info.holder)
        )
        return self._heap.select(self._text(node.args[0]), node.info, method, holder)

    def _lower_site_constant(self, node: Node) -> str:
        data, word = node.info
        return self.out.load(REFERENCE, self.out.symbol(data, 4 * word), notes=self._alias("site"))

    def _lower_site_address(self, node: Node) -> str:
        data, word = node.info
        return self.out.value(f"add i32 {self.out.address(data)}, {4 * word}")

    def _lower_fixed_load(self, node: Node) -> str:
        offset, letter = node.info
        return self.out.load(
            letter, self._object(node.args[0], offset), notes=self._alias("constant")
        )

    def _lower_current_thread(self, node: Node) -> str:
        return self.out.value(f"load i32, {thread_field('current')}{self._alias('constant')}")

    def _lower_load_field(self, node: Node) -> str:
        field = node.info
        return self.out.load(
            field.letter, self._object(node.args[0], field.offset), notes=self._alias(field)
        )

    def _mark_card(self, value: Node, holder: Node | None, pointer: str) -> None:
        """An instance's first card stands for all of it."""
        out, notes = self.out, self._alias("card")
        if value.kind != REFERENCE or value.op == "constant":
            return
        out.mark_card(self._object(holder) if holder else pointer, notes)

    def _lower_store_field(self, node: Node) -> None:
        (holder, value), field = node.args, node.info
        pointer = self._object(holder, field.offset)
        self.out.store(field.letter, pointer, self._text(value), notes=self._alias(field))
        self._mark_card(value, holder, pointer)

    def _element(self, array: Node, index: Node, letter: str) -> str:
        out = self.out
        wide = (
            self._text(index)
            if index.kind == "J"
            else out.value(f"zext nneg i32 {self._text(index)} to i64")
        )
        size, first = BYTES_OF_LETTER[letter], self._object(array, lib.ARRAY_BASE)
        return out.value(f"getelementptr inbounds [{size} x i8], ptr {first}, i64 {wide}")

    def _lower_load_element(self, node: Node) -> str:
        return self.out.load(
            node.info,
            self._element(node.args[0], node.args[1], node.info),
            notes=self._alias(node.info),
        )

    def _lower_store_element(self, node: Node) -> None:
        array, index, _, value = node.args
        pointer = self._element(array, index, node.info)
        self.out.store(node.info, pointer, self._text(value), notes=self._alias(node.info))
        self._mark_card(value, None, pointer)

    def _lower_copy(self, node: Node) -> None:
        source, start, target, to, length = node.args
        out, letter = self.out, node.info
        size = out.expand(
            ["zext nneg i32 {0} to i64", f"mul nuw i64 {{a}}, {BYTES_OF_LETTER[letter]}"],
            [self._text(length)],
        )
        pointer = self._element(target, to, letter)
        arguments = f"ptr {pointer}, ptr {self._element(source, start, letter)}, i64 {size}"
        out.emit(f"call void @llvm.memmove.p0.p0.i64({arguments}, i1 false){self._alias(letter)}")
        if letter == REFERENCE:
            out.runtime_call(
                "mark_cards",
                "i32",
                ("ptr", pointer),
                ("i64", size),
                attributes="willreturn memory(inaccessiblemem: write)",
            )

    def _raw_pointer(self, node: Node) -> str:
        return self._object(node.args[0], self._text(node.args[1]))

    def _lower_read_raw(self, node: Node) -> str:
        return self.out.load(node.info, self._raw_pointer(node), is_aligned=False)

    def _lower_load_raw(self, node: Node) -> str:
        return self.out.load(node.info.letter, self._raw_pointer(node), node.info.order)

    def _lower_store_raw(self, node: Node) -> None:
        pointer, (letter, order, _) = self._raw_pointer(node), node.info
        self.out.store(letter, pointer, self._text(node.args[2]), order, is_aligned=bool(order))
        self._mark_card(node.args[2], None, pointer)

    def _lower_atomic(self, node: Node) -> str:
        out, pointer, (letter, operation) = self.out, self._raw_pointer(node), node.info
        t, operands = TYPES[letter], [self._text(arg) for arg in node.args[2:]]
        if len(operands) == 1:
            result = out.value(f"atomicrmw {operation} ptr {pointer}, {t} {operands[0]} seq_cst")
        else:
            pair = out.value(
                f"cmpxchg ptr {pointer}, {t} {operands[0]}, {t} {operands[1]} seq_cst seq_cst"
            )
            result = out.value(f"extractvalue {{{t}, i1}} {pair}, {int(operation == 'set')}")
        self._mark_card(node.args[-1], None, pointer)
        return self._widened(result) if operation == "set" else result

    def _lower_fence(self, node: Node) -> None:
        self.out.emit(f"fence {node.info}")

    def _lower_publish(self, node: Node) -> None:
        self.out.emit("fence release")

    def _lower_allocate(self, node: Node) -> str:
        out, (klass, length, *values) = self.out, node.args
        arguments = self._typed(klass), self._typed(length)

        def slowly() -> str:
            if not node.state:
                made = (
                    self._slow_call(node, "new_array", *arguments)
                    if klass.info.element
                    else self._slow_call(node, "new_instance", arguments[0])
                )
                self._exits.fail_if_zero(made)
                return made
            assert node.position
            made = self._slow_call(node, "try_allocate", *arguments)
            check = Check(True, lib.TRAP_OUT_OF_MEMORY, node.position)
            self._exits.trap_if(out.value(f"icmp eq i32 {made}, 0"), node.state, check)
            return made

        pointer = self._heap.allocate(klass.info, self._text(klass), self._text(length), slowly)
        for (offset, letter), value in zip(node.info.places, values, strict=True):
            out.store(letter, out.offset(pointer, offset), self._text(value), notes=NOT_OF_BUFFER)
        out.emit("fence release")
        return out.expand(
            [
                "ptrtoint ptr {0} to i64",
                f"lshr exact i64 {{a}}, {lib.REFERENCE_SHIFT}",
                "trunc nuw i64 {b} to i32",
            ],
            [pointer],
        )

    def _lower_guard(self, node: Node) -> None:
        assert node.state
        failure = "eq" if node.info.expected else "ne"
        has_failed = self.out.value(f"icmp {failure} i32 {self._text(node.args[0])}, 0")
        self._exits.trap_if(has_failed, node.state, node.info)

    def _is_clear(self) -> str:
        """Whether the stack has room. To stop a thread, the runtime raises its limit."""
        out = self.out
        here = out.expand(["call ptr @llvm.frameaddress.p0(i32 0)", "ptrtoint ptr {a} to i64"], [])
        return out.value(
            f"icmp uge i64 {here}, {out.value('load volatile i64, ' + thread_field('stack_limit'))}"
        )

    def _lower_poll(self, node: Node) -> None:
        self._heap.unless(self._is_clear(), lambda: self._slow_call(node, "safepoint_poll"))

    def _lower_check_stack(self, node: Node) -> None:
        def slowly() -> None:
            self._exits.fail_if_zero(
                self.out.value(f"and i32 {self._slow_call(node, 'check_stack')}, 1")
            )

        # The reserve below the limit has room for a method that calls nothing.
        if any(each.op in ("call", "runtime_call") for each in self._bases):
            self._heap.unless(self._is_clear(), slowly)

    def _lower_call(self, node: Node) -> str:
        out, (method, *arguments) = self.out, node.args
        words = [out.to_word(argument.kind, self._text(argument)) for argument in arguments]
        word, exception = out.call_java(
            out.symbol(self._facts.name(method.info))
            if method.op == "record"
            else out.record_pointer(self._text(method)),
            words,
            node.kind,
            self._safepoint(node),
            "unordered",
        )
        self._exceptions[node] = exception
        if not node.info:
            self._exits.unwind_unless_null(exception)
        return out.from_word(node.kind, word)

    def _lower_exception(self, node: Node) -> str:
        return self._exceptions[node.args[0]]

    def _lower_runtime_call(self, node: Node) -> str:
        arguments = [self._typed(arg) for arg in node.args]
        return self.out.runtime_call(
            node.info, TYPES[node.kind], *arguments, suffix=self._safepoint(node)
        )

    def _lower_read_call(self, node: Node) -> str:
        return self.out.runtime_call(
            node.info,
            TYPES[node.kind],
            *map(self._typed, node.args),
            attributes="willreturn memory(read)",
        )

    def _lower_kernel(self, node: Node) -> str:
        kernel, args = KERNELS[node.info], iter(node.args)
        operands = [
            f"ptr {self._object(arg, self._text(next(args)))}"
            if arg.kind == REFERENCE
            else f"i64 {self._text(arg)}"
            for arg in args
        ]
        self.out.unit.declarations |= kernel.definitions
        return self.out.value(f"call i64 @{kernel.symbol}({', '.join(operands)})")

    _lower_writing_kernel = _lower_kernel

    def _lower_enter_monitor(self, node: Node) -> None:
        if node.info:
            self._heap.reenter_monitor(self._text(node.args[0]))
            return
        self._heap.enter_monitor(
            self._text(node.args[0]),
            lambda: self._slow_call(node, "monitor_enter", self._typed(node.args[0])),
        )

    def _lower_exit_monitor(self, node: Node) -> None:
        self._heap.exit_monitor(self._text(node.args[0]), bool(node.info))

    def _lower_jump(self, node: Node) -> None:
        self.out.emit("br " + _label(_successors(node)[0]))

    def _lower_branch(self, node: Node) -> None:
        ways = _successors(node)
        labels = ", ".join(map(_label, ways))
        weights = self._heap.metadata.weights([way.frequency for way in ways])
        self.out.emit(f"br i1 {self._is_true(node.args[0])}, {labels}{weights}")

    def _lower_switch(self, node: Node) -> None:
        ways, targets = _successors(node), [0, *(number for _, number in node.info)]
        shares = Counter(targets)
        weights = self._heap.metadata.weights(
            [ways[each].frequency / shares[each] for each in targets]
        )
        cases = " ".join(f"i32 {case}, {_label(ways[number])}" for case, number in node.info)
        key = self._text(node.args[0])
        self.out.emit(
            f"switch i32 {key}, {_label(ways[0])} [{cases}]{weights if node.info else ''}"
        )

    def _lower_return(self, node: Node) -> None:
        word = (
            "undef"
            if self._result == VOID
            else self.out.to_word(self._result, self._text(node.args[0]))[1]
        )
        self.out.return_pair(self._result, word, "0")

    def _lower_throw(self, node: Node) -> None:
        self.out.return_pair(self._result, "undef", self._text(node.args[0]))

    def _lower_unreachable(self, node: Node) -> None:
        self.out.emit("unreachable")


# An operation without a lowering fails here, at import.
_LOWERINGS: dict[str, Callable[[Lowering, Node], str | None]] = {
    op: getattr(Lowering, "_lower_" + op) for op in EFFECTS if op not in _UNLOWERED
}
