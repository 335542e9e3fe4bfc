"""Casts, boxing, unboxing and widening between an interface's types and a lambda body's.

Which class extends which is unknown here, so every change of reference type is a checked cast.
"""

from jvmjit.frontend.classwriter import CodeWriter
from jvmjit.frontend.descriptors import PRIMITIVE_NAMES

from .site import OBJECT, class_name_of, is_reference, require

BOXES = {letter: f"Ljava/lang/{name.title()};" for letter, name in PRIMITIVE_NAMES.items()}
BOXES |= {"C": "Ljava/lang/Character;", "I": "Ljava/lang/Integer;"}
UNBOXED = {box: letter for letter, box in BOXES.items()}
_NUMBER = "Ljava/lang/Number;"
_SUPERTYPES_OF_ALL_BOXES = OBJECT, "Ljava/lang/Comparable;", "Ljava/io/Serializable;"

# JLS 5.1.2
_WIDER = {"Z": "", "B": "SIJFD", "C": "IJFD", "S": "IJFD", "I": "JFD", "J": "FD", "F": "D", "D": ""}
_OPCODE_PREFIXES = {"J": "l", "F": "f", "D": "d"}


def is_box(descriptor: str) -> bool:
    return descriptor in UNBOXED


def boxes_to(primitive: str, target: str) -> bool:
    if target == _NUMBER:
        return primitive not in "ZC"
    return target == BOXES[primitive] or target in _SUPERTYPES_OF_ALL_BOXES


def convert(code: CodeWriter, source: str, target: str) -> None:
    """Turn the value on top of the stack from one type into another."""
    if source == target:
        return
    require("V" not in (source, target))
    if is_reference(source) and is_reference(target):
        _cast(code, target)
    elif is_reference(source):
        _unbox(code, source, target)
    elif is_reference(target):
        require(boxes_to(source, target))
        box = BOXES[source]
        code.with_member("invokestatic", class_name_of(box), "valueOf", f"({source}){box}")
    else:
        _widen(code, source, target)


def _cast(code: CodeWriter, target: str) -> None:
    if target != OBJECT:
        code.with_class("checkcast", class_name_of(target))


def _widen(code: CodeWriter, source: str, target: str) -> None:
    require(source == target or target in _WIDER[source])
    before, after = _OPCODE_PREFIXES.get(source, "i"), _OPCODE_PREFIXES.get(target, "i")
    if before != after:
        code.emit(f"{before}2{after}")


def _unbox(code: CodeWriter, source: str, target: str) -> None:
    primitive = UNBOXED.get(source)
    if primitive is None:
        # An erased result: any Number will do for a numeric type.
        primitive, source = target, BOXES[target] if target in "ZC" else _NUMBER
        _cast(code, source)
    getter = PRIMITIVE_NAMES[primitive] + "Value"
    code.with_member("invokevirtual", class_name_of(source), getter, "()" + primitive)
    _widen(code, primitive, target)
