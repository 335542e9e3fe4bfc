"""A unit as a module that stands alone, for the user to edit and to hand back.

Its symbols, statepoint ids and trap numbers refer to the unit's tables, so those go with it, as
named metadata, which LLVM's tools carry along.
"""

import base64
import json
import re
import zlib
from typing import Any, NamedTuple

from jvmjit._runtime import lib
from jvmjit.optimizer.settings import Settings
from jvmjit.records.steps import Steps
from jvmjit.records.views import MethodView

from .elf import ObjectFile
from .function import Unit
from .machine_code import RUNTIME_NUMBERS, code_table, module_text, parsed, prepare

_FIRST_FREE_NODE = 900_000
_FORMAT = "jvmjit unit 1"
# Besides the runtime's functions, LLVM's own.
_INTRINSIC_PREFIX = "llvm."


class BadModule(Exception):
    """Its message follows the file's name."""


class Subject(NamedTuple):
    """The method that a module is for."""

    holder: str
    name: str
    descriptor: str
    key: tuple[int, int]  # of its class
    method_index: int
    function_type: str


def _function_type(text: str, name: str) -> str:
    """Leaves out attributes and the parameters' names, which LLVM and the user may change."""
    head = re.search(rf"^define .*?(\{{.*?\}}) @{name}\((.*)\).*\{{\s*$", text, re.MULTILINE)
    if not head:
        raise BadModule(f"does not define the function @{name}")
    parameters = re.findall(r"(?:^|, )(i32|i64|ptr|float|double|i\d+)\b(?! ?\d)", head[2])
    return f"{head[1].replace(' ', '')} ({', '.join(parameters)})"


def standalone_text(unit: Unit, method: MethodView) -> str:
    declared, steps = method.declared, unit.steps
    subject = Subject(
        declared.owner.name,
        declared.name,
        declared.descriptor,
        method.holder.key[:2],
        declared.index,
        _function_type(unit.text, unit.name),
    )
    tables = list(steps.steps), list(steps.keys), sorted(steps.required), unit.positions, unit.traps
    parts = json.dumps([subject, unit.name, unit.tier, unit.entry, *tables])
    packed = base64.b64encode(zlib.compress(parts.encode())).decode()
    node = f"!{_FIRST_FREE_NODE}"
    metadata = f'!jvmjit.unit = !{{{node}}}\n{node} = !{{!"{_FORMAT}", !"{packed}"}}'
    return f"{module_text([unit])}\n{metadata}\n"


def read_unit(text: str) -> tuple[Subject, Unit]:
    found = re.search(rf'!"{_FORMAT}", !"([^"]*)"', text)
    if not found:
        raise BadModule("has no !jvmjit.unit; start from the output of `jvmjit-tool ir --raw`")
    try:
        parts = json.loads(zlib.decompress(base64.b64decode(found[1])))
    except (ValueError, zlib.error):
        raise BadModule("has a damaged !jvmjit.unit") from None
    subject, name, tier, entry, listed, keys, required, positions, traps = parts
    steps = Steps()
    for step in listed:
        steps.add(*step)
    steps.keys = {(low, high): number for number, (low, high) in enumerate(keys)}
    steps.required = set(required)
    return Subject(*subject), Unit(name, tier, entry, steps, text, set(), positions, traps)


def _check(module: Any, subject: Subject, unit: Unit) -> None:
    """The rules that the runtime needs, and that LLVM does not know."""
    text = str(module)
    if (found := _function_type(text, unit.name)) != subject.function_type:
        raise BadModule(f"gives @{unit.name} the type {found}, not {subject.function_type}")
    function = module.get_function(unit.name)
    attributes = b" ".join(function.attributes)
    if b'"frame-pointer"="all"' not in attributes or " comdat" not in str(function):
        raise BadModule(f'must leave `comdat` and `"frame-pointer"="all"` on @{unit.name}')
    own = {f"{unit.name}.{step}" for step in range(len(unit.steps.steps))}
    for symbol in *module.functions, *module.global_variables:
        name = symbol.name
        if not symbol.is_declaration:
            if symbol.is_global and re.match(r"@\S+ = [\w ]*\bglobal ", str(symbol)):
                raise BadModule(f"defines the variable @{name}, but code can only have constants")
        elif not (
            name in own
            or name.partition(":")[0] in RUNTIME_NUMBERS
            or name.startswith(_INTRINSIC_PREFIX)
        ):
            raise BadModule(f"uses @{name}, which the runtime does not have")
    for what, pattern, count in (
        ("statepoint-id", r'"statepoint-id"="(\d+)"', len(unit.positions)),
        ("trap", r'call void @"save_trap[^"]*"\(i32 (\d+)', len(unit.traps)),
    ):
        for number in re.findall(pattern, text):
            if int(number) >= count:
                raise BadModule(f"uses the {what} {number}, which the method does not have")


def compile_edited(subject: Subject, unit: Unit, settings: Settings) -> bytes:
    """The CodeTable for what `read_unit` gave."""
    if unit.entry != lib.ENTRY_NORMAL:
        raise BadModule("is code that starts mid-method; only a whole method can be replaced")
    try:
        with parsed(unit.text) as module:
            module.verify()
            _check(module, subject, unit)
            objects = ObjectFile(prepare(module, unit.tier, settings).emit_object(module))
    except RuntimeError as error:
        found = re.search(r"<string>:(\d+):\d+: error: (.*)", str(error))
        problem = f"line {found[1]}: {found[2]}" if found else " ".join(str(error).split())
        raise BadModule(f"is not valid LLVM IR: {problem}") from None
    try:
        return code_table(unit, objects)
    except (KeyError, ValueError) as error:
        raise BadModule(f"needs a symbol or relocation that jvmjit lacks ({error})") from None
