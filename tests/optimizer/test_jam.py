import pytest
from graphs import optimized

from jvmjit._runtime import lib
from jvmjit.optimizer.compilation import Compilation
from jvmjit.optimizer.loops import find_loops
from jvmjit.optimizer.passes.dead_code import remove_dead_code
from jvmjit.optimizer.passes.range_checks import remove_range_checks
from jvmjit.optimizer.pipeline import PASSES, run_passes


def jam_loops(c: Compilation) -> None:
    """With the passes that clean up after it."""
    run_passes(c, [each for each in PASSES if each.name == "jam"])


def window_sums(target: str = "b", start: str = "0", limit: str = "width", extra: str = "") -> str:
    """For each x, b[x] = a[x] + ... + a[x + width - 1]."""
    return f"""
        a = parameter L
        b = parameter L
        n = parameter I
        width = parameter I
        size = length a
        entry = state a, n
        jump -> outer
    outer: x100
        x = phi 0, next
        last = phi 0, sum
        own = state a, x, last
        more = compare lt x, n
        branch more -> before out
    before: x100
        inner_entry = state a, x
        jump -> inner
    inner: x600
        i = phi 0, step
        sum = phi {start}, added
        again = compare lt i, {limit}
        branch again -> body after
    body: x500
        s = state a, x, i, sum
        index = iadd x, i
        fits = compare ult index, size
        g = guard fits else s
        item = load_element I a, index, g
        {extra}added = iadd sum, item
        step = iadd i, 1
        jump -> inner
    after: x100
        store_element I {target}, x, 0, sum
        next = iadd x, 1
        jump -> outer
    out:
        return last
    """


def operations(blocks, op: str) -> list:
    return [node for block in blocks for node in block.nodes if node.op == op]


def test_eight_sums_share_one_inner_loop_and_its_range_check() -> None:
    graph = optimized(window_sums(), jam_loops, remove_range_checks, remove_dead_code)
    *_, inner, outer = find_loops(graph)
    loads = operations(inner.blocks, "load_element")
    assert [load.args[1].args[1].value for load in loads[1:]] == [1, 2, 3, 4, 5, 6, 7]
    assert not operations(inner.blocks, "guard")
    assert outer.counter().step == 8
    stores = operations(outer.blocks, "store_element")
    assert [store.args[3] for store in stores] == inner.header.phis[1:]


def test_the_original_loop_does_the_rest() -> None:
    _, rest, _, jammed = find_loops(optimized(window_sums(), jam_loops))
    assert [phi.args[0] for phi in rest.header.phis] == jammed.header.phis
    assert rest.counter().step == 1


def test_a_guard_keeps_the_two_arrays_apart() -> None:
    graph = optimized(window_sums(), jam_loops)
    (guard,) = operations([graph.entry], "guard")
    assert (guard.info.reason, guard.info.expected) == (lib.TRAP_REORDERED, False)
    assert guard.args[0].args == graph.entry.nodes[:2]


def test_that_guard_stays_in_the_loop_if_hoisting_is_off() -> None:
    graph = optimized(window_sums(), jam_loops, disabled=["hoisting"])
    assert len(find_loops(graph)) == 4
    assert not operations([graph.entry], "guard")


@pytest.mark.parametrize(
    "text",
    [
        window_sums(target="a"),
        window_sums(start="last"),
        window_sums(limit="x"),
        window_sums(extra="store_element I b, i, 0, item\n"),
    ],
    ids=["in place", "carried", "triangular", "inner store"],
)
def test_iterations_that_depend_on_each_other_stay_apart(text: str) -> None:
    assert len(find_loops(optimized(text, jam_loops))) == 2


def test_it_is_not_tried_again_after_a_trap() -> None:
    assert len(find_loops(optimized(window_sums(), jam_loops, traps=[lib.TRAP_REORDERED]))) == 2
