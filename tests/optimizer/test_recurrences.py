from graphs import check

from jvmjit._runtime import lib
from jvmjit.optimizer.passes.dead_code import remove_dead_code
from jvmjit.optimizer.passes.recurrences import shorten_recurrences


def loop(step: str, first: str = "") -> str:
    return f"""
        row = parameter L
        a = parameter I
        b = parameter I
        entry = state row
        jump -> loop
    loop:
        j = phi 1, next
        own = state row, j
        before = iadd j, -1
        {first}left = load_element I row, before, 0
        {step}
        store_element I row, j, 0, least
        next = iadd j, 1
        jump -> loop
    """


LONG_WAIT = """near = machine min b, left
        more = iadd near, 1
        least = machine min a, more"""


def test_the_previous_element_is_used_last() -> None:
    after = """
        row = parameter L
        a = parameter I
        b = parameter I
        entry = state row
        size = length row
        is_inside = compare ult 0, size
        proof = guard is_inside else entry
        first = load_element I row, 0, proof
        jump -> loop
    loop:
        j = phi 1, next
        left = phi first, least
        own = state row, j
        bits = ior b, left
        fits = compare ult bits, 1073741824
        g = guard fits else own
        more = iadd b, 1
        late = iadd left, 1
        early = machine min a, more
        least = machine min early, late
        store_element I row, j, 0, least
        next = iadd j, 1
        jump -> loop
    """
    check(loop(LONG_WAIT), after, shorten_recurrences, remove_dead_code)


def test_not_after_an_overflow() -> None:
    check(loop(LONG_WAIT), loop(LONG_WAIT), shorten_recurrences, traps=[lib.TRAP_REORDERED])


def test_not_where_the_iteration_cannot_start_again() -> None:
    text = loop(LONG_WAIT, first="store_field x row, j\n")
    check(text, text, shorten_recurrences)
