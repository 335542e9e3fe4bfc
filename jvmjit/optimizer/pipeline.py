"""Builds a method's graph and runs the passes on it, in order."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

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


class Pass(NamedTuple):
    name: str
    run: Callable[[Compilation], bool | None]
    is_optional: bool = True  # --jit-disable can turn it off
    cleanup: tuple["Pass", ...] = ()  # follows only if `run` returns True


_SIMPLIFY = Pass("simplify", simplify)
_HOISTING = Pass("hoisting", hoist_invariants)
_DEAD_CODE = Pass("dead_code", remove_dead_code, is_optional=False)

PASSES = (
    _SIMPLIFY._replace(is_optional=False),
    _DEAD_CODE._replace(run=partial(remove_dead_code, keeps_states=True)),
    Pass("straighten", straighten),
    Pass("escape", analyze_escapes),
    _SIMPLIFY,
    _HOISTING,
    _SIMPLIFY,
    Pass("counters", normalize_counters),
    _SIMPLIFY,
    Pass("recurrences", shorten_recurrences),
    Pass("jam", jam_loops, cleanup=(_SIMPLIFY, _HOISTING, _SIMPLIFY)),
    Pass("range_checks", remove_range_checks),
    _HOISTING,
    _SIMPLIFY,
    _DEAD_CODE,  # no pass after this adds a guard or an allocation
    Pass("choices", convert_branches),
    _SIMPLIFY,
    Pass("polls", insert_polls, is_optional=False),
    _DEAD_CODE,
)


def _parse(c: Compilation, inliner: Inliner) -> None:
    b, method, flow = Builder(c, inliner), c.method, c.method.flow
    if c.entry != lib.ENTRY_NORMAL:
        stack = flow.stack_before[c.entry]
        slots = [*flow.variables(flow.live_before(c.entry)), *enumerate(stack, flow.stack_base)]
        profile = c.profile(method)
        b.unit_frequency = max(profile.counts[c.entry] / max(profile.invocations, 1), 1) ** 0.5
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
        c.graph, c.facts, c.decisions, c.inlined_calls = Graph(), Facts(c.method.holder), [], {}
        _parse(c, Inliner(c, least_merit, c.settings.inlining_budget * 1.3))


def run_passes(
    c: Compilation, passes: Iterable[Pass], after_pass: Callable[[str], None] = lambda name: None
) -> None:
    for each in passes:
        if c.settings.uses(each.name) or not each.is_optional:
            needs_cleanup = each.run(c)
            after_pass(each.name)
            if needs_cleanup:
                run_passes(c, each.cleanup, after_pass)


def optimize(c: Compilation, after_pass: Callable[[str], None] = lambda name: None) -> None:
    build_graph(c)
    after_pass("parse")
    run_passes(c, PASSES, after_pass)
