import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest
from listing import assemble

from jvmjit.frontend.classfile import parse
from jvmjit.frontend.classwriter import u2
from jvmjit.frontend.null_messages import describe_null_access

# Each fails on null. They become the bodies of instance methods.
STATEMENTS = [
    "count = root.count;",
    "next.wide = 1;",
    "node.next.next.count++;",
    "self.self.self.self.self.self.next.count++;",
    "int[] ints = null; count = ints.length;",
    "node = null; node.count++;",
    "if (big > 0) node = null; node.next.count++;",
    "if (big < 0) node = null; node.next.count++;",
    "if (big < 0) { node = null; } else { count++; } node.next.count++;",
    "if (big > 0) { count++; } else { node = null; } node.next.count++;",
    "while (big-- > 0) { node.next.count++; node = null; }",
    "node = self; try { throw new Error(); } catch (Error e) { node.next.count++; }",
    "grid[1][0] = 1;",
    "grid[index][0]++;",
    "index++; grid[index][0]++;",
    "grid[index + 1][0]++;",
    "grid[indexes[0]][0]++;",
    "grid[zero()][0]++;",
    "grid[100][0]++;",
    "grid[200][0]++;",
    "(new long[1][])[0][0]++;",
    "boolean[] flags = null; flags[0] = true;",
    "Object[] objects = null; objects[0].hashCode();",
    '((String) nothing(null, null, 0)).indexOf("x", 2);',
    "((Nulls) nothing(null, null, 0)).count++;",
    "itself().next.count++;",
    "new Nulls().next.count++;",
    "(big > 0 ? next : root).count++;",
    "((Nulls) null).count++;",
    "StringBuilder text = null; text.append(text);",
    "java.util.List<Object> list = null; list.add(0, list);",
    "int[] ints = null; ints.clone();",
    "Integer boxed = null; count = boxed;",
    "synchronized (next) { count++; }",
    "RuntimeException error = null; throw error;",
    "count = (self.next = next).count;",
    "throw new NullPointerException();",
]
SOURCE = """
public class Nulls {
    static Nulls root;
    Nulls next, self = this;
    int count;
    long wide;
    int[] indexes = {0};
    long[][] grid = new long[300][];
    static int zero() { return 0; }
    Nulls itself() { return this; }
    static Object nothing(StringBuilder a, Object[][] b, double c) { return null; }
    METHODS
    public static void main(String[] args) throws Exception {
        for (int n = 0; n < Integer.parseInt(args[0]); n++) {
            try {
                Nulls.class.getDeclaredMethod("fail" + n, long.class, Nulls.class, int.class)
                    .invoke(new Nulls(), 1L, new Nulls(), 0);
            } catch (java.lang.reflect.InvocationTargetException e) {
                System.out.println(offset(e.getCause()) + " " + e.getCause().getMessage());
            }
        }
    }
    static int offset(Throwable thrown) { return thrown.getStackTrace()[0].getLineNumber(); }
}
"""


def number_lines_by_offset(path: Path) -> None:
    """Give each offset a line of the same number, so that stack traces show offsets."""
    classfile = parse(path.read_bytes())
    data = classfile.data
    for method in reversed(classfile.methods):
        attribute, code = method.attribute("Code"), method.code
        assert attribute and code
        lines = code.attribute("LineNumberTable")
        assert lines
        offsets = range(len(code.bytecode))
        table = u2(len(offsets)) + b"".join([u2(offset, offset) for offset in offsets])
        rest = data[lines.offset + len(lines.data) :]
        data = data[: lines.offset - 4] + len(table).to_bytes(4) + table + rest
        length = len(attribute.data) + len(table) - len(lines.data)
        data = data[: attribute.offset - 4] + length.to_bytes(4) + data[attribute.offset :]
    path.write_bytes(data)


@pytest.mark.parametrize("debug_info", ["-g:lines", "-g:lines,vars"])
def test_hotspot_agrees(jdk: Path, compile_java: Callable[..., Path], debug_info: str) -> None:
    methods = [
        f"void fail{number}(long big, Nulls node, int index) {{ {statement} }}"
        for number, statement in enumerate(STATEMENTS)
    ]
    folder = compile_java({"Nulls": SOURCE.replace("METHODS", "\n".join(methods))}, debug_info)
    number_lines_by_offset(folder / "Nulls.class")
    command: list[str | Path] = [jdk / "bin/java", "-cp", folder, "Nulls", str(len(STATEMENTS))]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    by_name = {each.name: each for each in parse((folder / "Nulls.class").read_bytes()).methods}
    ours, hotspots = {}, {}
    for number, (statement, line) in enumerate(zip(STATEMENTS, output.splitlines(), strict=True)):
        offset, hotspots[statement] = line.split(" ", 1)
        ours[statement] = describe_null_access(by_name[f"fail{number}"], int(offset)) or "null"
    assert ours == hotspots


@pytest.mark.parametrize("offset", [-1, 0, 1, 3, 99])
def test_no_message_where_nothing_can_be_null(offset: int) -> None:
    (method,) = parse(assemble("sipush 190; return")).methods
    assert describe_null_access(method, offset) is None


def test_code_that_only_ret_reaches_gets_no_cause() -> None:
    listing = "jsr s; aconst_null; athrow; s: astore_0; ret 0"
    (method,) = parse(assemble(listing, version=49)).methods
    assert describe_null_access(method, 4) == "Cannot throw exception"


def test_a_very_deep_stack_is_not_traced_to_its_end() -> None:
    (method,) = parse(assemble("aconst_null; " * 5000 + "athrow")).methods
    assert describe_null_access(method, 5000) == "Cannot throw exception"
