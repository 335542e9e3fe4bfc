"""Ways to damage bytes and class files. Each draws only on the generator that it is given."""

import struct
from collections import defaultdict
from collections.abc import Callable
from random import Random

from jvmjit.frontend.classfile import Attribute, Attributed, ClassFile, Code, Handler, Tag, parse
from jvmjit.frontend.classwriter import u2
from jvmjit.frontend.opcodes import BY_NAME, OPCODES, SHUFFLES, Opcode, decode

_EDGES = 0, 1, 2, 0x7F, 0x80, 0xFF, 0x100, 0x7FFF, 0x8000, 0xFFFF
_TEXTS = [
    *b"<init> <clinit> ()V (I)V (J)J ()Z (V)V I J Z V [I [V [[J L; La La/; [La.b; a/b a//b".split(),
    *b"/a a; a.b <a> 1a java/lang/Object java/lang/String java/lang/Throwable finalize".split(),
    *b"Ljava/lang/Object; \xc0\x80 \xc3\xa9 \xed\xa0\x80 \xf0\x9f\x98\x80 \xc1\x81 %s%n".split(),
    *(b"", b"[" * 255 + b"I", b"[" * 256 + b"I", b"(" + b"J" * 128 + b")V", b"x" * 0xFFFF),
]
_ATTRIBUTE_NAMES = [
    *("Code", "ConstantValue", "StackMapTable", "Exceptions", "InnerClasses", "EnclosingMethod"),
    *("Signature", "SourceFile", "LineNumberTable", "LocalVariableTable", "BootstrapMethods"),
    *("MethodParameters", "NestHost", "NestMembers", "Record", "PermittedSubclasses", "Synthetic"),
    *("RuntimeVisibleAnnotations", "AnnotationDefault", "Module"),
]
_SIZE_OF_NUMBER = {Tag.INTEGER: 4, Tag.FLOAT: 4, Tag.LONG: 8, Tag.DOUBLE: 8}

_SAME_EFFECT: defaultdict[tuple[str, str, str], list[Opcode]] = defaultdict(list)
for _opcode in OPCODES:
    _SAME_EFFECT[_opcode.operands, _opcode.pops, _opcode.pushes].append(_opcode)


def mutate_bytes(random: Random, data: bytes) -> bytes:
    at, other = random.randrange(len(data) + 1), random.randrange(len(data) + 1)
    old = data[at : at + 1] or b"\0"
    new, replaced = random.choice(
        [
            (bytes([old[0] ^ 1 << random.randrange(8)]), 1),
            (bytes([old[0] + random.choice((-1, 1)) & 0xFF]), 1),
            (random.randbytes(1), 1),
            (u2(random.choice(_EDGES)), 2),
            (data[other : other + 2], 2),
            random.choice([(b"", len(data)), (b"", 1), (data[other : other + 4], 0)]),
        ]
    )
    return data[:at] + new + data[at + replaced :]


class Mutant:
    """A parsed class that is changed in place and written out again, unchecked."""

    def __init__(self, random: Random, data: bytes) -> None:
        self.random = random
        self.file: ClassFile = parse(data)
        self.pool = self.file.pool
        self.members = [*self.file.fields, *self.file.methods]
        self.codes = {method: method.code for method in self.file.methods if method.code}
        self.instructions = {code: decode(code.bytecode) for code in self.codes.values()}

    def _text_index(self, text: bytes) -> int:
        if text not in self.pool.entries:
            self.pool.tags.append(Tag.UTF8)
            self.pool.entries.append(text)
        return self.pool.entries.index(text)

    def _index_like(self, index: int) -> int:
        """Mostly that of another entry with the same tag."""
        tags = self.pool.tags
        if index >= len(tags) or self.random.random() < 0.15:
            return self.random.randrange(len(tags) + 1)
        return self.random.choice([i for i, tag in enumerate(tags) if tag == tags[index]])

    def _code(self) -> Code:
        codes = list(self.codes.values())
        return self.random.choices(codes, [len(code.bytecode) + 1 for code in codes])[0]

    def _bci(self, code: Code) -> int:
        return self.random.choice(self.instructions[code]).bci

    def version(self) -> None:
        self.file.major_version = self.random.randrange(44, 71)
        self.file.minor_version = self.random.choice((0, 0, 0, 0, 3, 0xFFFF))

    def flags(self) -> None:
        holder = self.random.choice([self.file, *self.members])
        holder.access ^= 1 << self.random.randrange(16)

    def constant(self) -> None:
        random, pool = self.random, self.pool
        index = random.choice([i for i, tag in enumerate(pool.tags) if tag])
        tag, entry = pool.tags[index], pool.entries[index]
        if tag == Tag.UTF8:
            pool.entries[index] = random.choice(
                [random.choice(_TEXTS), mutate_bytes(random, entry)]
            )
        elif tag in _SIZE_OF_NUMBER:
            pool.entries[index] = (random.choice(_EDGES) << 8 * _SIZE_OF_NUMBER[tag] - 16,)
        elif tag == Tag.METHOD_HANDLE and random.random() < 0.5:
            pool.entries[index] = random.randrange(11), entry[1]
        elif tag != Tag.METHOD_HANDLE and random.random() < 0.2:
            pool.tags[index] = random.choice((7, 8, 16, 19) if len(entry) == 1 else (9, 10, 11, 17))
        else:
            place = 1 if tag == Tag.METHOD_HANDLE else random.randrange(len(entry))
            pool.entries[index] = (
                *entry[:place],
                self._index_like(entry[place]),
                *entry[place + 1 :],
            )

    def declaration(self) -> None:
        random, file = self.random, self.file
        member = random.choice(self.members)
        members = file.fields if member in file.fields else file.methods
        match random.randrange(6):
            case 0:
                file.super_index = self._index_like(file.super_index)
            case 1:
                file.interface_indexes += (self._index_like(file.this_index),)
            case 2:
                member.name_index = random.choice(self.members).name_index
            case 3:
                member.descriptor_index = random.choice(self.members).descriptor_index
            case 4:
                member.name_index = self._text_index(random.choice(_TEXTS))
            case _:
                members[:] = [each for each in members if each is not member]

    def attribute(self) -> None:
        random = self.random
        holders: list[Attributed] = [*[self.file] * 3, *self.members, *self.codes.values()]
        found = random.choice([each for each in holders if each.attributes]).attributes
        chosen = found.pop(random.randrange(len(found)))
        data, at = chosen.data, random.randrange(len(chosen.data) // 2 + 1) * 2
        index = u2(self._index_like(int.from_bytes(data[at : at + 2])))
        match random.randrange(7):
            case 0:
                random.choice(holders).attributes.append(chosen)
            case 1:
                found += chosen, chosen
            case 2:
                found.append(chosen._replace(name=random.choice(_ATTRIBUTE_NAMES)))
            case 3:
                found.append(chosen._replace(data=mutate_bytes(random, data)))
            case 4 | 5:
                found.append(chosen._replace(data=data[:at] + index + data[at + 2 :]))

    def stack_map(self) -> None:
        attributes = self._code().attributes
        for place, each in enumerate(attributes):
            if each.name == "StackMapTable":
                at, item = self.random.randrange(len(each.data)), self.random.randrange(9)
                retyped = each.data[:at] + bytes([item]) + each.data[at + 1 :]
                data = self.random.choice([retyped, mutate_bytes(self.random, each.data)])
                attributes[place] = each._replace(data=data)

    def frame_size(self) -> None:
        code, name = self._code(), self.random.choice(("max_stack", "max_locals"))
        size = getattr(code, name)
        setattr(code, name, self.random.choice((size - 1, size + 1, 0, 300, 0xFFFF)) & 0xFFFF)

    def handler(self) -> None:
        random, code = self.random, self._code()
        start, end = sorted((self._bci(code), self._bci(code)))
        fresh = Handler(start, end, self._bci(code), self._index_like(self.file.this_index))
        old = random.choice(code.handlers or [fresh._replace(catch_type=0)])
        new = Handler(
            *[random.choice((kept, kept, other)) for kept, other in zip(old, fresh, strict=True)]
        )
        place = random.randrange(len(code.handlers) + 1)
        code.handlers[place : place + random.randrange(2)] = [new]

    def instruction(self) -> None:
        """Keeps its length, so that the rest of the method still makes sense."""
        random, code = self.random, self._code()
        position = random.randrange(len(self.instructions[code]))
        bci, _, operand, _, end = self.instructions[code][position]
        old = code.bytecode[bci:end]
        opcode = OPCODES[old[0] % len(OPCODES)]
        match random.randrange(8):
            case 0:
                alike = [each for each in OPCODES if each.operands == opcode.operands]
                new = bytes([random.choice(alike).code]) + old[1:]
            case 1:
                fillers = [BY_NAME[name].code for name in (*SHUFFLES, "aconst_null", "athrow")]
                new = bytes([random.choice([0, random.choice(fillers)])]).ljust(len(old), b"\0")
            case 2:
                end = self.instructions[code][position : position + 2][-1].end
                new = code.bytecode[bci + len(old) : end] + old
            case 3 | 4 | 5 if opcode.operands == "branch":
                new = old[:1] + u2(self._bci(code) - bci & 0xFFFF)
            case 3 | 4 | 5 if opcode.operands in ("pool", "interface", "dynamic", "dimensions"):
                new = old[:1] + u2(self._index_like(operand or 0)) + old[3:]
            case 3 | 4 if len(old) > 1:
                new = old[:1] + mutate_bytes(random, old[1:]).ljust(len(old), b"\0")[: len(old) - 1]
            case _:
                alike = _SAME_EFFECT[opcode.operands, opcode.pops, opcode.pushes]
                new = bytes([random.choice(alike).code]) + old[1:]
        code.bytecode = code.bytecode[:bci] + new + code.bytecode[end:]

    def _attributes(self, attributes: list[Attribute]) -> bytes:
        return u2(len(attributes)) + b"".join(
            u2(self._text_index(name.encode())) + len(data).to_bytes(4) + data
            for name, _, data in attributes
        )

    def _code_bytes(self, code: Code) -> bytes:
        head = struct.pack(">HHI", code.max_stack, code.max_locals, len(code.bytecode))
        handlers = u2(len(code.handlers), *[word for each in code.handlers for word in each])
        return head + code.bytecode + handlers + self._attributes(code.attributes)

    def _entry_bytes(self, tag: int, entry: object) -> bytes:
        if isinstance(entry, bytes):
            return u2(len(entry[:0xFFFF])) + entry[:0xFFFF]
        assert isinstance(entry, tuple)
        if tag in _SIZE_OF_NUMBER:
            return entry[0].to_bytes(_SIZE_OF_NUMBER[tag])
        return u2(*entry)[tag == Tag.METHOD_HANDLE :]

    def to_bytes(self) -> bytes:
        file = self.file
        body = u2(file.access, file.this_index, file.super_index)
        body += u2(len(file.interface_indexes), *file.interface_indexes)
        for members in file.fields, file.methods:
            body += u2(len(members))
            for member in members:
                code = self.codes.get(member)
                attributes = [
                    each._replace(data=self._code_bytes(code))
                    if code and each.name == "Code"
                    else each
                    for each in member.attributes
                ]
                body += u2(member.access, member.name_index, member.descriptor_index)
                body += self._attributes(attributes)
        body += self._attributes(file.attributes)
        pool = b"".join(
            bytes([tag]) + self._entry_bytes(tag, entry)
            for tag, entry in zip(self.pool.tags, self.pool.entries, strict=True)
            if tag
        )
        return (
            file.data[:4] + u2(file.minor_version, file.major_version, len(self.pool)) + pool + body
        )


_OF_ANY_CLASS = [Mutant.version, *[Mutant.flags, Mutant.constant, Mutant.attribute] * 3]
_OF_CODE = [Mutant.stack_map, Mutant.frame_size, Mutant.handler, *[Mutant.instruction] * 6]


def mutate_class(random: Random, data: bytes, only_code: bool) -> tuple[bytes, str]:
    """The mutant, and the names of what was changed."""
    if not only_code and random.random() < 0.12:
        return mutate_bytes(random, data), "bytes"
    mutant = Mutant(random, data)
    changes: list[Callable[[Mutant], None]] = _OF_CODE * bool(mutant.codes)
    if not (only_code and changes):
        changes += _OF_ANY_CLASS + [Mutant.declaration] * 2 * bool(mutant.members)
    chosen = random.choices(changes, k=random.choice((1, 1, 1, 2, 3)))
    if random.random() < 0.4 and not mutant.file.bootstraps and not mutant.file.is_interface:
        # Without stack maps to contradict, far more changes of the code are legal.
        mutant.file.major_version = min(mutant.file.major_version, random.choice((45, 49, 49, 50)))
    for change in chosen:
        change(mutant)
    return mutant.to_bytes(), " ".join(change.__name__ for change in chosen)
