"""Compiles one piece of code as the worker does, and keeps what the worker drops."""

from typing import Any, NamedTuple

from jvmjit._runtime import ffi, lib
from jvmjit.codegen.commentary import Remark, changes_by_pass, vectorizer_remarks
from jvmjit.codegen.elf import ObjectFile
from jvmjit.codegen.function import Unit
from jvmjit.codegen.line_tables import tags_of_offsets, with_tags
from jvmjit.codegen.machine_code import code_table, module_text, parsed, prepare
from jvmjit.codegen.modules import standalone_text
from jvmjit.codegen.optimized.lowering import Lowering
from jvmjit.optimizer.compilation import Compilation
from jvmjit.optimizer.ir import Position
from jvmjit.optimizer.loops import Loop, find_loops
from jvmjit.optimizer.pipeline import optimize
from jvmjit.optimizer.settings import USUAL
from jvmjit.records.views import MethodView

from .assembly_listing import assembly_lines, function_size
from .explanations import check_decisions, loop_decisions, noted_decisions
from .llvm_listing import LlvmListing
from .model import Code, Decision, Inspection, Pass, Wishes
from .records import items, method_name, step_names, table_bytes
from .sources import Sources
from .ssa_listing import SsaListings, node_positions
from .tagging import Tag, TracedBaselineEmitter, tag_baseline, tag_optimized

_PADDING = b"\xcc"  # int3


class _Output(NamedTuple):
    """Of one run of LLVM."""

    before: str
    after: str
    table: Any
    debug_line: bytes
    remarks: list[Remark]


def _essence(table: Any) -> tuple[bytes, ...]:
    lists = {"relocations": "Relocation", "steps": "LinkStep", "keys": "Key"}
    return table_bytes(table, "machine_code"), *(
        bytes(ffi.buffer(ffi.addressof(each)))
        for field, item_type in lists.items()
        for each in items(table, item_type, field)
    )


def _in_source_order(decision: Decision) -> list[tuple[int, int]]:
    chain = decision.place.chain() if decision.place else ()
    return [(place.line or 0, place.bci) for place in chain][::-1]


class Build:
    """Call `baseline` or `optimized`, and then `inspection`."""

    def __init__(self, code: Code, method: MethodView, sources: Sources, wishes: Wishes) -> None:
        self._code, self._method, self._sources, self._wishes = code, method, sources, wishes
        self._start = Position(method, code.loop_bci or 0, None)
        self._ssa = SsaListings(self._start)
        self._compilation: Compilation | None = None
        self._settings = USUAL
        self._loops: list[Loop] = []
        self._alias_classes: list[object] = []

    def baseline(self, entry: int) -> None:
        emitter = TracedBaselineEmitter(self._method.flow, entry, "m")
        self._lower(emitter.compile(), tag_baseline(emitter.out, self._start))

    def optimized(self, c: Compilation) -> None:
        def after_pass(name: str) -> None:
            if self._wishes.passes:
                if name == "parse":
                    c.graph.order()
                self._ssa.add(name, c.graph)

        optimize(c, after_pass)
        if not self._wishes.passes:
            self._ssa.add("", c.graph)
        lowering = Lowering(c, "m")
        unit = lowering.lower()
        self._compilation, self._settings, self._loops = c, c.settings, find_loops(c.graph)
        self._alias_classes = lowering.alias_classes
        self._lower(unit, tag_optimized(lowering.out, c.graph, self._loops, self._start))

    def _lower(self, unit: Unit, body: list[tuple[str, Tag]]) -> None:
        self._unit = unit
        self._plain_text = standalone_text(unit, self._method)
        self._tags = list(dict.fromkeys([Tag(), *(tag for _, tag in body)]))
        numbers = {tag: number for number, tag in enumerate(self._tags)}
        tagged = with_tags(module_text([unit]), [(text, numbers[tag]) for text, tag in body])
        self._output = self._run_llvm(tagged)
        self._table = self._output.table

    def _run_llvm(self, text: str) -> _Output:
        with parsed(text) as module:
            before = str(module)
            with vectorizer_remarks() as remarks:
                machine = prepare(module, self._unit.tier, self._settings)
            after = str(module)
            objects = ObjectFile(machine.emit_object(module))
        table = ffi.from_buffer("CodeTable *", code_table(self._unit, objects))
        return _Output(before, after, table, objects.section(".debug_line"), remarks)

    def matches_table(self, table: Any) -> bool:
        """LLVM means to generate the same code with line information, but may fail to."""
        if _essence(self._table) != _essence(table):
            self._table = self._run_llvm(self._plain_text).table
        return _essence(self._table) == _essence(table)

    def matches_installed(self, installed: bytes) -> bool:
        """Constants are left out, since baseline methods that are compiled together share them."""
        size = function_size(self._table)
        ours, theirs = (
            bytearray(each[:size]) for each in (table_bytes(self._table, "machine_code"), installed)
        )
        for each in items(self._table, "Relocation", "relocations"):
            width = 8 if each.kind == lib.RELOCATE_ABSOLUTE_64 else 4
            place = slice(each.offset, each.offset + width)
            ours[place] = theirs[place]
        return ours.rstrip(_PADDING) == theirs.rstrip(_PADDING)

    def assembly_only(self, table: Any, why: str) -> Inspection:
        return Inspection(
            self._code,
            {self._code.method: self._sources.text_of(self._method)},
            assembly=assembly_lines(table, step_names(table, self._method.holder.record), {}),
            caveat=f"only its machine code can be shown: {why}",
        )

    def inspection(self) -> Inspection:
        output, table = self._output, self._table
        found = Inspection(self._code._replace(size=self._code.size or table.machine_code.count))
        for method in self._method, *(self._compilation.inlined_calls if self._compilation else ()):
            found.methods[method_name(method.record)] = self._sources.text_of(method)
        steps = step_names(table, self._method.holder.record)
        listing = LlvmListing(self._code.method.short, steps, self._alias_classes, self._tags)
        found.llvm, found.llvm_optimized = listing.lines(output.before), listing.lines(output.after)
        rows = tags_of_offsets(output.debug_line) if table is output.table else {}
        found.assembly = assembly_lines(table, steps, {at: self._tags[n] for at, n in rows.items()})
        if table is not output.table:
            found.caveat = "its machine code has no source lines, since they would change it"
        if self._compilation:
            self._add_optimizer(found, self._compilation)
        if self._wishes.raw:
            self._add_raw(found)
        if self._wishes.llvm_passes and self._compilation:
            found.llvm_passes = self._llvm_passes(listing)
        return found

    def _llvm_passes(self, listing: LlvmListing) -> list[Pass]:
        with parsed(self._plain_text) as module:
            first = str(module)
            with changes_by_pass() as changes:
                prepare(module, self._unit.tier, self._settings)
        return [Pass(name, listing.lines(text)) for name, text in [("lowering", first), *changes]]

    def _add_optimizer(self, found: Inspection, c: Compilation) -> None:
        passes, found.blocks = self._ssa.finish(c.graph)
        found.ssa = passes[-1].lines
        if self._wishes.passes:
            found.passes = passes
        found.calls, noted = noted_decisions(c)
        positions = node_positions(c.graph, self._start)
        loops = loop_decisions(c, self._loops, positions, self._output.remarks, self._tags)
        decisions = dict.fromkeys([*loops, *noted, *check_decisions(c, self._loops)])
        found.decisions = sorted(decisions, key=_in_source_order)

    def _add_raw(self, found: Inspection) -> None:
        with parsed(self._plain_text) as module, vectorizer_remarks():
            found.raw_llvm = str(module)
            machine = prepare(module, self._unit.tier, self._settings)
            found.raw_llvm_optimized = str(module)
            found.raw_assembly = machine.emit_assembly(module)
