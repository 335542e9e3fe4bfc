"""What instructions take from the stack and leave on it, in verification types.

Working that out from the constant pool also checks the static constraints on it (JVMS 4.9.1).
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from ..classfile import ClassFile, MemberRef, Tag
from ..descriptors import DOUBLE, FLOAT, INT, LONG, REFERENCE, signature
from ..opcodes import BY_NAME, ELEMENT_OF_PREFIX, Opcode
from .hierarchy import Hierarchy
from .types import (
    ANY_ARRAY,
    ANY_REFERENCE,
    BYTE_OR_BOOLEAN_ARRAY,
    MAX_DIMENSIONS,
    NULL,
    OBJECT,
    OBJECT_ARRAY,
    THROWABLE,
    Rejection,
    Type,
    class_type,
    dimensions,
    words_of,
)


class Effect(NamedTuple):
    pops: list[Type]  # deepest first
    pushes: list[Type]
    member: MemberRef | None = None  # only when the receiver needs more than its type checked
    is_protected: bool = False


_REFERENCE_TAKEN_BY = {
    "arraylength": ANY_ARRAY,
    "athrow": THROWABLE,
    "checkcast": OBJECT,
    "instanceof": OBJECT,
}
_ARRAY_OF_ELEMENT = {"B": BYTE_OR_BOOLEAN_ARRAY, REFERENCE: OBJECT_ARRAY}
_ARRAY_TAKEN_BY = {
    prefix + verb: _ARRAY_OF_ELEMENT.get(element, "[" + element)
    for prefix, element in ELEMENT_OF_PREFIX.items()
    for verb in ("aload", "astore")
}

_TYPE_OF_CONSTANT: dict[int, Type] = {
    Tag.INTEGER: INT,
    Tag.FLOAT: FLOAT,
    Tag.LONG: LONG,
    Tag.DOUBLE: DOUBLE,
    Tag.STRING: "Ljava/lang/String;",
    Tag.CLASS: "Ljava/lang/Class;",
    Tag.METHOD_HANDLE: "Ljava/lang/invoke/MethodHandle;",
    Tag.METHOD_TYPE: "Ljava/lang/invoke/MethodType;",
}
_LOADABLE_TAGS = (*_TYPE_OF_CONSTANT, Tag.DYNAMIC)
_CLASS, _FIELD, _METHOD = int(Tag.CLASS), int(Tag.FIELD), int(Tag.METHOD)
_INTERFACE_METHOD = int(Tag.INTERFACE_METHOD)


def _refine(opcode: Opcode) -> Effect:
    """The opcode table's effect, with types for its kinds. A pushed reference is left as null."""

    def words(kinds: str, reference: Type) -> list[Type]:
        types = [reference if kind == REFERENCE else kind for kind in kinds]
        return [word for each in types for word in words_of(each)]

    if array := _ARRAY_TAKEN_BY.get(opcode.name):
        pops = [array, *words(opcode.pops[1:], OBJECT)]
    else:
        pops = words(opcode.pops, _REFERENCE_TAKEN_BY.get(opcode.name, ANY_REFERENCE))
    return Effect(pops, words(opcode.pushes, NULL))


FIXED_EFFECTS = {name: _refine(opcode) for name, opcode in BY_NAME.items() if opcode.pops != "*"}


@lru_cache(maxsize=1 << 14)
def call_effect(descriptor: str) -> Effect:
    """The effect of calling a static method."""
    parameters, result, *_ = signature(descriptor)
    return Effect([word for each in parameters for word in words_of(each)], words_of(result))


class PoolEffects(dict[tuple[str, int], Effect]):
    """Effects by opcode name and pool index, each worked out once for a class."""

    def __init__(self, classfile: ClassFile, hierarchy: Hierarchy) -> None:
        self._pool = classfile.pool
        self._version = classfile.major_version
        self._hierarchy = hierarchy
        self._class_names: dict[int, str] = {}

    def __missing__(self, key: tuple[str, int]) -> Effect:
        name, index = key
        effect = self[key] = _RESOLVERS[name](self, name, index)
        return effect

    def _tag(self, index: int, *allowed: int) -> int:
        tags = self._pool.tags
        if index >= len(tags) or tags[index] not in allowed:
            raise Rejection(f"Illegal type at constant pool entry {index}")
        return tags[index]

    def _text(self, index: int) -> str:
        data: bytes = self._pool.entries[index]  # format checking has seen to its tag
        return data.decode() if data.isascii() else self._pool.text(index)

    def class_name(self, index: int) -> str:
        if index not in self._class_names:
            self._tag(index, _CLASS)
            self._class_names[index] = self._text(self._pool.entries[index][0])
        return self._class_names[index]

    def _member(self, index: int, *allowed: int) -> MemberRef:
        self._tag(index, *allowed)
        entries = self._pool.entries
        owner, name_and_type = entries[index]
        name, descriptor = entries[name_and_type]
        return MemberRef(self.class_name(owner), self._text(name), self._text(descriptor))

    def _constant(self, name: str, index: int) -> Effect:
        tag = self._tag(index, *_LOADABLE_TAGS)
        words = words_of(_TYPE_OF_CONSTANT.get(tag) or self._pool.descriptor(index))
        if (len(words) == 2) != (name == "ldc2_w") or (tag == _CLASS and self._version < 49):
            raise Rejection(f"Illegal type at constant pool entry {index}")
        return Effect([], words)

    def _class_operation(self, name: str, index: int) -> Effect:
        operand = class_type(self.class_name(index))
        if name == "instanceof":
            return FIXED_EFFECTS[name]
        if name == "multianewarray":  # what it pops is not in the pool
            return Effect([], [operand])
        if name == "anewarray":
            operand = "[" + operand
            if dimensions(operand) > MAX_DIMENSIONS:
                raise Rejection("Array with too many dimensions")
        elif name == "new" and operand[0] == "[":
            raise Rejection("Illegal use of new for an array class")
        return Effect(FIXED_EFFECTS[name].pops, [operand])

    def _field_access(self, name: str, index: int) -> Effect:
        field = self._member(index, _FIELD)
        value = words_of(field.descriptor)
        if name == "getstatic":
            return Effect([], value)
        if name == "putstatic":
            return Effect(value, [])
        if field.owner[0] == "[":
            raise Rejection(f"Expecting reference to class at constant pool entry {index}")
        receiver = class_type(field.owner)
        is_protected = self._hierarchy.is_protected_elsewhere(field)
        if name == "getfield":
            return Effect([receiver], value, field if is_protected else None, is_protected)
        return Effect([receiver, *value], [], field, is_protected)

    def _call_site(self, opcode_name: str, index: int) -> Effect:
        self._tag(index, Tag.INVOKE_DYNAMIC)
        _, name, descriptor = self._pool.dynamic(index)
        if name[0] == "<":
            raise Rejection("Illegal call to internal method")
        return call_effect(descriptor)

    def _call(self, name: str, index: int) -> Effect:
        if name == "invokeinterface":
            method = self._member(index, _INTERFACE_METHOD)
        elif name == "invokevirtual" or self._version < 52:
            method = self._member(index, _METHOD)
        else:
            method = self._member(index, _METHOD, _INTERFACE_METHOD)
        is_constructor = name == "invokespecial" and method.name == "<init>"
        effect = call_effect(method.descriptor)
        if method.name[0] == "<" and (effect.pushes or not is_constructor):
            raise Rejection("Illegal call to internal method")
        if name == "invokestatic":
            return effect
        is_protected = (
            is_constructor or name == "invokevirtual"
        ) and self._hierarchy.is_protected_elsewhere(method)
        member = method if is_protected or name == "invokespecial" else None
        return Effect([class_type(method.owner), *effect.pops], effect.pushes, member, is_protected)


_RESOLVERS: dict[str, Callable[[PoolEffects, str, int], Effect]] = {
    name: resolver
    for names, resolver in (
        ("ldc ldc2_w", PoolEffects._constant),
        ("getstatic putstatic getfield putfield", PoolEffects._field_access),
        ("invokevirtual invokespecial invokestatic invokeinterface", PoolEffects._call),
        ("invokedynamic", PoolEffects._call_site),
        ("new anewarray multianewarray checkcast instanceof", PoolEffects._class_operation),
    )
    for name in names.split()
}
