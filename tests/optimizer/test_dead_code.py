from functools import partial

from graphs import check

from jvmjit.optimizer.passes.dead_code import remove_dead_code


def test_unused_values_go_and_effects_stay() -> None:
    before = """
        p = parameter L
        v = load_field x p
        o = allocate Cell Cell, 0
        store_field x p, 1
        return
    """
    after = """
        p = parameter L
        store_field x p, 1
        return
    """
    check(before, after, remove_dead_code)


def test_a_guard_keeps_what_its_state_holds() -> None:
    text = """
        i = parameter I
        k = imul i, 3
        s = state k
        g = guard i else s
        return
    """
    check(text, text, remove_dead_code)


def test_a_loops_state_stays_until_the_last_run() -> None:
    before = """
        s = state 1
        jump -> loop
    loop:
        i = phi 0, j
        j = iadd i, 1
        jump -> loop
    """
    after = """jump -> loop
    loop:
        jump -> loop
    """
    check(before, "s = state 1\n" + after, partial(remove_dead_code, keeps_states=True))
    check(before, after, remove_dead_code)
