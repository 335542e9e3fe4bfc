"""Turns a method's arguments, as they were typed, into bytecode that makes them."""

import re
from contextlib import suppress

from jvmjit.frontend.classwriter import CodeWriter, Label
from jvmjit.frontend.descriptors import BYTES_OF_LETTER, PRIMITIVE_NAMES
from jvmjit.frontend.opcodes import ELEMENT_OF_ARRAY_TYPE

from ..java_names import java_type
from ..messages import ToolError

STRING = "Ljava/lang/String;"
_TAKE_TEXT = STRING, "Ljava/lang/CharSequence;", "Ljava/lang/Object;"
_RANDOM = "java/util/Random"
_ARRAY_TYPES = {letter: operand for operand, letter in ELEMENT_OF_ARRAY_TYPE.items()}
_STORES = {
    letter: prefix + "astore"
    for letter, prefix in zip((*"ZBCSIJFD", STRING), "bbcsilfda", strict=True)
}


def _push_primitive(code: CodeWriter, letter: str, text: str) -> None:
    if letter == "Z":
        code.push(("false", "true").index(text))
    elif letter == "C":
        if len(text) != 1 or text > "\uffff":
            raise ValueError
        code.push(ord(text))
    elif letter == "F":
        code.emit("ldc", code.pool.single(float(text)))
    elif letter == "D":
        code.emit("ldc2_w", code.pool.double(float(text)))
    else:
        number = int(text, 16 if "x" in text else 10)
        number.to_bytes(BYTES_OF_LETTER[letter], signed=True)  # checks the range
        if letter == "J":
            code.emit("ldc2_w", code.pool.long(number))
        else:
            code.push(number)


def _push_listed(code: CodeWriter, element: str, items: list[str]) -> None:
    code.push(len(items))
    if element == STRING:
        code.with_class("anewarray", STRING[1:-1])
    else:
        code.emit("newarray", _ARRAY_TYPES[element])
    for index, item in enumerate(items):
        push_argument(code.emit("dup").push(index), element, item)
        code.emit(_STORES[element])


def _push_random(code: CodeWriter, letter: str, length: int) -> None:
    """Seeded by its place in the code, so two parameters differ. It uses locals 0 to 2."""
    drawn = letter if letter in "ZJFD" else "I"
    code.push(length).emit("newarray", _ARRAY_TYPES[letter]).emit("astore_0")
    code.with_class("new", _RANDOM).emit("dup").push(len(code.bytecode)).emit("i2l")
    code.with_member("invokespecial", _RANDOM, "<init>", "(J)V").emit("astore_1")
    code.push(0).emit("istore_2")
    loop, end = code.place(), Label()
    code.emit("iload_2").push(length).emit("if_icmpge", end)
    code.emit("aload_0").emit("iload_2").emit("aload_1")
    name = "next" + PRIMITIVE_NAMES[drawn].title()
    code.with_member("invokevirtual", _RANDOM, name, "()" + drawn)
    code.emit(_STORES[letter]).emit("iinc", 2, 1).emit("goto", loop).place(end)
    code.emit("aload_0")


def push_argument(code: CodeWriter, descriptor: str, text: str) -> None:
    element = descriptor.removeprefix("[")
    with suppress(ValueError, OverflowError):
        if descriptor in PRIMITIVE_NAMES:
            _push_primitive(code, descriptor, text)
        elif descriptor in _TAKE_TEXT:
            code.push(text)
        elif element in PRIMITIVE_NAMES and (random := re.fullmatch(r"random:(\d+)", text)):
            _push_random(code, element, int(random[1]))
        elif element in (*PRIMITIVE_NAMES, STRING):
            _push_listed(code, element, text.split(",") if text else [])
        else:
            raise ToolError(
                f"an argument of type {java_type(descriptor)} cannot be given here;"
                " time a static method that makes it and calls this one"
            )
        return
    raise ToolError(f"'{text[:80]}' is not a value of type {java_type(descriptor)}")
