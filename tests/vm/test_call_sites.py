"""Generated call-site classes must behave as the JDK's own linking does.

Each program runs on HotSpot twice: as compiled, and with every site redirected to its generated
class. HotSpot verifies those classes as it defines them.
"""

import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

import pytest

from jvmjit.frontend.classfile import Access, ClassFile, ReferenceKind, Tag, parse
from jvmjit.frontend.classwriter import ClassWriter, PoolWriter, u2
from jvmjit.vm.call_sites import generate, is_linked_by_vm

PROGRAMS = Path(__file__).parent / "call_site_programs"
STRING, OBJECT = "Ljava/lang/String;", "Ljava/lang/Object;"
TYPE, HANDLE = "Ljava/lang/invoke/MethodType;", "Ljava/lang/invoke/MethodHandle;"


def bootstrap_descriptor(static_arguments: str) -> str:
    lookup = "Ljava/lang/invoke/MethodHandles$Lookup;"
    return f"({lookup}{STRING}{TYPE}{static_arguments})Ljava/lang/invoke/CallSite;"


def call_sites(host: ClassFile) -> list[int]:
    return [index for index, tag in enumerate(host.pool.tags) if tag == Tag.INVOKE_DYNAMIC]


def entry_sizes(host: ClassFile) -> list[int]:
    sizes = {Tag.UNUSED: 0, Tag.METHOD_HANDLE: 4, Tag.LONG: 9, Tag.DOUBLE: 9}
    sizes |= dict.fromkeys((Tag.CLASS, Tag.STRING, Tag.METHOD_TYPE), 3)
    return [
        3 + len(entry) if tag == Tag.UTF8 else sizes.get(Tag(tag), 5)
        for tag, entry in zip(host.pool.tags, host.pool.entries, strict=True)
    ]


def relink(host: ClassFile, folder: Path) -> bytes:
    """The host, with `Relink.link` and a generated class in place of each bootstrap method."""
    attribute = host.attribute("BootstrapMethods")
    if not attribute:
        return host.data
    pool = PoolWriter()
    for filler in range(1, len(host.pool)):  # so that new entries follow the host's
        pool.integer(filler)
    filler_end = len(pool.to_bytes())
    link = pool.method("Relink", "link", bootstrap_descriptor(STRING))
    handle = pool.method_handle(ReferenceKind.INVOKE_STATIC, link)

    data, sizes, bootstraps = bytearray(host.data), entry_sizes(host), []
    for number, index in enumerate(call_sites(host)):
        assert is_linked_by_vm(host, host.bootstraps[host.pool.dynamic(index)[0]])
        generated = generate(host, index)
        assert generated, f"{host.name} {host.pool.dynamic(index)} was declined"
        file = folder / f"{host.name}.{index}"
        file.write_bytes(generated)
        bootstraps.append(u2(handle, 1, pool.string(str(file))))
        position = 10 + sum(sizes[:index]) + 1
        data[position : position + 2] = u2(number)
    table = u2(len(bootstraps)) + b"".join(bootstraps)
    attribute_end = attribute.offset + len(attribute.data)
    data[attribute.offset - 4 : attribute_end] = len(table).to_bytes(4) + table
    entries, pool_end = pool.to_bytes(), 10 + sum(sizes)
    data[pool_end:pool_end] = entries[filler_end:]
    data[8:10] = entries[:2]
    return bytes(data)


def assert_same_as_jdk(jdk: Path, classes: Path, relinked: Path, main: str, *rest: Path) -> None:
    for file in classes.glob("*.class"):
        (relinked / file.name).write_bytes(relink(parse(file.read_bytes()), relinked))

    def run(folder: Path) -> list[str]:
        class_path = ":".join(map(str, (folder, *rest)))
        command = [str(jdk / "bin/java"), "-XX:TieredStopAtLevel=1", "-cp", class_path, main]
        result = subprocess.run(command, capture_output=True, text=True)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout.splitlines()

    expected = run(classes)
    assert expected
    assert run(relinked) == expected


def sources(*names: str) -> dict[str, str]:
    return {name: (PROGRAMS / f"{name}.java").read_text() for name in names}


@pytest.fixture(scope="module")
def programs(compile_java: Callable[..., Path]) -> Path:
    return compile_java(sources("Relink", "Lambdas", "Concatenation", "Records"))


@pytest.mark.parametrize("main", ["Lambdas", "Concatenation", "Records"])
def test_programs_behave_as_with_the_jdk(
    jdk: Path, programs: Path, tmp_path: Path, main: str
) -> None:
    assert_same_as_jdk(jdk, programs, tmp_path, main)


def test_lambdas_from_before_nestmates(
    jdk: Path, programs: Path, compile_java: Callable[..., Path], tmp_path: Path
) -> None:
    source = """
        import java.util.function.Supplier;
        public class Old {
            interface Named { default Supplier<Object> self() { return () -> this != null; } }
            private String name() { return "old"; }
            Supplier<String> later() { return () -> name(); }
            public static void main(String[] arguments) {
                System.out.println(new Old().later().get() + new Named() {}.self().get());
            }
        }"""
    classes = compile_java({"Old": source}, "--release", "8")
    assert_same_as_jdk(jdk, classes, tmp_path, "Old", programs)


class Host:
    """A class with one call site, for the shapes that javac does not write."""

    def __init__(self, super_name: str = "java/lang/Object") -> None:
        self.writer = ClassWriter("Host", super_name)
        self.pool = self.writer.pool

    def site(self, factory: str, extra: str, arguments: Sequence[int], descriptor: str) -> int:
        owner, name = factory.split(".")
        method = self.pool.method("java/lang/invoke/" + owner, name, bootstrap_descriptor(extra))
        handle = self.pool.method_handle(ReferenceKind.INVOKE_STATIC, method)
        return self.pool.dynamic(handle, arguments, "apply", descriptor)

    def concatenation(self, descriptor: str, *texts: str) -> int:
        arguments = [self.pool.string(text) for text in texts]
        factory = "StringConcatFactory.makeConcatWithConstants"
        return self.site(factory, f"{STRING}[{OBJECT}", arguments, descriptor)

    def function(self, captures: str, interface_type: str, kind: int, *body: str) -> int:
        method_type = self.pool.method_type(interface_type)
        handle = self.pool.method_handle(kind, self.pool.method(body[0], body[1], body[2]))
        arguments = method_type, handle, method_type
        factory = "LambdaMetafactory.metafactory"
        return self.site(factory, TYPE + HANDLE + TYPE, arguments, f"({captures})LFunction;")

    def generate(self, index: int) -> bytes | None:
        return generate(parse(self.writer.to_bytes()), index)


def test_objects_are_turned_into_text_by_the_site(
    jdk: Path, programs: Path, tmp_path: Path
) -> None:
    """javac converts most objects itself, so other compilers' sites are written out here."""
    host = Host()
    loud = "Concatenation$Loud"
    code = host.writer.add_method(Access.PUBLIC | Access.STATIC, "main", f"([{STRING})V")
    code.with_member("getstatic", "java/lang/System", "out", "Ljava/io/PrintStream;")
    for text in "first", None, "last":
        code.with_class("new", loud).emit("dup")
        code.push(text) if text else code.emit("aconst_null")
        code.with_member("invokespecial", loud, "<init>", f"({STRING})V")
    code.emit("aconst_null").emit("invokedynamic", host.concatenation("()" + STRING, "\2", "!"))
    descriptor = f"(L{loud};L{loud};{OBJECT}[C{STRING}){STRING}"
    code.emit("invokedynamic", host.site("StringConcatFactory.makeConcat", "", [], descriptor))
    code.with_member("invokevirtual", "java/io/PrintStream", "println", f"({STRING})V")
    code.emit("return")
    classes = tmp_path / "classes"
    classes.mkdir()
    (classes / "Host.class").write_bytes(host.writer.to_bytes())
    assert_same_as_jdk(jdk, classes, tmp_path, "Host", programs)


def test_concatenation_does_not_name_argument_classes() -> None:
    host = Host()
    generated = host.generate(host.concatenation(f"(Lother/Secret;){STRING}", "a\1"))
    assert generated
    assert b"Secret" not in generated


@pytest.mark.parametrize(
    ("descriptor", "texts"),
    [
        ("(I)" + STRING, ["\1\1"]),
        ("(II)" + STRING, ["\1"]),
        ("(I)" + STRING, ["\1\2"]),
        ("(I)" + STRING, ["\1", "unused"]),
        ("(I)" + STRING, []),
        ("(I)I", ["\1"]),
        (f"({'J' * 101}){STRING}", ["\1" * 101]),
    ],
)
def test_faulty_concatenations_are_declined(descriptor: str, texts: list[str]) -> None:
    host = Host()
    assert host.generate(host.concatenation(descriptor, *texts)) is None


@pytest.mark.parametrize(
    ("captures", "interface_type", "body_type", "is_valid"),
    [
        ("I", "(I)J", "(IJ)I", True),
        ("", "(I)I", "(II)I", False),
        ("I", "()I", "(J)I", False),
        ("", "(J)V", "(I)V", False),
        ("", "(B)V", "(C)V", False),
        ("", f"({OBJECT})V", "(I)V", False),
        ("", "(I)V", "(Ljava/lang/Long;)V", False),
        ("", "()I", "()V", False),
        ("", "()" + STRING, "()I", False),
        ("", "()I", "()Ljava/lang/Long;", False),
    ],
)
def test_only_adaptable_lambdas_are_generated(
    captures: str, interface_type: str, body_type: str, is_valid: bool
) -> None:
    host = Host()
    site = host.function(captures, interface_type, ReferenceKind.INVOKE_STATIC, "A", "m", body_type)
    assert (host.generate(site) is not None) == is_valid


@pytest.mark.parametrize(
    ("kind", "owner"),
    [
        (ReferenceKind.INVOKE_SPECIAL, "Other"),
        (ReferenceKind.INVOKE_VIRTUAL, "other/Base"),
        (ReferenceKind.INVOKE_VIRTUAL, "Host"),
    ],
)
def test_calls_that_only_the_host_may_make_are_declined(kind: int, owner: str) -> None:
    host = Host("other/Base")
    assert host.generate(host.function("LHost;", "()V", kind, owner, "inherited", "()V")) is None


def test_other_bootstrap_methods_are_left_alone() -> None:
    host = Host()
    site = host.site("Unknown.metafactory", "", [], "()V")
    parsed = parse(host.writer.to_bytes())
    assert not is_linked_by_vm(parsed, parsed.bootstraps[0])
    assert generate(parsed, site) is None
