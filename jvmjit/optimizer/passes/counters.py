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
        header, test, before = loop.header, loop.test, Preheader(c, loop)
        if not test or test.info != "eq" or test.args[0].kind != INT:
            continue
        leaves_if_equal = [block in loop.members for block in header.successors] == [False, True]
        if not leaves_if_equal or before.reason_for(header) is None:
            continue
        for counter, limit in test.args, test.args[::-1]:
            step = loop.step_of(counter)
            if step in (1, -1) and loop.is_invariant(limit):
                ends = [counter.args[0], limit][::step]
                before.require(before.add("compare", INT, *ends, info="le"), lib.TRAP_PREDICATE)
                goes_on = Node("compare", INT, [counter, limit][::step], "lt")
                header.nodes[-1].args[0] = header.add_before_end(goes_on)
                header.successors.reverse()
                break
