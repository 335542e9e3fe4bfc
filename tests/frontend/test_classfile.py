"""The parser, and the whole front end on what javac writes and on damaged copies of that."""

from collections.abc import Callable
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from linking import ACCEPTED, constraints_of, our_outcome

from jvmjit.frontend import errors
from jvmjit.frontend.classfile import Access, decode_text, encode_text, parse
from jvmjit.frontend.classwriter import ClassWriter
from jvmjit.frontend.errors import ClassFormatError, UnsupportedClassVersionError

SOURCE = """
import java.util.*;
public record Sample<T>(T value, long count) implements Runnable {
    static final double HALF = 0.5;
    public void run() { Runnable print = () -> System.out.println("value " + value); print.run(); }
    static long sum(List<? extends Number> numbers, int[][] grid) throws Exception {
        long sum = 0;
        for (Number number : numbers) {
            try {
                synchronized (grid) { sum += grid[0][number.intValue()]++; }
            } catch (IllegalStateException | ArithmeticException e) {
                throw new Exception(sum > 0 ? "late" : null, e);
            } finally {
                sum = switch (grid.length) { case 1 -> 2; case 2 -> 3; case 3 -> 5; default -> 7; };
            }
        }
        return sum;
    }
}
"""
OLD_SOURCE = "public class Old {" + SOURCE[SOURCE.index("static long sum") :]
OUTCOMES = {ACCEPTED, *(name for name in vars(errors) if name.endswith("Error"))}


def with_version(data: bytes, major: int, minor: int = 0) -> bytes:
    return data[:4] + minor.to_bytes(2) + major.to_bytes(2) + data[8:]


@pytest.fixture(scope="module")
def samples(compile_java: Callable[..., Path]) -> list[bytes]:
    """A class for type checking and one for inference."""
    sources = {"Sample": SOURCE, "Old": "import java.util.*;" + OLD_SOURCE}
    folder = compile_java(sources, "-g", "-parameters")
    old = with_version((folder / "Old.class").read_bytes(), 49)
    return [(folder / "Sample.class").read_bytes(), old]


def test_structure(samples: list[bytes]) -> None:
    classfile = parse(samples[0])
    pool = classfile.pool
    assert (classfile.name, classfile.super_name) == ("Sample", "java/lang/Record")
    assert list(map(pool.class_name, classfile.interface_indexes)) == ["java/lang/Runnable"]
    assert [field.name for field in classfile.fields] == ["value", "count", "HALF"]
    constant = classfile.fields[2].attribute("ConstantValue")
    assert constant and pool.number(int.from_bytes(constant.data)) == 0.5
    assert classfile.methods[0].argument_kinds == "LLJ"
    handles = [pool.entries[bootstrap.handle][1] for bootstrap in classfile.bootstraps]
    assert "metafactory" in {pool.member(handle).name for handle in handles}


def test_attributes_know_where_they_are(samples: list[bytes]) -> None:
    for method in parse(samples[0]).methods:
        assert method.code
        for _, offset, data in method.attributes + method.code.attributes:
            assert samples[0][offset : offset + len(data)] == data


def test_every_truncation_and_any_extra_byte_is_rejected(samples: list[bytes]) -> None:
    data = samples[1]
    for damaged in data + b"\0", *(data[:length] for length in range(len(data))):
        with pytest.raises(ClassFormatError):
            parse(damaged)


@pytest.mark.parametrize(("major", "minor"), [(44, 0), (70, 0), (56, 7), (68, 65535), (69, 65535)])
def test_unsupported_versions(major: int, minor: int) -> None:
    with pytest.raises(UnsupportedClassVersionError):
        parse(with_version(ClassWriter("A").to_bytes(), major, minor), preview=False)


def test_an_old_class_initializer_is_static_whatever_its_flags() -> None:
    writer = ClassWriter("A", version=50)
    writer.add_method(Access.NATIVE, "<clinit>", "()V").emit("return")
    assert parse(writer.to_bytes()).methods[0].access == Access.STATIC


@seed(1)
@given(st.lists(st.integers(0, 0xFFFF) | st.sampled_from([0, 0xD800, 0xDC00])))
def test_modified_utf8_keeps_code_units_and_has_no_zero_byte(units: list[int]) -> None:
    data = encode_text("".join(map(chr, units)))
    assert 0 not in data
    assert list(map(ord, decode_text(data))) == units


def test_compiled_code_verifies(samples: list[bytes]) -> None:
    for data in samples:
        asked = {constraint[:2] for constraint in constraints_of(data)}
        assert ("java/lang/ArithmeticException", "java/lang/Throwable") in asked


@seed(1)
@settings(max_examples=500, deadline=None)
@given(st.integers(0, 1), st.randoms(use_true_random=True))
def test_damage_raises_only_linkage_errors(samples: list[bytes], which: int, rng: Random) -> None:
    data = bytearray(samples[which])
    first_method = parse(samples[which]).methods[0].attributes[0].offset
    for _ in range(rng.randint(1, 3)):
        data[rng.randrange(rng.choice([0, first_method]), len(data))] = rng.randrange(256)
    assert our_outcome(bytes(data)) in OUTCOMES
