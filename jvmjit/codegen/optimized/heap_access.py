"""The inline fast paths of optimised code: type checks, dispatch, allocation and monitors."""

from collections.abc import Callable

from jvmjit._runtime import lib
from jvmjit.records.views import ClassView, MethodView

from ..function import FunctionBuilder, offset_of

LIKELY, UNLIKELY = ", !prof !1", ", !prof !2"
# The first values of a new object belong to no alias class, but are apart from the buffer's limits.
_OF_BUFFER, NOT_OF_BUFFER = ", !alias.scope !5", ", !noalias !5"
_READS_RECORDS = "willreturn memory(none)"  # what it reads never changes
_BLOCKED_THREADS = (
    f"inttoptr(i64 {lib.ARENA_START + offset_of('Journal', 'blocked_thread_count')} to ptr)"
)

_LOCK_ENTRY_SIZE = 8
_LOW_HALF_EQUALS = "trunc i64 {0} to i32", "icmp eq i32 {a}, {1}"

Way = Callable[[], object]  # emits the code on one side of a branch, and returns its value, if any


class Metadata:
    """Branch weights, and alias classes: accesses in different ones never overlap."""

    def __init__(self) -> None:
        self.lines = [
            '!0 = !{!"java"}',
            '!1 = !{!"branch_weights", i32 100000, i32 1}',
            '!2 = !{!"branch_weights", i32 1, i32 100000}',
            '!3 = !{!"allocation"}',
            '!4 = !{!"buffer", !3}',
            "!5 = !{!4}",
        ]
        self.tags: dict[object, str] = {}

    def add(self, contents: str) -> str:
        name = f"!{len(self.lines)}"
        self.lines.append(f"{name} = !{{{contents}}}")
        return name

    def alias(self, place: object) -> str:
        if place not in self.tags:
            node = self.add(f'!"place{len(self.tags)}", !0, i64 0')
            self.tags[place] = ", !tbaa " + self.add(f"{node}, {node}, i64 0")
        return self.tags[place]

    def weights(self, frequencies: list[float]) -> str:
        total = sum(frequencies) or 1
        return ", !prof " + self.add(
            '!"branch_weights", '
            + ", ".join(f"i32 {int(each / total * 1e6) + 1}" for each in frequencies)
        )


def thread_field(name: str) -> str:
    return (
        f"ptr addrspace(256) inttoptr(i64 {offset_of('ThreadState', name)} to ptr addrspace(256))"
    )


class HeapAccess:
    def __init__(self, out: FunctionBuilder) -> None:
        self.out = out
        self.metadata = Metadata()

    def _fork(
        self, condition: str, if_true: Way | None, if_false: Way, note: str
    ) -> list[tuple[object, str]]:
        """Emits both ways, and goes on where they meet. Returns each one's value and last label."""
        out = self.out
        slow, done = out.new_label("slow"), out.new_label()
        fast = out.new_label() if if_true else done
        out.emit(f"br i1 {condition}, label %{fast}, label %{slow}{note}")
        ends: list[tuple[object, str]] = []
        for label, way in (fast, if_true), (slow, if_false):
            if way:
                out.start(label)
                ends.append((way(), out.label))
                out.emit(f"br label %{done}")
        out.start(done)
        return ends

    def unless(self, condition: str, otherwise: Way, note: str = LIKELY) -> None:
        self._fork(condition, None, otherwise, note)

    def either(
        self, condition: str, llvm_type: str, usual: str | Way, otherwise: Way, note: str = LIKELY
    ) -> str:
        """`usual` if the condition holds, and else what `otherwise` gives."""
        if isinstance(usual, str):
            ends = [(usual, self.out.label), *self._fork(condition, None, otherwise, note)]
        else:
            ends = self._fork(condition, usual, otherwise, note)
        inputs = ", ".join(f"[{value}, %{label}]" for value, label in ends)
        return self.out.value(f"phi {llvm_type} {inputs}")

    def record_field(self, record: str, offset: int | str, letter: str) -> str:
        out = self.out
        return out.load(
            letter,
            out.offset(out.record_pointer(record), offset),
            notes=self.metadata.alias("record"),
        )

    def class_of(self, reference: str) -> str:
        return self.out.load(
            "I", self.out.object_pointer(reference), notes=self.metadata.alias("header")
        )

    def _itable(self, klass: str, interface: ClassView) -> str:
        """The cache's entry, as one word since another thread may replace it."""
        out = self.out
        offset = offset_of("Class", "itable_cache") + 8 * (
            interface.record.key.low % lib.ITABLE_CACHE_SIZE
        )
        return out.load(
            "J",
            out.offset(out.record_pointer(klass), offset),
            "unordered",
            self.metadata.alias("record"),
        )

    def is_subtype(self, klass: str, target: str, known: ClassView | None) -> str:
        out, display = self.out, offset_of("Class", "display")

        def ask_runtime() -> str:
            answer = out.runtime_call(
                "class_is_subtype",
                "i32",
                ("i32", klass),
                ("i32", target),
                attributes=_READS_RECORDS,
            )
            return out.value(f"icmp ne i32 {answer}, 0")

        if known and known.is_final:
            return out.value(f"icmp eq i32 {klass}, {target}")
        if known and known.record.depth < lib.DISPLAY_SIZE:
            above = self.record_field(klass, display + 4 * known.record.depth, "I")
            return out.value(f"icmp eq i32 {above}, {target}")
        if known and known.is_interface:

            def ask_filter() -> str:
                bits = self.record_field(klass, offset_of("Class", "interface_bits"), "J")
                is_absent = out.expand(
                    [
                        f"lshr i64 {{0}}, {known.record.key.low % 64}",
                        "and i64 {a}, 1",
                        "icmp eq i64 {b}, 0",
                    ],
                    [bits],
                )
                return self.either(is_absent, "i1", "false", ask_runtime)

            is_cached = out.expand(_LOW_HALF_EQUALS, [self._itable(klass, known), target])
            return self.either(is_cached, "i1", "true", ask_filter, "")
        depth = self.record_field(target, offset_of("Class", "depth"), "I")
        slot = [
            f"call i32 @llvm.umin.i32(i32 {{0}}, i32 {lib.DISPLAY_SIZE - 1})",
            "zext i32 {a} to i64",
            "shl i64 {b}, 2",
            f"add i64 {{c}}, {display}",
        ]
        above = self.record_field(klass, out.expand(slot, [depth]), "I")
        return self.either(out.value(f"icmp eq i32 {above}, {target}"), "i1", "true", ask_runtime)

    def select(self, klass: str, resolved: MethodView, method: str, holder: str) -> str:
        out = self.out

        def ask_runtime() -> str:
            return out.runtime_call(
                "selected_method", "i32", ("i32", klass), ("i32", method), attributes=_READS_RECORDS
            )

        if resolved.record.slot != lib.NO_SLOT:
            return self.record_field(
                klass, offset_of("Class", "vtable") + 4 * resolved.record.slot, "I"
            )
        if resolved.is_bound:
            return ask_runtime()
        entry = self._itable(klass, resolved.holder)

        def read_itable() -> str:
            table = out.expand(["lshr i64 {0}, 32", "trunc i64 {a} to i32"], [entry])
            found = self.record_field(table, 4 * resolved.declared.index, "I")
            out.emit(f"call void @llvm.assume(i1 {out.value(f'icmp ne i32 {found}, 0')})")
            return found

        is_hit = out.expand(_LOW_HALF_EQUALS, [entry, holder])
        return self.either(is_hit, "i32", read_itable, ask_runtime)

    def allocate(self, made: ClassView, klass: str, length: str, slowly: Callable[[], str]) -> str:
        """The address of a new object. Its memory is zero already."""
        out, thread = self.out, self.metadata.alias("thread") + _OF_BUFFER
        size = str(made.record.instance_size)
        if made.element:
            shift = made.record.element_shift
            size = out.expand(
                [
                    "zext i32 {0} to i64",
                    f"shl i64 {{a}}, {shift}",
                    f"add i64 {{b}}, {lib.ARRAY_BASE + 7}",
                    "and i64 {c}, -8",
                ],
                [length],
            )
        top = out.value(f"load i64, {thread_field('allocation_top')}{thread}")
        end = out.value(f"add i64 {top}, {size}")
        limit = out.value(f"load i64, {thread_field('allocation_end')}{thread}")
        fits = out.expand(
            [
                "icmp ule i64 {0}, {1}",
                f"icmp ult i64 {{2}}, {lib.LARGE_OBJECT_SIZE}",
                "and i1 {a}, {b}",
            ],
            [end, limit, size],
        )

        def bump() -> str:
            out.emit(f"store i64 {end}, {thread_field('allocation_top')}{thread}")
            pointer = out.value(f"inttoptr i64 {top} to ptr")
            out.store("I", pointer, klass, notes=self.metadata.alias("header"))
            if made.element:
                place = out.offset(pointer, lib.ARRAY_LENGTH_OFFSET)
                out.store("I", place, length, notes=self.metadata.alias("length"))
            return pointer

        return self.either(fits, "ptr", bump, lambda: out.object_pointer(slowly()))

    def _mark_word(self, reference: str) -> str:
        return self.out.offset(self.out.object_pointer(reference), lib.MARK_OFFSET)

    def enter_monitor(self, reference: str, slowly: Callable[[], str]) -> None:
        out = self.out
        lock = self._mark_word(reference)
        top = out.value(f"load ptr, {thread_field('lock_top')}")
        look, attempt, taken, push, slow, done = (out.new_label() for _ in range(6))
        end = out.value("load ptr, " + thread_field("lock_end"))
        out.emit(
            f"br i1 {out.value(f'icmp ult ptr {top}, {end}')}, label %{look}, label %{slow}{LIKELY}"
        )
        out.start(look)
        is_free = out.expand(
            ["load atomic i8, ptr {0} monotonic, align 1", "icmp eq i8 {a}, 0"], [lock]
        )
        out.emit(f"br i1 {is_free}, label %{attempt}, label %{taken}")
        out.start(attempt)
        is_ours = out.expand(
            ["cmpxchg ptr {0}, i8 0, i8 1 seq_cst monotonic", "extractvalue {{i8, i1}} {a}, 1"],
            [lock],
        )
        first = self._lock_entry(reference, False)
        out.emit(f"br i1 {is_ours}, label %{push}, label %{slow}{LIKELY}")
        out.start(taken)
        is_held = "false"
        for depth in range(1, lib.INSPECTED_LOCKS + 1):
            is_held = out.expand(
                ["load i32, ptr {0}", "icmp eq i32 {a}, {1}", "or i1 {b}, {2}"],
                [out.offset(top, -_LOCK_ENTRY_SIZE * depth), reference, is_held],
            )
        again = self._lock_entry(reference, True)
        out.emit(f"br i1 {is_held}, label %{push}, label %{slow}{LIKELY}")
        out.start(push)
        self._push_lock(top, out.value(f"phi i64 [{first}, %{attempt}], [{again}, %{taken}]"))
        out.emit(f"br label %{done}")
        out.start(slow)
        slowly()
        out.emit(f"br label %{done}")
        out.start(done)

    def _lock_entry(self, reference: str, is_reentered: bool) -> str:
        return self.out.expand(
            ["zext i32 {0} to i64", f"or i64 {{a}}, {is_reentered << lib.LOCK_REENTERED_BIT}"],
            [reference],
        )

    def _push_lock(self, top: str, entry: str) -> None:
        self.out.emit(f"store i64 {entry}, ptr {top}")
        self.out.emit(
            f"store ptr {self.out.offset(top, _LOCK_ENTRY_SIZE)}, {thread_field('lock_top')}"
        )

    def reenter_monitor(self, reference: str) -> None:
        """The lock stack has room beyond its end for those that one frame can add like this."""
        self._push_lock(
            self.out.value(f"load ptr, {thread_field('lock_top')}"),
            self._lock_entry(reference, True),
        )

    def _unlock(self, reference: str) -> None:
        out = self.out
        out.store("B", self._mark_word(reference), "0", "release")
        out.emit('fence syncscope("singlethread") seq_cst')
        blocked = out.load("I", _BLOCKED_THREADS, "monotonic")
        self.unless(
            out.value(f"icmp eq i32 {blocked}, 0"),
            lambda: out.runtime_call("wake_entering", "i32", ("i32", reference)),
        )

    def exit_monitor(self, reference: str, is_reentered: bool) -> None:
        out = self.out
        top = out.offset(out.value(f"load ptr, {thread_field('lock_top')}"), -_LOCK_ENTRY_SIZE)
        entry = out.value(f"load i64, ptr {top}")

        def pop() -> None:
            out.emit(f"store ptr {top}, {thread_field('lock_top')}")
            if not is_reentered:
                is_held_below = out.value(f"icmp uge i64 {entry}, {1 << lib.LOCK_REENTERED_BIT}")
                self.unless(is_held_below, lambda: self._unlock(reference), "")

        def ask_runtime() -> str:
            return out.runtime_call("monitor_exit", "i32", ("i32", reference))

        self._fork(out.expand(_LOW_HALF_EQUALS, [entry, reference]), pop, ask_runtime, LIKELY)

    def identity_hash(self, reference: str) -> str:
        out = self.out
        mark = out.load("I", self._mark_word(reference), "monotonic")
        known = out.value(f"lshr i32 {mark}, {lib.HASH_SHIFT}")
        attributes = "willreturn memory(inaccessiblemem: readwrite)"
        return self.either(
            out.value(f"icmp ne i32 {known}, 0"),
            "i32",
            known,
            lambda: out.runtime_call(
                "identity_hash", "i32", ("i32", reference), attributes=attributes
            ),
        )
