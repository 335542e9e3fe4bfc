"""Writes class files (JVMS 4). It checks nothing, so tests can write faulty ones too.

    writer = ClassWriter("Answer")
    code = writer.add_method(Access.STATIC, "get", "()I")
    code.emit("bipush", 42).emit("ireturn")
    data = writer.to_bytes()

A count, length or offset that does not fit its field raises OverflowError.
"""

import struct
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from .classfile import MAGIC, NEWEST_VERSION, Access, Tag, encode_text
from .descriptors import KIND_OF_LETTER, signature, words
from .opcodes import BY_NAME, KIND_OF_PREFIX, NO_FALL_THROUGH, OPCODES, SHUFFLES, Opcode

RawAttribute = tuple[str, bytes]

_PREFIX_OF_KIND = {kind: prefix for prefix, kind in KIND_OF_PREFIX.items()} | {"V": ""}


def u2(*values: int) -> bytes:
    return b"".join([value.to_bytes(2) for value in values])


def _table(items: Sequence[bytes]) -> bytes:
    return u2(len(items)) + b"".join(items)


def _split_into_surrogates(text: str) -> str:
    units = text.encode("utf-16-le", "surrogatepass")
    return "".join(map(chr, struct.unpack(f"<{len(units) // 2}H", units)))


class PoolWriter:
    """Each method returns the index of its entry, adding the entry if it is new."""

    def __init__(self) -> None:
        self._indexes: dict[bytes, int] = {}
        self._count = 1
        self.bootstraps: list[bytes] = []
        self.descriptors: dict[int, str] = {}  # of members and call sites, for their stack effects

    def raw(self, tag: int, body: bytes) -> int:
        entry = bytes((tag,)) + body
        index = self._indexes.get(entry)
        if index is None:
            index = self._indexes[entry] = self._count
            self._count += 2 if tag in (Tag.LONG, Tag.DOUBLE) else 1
        return index

    def text(self, text: str) -> int:
        data = encode_text(text if text.isascii() else _split_into_surrogates(text))
        return self.raw(Tag.UTF8, u2(len(data)) + data)

    def integer(self, value: int) -> int:
        return self.raw(Tag.INTEGER, value.to_bytes(4, signed=True))

    def long(self, value: int) -> int:
        return self.raw(Tag.LONG, value.to_bytes(8, signed=True))

    def single(self, value: float) -> int:
        """A constant of Java's type `float`."""
        return self.raw(Tag.FLOAT, struct.pack(">f", value))

    def double(self, value: float) -> int:
        return self.raw(Tag.DOUBLE, struct.pack(">d", value))

    def string(self, text: str) -> int:
        return self.raw(Tag.STRING, u2(self.text(text)))

    def class_(self, name: str) -> int:
        return self.raw(Tag.CLASS, u2(self.text(name)))

    def name_and_type(self, name: str, descriptor: str) -> int:
        return self.raw(Tag.NAME_AND_TYPE, u2(self.text(name), self.text(descriptor)))

    def field(self, owner: str, name: str, descriptor: str) -> int:
        return self._typed(Tag.FIELD, self.class_(owner), name, descriptor)

    def method(self, owner: str, name: str, descriptor: str, interface: bool = False) -> int:
        tag = Tag.INTERFACE_METHOD if interface else Tag.METHOD
        return self._typed(tag, self.class_(owner), name, descriptor)

    def method_handle(self, reference_kind: int, member: int) -> int:
        return self.raw(Tag.METHOD_HANDLE, bytes((reference_kind,)) + u2(member))

    def method_type(self, descriptor: str) -> int:
        return self.raw(Tag.METHOD_TYPE, u2(self.text(descriptor)))

    def dynamic(self, handle: int, arguments: Sequence[int], name: str, descriptor: str) -> int:
        """A call site if `descriptor` is a method's, else a dynamic constant."""
        bootstrap = u2(handle, len(arguments), *arguments)
        if bootstrap not in self.bootstraps:
            self.bootstraps.append(bootstrap)
        tag = Tag.INVOKE_DYNAMIC if descriptor.startswith("(") else Tag.DYNAMIC
        return self._typed(tag, self.bootstraps.index(bootstrap), name, descriptor)

    def _typed(self, tag: int, first_field: int, name: str, descriptor: str) -> int:
        index = self.raw(tag, u2(first_field, self.name_and_type(name, descriptor)))
        self.descriptors[index] = descriptor
        return index

    def attributes(self, attributes: Iterable[RawAttribute]) -> bytes:
        return _table(
            [u2(self.text(name)) + len(data).to_bytes(4) + data for name, data in attributes]
        )

    def to_bytes(self) -> bytes:
        return u2(self._count) + b"".join(self._indexes)


class Label:
    """A place in the code. `bci` is set by `CodeWriter.place`."""

    bci: int


class _Jump(NamedTuple):
    origin: int  # of the instruction
    position: int  # of its offset
    size: int
    target: Label


class _Step(NamedTuple):
    stack_change: int
    next: int | None
    targets: Sequence[Label]
    pushed_for_targets: int


_FIXED_STACK_CHANGES = {
    **{op.name: words(op.pushes) - words(op.pops) for op in OPCODES if op.pops != "*"},
    **{name: len(order) - taken for name, (taken, order) in SHUFFLES.items()},
    "ldc": 1,
    "ldc_w": 1,
    "ldc2_w": 2,
    "jsr": 0,
    "jsr_w": 0,
    "wide": 0,
}
_OPERAND_SIZES = {"byte": 1, "short": 2, "array_type": 1, "short_pool": 1, "pool": 2}


class CodeWriter:
    """A method's code. `max_stack` and `max_locals` are worked out unless they are set."""

    def __init__(self, pool: PoolWriter, argument_words: int) -> None:
        self.pool = pool
        self.bytecode = bytearray()
        self.attributes: list[RawAttribute] = []
        self.max_stack: int | None = None
        self.max_locals: int | None = None
        self._locals_used = argument_words
        self._jumps: list[_Jump] = []
        self._steps: dict[int, _Step] = {}
        self._handlers: list[tuple[Label, Label, Label, int]] = []

    def emit(self, name: str, operand: Any = None, extra: Any = 0) -> "CodeWriter":
        """Add an instruction, in its `wide` or `ldc_w` form if the operand needs that.

        `operand` is a number, a pool index or a Label; for a switch, a dict from value to Label.
        `extra` is iinc's increment, multianewarray's dimensions or a switch's default Label.
        """
        opcode = BY_NAME["ldc_w" if name == "ldc" and operand > 0xFF else name]
        code, bci, layout = self.bytecode, len(self.bytecode), opcode.operands
        first_jump = len(self._jumps)
        code.append(opcode.code)
        if size := _OPERAND_SIZES.get(layout):
            code += operand.to_bytes(size, signed=layout in ("byte", "short"))
        elif layout in ("local", "increment"):
            self._write_local(opcode, operand, extra)
        elif layout in ("branch", "far_branch"):
            self._write_jump(bci, operand, 2 if layout == "branch" else 4)
        elif layout == "switch":
            self._write_switch(bci, name, operand, extra)
        elif layout == "interface":
            count = 1 + words(signature(self.pool.descriptors[operand]).parameter_kinds)
            code += u2(operand) + bytes((count, 0))
        elif layout == "dynamic":
            code += u2(operand, 0)
        elif layout == "dimensions":
            code += u2(operand) + extra.to_bytes(1)
        elif opcode.general != opcode.name:
            self._use_local(opcode, opcode.implied)
        is_subroutine_call = opcode.general == "jsr"
        self._steps[bci] = _Step(
            self._stack_change(opcode.name, operand, extra),
            len(code) if is_subroutine_call or opcode.general not in NO_FALL_THROUGH else None,
            [jump.target for jump in self._jumps[first_jump:]],
            is_subroutine_call,
        )
        return self

    def place(self, label: Label | None = None) -> Label:
        """Put a label, by default a new one, before the next instruction."""
        label = label or Label()
        label.bci = len(self.bytecode)
        return label

    def add_handler(self, start: Label, end: Label, target: Label, caught: str = "") -> None:
        self._handlers.append((start, end, target, self.pool.class_(caught) if caught else 0))

    def load(self, descriptor: str, local: int) -> "CodeWriter":
        return self._access_local("load", descriptor, local)

    def store(self, descriptor: str, local: int) -> "CodeWriter":
        return self._access_local("store", descriptor, local)

    def return_(self, descriptor: str) -> "CodeWriter":
        return self.emit(_PREFIX_OF_KIND[KIND_OF_LETTER[descriptor[0]]] + "return")

    def push(self, value: int | str) -> "CodeWriter":
        if isinstance(value, str):
            return self.emit("ldc", self.pool.string(value))
        if 0 <= value <= 5:
            return self.emit(f"iconst_{value}")
        if -0x8000 <= value < 0x8000:
            return self.emit("bipush" if -0x80 <= value < 0x80 else "sipush", value)
        return self.emit("ldc", self.pool.integer(value))

    def with_class(self, name: str, class_name: str) -> "CodeWriter":
        return self.emit(name, self.pool.class_(class_name))

    def with_member(self, name: str, owner: str, member: str, descriptor: str) -> "CodeWriter":
        """A field access or a call. Only invokeinterface takes `owner` to be an interface."""
        if name.startswith("invoke"):
            is_interface = name == "invokeinterface"
            return self.emit(name, self.pool.method(owner, member, descriptor, is_interface))
        return self.emit(name, self.pool.field(owner, member, descriptor))

    def _access_local(self, verb: str, descriptor: str, local: int) -> "CodeWriter":
        name = _PREFIX_OF_KIND[KIND_OF_LETTER[descriptor[0]]] + verb
        return self.emit(f"{name}_{local}") if local < 4 else self.emit(name, local)

    def _use_local(self, opcode: Opcode, local: int) -> None:
        self._locals_used = max(self._locals_used, local + (2 if opcode.name[0] in "ld" else 1))

    def _write_local(self, opcode: Opcode, local: int, increment: int) -> None:
        self._use_local(opcode, local)
        size = 1 if local <= 0xFF and -0x80 <= increment < 0x80 else 2
        if size == 2:
            self.bytecode.insert(-1, BY_NAME["wide"].code)
        self.bytecode += local.to_bytes(size)
        if opcode.name == "iinc":
            self.bytecode += increment.to_bytes(size, signed=True)

    def _write_jump(self, origin: int, target: Label, size: int) -> None:
        self._jumps.append(_Jump(origin, len(self.bytecode), size, target))
        self.bytecode += bytes(size)

    def _write_switch(self, bci: int, name: str, cases: dict[int, Label], default: Label) -> None:
        self.bytecode += bytes(-len(self.bytecode) % 4)
        self._write_jump(bci, default, 4)
        if name == "tableswitch":
            low, high = min(cases), max(cases)
            self.bytecode += struct.pack(">ii", low, high)
            for value in range(low, high + 1):
                self._write_jump(bci, cases.get(value, default), 4)
        else:
            self.bytecode += len(cases).to_bytes(4)
            for value in sorted(cases):
                self.bytecode += value.to_bytes(4, signed=True)
                self._write_jump(bci, cases[value], 4)

    def _stack_change(self, name: str, operand: Any, extra: Any) -> int:
        if name in _FIXED_STACK_CHANGES:
            return _FIXED_STACK_CHANGES[name]
        if name == "multianewarray":
            return 1 - int(extra)
        receiver = not name.endswith(("static", "dynamic"))
        descriptor = self.pool.descriptors.get(operand, "V")
        if descriptor.startswith("("):
            called = signature(descriptor)
            return words(called.result_kind) - words(called.parameter_kinds) - receiver
        size = words(descriptor[0])
        return (size if name.startswith("get") else -size) - receiver

    def _deepest_stack(self) -> int:
        pending = [(0, 0), *[(target.bci, 1) for _, _, target, _ in self._handlers]]
        unvisited = dict(self._steps)
        deepest = 0
        while pending:
            bci, depth = pending.pop()
            deepest = max(deepest, depth)
            if step := unvisited.pop(bci, None):
                depth += step.stack_change
                pending += [(label.bci, depth + step.pushed_for_targets) for label in step.targets]
                if step.next is not None:
                    pending.append((step.next, depth))
        return deepest

    def to_bytes(self) -> bytes:
        """The body of the Code attribute."""
        for origin, position, size, target in self._jumps:
            offset = target.bci - origin
            self.bytecode[position : position + size] = offset.to_bytes(size, signed=True)
        max_stack = self._deepest_stack() if self.max_stack is None else self.max_stack
        max_locals = self._locals_used if self.max_locals is None else self.max_locals
        handlers = [
            u2(start.bci, end.bci, target.bci, caught)
            for start, end, target, caught in self._handlers
        ]
        code = len(self.bytecode).to_bytes(4) + self.bytecode
        attributes = self.pool.attributes(self.attributes)
        return u2(max_stack, max_locals) + code + _table(handlers) + attributes


class _Member(NamedTuple):
    access: int
    name: str
    descriptor: str
    attributes: Sequence[RawAttribute]
    code: CodeWriter | None = None


class ClassWriter:
    def __init__(
        self,
        name: str,
        super_name: str | None = "java/lang/Object",
        interfaces: Sequence[str] = (),
        access: int = Access.PUBLIC | Access.SUPER,
        version: int = NEWEST_VERSION,
        minor_version: int = 0,
    ) -> None:
        self.name = name
        self.pool = pool = PoolWriter()
        self.attributes: list[RawAttribute] = []
        self._header = MAGIC.to_bytes(4) + u2(minor_version, version)
        self._identity = u2(access, pool.class_(name), pool.class_(super_name) if super_name else 0)
        self._identity += u2(len(interfaces), *map(pool.class_, interfaces))
        self._fields: list[_Member] = []
        self._methods: list[_Member] = []

    def add_field(
        self, access: int, name: str, descriptor: str, attributes: Sequence[RawAttribute] = ()
    ) -> None:
        self._fields.append(_Member(access, name, descriptor, attributes))

    def add_method(
        self, access: int, name: str, descriptor: str, attributes: Sequence[RawAttribute] = ()
    ) -> CodeWriter:
        """The method gets a Code attribute only if something is written to the result."""
        receiver = not access & Access.STATIC
        code = CodeWriter(self.pool, words(signature(descriptor).parameter_kinds) + receiver)
        self._methods.append(_Member(access, name, descriptor, attributes, code))
        return code

    def _member_bytes(self, member: _Member) -> bytes:
        access, name, descriptor, attributes, code = member
        if code and code.bytecode:
            attributes = [("Code", code.to_bytes()), *attributes]
        names = self.pool.text(name), self.pool.text(descriptor)
        return u2(access, *names) + self.pool.attributes(attributes)

    def to_bytes(self) -> bytes:
        attributes = list(self.attributes)
        if self.pool.bootstraps:
            attributes.append(("BootstrapMethods", _table(self.pool.bootstraps)))
        body = _table([self._member_bytes(field) for field in self._fields])
        body += _table([self._member_bytes(method) for method in self._methods])
        body += self.pool.attributes(attributes)
        # The pool comes first in the file, but is complete only now.
        return self._header + self.pool.to_bytes() + self._identity + body
