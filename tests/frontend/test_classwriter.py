"""The class writer, checked by our parser and by HotSpot's verifier."""

import subprocess
from pathlib import Path

import pytest

from jvmjit.frontend.classfile import Access, ReferenceKind, parse
from jvmjit.frontend.classwriter import ClassWriter, CodeWriter, Label, u2
from jvmjit.frontend.opcodes import decode


def test_members_and_raw_attributes_survive_parsing() -> None:
    writer = ClassWriter("a/B", "a/A", ["a/I"], Access.ABSTRACT, version=45, minor_version=3)
    writer.add_field(Access.STATIC, "big", "J", [("ConstantValue", u2(writer.pool.long(-(2**40))))])
    writer.add_method(Access.ABSTRACT, "later", "()V", [("Custom", b"xyz")])
    writer.attributes.append(("Other", b"\1"))
    parsed = parse(writer.to_bytes())
    assert (parsed.name, parsed.super_name) == ("a/B", "a/A")
    assert (parsed.major_version, parsed.minor_version) == (45, 3)
    assert [parsed.pool.class_name(index) for index in parsed.interface_indexes] == ["a/I"]
    assert parsed.pool.number(int.from_bytes(parsed.fields[0].attributes[0].data)) == -(2**40)
    assert [(name, data) for name, _, data in parsed.methods[0].attributes] == [("Custom", b"xyz")]
    assert parsed.attributes[0].data == b"\1"


def test_the_pool_shares_equal_entries_and_writes_modified_utf8() -> None:
    writer = ClassWriter("A")
    pool = writer.pool
    assert pool.method("A", "m", "()V") == pool.method("A", "m", "()V")
    assert pool.double(0.0) != pool.double(-0.0)
    index = pool.text("\0\U0001f600")
    assert parse(writer.to_bytes()).pool.entries[index] == b"\xc0\x80\xed\xa0\xbd\xed\xb8\x80"


def test_dynamic_entries_share_bootstrap_methods() -> None:
    writer = ClassWriter("A")
    pool = writer.pool
    handle = pool.method_handle(ReferenceKind.INVOKE_STATIC, pool.method("A", "boot", "()V"))
    arguments = pool.integer(7), pool.method_type("()I")
    site = pool.dynamic(handle, arguments, "site", "()J")
    constant = pool.dynamic(handle, arguments, "constant", "J")
    parsed = parse(writer.to_bytes())
    assert parsed.bootstraps == [(handle, arguments)]
    assert parsed.pool.dynamic(site) == (0, "site", "()J")
    assert parsed.pool.dynamic(constant) == (0, "constant", "J")


def test_large_operands_take_the_wide_forms() -> None:
    writer = ClassWriter("A")
    for value in range(300):
        index = writer.pool.integer(value)
    writer_code = writer.add_method(Access.STATIC, "m", "()V")
    writer_code.emit("ldc", index).emit("i2d").store("D", 400).emit("iinc", 1, -200).return_("V")
    code = parse(writer.to_bytes()).methods[0].code
    assert code
    decoded = [(each.opcode.name, each.operand, each.extra) for each in decode(code.bytecode)]
    assert decoded[0] == ("ldc", index, 0)
    assert decoded[2:4] == [("dstore", 400, 0), ("iinc", 1, -200)]
    assert (code.max_stack, code.max_locals) == (2, 402)


def test_a_branch_that_does_not_reach_is_an_error() -> None:
    writer = ClassWriter("A")
    code = writer.add_method(Access.STATIC, "m", "()V")
    start = code.place()
    code.bytecode += bytes(40_000)
    code.emit("goto", start)
    with pytest.raises(OverflowError):
        writer.to_bytes()


def print_text(code: CodeWriter, text: str) -> None:
    code.with_member("getstatic", "java/lang/System", "out", "Ljava/io/PrintStream;").push(text)
    code.with_member("invokevirtual", "java/io/PrintStream", "print", "(Ljava/lang/String;)V")


def test_hotspot_verifies_and_runs_control_flow(jdk: Path, tmp_path: Path) -> None:
    writer = ClassWriter("Flow", version=49)
    code = writer.add_method(Access.PUBLIC | Access.STATIC, "main", "([Ljava/lang/String;)V")
    zero, other, far, step, subroutine = (Label() for _ in range(5))
    code.push(0).store("I", 1)
    loop = code.place()
    code.load("I", 1).emit("tableswitch", {0: zero, 2: zero}, other)
    code.place(zero)
    print_text(code, "even ")
    code.emit("goto", step).place(other)
    code.load("I", 1).emit("lookupswitch", {3: far, -9: far}, step).place(far)
    code.emit("jsr", subroutine).place(step)
    code.emit("iinc", 1, 1).load("I", 1).push(4).emit("if_icmplt", loop)
    start = code.place()
    code.push(2).push(3).emit("multianewarray", writer.pool.class_("[[I"), 2).emit("pop")
    code.emit("aconst_null").push(0)
    code.with_member("invokeinterface", "java/lang/CharSequence", "charAt", "(I)C").return_("V")
    handler = code.place()
    code.add_handler(start, handler, handler, "java/lang/NullPointerException")
    print_text(code, "caught")
    code.return_("V").place(subroutine)
    code.store("L", 2)
    print_text(code, "three ")
    code.emit("ret", 2)
    data = writer.to_bytes()
    (tmp_path / "Flow.class").write_bytes(data)
    result = subprocess.run([jdk / "bin/java", "-cp", tmp_path, "Flow"], capture_output=True)
    assert (result.stdout, result.stderr) == (b"even even three caught", b"")
    parsed = parse(data).methods[0].code
    assert parsed
    assert (parsed.max_stack, parsed.max_locals) == (3, 3)
