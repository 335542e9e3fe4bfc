"""Shortens the wait for the previous element in loops of dynamic programming.

In `row[j] = min(a, min(b, row[j - 1]) + 1)` each step waits for the one before, through two minima.
As `min(min(a, b + 1), row[j - 1] + 1)` it waits for one. The two agree unless an addition
overflows, which a guard rules out; it goes back to the start of the iteration, which is safe if the
loop writes nothing else.
"""

from collections.abc import Iterator
from functools import reduce

from jvmjit._runtime import lib
from jvmjit.frontend.descriptors import INT, VOID, Kind

from ..compilation import Compilation
from ..ir import Block, Check, Effect, Node
from ..loops import Loop, find_loops
from ..predicates import Preheader

_LARGEST_TERM, _LARGEST_ADDEND = 1 << 30, 1 << 20


def _plus_constant(node: Node) -> tuple[Node, int]:
    if node.op in ("iadd", "isub") and node.args[1].op == "constant":
        return node.args[0], node.args[1].value * (1 if node.op == "iadd" else -1)
    return node, 0


def _terms(node: Node, extreme: str, addend: int = 0) -> Iterator[tuple[Node, int]]:
    """The values that it is the least or greatest of, each with what is added to it."""
    inner, more = _plus_constant(node)
    if (inner.op, inner.info) == ("machine", extreme) and 0 <= more < _LARGEST_ADDEND:
        for arg in inner.args:
            yield from _terms(arg, extreme, addend + more)
    else:
        yield node, addend


def _load_of_last_store(term: Node, store: Node, loop: Loop) -> Node | None:
    """The term itself, or one of its summands."""
    same, written = _plus_constant(store.args[1])
    for node in term.args if term.op == "iadd" else [term]:
        if node.op == "load_element" and node.args[0].base is store.args[0].base:
            counter, read = _plus_constant(node.args[1])
            if counter is same and loop.step_of(counter) == written - read:
                return node if loop.is_invariant(node.args[0]) else None
    return None


def _carry(c: Compilation, loop: Loop, load: Node, value: Node, check: Check) -> None:
    """Keeps the stored value for the next iteration. LLVM does that only if there is no guard."""
    before, array = Preheader(c, loop), load.args[0]
    counter, offset = _plus_constant(load.args[1])
    index = before.add("iadd", INT, counter.args[0], c.graph.integer(offset))
    is_inside = before.add("compare", INT, index, before.add("length", INT, array), info="ult")
    proof = before.adopt(Node("guard", VOID, [is_inside], check), check.reason)
    first = before.add("load_element", INT, array, index, proof, info=INT)
    load.replacement = loop.header.add_phi(INT, [first, *[value] * len(loop.latches)])
    c.graph.apply_replacements()


def _reorder(c: Compilation, loop: Loop, block: Block, store: Node, state: Node) -> None:
    value = store.args[3]
    extreme = _plus_constant(value)[0].info
    terms = list(_terms(value, extreme)) if extreme in ("min", "max") else []
    loads = {term: _load_of_last_store(term, store, loop) for term, _ in terms}
    late = [load for load in loads.values() if load]
    if len(late) != 1 or len(terms) < 3 or any(loads.get(arg) for arg in value.args):
        return
    assert state.position
    check = Check(True, lib.TRAP_REORDERED, state.position)

    def add(op: str, kind: Kind, *args: Node, info: object = None) -> Node:
        node = Node(op, kind, args, info)
        node.block, node.position, node.bci = block, store.position, store.bci
        block.nodes.insert(block.nodes.index(store), node)
        return node

    if increased := [term for term, addend in terms if addend]:
        bits = reduce(lambda a, b: add("ior", INT, a, b), increased)
        fits = add("compare", INT, bits, c.graph.integer(_LARGEST_TERM), info="ult")
        add("guard", VOID, fits, info=check).state = state
    sums = [
        add("iadd", INT, term, c.graph.integer(addend)) if addend else term
        for term, addend in sorted(terms, key=lambda each: bool(loads[each[0]]))
    ]
    store.args[3] = reduce(lambda a, b: add("machine", INT, a, b, info=extreme), sums)
    _carry(c, loop, late[0], store.args[3], check)
    c.note("loop", state.position, "recurrence", "shortened", "the previous element is used last")


def shorten_recurrences(c: Compilation) -> None:
    for loop in find_loops(c.graph) if c.speculates else ():
        writes = [node for node in loop.nodes() if node.effect in (Effect.WRITE, Effect.BARRIER)]
        if len(writes) != 1:
            continue
        state, store = loop.header.own_state, writes[0]
        if (
            (store.op, store.info) == ("store_element", INT)
            and store.block
            and loop.is_innermost
            and loop.runs_every_time(store.block)
            and state
            and state.position
            and not c.has_trapped(state.position, lib.TRAP_REORDERED)
        ):
            _reorder(c, loop, store.block, store, state)
