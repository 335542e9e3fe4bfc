import pytest
from graphs import check

from jvmjit.optimizer.passes.choices import convert_branches

_START = "p = parameter L\n c = parameter I\n"


def diamond(first: str, second: str) -> str:
    return f"""{_START} branch c -> yes no
    yes:
        {first}
        jump -> meet
    no:
        {second}
        jump -> meet
    meet:
        r = phi a, b
        return r
    """


def test_two_loads_become_a_choice() -> None:
    after = f"""{_START} a = load_field x p
        b = load_field y p
        chosen = choose c, a, b
        jump -> meet
    meet:
        r = phi chosen
        return r
    """
    check(diamond("a = load_field x p", "b = load_field y p"), after, convert_branches)


@pytest.mark.parametrize(
    "first",
    [
        "here = pin\n q = refine p, here\n a = load_field x q",
        "a = load_field x p\n store_field y p, a",
        "a = idiv 5, c",
    ],
)
def test_a_way_that_may_not_run_early_stays(first: str) -> None:
    check(
        diamond(first, "b = load_field y p"), diamond(first, "b = load_field y p"), convert_branches
    )
