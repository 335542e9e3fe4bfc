from graphs import check

from jvmjit.optimizer.passes.escape import analyze_escapes


def test_an_object_that_stays_local_is_only_described() -> None:
    before = """
        i = parameter I
        o = allocate Cell Cell, 0
        enter_monitor o
        store_field x o, i
        s = state o, o
        g = guard i else s
        exit_monitor o
        v = load_field x o
        return v
    """
    after = """
        i = parameter I
        o = virtual Cell x i
        s = state o, o
        g = guard i else s
        return i
    """
    check(before, after, analyze_escapes)


def test_it_is_allocated_only_on_the_path_where_it_escapes() -> None:
    before = """
        i = parameter I
        o = allocate Cell Cell, 0
        store_field x o, i
        branch i -> rare usual
    rare:
        throw o
    usual:
        v = load_field x o
        return v
    """
    after = """
        i = parameter I
        branch i -> rare usual
    rare:
        o = allocate Cell x Cell, 0, i
        throw o
    usual:
        return i
    """
    check(before, after, analyze_escapes)


_TWO_OBJECTS = """
        i = parameter I
        a = allocate Cell Cell, 0
        store_field x a, 1
        branch i -> left right
    left:
        jump -> end
    right:
        b = allocate Cell Cell, 0
        store_field x b, 2
        jump -> end
    end:
        o = phi a, b
"""


def test_a_phi_of_objects_becomes_phis_of_their_fields() -> None:
    after = """
        i = parameter I
        branch i -> left right
    left:
        jump -> end
    right:
        jump -> end
    end:
        v = phi 1, 2
        return v
    """
    check(_TWO_OBJECTS + "v = load_field x o\nreturn v", after, analyze_escapes)


def test_but_not_if_one_can_still_be_told_apart() -> None:
    after = """
        i = parameter I
        branch i -> left right
    left:
        a = allocate Cell x Cell, 0, 1
        jump -> end
    right:
        b = allocate Cell x Cell, 0, 2
        c = allocate Cell x Cell, 0, 1
        jump -> end
    end:
        o = phi a, b
        p = phi a, c
        t = compare eq o, p
        return t
    """
    check(_TWO_OBJECTS + "t = compare eq o, a\nreturn t", after, analyze_escapes)


def test_a_field_that_changes_in_a_loop_is_fed_by_each_back_edge() -> None:
    before = """
        i = parameter I
        o = allocate Cell Cell, 0
        store_field x o, i
        jump -> loop
    loop:
        v = load_field x o
        branch v -> odd even
    odd:
        store_field x o, 1
        jump -> loop
    even:
        store_field x o, 2
        jump -> loop
    """
    after = """
        i = parameter I
        jump -> loop
    loop:
        v = phi i, 1, 2
        branch v -> odd even
    odd:
        jump -> loop
    even:
        jump -> loop
    """
    check(before, after, analyze_escapes)


def test_an_escaping_cycle_is_left_alone() -> None:
    text = """
        o = allocate Cell Cell, 0
        store_field next o, o
        return o
    """
    check(text, text, analyze_escapes)


def test_a_store_behind_an_impossible_cast_leaves_the_object_alone() -> None:
    before = """
        o = allocate Cell Cell, 0
        s = state
        t = instance_of o, Other
        g = guard t else s
        r = refine Other o, g
        store_field y r, 5
        return o
    """
    after = """
        s = state
        t = subtype Cell, Other
        g = guard t else s
        r = refine Other null, g
        store_field y r, 5
        o = allocate Cell Cell, 0
        return o
    """
    check(before, after, analyze_escapes)


def test_a_locked_object_is_not_allocated_between_a_state_and_its_guard() -> None:
    text = """
        i = parameter I
        o = allocate Cell Cell, 0
        enter_monitor o
        s = state o
        keep_alive o
        g = guard i else s
        exit_monitor o
        return
    """
    check(text, text, analyze_escapes)


def test_an_atomic_update_of_a_local_object_is_plain_arithmetic() -> None:
    before = """
        i = parameter I
        o = allocate Cell Cell, 0
        store_field x o, i
        old = atomic add o, 8L, 5
        done = atomic set o, 8L, 7, old
        v = load_field x o
        return v
    """
    after = """
        i = parameter I
        sum = iadd i, 5
        done = compare eq sum, 7
        v = choose done, i, sum
        return v
    """
    check(before, after, analyze_escapes)
