"""Builds one-method classes from short listings, such as `iload 0; ifeq end; end: return`."""

from collections import defaultdict

from jvmjit.frontend.classfile import Access
from jvmjit.frontend.classwriter import ClassWriter, CodeWriter, Label, u2
from jvmjit.frontend.opcodes import BY_NAME

_ITEMS = {"top": 0, "I": 1, "F": 2, "D": 3, "J": 4, "null": 5, "this": 6}
_FULL_FRAME = b"\xff"


def _qualify(name: str) -> str:
    return name if "/" in name or name[0] == "[" or name == "Sample" else f"java/lang/{name}"


def _types(code: CodeWriter, names: list[str]) -> bytes:
    def item(name: str) -> bytes:
        if name in _ITEMS:
            return bytes([_ITEMS[name]])
        if name.startswith("new@"):
            return b"\x08" + u2(int(name.removeprefix("new@")))
        return b"\x07" + u2(code.pool.class_(_qualify(name)))

    return u2(len(names)) + b"".join(map(item, names))


def _emit(code: CodeWriter, labels: dict[str, Label], name: str, operands: list[str]) -> None:
    layout = BY_NAME[name].operands
    if name == "ldc":
        code.push(operands[0])
    elif layout in ("branch", "far_branch"):
        code.emit(name, labels[operands[0]])
    elif layout == "switch":
        default, *cases = (labels[operand] for operand in operands)
        code.emit(name, dict(enumerate(cases)), default)
    elif len(operands) == 3:
        code.with_member(name, _qualify(operands[0]), *operands[1:])
    elif layout in ("pool", "dimensions"):
        code.emit(name, code.pool.class_(_qualify(operands[0])), *map(int, operands[1:]))
    else:
        code.emit(name, *map(int, operands))


def assemble(
    listing: str, method: str = "run()V", version: int = 69, parent: str = "Object"
) -> bytes:
    """The class `Sample`, with an int field `count` and four words of stack and of locals.

    Besides instructions there are `frame LOCALS | STACK`, `catch START END TARGET [CLASS]`,
    `bytes HEX` and `stackmap HEX`. The method is static if its name is `run`.
    """
    writer = ClassWriter("Sample", _qualify(parent), version=version)
    writer.add_field(0, "count", "I")
    name, descriptor = method.replace("(", " (").split()
    code = writer.add_method(Access.STATIC if name == "run" else 0, name, descriptor)
    code.max_stack = code.max_locals = 4
    labels: dict[str, Label] = defaultdict(Label)
    frames, previous = [], -1
    for line in listing.split("; "):
        label, _, statement = line.rpartition(":")
        if label:
            code.place(labels[label.strip()])
        verb, *operands = statement.split()
        if verb == "frame":
            parts = [_types(code, part.split()) for part in " ".join(operands).split("|")]
            frames.append(_FULL_FRAME + u2(len(code.bytecode) - previous - 1) + b"".join(parts))
            previous = len(code.bytecode)
        elif verb == "catch":
            start, end, target = (labels[operand] for operand in operands[:3])
            code.add_handler(start, end, target, *map(_qualify, operands[3:]))
        elif verb == "bytes":
            code.bytecode += bytes.fromhex("".join(operands))
        elif verb == "stackmap":
            code.attributes.append(("StackMapTable", bytes.fromhex("".join(operands))))
        else:
            _emit(code, labels, verb, operands)
    if frames:
        code.attributes.append(("StackMapTable", u2(len(frames)) + b"".join(frames)))
    return writer.to_bytes()
