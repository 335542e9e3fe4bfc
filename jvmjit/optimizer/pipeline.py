"""Builds a method's graph and runs the passes on it, in order."""

from collections.abc import Callable
from functools import partial

from jvmjit._runtime import lib
from jvmjit.frontend.descriptors import VOID

from .builder import Builder
from .compilation import Compilation, Unsupported
from .facts import Facts
from .inlining import Inliner
from .ir import Graph, ObjectType
from .parser import Parser
from .passes.choices import convert_branches
from .passes.counters import normalize_counters
from .passes.dead_code import remove_dead_code
from .passes.escape import analyze_escapes
from .passes.hoisting import hoist_invariants
from .passes.jam import jam_loops
from .passes.polls import insert_polls
from .passes.range_checks import remove_range_checks
from .passes.recurrences import shorten_recurrences
from .passes.simplify import simplify
from .passes.straighten import straighten
from .root_parser import RootParser

MAX_BYTECODE_SIZE = 16000

# Those without a name cannot be turned off.
PASSES: list[tuple[str, Callable[[Compilation], None]]] = [
    ("", simplify),
    ("", partial(remove_dead_code, keeps_states=True)),
    ("straighten", straighten),
    ("escape", analyze_escapes),
    ("simplify", simplify),
    ("hoisting", hoist_invariants),
    ("simplify", simplify),
    ("counters", normalize_counters),
    ("simplify", simplify),
    ("recurrences", shorten_recurrences),
    ("jam", jam_loops),
    ("range_checks", remove_range_checks),
    ("hoisting", hoist_invariants),
    ("simplify", simplify),
    ("", partial(remove_dead_code, keeps_states=True)),
    ("choices", convert_branches),
    ("simplify", simplify),
    ("", insert_polls),
    ("", remove_dead_code),
]


def _parse(c: Compilation, inliner: Inliner) -> None:
    b, method, flow = Builder(c, inliner), c.method, c.method.flow
    if c.entry != lib.ENTRY_NORMAL:
        stack = flow.stack_before[c.entry]
        slots = [*flow.variables(flow.live_before(c.entry)), *enumerate(stack, flow.stack_base)]
        b.unit_frequency = (
            max(c.profile(method).counts[c.entry] / max(c.profile(method).invocations, 1), 1) ** 0.5
        )
        Parser(b, method, None, c.entry).parse(
            {slot: b.add("parameter", kind, info=slot) for slot, kind in slots}, len(stack)
        )
        return
    types = [ObjectType.declared(each) for each in method.declared.signature.parameters]
    types[:0] = [] if method.declared.is_static else [ObjectType.of(method.holder)]
    values = {
        slot: b.add("parameter", kind, info=number, type=types[number])
        for number, (slot, kind) in enumerate(flow.argument_slots)
    }
    b.add("check_stack", VOID)
    RootParser(b, method, None, flow.prologue.start).parse(values)


def build_graph(c: Compilation) -> None:
    if len(c.method.flow.code.bytecode) > MAX_BYTECODE_SIZE:
        raise Unsupported("too large")
    inliner = Inliner(c, c.settings.least_merit, c.settings.inlining_budget)
    _parse(c, inliner)
    c.is_abridged = inliner.has_run_out
    if least_merit := inliner.better_least_merit():
        c.graph, c.facts, c.decisions = (
            Graph(),
            Facts(c.method.holder),
            [],
        )
        c.inlined_calls.clear()
        _parse(c, Inliner(c, least_merit, c.settings.inlining_budget * 1.3))


def optimize(c: Compilation, after_pass: Callable[[str], None] = lambda name: None) -> None:
    build_graph(c)
    after_pass("parse")
    for name, run in PASSES:
        if c.settings.uses(name):
            run(c)
            after_pass(name or getattr(run, "func", run).__module__.rpartition(".")[2])
