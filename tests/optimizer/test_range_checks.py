import pytest
from graphs import check, optimized

from jvmjit._runtime import lib
from jvmjit.optimizer.passes.dead_code import remove_dead_code
from jvmjit.optimizer.passes.range_checks import remove_range_checks


def loop(test: str = "lt i, n", index: str = "i", step: int = 1, steps_first: bool = False) -> str:
    stepping = f"next = iadd i, {step}\n"
    return f"""
        a = parameter L
        n = parameter I
        size = length a
        entry = state a, n
        jump -> loop
    loop: x100
        i = phi 0, next
        {stepping * steps_first}more = compare {test}
        branch more -> body out
    body: x100
        s = state a, i
        square = imul i, i
        t = compare ult {index}, size
        g = guard t else s
        store_element I a, {index}, g, 7
        {stepping * (not steps_first)}jump -> loop
    out:
        return
    """


def test_the_first_and_last_index_are_checked_before_the_loop() -> None:
    after = """
        a = parameter L
        n = parameter I
        size = length a
        entry = state a, n
        limit = i2l n
        last = ladd limit, -1L
        empty = compare lt last, 0L
        wide = i2l size
        first_fits = compare ult 0L, wide
        last_fits = compare ult last, wide
        both = iand first_fits, last_fits
        fine = ior both, empty
        g = guard fine else entry
        jump -> loop
    loop: x100
        i = phi 0, next
        more = compare lt i, n
        branch more -> body out
    body: x100
        j = i2l i
        scaled = lmul no_overflow j, 1L
        index = ladd no_overflow scaled, 0L
        store_element I a, index, g, 7
        next = iadd no_overflow i, 1
        jump -> loop
    out:
        return
    """
    check(loop(), after, remove_range_checks, remove_dead_code)


@pytest.mark.parametrize("text", [loop(test="le i, n"), loop(step=2)])
def test_a_counter_that_could_wrap_gets_a_guard_of_its_own(text: str) -> None:
    guards = [node for node in optimized(text, remove_range_checks).nodes() if node.op == "guard"]
    assert [guard.block.number for guard in guards] == [0, 0]
    assert guards[0].args[0].args[1].value == 2**31 - 1


def test_a_step_before_the_test_may_overflow() -> None:
    graph = optimized(loop(steps_first=True), remove_range_checks)
    assert [node.info for node in graph.nodes() if node.op == "iadd"] == [None]


@pytest.mark.parametrize("text", [loop(index="square"), loop(index="n"), loop(test="eq i, n")])
def test_these_keep_their_checks(text: str) -> None:
    check(text, text, remove_range_checks)


def test_so_does_a_loop_whose_predicate_has_failed() -> None:
    check(loop(), loop(), remove_range_checks, traps=[lib.TRAP_PREDICATE])
