from graphs import check

from jvmjit.optimizer.passes.simplify import simplify


def test_constants_fold_as_java_computes() -> None:
    before = """
        a = iadd 2147483647, 1
        b = idiv a, -1
        c = ishl b, 32
        return c
    """
    check(before, "return -2147483648", simplify)


def test_a_division_by_zero_is_not_folded() -> None:
    text = """
        a = idiv 1, 0
        return a
    """
    check(text, text, simplify)


def test_a_repeated_guard_gives_way_to_the_first() -> None:
    start = """
        a = parameter L
        i = parameter I
        s = state a, i
        n = length a
        t = compare ult i, n
        g = guard t else s
    """
    before = """m = length a
        u = compare ult i, m
        h = guard u else s
        v = load_element I a, i, h
        return v
    """
    after = """v = load_element I a, i, g
        return v
    """
    check(start + before, start + after, simplify)


def test_a_branch_proves_a_guard_only_on_its_side() -> None:
    before = """
        i = parameter I
        s = state i
        t = compare lt i, 5
        branch t -> yes no
    yes:
        g = guard t else s
        return 1
    no:
        h = guard t else s
        return 2
    """
    after = """
        i = parameter I
        s = state i
        t = compare lt i, 5
        branch t -> yes no
    yes:
        pin
        return 1
    no:
        pin
        h = guard 0 else s
        unreachable
    """
    check(before, after, simplify)


def test_a_range_decides_a_branch_and_its_phi() -> None:
    before = """
        i = parameter I
        k = iand i, 7
        t = compare ult k, 8
        branch t -> yes no
    yes:
        jump -> end
    no:
        jump -> end
    end:
        r = phi k, -1
        return r
    """
    after = """
        i = parameter I
        k = iand i, 7
        jump -> yes
    yes:
        jump -> end
    end:
        return k
    """
    check(before, after, simplify)


def test_a_float_may_differ_from_itself() -> None:
    text = """
        f = parameter F
        t = compare eq f, f
        return t
    """
    check(text, text, simplify)
