"""The optimiser's decisions, and those that only its final graph and LLVM's remarks show."""

from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from jvmjit._runtime import lib
from jvmjit.codegen.commentary import Remark
from jvmjit.optimizer import ir
from jvmjit.optimizer.compilation import Compilation
from jvmjit.optimizer.constants import is_immutable
from jvmjit.optimizer.loops import Loop
from jvmjit.optimizer.passes.range_checks import FEWEST_TRIPS

from .model import Call, Decision, Place, Topic
from .records import place_of
from .ssa_listing import java_name
from .tagging import Tag

_SUCCESSES = "inlined", "intrinsic", "hoisted", "removed", "jammed", "shortened"
_THROWERS = {
    "throw_null_pointer": "null check",
    "throw_bad_index": "range check",
    "throw_division_by_zero": "zero check",
    "check_cast": "type check",
    "check_store": "type check",
}
_OBSTACLES = {"call": "a call", "allocate": "an allocation", "enter_monitor": "a lock"}
# What LLVM's words mean for Java code.
_MEANINGS = {
    "reorder floating-point": "Java fixes the order in which floats and doubles are summed",
    "could not be identified as reduction": "each iteration needs a value from the one before",
    "dependent memory operations": "an iteration may read what an earlier one wrote",
    "cannot identify array bounds": "an index is not linear in the counter",
}


def noted_decisions(c: Compilation) -> tuple[list[Call], list[Decision]]:
    """The inlining tree, and the rest."""
    roots: list[Call] = []
    others: list[Decision] = []
    inlined: dict[tuple[ir.Position | None, object], Call] = {}
    for topic, position, subject, outcome, reason in c.decisions:
        place = place_of(position) if position else None
        decision = Decision(
            cast(Topic, topic), place, java_name(subject), outcome, reason, outcome in _SUCCESSES
        )
        if topic != "inline":
            others.append(decision)
            continue
        parent = inlined.get((position.caller, position.method)) if position else None
        inlined[position, subject] = call = Call(decision, [])
        (parent.calls if parent else roots).append(call)
    return roots, others


def _kind_of_check(test: ir.Node) -> str:
    if test.op == "instance_of":
        return "type check"
    if test.op != "compare":
        return "check"
    if test.info == "ult":
        return "range check" if test.args[1].op != "constant" else "size check"
    return "null check" if test.args[0].kind == "L" else "zero check"


def _may_change(field: object, loop: Loop) -> bool:
    return any(
        node.effect is ir.Effect.BARRIER or (node.effect is ir.Effect.WRITE and node.info is field)
        for block in loop.blocks
        for node in block.nodes
    )


def _why_in_loop(c: Compilation, guard: ir.Node, loop: Loop) -> str:
    test = guard.args[0]
    is_range = test.op == "compare" and test.info == "ult"
    if not c.settings.uses(feature := "range_checks" if is_range else "hoisting"):
        return f"the pass {feature} is off"
    for value in test.args:
        source = value.args[0].base if value.op == "length" else value.base
        if source.op == "load_field" and not loop.is_invariant(source):
            field = source.info.name
            if source.info.is_static and is_immutable(source.info):
                return f"{field} is not folded: its class was not initialised, or its value varies"
            if loop.is_invariant(source.args[0]) and _may_change(source.info, loop):
                return f"the loop writes {field}, or has a call or lock that could change it"
    if guard in c.kept_checks:
        return c.kept_checks[guard]
    if is_range and not loop.counter():
        return "the loop has no int counter that is tested against a fixed limit at its top"
    if is_range and loop.trips <= FEWEST_TRIPS:
        return f"the loop runs only {loop.trips:.1f} times on average"
    if not loop.is_invariant(test):
        return "the value is loaded or computed inside the loop"
    return "few iterations reach it, or a check before the loop has failed"


def check_decisions(c: Compilation, loops: Sequence[Loop]) -> Iterator[Decision]:
    """For the checks that Java requires and that are still there."""
    for node in c.graph.nodes():
        if not node.position:
            continue
        place = place_of(node.position)
        loop = next((each for each in loops if node.block in each.members), None)
        if node.op == "runtime_call" and node.info in _THROWERS:
            reason = "it has failed before, or there is no profile"
            yield Decision("check", place, _THROWERS[node.info], "kept", reason, False)
        if node.op != "guard" or node.args[0].op == "constant":
            continue
        kind = _kind_of_check(node.args[0])
        if node.info.reason == lib.TRAP_EXCEPTION:
            reason = _why_in_loop(c, node, loop) if loop else "nothing before it proves it"
            yield Decision("check", place, kind, "kept", reason, False)
        elif node.info.reason in (lib.TRAP_PREDICATE, lib.TRAP_BOLD_PREDICATE) and (
            kind == "null check"
        ):
            yield Decision("check", place, kind, "hoisted", "the loop leaves it alone", True)


def _obstacles(loop: Loop, positions: Mapping[ir.Node | ir.Block, ir.Position]) -> list[str]:
    """What the loop has that LLVM cannot vectorise."""
    found = []
    for node in (node for block in loop.blocks for node in block.nodes):
        what = _OBSTACLES.get(node.op)
        if node.op == "guard":
            is_required = node.info.reason == lib.TRAP_EXCEPTION
            what = f"a {_kind_of_check(node.args[0])}" if is_required else "a guard of the profile"
        if what:
            found.append(f"{what} at {place_of(positions[node])}")
    if not found and any(node.op == "poll" for block in loop.blocks for node in block.nodes):
        return ["a safepoint poll, since it is not a long loop with a plain int counter"]
    return list(dict.fromkeys(found))


def _start_of(loop: Loop) -> ir.Position | None:
    """A loop that is cut into strips has an outer one between it and its state."""
    before = loop.preheader
    state = before.entry_state or (before.dominator and before.dominator.entry_state)
    return state.position if state else None


def _refusal(remarks: Sequence[tuple[Place | None, str]], obstacles: Sequence[str]) -> str:
    """In Java's terms if they are known, and then in LLVM's."""
    quotes = [
        f"LLVM at {place}: " + text.removeprefix("loop not vectorized: ").partition(". Use #")[0]
        for place, text in remarks
        if text != "loop not vectorized" and "interleaving" not in text
    ]
    if obstacles:
        cause = "it has " + ", ".join(obstacles[:3]) + " and more" * (len(obstacles) > 3)
        return "; ".join([cause, *quotes[:1]])
    for words, meaning in _MEANINGS.items():
        if quote := next((each for each in quotes if words in each), None):
            return f"{meaning}; {quote}"
    return "; ".join(list(dict.fromkeys(quotes))[:2])


def loop_decisions(
    c: Compilation,
    loops: Sequence[Loop],
    positions: Mapping[ir.Node | ir.Block, ir.Position],
    remarks: Sequence[Remark],
    tags: Sequence[Tag],
) -> Iterator[Decision]:
    for loop in reversed(loops):
        own = [(tags[tag].place, text) for tag, text in remarks if tags[tag].loop is loop]
        place = place_of(_start_of(loop) or positions[loop.header])
        if done := [text for _, text in own if text.startswith("vectorized loop")]:
            figures = done[0].partition("(")[2].rstrip(")").replace("vectorization ", "")
            yield Decision("loop", place, "loop", "vectorised", figures, True)
        elif own or loop.is_innermost:
            if not c.settings.vector_width or c.settings.llvm_level < 2:
                reason = "the vectoriser is off"
            else:
                reason = _refusal(own, _obstacles(loop, positions))
            reason = reason or "LLVM unrolled it, or replaced it by a formula or a library call"
            yield Decision("loop", place, "loop", "not vectorised", reason, False)
