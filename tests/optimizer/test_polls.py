from graphs import check

from jvmjit.optimizer.passes.polls import insert_polls


def loop(test: str, body: str = "") -> str:
    return f"""
        n = parameter I
        jump -> loop
    loop: x100
        i = phi 0, next
        more = compare {test}
        branch more -> body out
    body: x100
        next = iadd i, 1
        {body}jump -> loop
    out:
        return i
    """


def test_a_short_loop_has_no_poll() -> None:
    check(loop("lt i, 100"), loop("lt i, 100"), insert_polls)


def test_a_loop_that_is_not_counted_polls_every_time() -> None:
    check(loop("eq i, n"), loop("eq i, n", "poll\n"), insert_polls)


def test_so_does_one_whose_counter_may_wrap() -> None:
    check(loop("le i, n"), loop("le i, n", "poll\n"), insert_polls)


def test_so_does_one_that_calls() -> None:
    check(loop("lt i, n", "call n\n"), loop("lt i, n", "call n\npoll\n"), insert_polls)


def test_a_long_loop_is_cut_into_strips_whose_ends_cannot_overflow() -> None:
    after = """
        n = parameter I
        jump -> strips
    strips:
        first = phi 0, i
        start = i2l first
        reach = ladd start, 16384L
        limit = i2l n
        nearer = machine min reach, limit
        end = l2i nearer
        jump -> loop
    loop: x100
        i = phi first, next
        more = compare lt i, n
        inside = compare lt i, end
        branch inside -> body decide
    body: x100
        next = iadd i, 1
        jump -> loop
    decide:
        unfinished = compare lt i, n
        branch unfinished -> again out
    again: x0.01
        poll
        jump -> strips
    out:
        return i
    """
    check(loop("lt i, n"), after, insert_polls)
