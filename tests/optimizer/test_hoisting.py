import pytest
from graphs import check

from jvmjit._runtime import lib
from jvmjit.optimizer.passes.hoisting import hoist_invariants


def loop(before: str = "", always: str = "", sometimes: str = "") -> str:
    """Lines are separated by semicolons."""
    text = f"""
        p = parameter L
        i = parameter I
        entry = state p, i;{before}
        jump -> loop
    loop:
        k = phi 0, k
        s = state p, k;{always}
        branch k -> then skip
    then:
        here = pin;{sometimes}
        jump -> latch
    skip:
        jump -> latch
    latch:
        jump -> loop
    """
    return text.replace(";\n", "\n").replace(";", "\n")


_CHECKED_LOAD = "t = compare eq p, null; g = guard not t else {}; r = refine p, g; load_field x r"


def test_a_load_leaves_with_its_null_check() -> None:
    after = loop(before=_CHECKED_LOAD.format("entry"))
    check(loop(always=_CHECKED_LOAD.format("s")), after, hoist_invariants)


def test_both_stay_once_the_predicate_has_failed() -> None:
    test, rest = _CHECKED_LOAD.format("s").split(";", 1)
    before, after = loop(always=f"{test};{rest}"), loop(before=test, always=rest)
    check(before, after, hoist_invariants, traps=[lib.TRAP_PREDICATE])


@pytest.mark.parametrize(
    "lines",
    [
        "r = refine p, here; load_field x r",
        "load_field x p; store_field x p, k",
        "load_field x p; call i",
        "idiv 5, i",
    ],
)
def test_these_stay(lines: str) -> None:
    check(loop(sometimes=lines), loop(sometimes=lines), hoist_invariants)


def test_a_store_to_another_field_is_no_obstacle() -> None:
    after = loop(before="load_field x p", always="store_field y p, k")
    check(loop(always="load_field x p; store_field y p, k"), after, hoist_invariants)


def test_a_static_field_stays_behind_the_guard_that_its_class_is_loaded() -> None:
    lines = "g = guard ready t else s; m = mirror Cell; load_field x m"
    after = loop(before="t = ready", sometimes=lines)
    check(loop(sometimes="t = ready;" + lines), after, hoist_invariants)
