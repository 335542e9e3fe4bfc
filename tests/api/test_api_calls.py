"""Values, overloads, exceptions and threads."""

import math
import pickle
from array import array
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pytest

from jvmjit import api


@pytest.mark.parametrize(
    ("arguments", "chosen"),
    [
        ([-(2**31)], "int"),
        ([2**31], "long"),
        ([numpy.int64(3)], "int"),
        ([1.0], "double"),
        ([numpy.float32(1)], "double"),
        ([True], "boolean"),
        ([numpy.True_], "boolean"),
        (["x"], "String"),
        ([b"x"], "byte[]"),
        ([array("i", [1])], "int[]"),
        ([[1, 2]], "int[]"),
        ([[1, 2.5]], "double[]"),
        ([numpy.zeros(0)], "double[]"),
        ([numpy.zeros((2, 2))], "double[][]"),
        ([numpy.zeros(2, "float32")], "Object"),
        ([["a", 1]], "Object"),
        ([1, "a", None], "varargs 2"),
        ([1, ["a"]], "varargs 1"),
    ],
)
def test_the_closest_overload_is_called(vm: api.Vm, arguments: list[object], chosen: str) -> None:
    assert vm.call("Subject.which", *arguments) == chosen


def test_a_descriptor_names_an_overload(vm: api.Vm) -> None:
    assert vm.call("Subject.which(J)", 1) == "long"
    assert vm.call("Subject.narrow", -128, 300, "x", 0.5) == "-128 300 x 0.5"
    assert vm.call("Subject.lowByte", 255) == -1


@pytest.mark.parametrize(
    ("value", "narrowed"), [(1e300, math.inf), (-1e300, -math.inf), (numpy.int64(3), 3)]
)
def test_a_float_is_narrowed_as_by_a_cast(vm: api.Vm, value: float, narrowed: float) -> None:
    assert vm.call("java.lang.Float.valueOf(F)", value) == narrowed


@pytest.mark.parametrize(
    "value",
    [None, False, -(2**63), 7, 0.1, "", "é\0", "😀\ud800", b"\xff", array("q", [-1]), array("f")],
)
def test_a_value_comes_back_as_it_went(vm: api.Vm, value: object) -> None:
    result = vm.call("Subject.same", value)
    assert (result, type(result)) == (value, type(value))


def test_other_results_stay_in_java(vm: api.Vm) -> None:
    items = vm.call("Subject.same", [1, "two", [3.0]])
    assert str(items) == "[1, two, [3.0]]"
    assert items.call("size") == 3
    assert vm.call("java.util.Objects.equals", items, items) is True
    first, itself = vm.call("Subject.cycle")
    assert (first, itself.class_name) == ("first", "[Ljava.lang.Object;")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (["which"], ValueError, "write pkg.Class.name"),
        (["Absent.run"], api.JavaException, "ClassNotFoundException: Absent"),
        (["Subject.whitch"], AttributeError, "candidates are which"),
        (["Subject.hashCode"], AttributeError, "no static method"),
        (["Subject.which", None], TypeError, r"ambiguous.*which\(\[B\)"),
        (["Subject.which", 2**63], TypeError, "int beyond 64 bits"),
        (["Subject.which", {}], TypeError, "a dict cannot"),
        (["Subject.which", numpy.zeros(1, ">i4")], TypeError, "format '>i'"),
        (["Subject.lowByte", 1.5], TypeError, r"cannot take \(float\)"),
        (["Subject.mark", numpy.zeros(2, "int64"), None], TypeError, "buffer of long"),
        (["Subject.narrow", 128, 0, "x", 0], TypeError, "int beyond 8 bits"),
        (["java.util.AbstractList.<init>"], api.JavaException, "InstantiationException"),
    ],
)
def test_a_wrong_call_is_explained(
    vm: api.Vm, call: list, error: type[Exception], message: str
) -> None:
    with pytest.raises(error, match=message):
        vm.call(*call)


def test_writes_come_back_to_writable_buffers(vm: api.Vm) -> None:
    data, constant = bytearray(2), bytes([0, 0])
    vm.call("Subject.put", data)
    vm.call("Subject.put", constant)
    assert (data, constant) == (b"\x09\0", b"\0\0")

    matrix = numpy.zeros((2, 3), "int32")
    vm.call("Subject.number", matrix)
    vm.call("java.util.Arrays.fill", matrix[:, 2], 7)
    assert matrix.tolist() == [[1, 0, 7], [0, 2, 7]]

    twice = array("i", [0, 0])
    vm.call("Subject.mark", twice, twice)
    assert twice.tolist() == [1, 2]


def test_an_exception_has_its_class_message_and_trace(vm: api.Vm) -> None:
    written = array("i", [0])
    with pytest.raises(api.JavaException) as caught:
        vm.call("Subject.fail", written)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.class_name, error.message) == ("java.lang.IllegalStateException", "naïve")
    assert error.is_instance("java.lang.RuntimeException")
    assert not error.is_instance("java.io.IOException")
    assert "\tat Subject.fail(Subject.java:" in error.stack_trace
    assert "Caused by: java.io.IOException: the cause" in error.__notes__[0]
    assert written[0] == 1


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (["Subject.failBadly"], "java.lang.RuntimeException"),
        (["Subject.recurse", 0], "java.lang.StackOverflowError"),
        (["Subject.same", bytearray(40 << 20)], "java.lang.OutOfMemoryError"),
    ],
)
def test_the_vm_outlives_an_error(vm: api.Vm, call: list, name: str) -> None:
    with pytest.raises(api.JavaException) as caught:
        vm.call(*call)
    assert caught.value.is_instance(name)
    assert vm.call("Subject.same", 1) == 1


def test_calls_leave_nothing_in_the_heap(vm: api.Vm) -> None:
    """These make many times the heap's size."""
    data = numpy.arange(1 << 18, dtype="int32")
    for _ in range(100):
        assert vm.call("Subject.large").call("length") == 0
        assert vm.call("Subject.same", data)[-1] == data[-1]


def test_ir_of_each_stage(vm: api.Vm) -> None:
    assert "Subject.lowByte" in vm.ir("Subject.lowByte", "ssa")
    assert "target triple" in vm.ir("Subject.lowByte", "llvm", raw=True)
    with pytest.raises(ValueError, match="ambiguous"):
        vm.assembly("Subject.which")


def test_threads_are_in_java_at_the_same_time(vm: api.Vm) -> None:
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(vm.call, ["Subject.meet"] * 3))) == 3


@pytest.mark.parametrize(
    ("class_path", "options", "message"),
    [
        ("absent.jar", [], "cannot read absent.jar"),
        (None, ["-Xmxlots"], "Invalid maximum heap size"),
        (None, ["Main"], "cannot name a program"),
        (None, ["-version"], "cannot name a program"),
    ],
)
def test_a_vm_that_cannot_start(class_path: Path | None, options: list[str], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        api.start(class_path, options)
