"""Turns `i != limit` into `i < limit`, so that the loops of iterators count as counted loops.

With a step of one the two agree if the counter starts at or below the limit. A predicate checks
that.
"""

from jvmjit._runtime import lib
from jvmjit.frontend.descriptors import INT

from ..compilation import Compilation
from ..ir import Node
from ..loops import find_loops
from ..predicates import Preheader


def normalize_counters(c: Compilation) -> None:
    for loop in find_loops(c.graph):
        header, before = loop.header, Preheader(c, loop)
        end = header.nodes[-1]
        test = end.args[0] if end.op == "branch" else end
        if test.op != "compare" or test.info != "eq" or test.args[0].kind != INT:
            continue
        if [block in loop.members for block in header.successors] != [False, True]:
            continue
        for counter, limit in test.args, test.args[::-1]:
            step = loop.step_of(counter)
            if (
                step in (1, -1)
                and loop.is_invariant(limit)
                and before.reason_for(header) is not None
            ):
                before.require(
                    before.add("compare", INT, *[counter.args[0], limit][::step], info="le"),
                    lib.TRAP_PREDICATE,
                )
                end.args[0] = header.add_before_end(
                    Node("compare", INT, [counter, limit][::step], "lt")
                )
                header.successors.reverse()
                break
