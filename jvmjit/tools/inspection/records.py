"""Names what the arena and a CodeTable hold."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from jvmjit._runtime import ffi, lib
from jvmjit.frontend.classfile import decode_text
from jvmjit.optimizer.ir import Position
from jvmjit.records.memory import record
from jvmjit.records.tables import read_items
from jvmjit.records.views import MethodView

from ..java_names import dotted, java_type, unqualified
from ..method_names import MethodName
from .model import Place

THREAD_FIELDS: dict[int, str] = {
    field.offset: f"thread.{name}" for name, field in ffi.typeof("ThreadState").fields
}


def loaded_classes() -> Iterator[Any]:
    known = record("Journal", lib.ARENA_START).classes
    while known:
        yield known
        known = known.next


def methods_of(known: Any) -> list[Any]:
    return [known.methods + i for i in range(known.table.methods.count)] if known.table else []


def loaded_methods() -> Iterator[Any]:
    return (method for known in loaded_classes() for method in methods_of(known))


def items(table: Any, item_type: str, field: str) -> list[Any]:
    span = getattr(table, field)
    return list(read_items(table, item_type, span)[0 : span.count])


def table_bytes(table: Any, field: str) -> bytes:
    span = getattr(table, field)
    return bytes(ffi.buffer(read_items(table, "char", span), span.count))


def _text(pointer: Any) -> str:
    return decode_text(ffi.string(pointer))


def method_name(method: Any) -> MethodName:
    table, info = ffi.cast("char *", method.holder.table), method.info
    holder = dotted(_text(method.holder.name))
    return MethodName(holder, _text(table + info.name), _text(table + info.descriptor))


def short_class_name(name: str) -> str:
    return unqualified(java_type(name) if name[0] == "[" else dotted(name))


@cache
def _line_table(method: MethodView) -> list[tuple[int, ...]]:
    return method.declared.line_numbers()


@cache
def place_of(position: Position) -> Place:
    method, bci = position.method, position.bci
    if bci >= len(method.flow.code.bytecode):
        bci = method.flow.blocks[bci].bci  # a block that the front end added
    lines = [line for start, line in _line_table(method) if start <= bci]
    caller = place_of(position.caller) if position.caller else None
    return Place(method_name(method.record), bci, lines[-1] if lines else None, caller)


def step_names(table: Any, own_class: Any) -> list[str]:
    """In Java's terms, for each step that code can refer to."""
    by_key = {(each.key.low, each.key.high): each for each in loaded_classes()}
    keys = items(table, "Key", "keys")
    classes: dict[int, Any] = {}
    names: list[str] = []
    for number, step in enumerate(items(table, "LinkStep", "steps")):
        name = "facts"
        if step.kind in (lib.STEP_OWN_CLASS, lib.STEP_CLASS):
            is_own = step.kind == lib.STEP_OWN_CLASS
            known = own_class if is_own else by_key.get((keys[step.a].low, keys[step.a].high))
            classes[number] = known
            name = short_class_name(_text(known.name)) if known else "unloaded"
        elif step.kind == lib.STEP_METHOD:
            known = classes[step.a]
            name = method_name(known.methods + step.number).short if known else "unloaded"
        elif step.kind in (lib.STEP_MIRROR, lib.STEP_DATA):
            name = names[step.a] + (".class" if step.kind == lib.STEP_MIRROR else ".data")
        elif step.kind == lib.STEP_RUNTIME:
            name = _text(lib.runtime_function_name(step.number))
        names.append(name)
    return names
