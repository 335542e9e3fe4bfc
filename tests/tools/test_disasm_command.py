"""`jvmjit-tool disasm`, against javap where both show the same."""

import random
import re
import struct
import subprocess

import pytest
from tool import converter, tool

from jvmjit.frontend.classfile import parse
from jvmjit.frontend.classwriter import ClassWriter
from jvmjit.frontend.errors import LinkageError
from jvmjit.tools.listing.classes import list_class

SAMPLE = """
package p;
import java.lang.annotation.*;
import java.util.*;

@Sample.Note(text = "a\\"b", kinds = {ElementType.FIELD}, type = int[].class, on = true)
public class Sample {
    @Retention(RetentionPolicy.RUNTIME) @interface Note {
        String text(); ElementType[] kinds(); Class<?> type(); boolean on(); char c() default 'x';
    }
    @Target(ElementType.TYPE_USE) @interface Use {}
    sealed interface Shape permits Dot {}
    record Dot(@Use int x) implements Shape {}

    static final float TENTH = 0.1f, MOST = Float.MAX_VALUE, NAN = Float.NaN;
    static final String ODD = "\\0\\n\\u00e9\\ud83d\\ude00\\ud800";
    byte small;
    long big = 1L << 40;
    List<@Use String> names;

    double work(int n, @Deprecated long m) throws Exception {
        @Use Object grid = new int[n][2], row = new byte[n];
        n += 1000;
        switch (n) { case 1, 2, 3 -> n++; default -> n = -200; }
        switch (n) { case -5, 1000 -> names.clear(); }
        Runnable task = new Runnable() { public void run() {} };
        try { task = () -> names.add("x" + m); } catch (Error e) { return -1e300; }
        return (@Use double) n;
    }
    @Override public String toString() { return ""; }
}
"""
MODULE = "module m { requires static java.sql; exports p to java.sql; uses java.lang.Runnable; }"


@pytest.fixture(scope="module")
def classes(compile_java):
    return compile_java({"p.Sample": SAMPLE, "module-info": MODULE}, "-g", "-parameters")


def instructions_in(listing):
    found = re.findall(r"^ +(\d+: [a-z][^/\n]*|(?:-?\d+|default): \d+$)", listing, re.MULTILINE)
    return [line.split() for line in found]


def pool_in(listing):
    entries = []
    for index, tag, rest in re.findall(r"^ +#(\d+) = (\w+) *(.*)", listing, re.MULTILINE):
        if tag in ("Float", "Double"):
            rest = struct.pack(">" + rest[-1], float(rest[:-1])).hex()  # it ends in f or d
        elif tag in ("Module", "Package"):
            tag = "Unknown"  # as javap calls them
        elif "\\u0000" in rest:  # javap has its own way with unpaired surrogates
            rest = rest.partition("\\u0000")[0]
        # javap also quotes odd names, and escapes quotes.
        entries.append((index, tag, re.sub(r"""\\?["']""", "", rest).split()))
    return entries


def test_instructions_and_pool_agree_with_javap(jdk, classes):
    targets = [*sorted(classes.rglob("*.class")), "java.util.HashMap", "java.lang.Math"]
    javap = [jdk / "bin/javap", "-J-XX:TieredStopAtLevel=1", "-J-Dstdout.encoding=UTF-8"]
    theirs = subprocess.check_output([*javap, "-c", "-v", "-p", *targets], encoding="utf-8")
    ours = tool("disasm", "--java-home", jdk, *targets).stdout
    assert len(instructions_in(ours)) > 1000 and len(pool_in(ours)) > 1000
    assert instructions_in(ours) == instructions_in(theirs)
    assert pool_in(ours) == pool_in(theirs)


def test_attributes(classes):
    listing = tool("disasm", classes).stdout
    assert not re.search("<(malformed|unknown|invalid)", listing)
    for expected in (
        '@p.Sample$Note(text="a\\"b", kinds={java.lang.annotation.ElementType.FIELD},'
        " type=int[].class, on=true)",
        "AnnotationDefault: 'x'",
        "FIELD path=[TYPE_ARGUMENT(0)]: @p.Sample$Use",
        "parameter 1: @java.lang.Deprecated",
        "ConstantValue: Float 0.1f",
        "ConstantValue: String \\u0000\\n\u00e9\U0001f600\\ud800",
        "flags: (0x0018) ACC_STATIC, ACC_FINAL",
        "EnclosingMethod: p/Sample.work:(IJ)D",
        "PermittedSubclasses:\n  p/Sample$Dot",
        "Record:\n  int x;",
        "exports p to java.sql",
    ):
        assert expected in listing


def test_frames_and_layout(classes):
    listing = tool("disasm", "p.Sample", "-cp", classes, "--frames", "--layout").stdout
    assert re.search(r"locals \['p/Sample', integer, long, -, top.*\] stack \[\]\n +0: ", listing)
    rows = [line.split(maxsplit=2) for line in listing.partition("Instance layout")[2].split("\n")]
    assert ["12", "1", "byte p.Sample.small"] in rows
    assert ["16", "8", "long p.Sample.big"] in rows
    assert "p.Sample.toString()" in listing.partition("Vtable")[2]
    assert "Object.toString()" not in listing.partition("Vtable")[2]


def test_the_hidden_slot_of_a_jdk_class():
    assert "8     8  (used by the VM)" in tool("disasm", "java.lang.Module", "--layout").stdout


def test_a_faulty_class_is_still_shown(tmp_path):
    writer = ClassWriter("Odd")
    writer.attributes += [("Custom\x1b", b"\x01\x02"), ("InnerClasses", b"\x00\x05")]
    (tmp_path / "Odd.class").write_bytes(writer.to_bytes())
    (tmp_path / "Bad.class").write_bytes(converter("Bad", "I", "J"))
    listing = tool("disasm", tmp_path, "--frames").stdout
    assert "Custom\\u001b: <unknown attribute of length 2>\n  01 02" in listing
    assert "InnerClasses: <malformed" in listing
    assert "<no frames: VerifyError" in listing and "1: lreturn" in listing


def test_whatever_parses_can_be_listed(classes):
    original = (classes / "p/Sample.class").read_bytes()
    chance = random.Random(1)
    for _ in range(150):
        data = bytearray(original)
        for _ in range(3):
            data[chance.randrange(len(data))] = chance.choice((0, 1, chance.randrange(256)))
        try:
            classfile = parse(bytes(data))
        except LinkageError:
            continue
        assert list(list_class(classfile, with_frames=True))
