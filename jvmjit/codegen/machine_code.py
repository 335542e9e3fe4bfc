"""Runs LLVM on units, and packs the machine code as CodeTables."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count, takewhile
from typing import Any

import llvmlite.binding as llvm  # type: ignore[import-untyped]

from jvmjit._runtime import ffi, lib
from jvmjit.optimizer.settings import Settings
from jvmjit.records.tables import TableWriter

from .elf import ObjectFile
from .function import Unit
from .target import module_header, optimize, optimizing_machine, target_machine

RUNTIME_NUMBERS = {
    ffi.string(name).decode(): number
    for number, name in enumerate(takewhile(bool, map(lib.runtime_function_name, count())))
}


def module_text(units: Sequence[Unit]) -> str:
    declarations = sorted(set().union(*(unit.declarations for unit in units)))
    return "\n".join([module_header(), *declarations, *(unit.text for unit in units)])


def code_table(unit: Unit, objects: ObjectFile) -> bytes:
    code, references = objects.extract(unit.name)
    steps = unit.steps

    def step_of(symbol: str | None) -> int:
        if symbol is None:
            return steps.code
        if (function := symbol.partition(":")[0]) in RUNTIME_NUMBERS:
            return steps.add(lib.STEP_RUNTIME, number=RUNTIME_NUMBERS[function])
        return int(symbol.removeprefix(unit.name + "."))

    relocations = [
        (each.offset, each.kind, step_of(each.symbol), each.addend) for each in references
    ]
    table = TableWriter("CodeTable")

    def nested(item_type: str, items: list[dict[str, Any]], **lists: str) -> tuple[int, int]:
        listed = [
            item | {name: table.items(t, item[name]) for name, t in lists.items()} for item in items
        ]
        return table.items(item_type, listed)

    return table.finish(
        tier=unit.tier,
        entry=unit.entry,
        keys=table.items("Key", list(steps.keys)),
        steps=table.items("LinkStep", steps.link_steps()),
        relocations=table.items("Relocation", relocations),
        machine_code=table.raw(code),
        positions=table.items("Position", unit.positions),
        call_sites=table.items("CallSite", sorted(objects.call_sites()) if unit.positions else []),
        traps=table.items(
            "TrapInfo",
            [
                trap
                | {
                    "objects": nested("VirtualObject", trap["objects"], fields="VirtualField"),
                    "frames": nested("FrameState", trap["frames"], values="StateValue"),
                }
                for trap in unit.traps
            ],
        ),
        recipe=table.raw(unit.recipe),
    )


@contextmanager
def parsed(text: str) -> Iterator[Any]:
    """A context keeps every constant and type that it has seen, so each module has its own."""
    with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
        yield module


def prepare(module: Any, tier: int, settings: Settings) -> Any:
    """Runs the tier's passes, and returns its target machine. Baseline code has no settings."""
    if tier != lib.TIER_OPTIMIZED:
        return target_machine(0)
    module.verify()
    optimize(module, settings)
    return optimizing_machine(settings)


def compile_units(units: Sequence[Unit], settings: Settings) -> list[bytes]:
    """Several baseline units, or one optimised."""
    with parsed(module_text(units)) as module:
        objects = ObjectFile(prepare(module, units[0].tier, settings).emit_object(module))
    return [code_table(unit, objects) for unit in units]
