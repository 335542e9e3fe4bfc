"""Notes what became of each allocation, and why."""

from ...ir import Node
from .draft import Draft, Escape

_USES = {
    "return": "it is returned",
    "throw": "it is thrown",
    "store_element": "it is stored in an array, or indexed by a variable",
    "load_element": "it is indexed by a variable",
    "copy": "its elements are copied in bulk",
    "keep_alive": "a reachability fence keeps it",
}


def _use(user: Node | None) -> str:
    if not user:
        return "it meets another object where paths join, or outlives a turn of a loop"
    if user.op == "call":
        target = user.args[0]
        callee = target.info.declared.name if target.op == "record" else "a virtual call"
        return f"it is passed to {callee}, which is not inlined"
    if user.op == "store_field":
        return f"it is stored in the field {user.info.name}"
    return _USES.get(user.op, f"the operation {user.op} needs its address")


def _reason(allocation: Node, escape: Escape) -> str:
    reason = _use(escape.user)
    if escape.is_held:
        reason = f"it is held by an object that escapes: {reason}"
    assert allocation.block
    share = escape.frequency / max(allocation.block.frequency, 1e-30)
    return reason + f" (only allocated on that path, {share:.0%} of the time)" * (share < 0.5)


def note_allocations(draft: Draft) -> None:
    """Comes before the draft is applied."""
    for node in draft.c.graph.nodes():
        if node.op != "allocate":
            continue
        if node in draft.escapes:
            outcome, reason = "escapes", _reason(node, draft.escapes[node])
        elif node in draft.origins:
            outcome, reason = "removed", "no other code can see it"
        elif node.info.type.element:
            outcome, reason = "escapes", "only short arrays of a constant length are followed"
        else:
            outcome, reason = "escapes", "it is a Reference, in a cycle, locked, or inside a `try`"
        draft.c.note("allocation", node.position, node.info.type, outcome, reason)
