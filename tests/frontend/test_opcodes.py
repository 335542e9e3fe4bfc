import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from jvmjit.frontend.errors import VerifyError
from jvmjit.frontend.opcodes import BY_NAME, OPCODES, decode, jump_targets


def test_opcodes_have_their_numbers_from_the_specification() -> None:
    landmarks = {"ldc": 18, "aload_0": 42, "sastore": 86, "iadd": 96, "iinc": 132, "d2f": 144}
    landmarks |= {"goto": 167, "return": 177, "new": 187, "wide": 196, "jsr_w": 201}
    assert {name: BY_NAME[name].code for name in landmarks} == landmarks
    assert len(OPCODES) == 202


@pytest.mark.parametrize(
    ("code", "name", "operand", "extra"),
    [
        ("02", "iconst_m1", -1, 0),
        ("10 ff", "bipush", -1, 0),
        ("1b", "iload", 1, 0),
        ("c4 19 0100", "aload", 256, 0),
        ("c4 84 0100 ff00", "iinc", 256, -256),
        ("13 0102", "ldc", 258, 0),
        ("b9 0007 02 00", "invokeinterface", 7, 2),
        ("c8 ffffffff", "goto", 0, 0),
    ],
)
def test_forms_decode_to_the_general_one(code: str, name: str, operand: int, extra: int) -> None:
    data = bytes.fromhex("00" + code)
    assert decode(data)[1:] == [(1, BY_NAME[name], operand, extra, len(data))]


@pytest.mark.parametrize(
    "code",
    [
        "00 aa 0000 00000010 00000005 00000006 00000020 ffffffff",
        "00 ab 0000 00000010 00000002 00000005 00000020 00000006 ffffffff",
    ],
)
def test_switches_are_aligned_and_their_targets_absolute(code: str) -> None:
    _, switch = decode(bytes.fromhex(code))
    assert switch.operand == (17, [(5, 33), (6, 0)])
    assert jump_targets(switch) == [17, 33, 0]


@pytest.mark.parametrize(
    "code",
    [
        "ca",
        "11 00",
        "c4 60",
        "c4 1a",
        "aa 000000 00000000 00000001 00000000",
        "aa 000000 00000000 80000000 7fffffff",
        "ab 000000 00000000 ffffffff",
    ],
)
def test_bad_instructions(code: str) -> None:
    with pytest.raises(VerifyError):
        decode(bytes.fromhex(code))


@seed(1)
@given(st.lists(st.integers(0, 202), max_size=24).map(bytes))
def test_instructions_cover_the_code_or_it_is_rejected(code: bytes) -> None:
    try:
        instructions = decode(code)
    except VerifyError:
        return
    starts, ends = [each.bci for each in instructions], [each.end for each in instructions]
    assert [*starts, len(code)] == [0, *ends]
