"""Each shape is a class of its name with a `static int run(int)`, and any classes that it needs.

A shape's `size` is about how many bytes of code or table entries it has. `LARGEST` is the limit.
"""

from collections.abc import Callable, Iterator

from jvmjit.frontend.classfile import Access
from jvmjit.frontend.classwriter import ClassWriter, CodeWriter, Label, u2

LARGEST = 65_535
_STATIC = Access.PUBLIC | Access.STATIC
_INTERFACE = Access.PUBLIC | Access.INTERFACE | Access.ABSTRACT
_OBJECT = "java/lang/Object"
_ROOM = 60  # for what ends a method

Shape = Callable[["Subject"], None]
SHAPES: dict[str, Shape] = {}


class Subject:
    """Local 0 of `run` holds its argument, and at the end its result."""

    def __init__(self, name: str, size: int, has_stack_maps: bool) -> None:
        self.name, self.size = name, size
        self.writer = ClassWriter(name, version=52 if has_stack_maps else 49)
        self.others: list[ClassWriter] = []
        self.code = self.writer.add_method(_STATIC, "run", "(I)I")
        self._frames: dict[int, bytes] = {}

    def repeats(self, bytes_held_back: int = 0) -> Iterator[int]:
        """Counts until the code is full, if each round holds back so many bytes for later."""
        count = 0
        while len(self.code.bytecode) + count * bytes_held_back < self.size - _ROOM:
            yield count
            count += 1

    def target(self, label: Label | None = None, caught: str = "") -> Label:
        """Places a label that is reached with only local 0, and perhaps an exception."""
        label = self.code.place(label)
        self._frames[label.bci] = b"\7" + u2(self.writer.pool.class_(caught)) if caught else b""
        return label

    def mix(self) -> CodeWriter:
        """Moves the top of the stack into the result."""
        return self.code.emit("iload_0").push(31).emit("imul").emit("iadd").emit("istore_0")

    def new_class(self, suffix: object, parent: str = _OBJECT, *interfaces: str) -> ClassWriter:
        writer = ClassWriter(f"{self.name}{suffix}", parent, interfaces)
        code = writer.add_method(Access.PUBLIC, "<init>", "()V").emit("aload_0")
        code.with_member("invokespecial", parent, "<init>", "()V").emit("return")
        self.others.append(writer)
        return writer

    def new_interface(self, suffix: object, *parents: str) -> ClassWriter:
        self.others.append(ClassWriter(f"{self.name}{suffix}", _OBJECT, parents, _INTERFACE))
        return self.others[-1]

    def instantiate(self, name: str) -> CodeWriter:
        code = self.code.with_class("new", name).emit("dup")
        return code.with_member("invokespecial", name, "<init>", "()V")

    def finish(self) -> dict[str, bytes]:
        self.code.emit("iload_0").emit("ireturn")
        table, last = u2(len(self._frames)), -1
        for bci, item in self._frames.items():
            table, last = table + bytes([247 if item else 251]) + u2(bci - last - 1) + item, bci
        self.code.attributes.append(("StackMapTable", table))
        return {writer.name: writer.to_bytes() for writer in (self.writer, *self.others)}


def shape(function: Shape) -> Shape:
    SHAPES[function.__name__.title().replace("_", "")] = function
    return function


# These keep other locals or a stack across jumps, so they are left to the inferring verifier.
_WITHOUT_STACK_MAPS = {"LiveLocals", "Subroutines", "NestedLoops"}


def classes_of(name: str, size: int) -> dict[str, bytes]:
    subject = Subject(name, size, name not in _WITHOUT_STACK_MAPS)
    SHAPES[name](subject)
    return subject.finish()


@shape
def arithmetic(s: Subject) -> None:
    s.code.emit("iload_0")
    for n in s.repeats():
        s.code.push(3).emit("imul").emit("iload_0").emit(("iadd", "ixor")[n % 2])
    s.mix()


@shape
def branches(s: Subject) -> None:
    for n in s.repeats():
        s.code.emit("iload_0").push(n % 5 + 1).emit("iand").emit("ifeq", skip := Label())
        s.code.emit("iinc", 0, n % 99)
        s.target(skip)


@shape
def backward_jumps(s: Subject) -> None:
    """Its blocks run from the last to the first."""
    s.code.emit("goto_w", first := Label())
    before = s.target()
    s.code.emit("goto_w", end := Label())
    for n in s.repeats():
        label = s.target()
        s.code.emit("iinc", 0, n % 99).emit("goto", before)
        before = label
    s.target(first)
    s.code.emit("goto", before)
    s.target(end)


@shape
def nested_loops(s: Subject) -> None:
    heads = []
    for _ in s.repeats(bytes_held_back=12):
        heads.append(s.code.place())
        s.code.emit("iinc", 0, 1)
    for head in reversed(heads):
        s.code.emit("iload_0").emit("ifge", done := Label()).emit("goto_w", head).place(done)


@shape
def calls(s: Subject) -> None:
    s.writer.add_method(_STATIC, "next", "(I)I").emit("iload_0").push(1).emit("iadd").return_("I")
    s.code.emit("iload_0")
    for _ in s.repeats():
        s.code.with_member("invokestatic", s.name, "next", "(I)I")
    s.mix()


@shape
def array_initializer(s: Subject) -> None:
    s.code.push(s.size).with_class("anewarray", "java/lang/String")
    for n in s.repeats():
        s.code.emit("dup").push(n).push(f"text {n}").emit("aastore")
    s.code.emit("iload_0").emit("aaload").with_member("invokevirtual", _OBJECT, "hashCode", "()I")
    s.mix()


def _switch(s: Subject, name: str, keys: range) -> None:
    cases, end = {key: Label() for key in keys}, Label()
    s.code.emit("iload_0").push(keys.step * (len(keys) // 9)).emit("imul").emit(name, cases, end)
    for key, label in cases.items():
        s.target(label)
        s.code.push(key % 97 + 6).emit("ireturn")
    s.target(end)


@shape
def table_switch(s: Subject) -> None:
    _switch(s, "tableswitch", range((s.size - _ROOM) // 7))


@shape
def lookup_switch(s: Subject) -> None:
    _switch(s, "lookupswitch", range(0, (s.size - _ROOM) // 11 * 1000, 1000))


def _divide(s: Subject) -> None:
    s.code.push(99).emit("iload_0").push(3).emit("iand").emit("idiv")
    s.mix()


@shape
def try_blocks(s: Subject) -> None:
    for _ in s.repeats():
        start = s.code.place()
        _divide(s)
        s.code.emit("goto", done := Label())
        handler = s.target(caught="java/lang/ArithmeticException")
        s.code.add_handler(start, handler, handler, "java/lang/ArithmeticException")
        s.code.emit("pop").emit("iinc", 0, 1)
        s.target(done)


@shape
def catch_clauses(s: Subject) -> None:
    """Thousands of them for one block. Only the last one matches."""
    start = s.code.place()
    _divide(s)
    end = s.code.emit("goto_w", done := Label()).place()
    for n in s.repeats():
        s.code.add_handler(start, end, s.target(caught="java/lang/Error"), "java/lang/Error")
        s.code.emit("pop").emit("sipush", n).emit("ireturn")
    s.code.add_handler(start, end, s.target(caught="java/lang/Throwable"))
    s.code.emit("pop")
    s.target(done)


@shape
def subroutines(s: Subject) -> None:
    for _ in s.repeats():
        s.code.emit("jsr", routine := Label()).emit("goto", done := Label()).place(routine)
        s.code.emit("astore_1").emit("iinc", 0, 3).emit("ret", 1).place(done)


@shape
def last_local(s: Subject) -> None:
    """The frame is as large as it can be, and nearly all of it is unused."""
    s.code.max_stack = LARGEST
    for _ in s.repeats():
        s.code.push(7).emit("istore", LARGEST - 1).emit("iload", LARGEST - 1)
        s.mix().emit("iload_0").emit("ifeq", skip := Label())
        s.target(skip)


@shape
def live_locals(s: Subject) -> None:
    """Each holds an array, across all the allocations that follow."""
    slots = []
    for n in s.repeats(bytes_held_back=8):
        slots.append(1 + n * 3)
        s.code.push(n % 5).emit("newarray", 10).emit("astore", slots[-1])
        if n % 4 == 0:
            s.code.emit("iload_0").emit("ifeq", skip := Label()).place(skip)
    for slot in slots:
        s.code.emit("aload", slot).emit("arraylength").emit("iload_0").emit("iadd").emit("istore_0")


@shape
def deep_stack(s: Subject) -> None:
    depths = [s.code.push(n % 5).emit("newarray", 10) for n in s.repeats(bytes_held_back=4)]
    for _ in depths:
        s.code.emit("arraylength").emit("iload_0").emit("iadd").emit("istore_0")


@shape
def deep_copies(s: Subject) -> None:
    """Copies of a local wait on the stack, and are shuffled, while the local changes."""
    for n in s.repeats(bytes_held_back=2):
        s.code.emit("iload_0")
        if n % 2:
            s.code.emit("dup")
        else:
            s.code.push(n % 5).emit("swap")
        if n % 7 == 6:
            s.code.emit("iinc", 0, 1)
    for _ in range(2 * n + 1):
        s.code.emit("isub")
    s.mix()


@shape
def constants(s: Subject) -> None:
    indexes = [s.writer.pool.integer(n << 8) for n in range(s.size - 9)]
    s.code.emit("ldc", indexes[-1])
    s.mix()


@shape
def fields(s: Subject) -> None:
    names = [f"f{n}" for n in range(s.size // 8)]
    for name in names:
        for descriptor in "IJBSCFD":
            s.writer.add_field(_STATIC, name, descriptor)
    for n in s.repeats():
        s.code.emit("iload_0").with_member("putstatic", s.name, names[n % len(names)], "B")
        s.code.with_member("getstatic", s.name, names[n // 2 % len(names)], "B")
        s.mix()


@shape
def methods(s: Subject) -> None:
    holder = s.new_class("Holder")
    for n in range(s.size - 20):
        holder.add_method(Access.PUBLIC, f"m{n}", "()I").push(n % 30_000).emit("ireturn")
    s.instantiate(holder.name).with_member("invokevirtual", holder.name, f"m{n}", "()I")
    s.mix()


@shape
def arguments(s: Subject) -> None:
    descriptor = f"({'IJFD' * 42}III)I"
    code, slot = s.writer.add_method(_STATIC, "sum", descriptor).push(0), 0
    for n, letter in enumerate(descriptor[1:-2]):
        s.code.emit("iload_0").push(n).emit("iadd")
        code.push(3).emit("imul").load(letter, slot)
        if letter != "I":
            s.code.emit("i2" + (prefix := letter.lower().replace("j", "l")))
            code.emit(prefix + "2i")
        code.emit("iadd")
        slot += 2 if letter in "JD" else 1
    code.emit("ireturn")
    s.code.with_member("invokestatic", s.name, "sum", descriptor)
    s.mix()


@shape
def dimensions(s: Subject) -> None:
    for _ in range(254):
        s.code.push(1)
    s.code.emit("iload_0").emit("multianewarray", s.writer.pool.class_("[" * 255 + "I"), 255)
    for _ in range(254):
        s.code.push(0).emit("aaload")
    s.code.emit("arraylength")
    s.mix()


@shape
def superclasses(s: Subject) -> None:
    parent = _OBJECT
    for n in range(s.size // 64):
        writer = s.new_class(n, parent)
        writer.add_field(Access.PUBLIC, f"f{n}", "Ljava/lang/Object;")
        for name in "depth", f"m{n}":
            writer.add_method(Access.PUBLIC, name, "()I").push(n).emit("ireturn")
        parent = writer.name
    s.instantiate(parent).with_class("checkcast", f"{s.name}{n // 2}")
    s.code.with_member("invokevirtual", f"{s.name}0", "depth", "()I")
    s.mix()


@shape
def diamonds(s: Subject) -> None:
    """Each pair of interfaces extends the pair before, so there are 2^n paths to the first."""
    parents: list[str] = []
    for n in range(40):
        pair = [s.new_interface(f"{side}{n}", *parents) for side in "AB"]
        pair[0].add_method(Access.PUBLIC, "depth", "()I").push(n).emit("ireturn")
        parents = [each.name for each in pair]
    parent = s.new_class("Parent")
    parent.add_field(_STATIC, "inherited", "I")
    name = s.new_class("Last", parent.name, *parents).name
    s.instantiate(name).with_member("invokevirtual", name, "depth", "()I")
    s.code.with_member("getstatic", name, "inherited", "I").emit("iadd")
    s.mix()


@shape
def interfaces(s: Subject) -> None:
    each = [s.new_interface(n) for n in range(s.size // 16)]
    for n, interface in enumerate(each):
        interface.add_method(Access.PUBLIC, f"m{n}", "()I").push(n).emit("ireturn")
    s.instantiate(s.new_class("All", _OBJECT, *[interface.name for interface in each]).name)
    s.code.with_member("invokeinterface", each[-1].name, f"m{n}", "()I")
    s.mix()
