from collections.abc import Callable
from pathlib import Path

import pytest
from linking import ACCEPTED, OBJECT, constraints_of, hotspot_outcomes, our_outcome
from listing import assemble

from jvmjit.frontend.classfile import Access, parse
from jvmjit.frontend.classwriter import ClassWriter
from jvmjit.frontend.errors import VerifyError
from jvmjit.frontend.verifier import Frame, Superclass, frames_of, verify

OK, BAD, MALFORMED = ACCEPTED, "VerifyError", "ClassFormatError"
INIT = "<init>()V"
SUPER = "invokespecial Object <init> ()V"
CLONE = "invokevirtual Object clone ()Ljava/lang/Object;"
LIST = "java/util/AbstractList"
MERGE = "iload_0; ifeq b; aload_1; goto c; b: aload_2; c: "
MERGE_BOXES = "run(ILjava/lang/Integer;Ljava/lang/Long;)V"

Case = tuple[str, ...]  # the outcome, the listing and, unless it is run()V, the method

# Straight-line code, which type checking and inference must judge alike.
FOR_BOTH: list[Case] = [
    (OK, "lconst_0; iconst_1; return"),
    (OK, "lconst_0; iconst_1; dup_x2; pop; pop2; ireturn", "run()I"),
    (OK, "iconst_0; fconst_0; swap; istore_0; fstore_1; return"),
    (OK, "ldc s; areturn", "run()Ljava/util/List;"),
    (OK, "aload_0; areturn", "run([[I)[Ljava/lang/Cloneable;"),
    (OK, "aload_0; iconst_0; baload; ireturn", "run([Z)Z"),
    (OK, "aconst_null; iconst_0; aaload; athrow"),
    (OK, "iconst_1; dup; multianewarray [[[I 2; areturn", "run()[[[I"),
    (OK, f"aload_0; {CLONE}; return", "run([I)V"),
    (OK, f"aload_0; {CLONE}; return", "own()V"),
    (OK, f"aload_0; iconst_0; putfield Sample count I; aload_0; {SUPER}; return", INIT),
    (OK, f"new Object; dup; astore_0; {SUPER}; aload_0; areturn", "run()Ljava/lang/Object;"),
    (BAD, "pop; return"),
    (BAD, "lconst_0; lconst_0; iconst_0; return"),
    (BAD, "nop"),
    (BAD, "bytes f0 b1"),
    (BAD, "bytes a7 00 01"),
    (BAD, "bytes 13 7f 00 b1"),
    (BAD, "return; iload 4; return"),
    (BAD, "iconst_0; istore 4; return"),
    (BAD, "lconst_0; lstore_3; return"),
    (BAD, "aload 4; return"),
    (BAD, "iconst_1; fconst_1; iadd; return"),
    (BAD, "lconst_0; pop; return"),
    (BAD, "lconst_0; iconst_0; swap; return"),
    (BAD, "lconst_0; iconst_0; pop2; return"),
    (BAD, "lconst_0; iconst_0; dup_x1; return"),
    (BAD, "lconst_0; lstore_0; iconst_0; istore_1; lload_0; return"),
    (BAD, "lconst_0; lstore_1; lconst_0; lstore_0; lload_1; return"),
    (BAD, "fconst_0; fstore_0; iinc 0 1; return"),
    (BAD, "return", "run()I"),
    (BAD, "iconst_0; ireturn"),
    (BAD, "dconst_0; dreturn", "run()J"),
    (BAD, "ldc s; areturn", "run()Ljava/lang/Number;"),
    (BAD, "aload_0; areturn", "run([Ljava/lang/Long;)Ljava/util/List;"),
    (BAD, "aload_0; areturn", "run([I)Ljava/lang/Number;"),
    (BAD, "aload_0; areturn", "run([I)[Ljava/lang/Object;"),
    (BAD, "aload_0; iconst_0; iaload; return", "run([B)V"),
    (BAD, "ldc s; arraylength; return"),
    (BAD, "ldc s; athrow"),
    (BAD, "iconst_0; newarray 3; return"),
    (BAD, "iconst_1; dup; multianewarray [I 2; return"),
    (BAD, f"iconst_1; anewarray {'[' * 255}I; return"),
    (BAD, "new [I; return"),
    (BAD, "new Object; checkcast Object; return"),
    (BAD, f"new String; {SUPER}; return"),
    (BAD, f"ldc s; {SUPER}; return"),
    (BAD, "invokestatic Object <init> ()V; return"),
    (BAD, f"ldc s; {CLONE}; return"),
    (BAD, "aload_0; invokespecial String length ()I; return", "own()V"),
    (BAD, "ldc s; invokespecial Object hashCode ()I; return", "own()V"),
    (BAD, "return", INIT),
    (BAD, f"aload_0; dup; {SUPER}; {SUPER}; return", INIT),
    (BAD, "aload_0; invokespecial String <init> ()V; return", INIT),
    (BAD, f"aload_0; iconst_0; putfield Sample other I; aload_0; {SUPER}; return", INIT),
]
PROTECTED: list[Case] = [
    (OK, f"aload_0; getfield {LIST} modCount I; return", "own()V"),
    (OK, f"aload_0; invokespecial {LIST} <init> ()V; return", INIT),
    (BAD, f"aload_0; getfield {LIST} modCount I; return", f"run(L{LIST};)V"),
    (BAD, f"aload_0; iconst_0; putfield {LIST} modCount I; return", f"run(L{LIST};)V"),
    (BAD, f"new {LIST}; invokespecial {LIST} <init> ()V; return"),
]
TYPE_CHECKING: list[Case] = [
    (OK, "iconst_0; istore_0; goto a; a: frame I |; iload_0; return"),
    (OK, "new Object; goto a; a: frame | new@0; " + SUPER + "; return"),
    (OK, "iconst_0; tableswitch a b; a: frame |; return; b: frame |; return"),
    (OK, "a: return; b: frame | Throwable; athrow; catch a b b"),
    (OK, "a: fconst_0; fstore_0; b: return; c: frame I | Object; return; catch a b c", "run(I)V"),
    (BAD, "a: fconst_0; fstore_0; return; c: frame I | Object; return; catch a c c", "run(I)V"),
    (BAD, "a: return; b: frame | String; return; catch a b b String"),
    (OK, "return; stackmap 0000 00"),
    (BAD, "aload_0; areturn", "run([I)Ljava/util/List;"),
    (BAD, "goto a; a: return"),
    (BAD, "return; return"),
    (BAD, "iconst_0; istore_0; goto a; a: frame F |; return"),
    (BAD, "iconst_0; goto a; a: frame |; return"),
    (BAD, "iconst_0; frame | top; pop; return"),
    (BAD, "iconst_0; lookupswitch a b; a: frame |; return; b: return"),
    (BAD, "goto a; a: frame top |; return", INIT),
    (BAD, f"aload_0; a: {SUPER}; b: return; c: frame this | Throwable; athrow; catch a b c", INIT),
    (BAD, "jsr a; a: frame | top; return"),
    (BAD, "sipush 0; return; stackmap 0001 01"),
    (MALFORMED, "return; stackmap 0001 80"),
    (MALFORMED, "return; stackmap 0001"),
    (MALFORMED, "return; stackmap 0001 00 00"),
    (MALFORMED, "return; stackmap 0001 fa 0000"),
    (MALFORMED, "return; frame J J I |; return"),
    (MALFORMED, "return; frame | new@0; return"),
    (MALFORMED, "a: bytes 10; b: bytes 00; return; catch a b a"),
]
VERSION_50: list[Case] = [
    (OK, "goto a; a: return"),
    (OK, "iconst_0; istore_0; goto a; a: frame F |; return"),
    (OK, "return; frame | new@0; return"),
    (OK, "jsr a; return; a: astore_0; ret 0"),
    (BAD, "goto a; a: pop; return"),
    (MALFORMED, "return; stackmap 0001 80"),
]
INFERENCE: list[Case] = [
    (OK, "return; pop"),
    (OK, "aload_0; areturn", "run([I)Ljava/util/List;"),
    (OK, MERGE + "invokevirtual Number intValue ()I; return", MERGE_BOXES),
    (BAD, MERGE + "invokevirtual Integer intValue ()I; return", MERGE_BOXES),
    (OK, MERGE + "iconst_0; aaload; return", "run(I[Ljava/lang/Long;[[I)V"),
    (BAD, MERGE + "arraylength; return", "run(I[I[F)V"),
    (BAD, "iconst_0; ifeq a; iconst_0; a: return"),
    (BAD, "iconst_0; iconst_0; ifeq a; i2f; a: return"),
    (BAD, "a: iload_0; i2f; fstore_0; goto a", "run(I)V"),
    (BAD, f"iconst_0; ifeq a; aload_0; {SUPER}; a: return", INIT),
    # A subroutine keeps each caller's type of a local that it does not write.
    (OK, "jsr s; iload_0; i2f; fstore_0; jsr s; fload_0; return; s: astore_1; ret 1", "run(I)V"),
    (BAD, "jsr s; iload_0; return; s: astore_1; fconst_0; fstore_0; ret 1", "run(I)V"),
    (OK, "jsr s; return; s: astore_0; jsr t; ret 0; t: astore_1; ret 1"),
    (OK, "jsr s; return; s: astore_0; jsr t; t: astore_1; ret 0"),
    (
        BAD,
        "jsr s; iload_0; return; s: astore_1; jsr t; ret 1; t: astore_2; fconst_0; fstore_0; ret 2",
        "run(I)V",
    ),
    (BAD, "s: jsr t; return; t: astore_0; jsr t; ret 0"),
    (BAD, "jsr s; ret 0; s: astore_0; ret 0"),
    (BAD, "jsr s; return; s: astore_0; aload_0; return"),
    (BAD, "jsr s; return; s: astore_0; iconst_0; ifeq a; ret 0; a: ret 0"),
    (BAD, "goto a; s: astore_0; ret 0; a: jsr s"),
    (OK, f"new Object; astore_0; jsr s; aload_0; {SUPER}; return; s: astore_1; ret 1"),
    (BAD, f"new Object; astore_0; jsr s; return; s: astore_1; aload_0; {SUPER}; ret 1"),
    (BAD, "ret 0", "run(I)V"),
]


def _cases() -> dict[str, tuple[str, bytes]]:
    groups = [
        (FOR_BOTH + TYPE_CHECKING, 69, "Object"),
        (FOR_BOTH + INFERENCE, 49, "Object"),
        (VERSION_50, 50, "Object"),
        (PROTECTED, 69, LIST),
        (PROTECTED, 49, LIST),
    ]
    built = {}
    for cases, version, parent in groups:
        for outcome, listing, *rest in cases:
            method = rest[0] if rest else "run()V"
            data = assemble(listing, method, version, parent)
            built[f"{version} {method} {listing}"] = outcome, data
    return built


CASES = _cases()


@pytest.mark.parametrize("title", CASES)
def test_outcome(title: str) -> None:
    expected, data = CASES[title]
    assert our_outcome(data) == expected


def test_hotspot_agrees(jdk: Path, compile_java: Callable[..., Path]) -> None:
    outcomes = hotspot_outcomes(
        jdk, compile_java, {title: case[1] for title, case in CASES.items()}
    )
    assert outcomes == {title: case[0] for title, case in CASES.items()}


def questions(listing: str, method: str, version: int = 69) -> list[tuple[str, str]]:
    return [each[:2] for each in constraints_of(assemble(listing, method, version, LIST))]


def test_constraints_come_once_and_in_order_of_use() -> None:
    call = "aload_0; aload_1; invokestatic p/A take (Lp/X;[Lp/Y;)V; "
    assert questions(2 * call + "return", "run(Lp/A;[Lp/B;)V") == [("p/B", "p/Y"), ("p/A", "p/X")]


@pytest.mark.parametrize(
    "descriptor",
    [
        "(Lp/A;)Lp/A;",
        f"(Lp/A;)L{OBJECT};",
        f"(LSample;)L{LIST};",
        f"([[LSample;)[[L{LIST};",
        "([Lp/A;)Ljava/io/Serializable;",
    ],
)
def test_nothing_is_asked_that_names_answer(descriptor: str) -> None:
    assert questions("aload_0; areturn", "run" + descriptor) == []


def test_merged_classes_are_each_asked_about_where_they_are_used() -> None:
    assert questions(MERGE + "return", "run(ILp/A;Lp/B;)V", 49) == []
    asked = questions(MERGE + "areturn", "run(ILp/A;Lp/B;)Lp/C;", 49)
    assert asked == [("p/A", "p/C"), ("p/B", "p/C")]


def test_protected_members_are_open_to_their_own_package() -> None:
    parent = ClassWriter("p/Parent")
    parent.add_field(Access.PROTECTED, "value", "I")
    listing = "aload_0; getfield p/Parent value I; return"
    classfile = parse(assemble(listing, "run(Lp/Parent;)V", parent="p/Parent"))
    assert verify(classfile, [Superclass(parse(parent.to_bytes()), True)]) == []
    with pytest.raises(VerifyError, match="Bad access to protected data"):
        verify(classfile, [Superclass(parse(parent.to_bytes()), False)])


def test_messages_name_the_place_and_both_types() -> None:
    with pytest.raises(VerifyError) as raised:
        constraints_of(assemble("iconst_1; lconst_1; iadd; return"))
    assert str(raised.value) == (
        "Bad type on operand stack: expected integer, found long"
        " in method Sample.run()V at offset 2 (iadd)"
    )
    (constraint,) = constraints_of(assemble("ldc s; athrow"))
    assert constraint.message == (
        "Bad type on operand stack: expected 'java/lang/Throwable', found 'java/lang/String'"
        " in method Sample.run()V at offset 2 (athrow)"
    )


@pytest.mark.parametrize("version", [49, 69])
def test_frames_for_a_disassembler(version: int) -> None:
    (method,) = parse(assemble("iload_0; i2f; fstore_1; return", "run(I)V", version)).methods
    before = ["I", "top", "top", "top"]
    assert frames_of(method) == {
        0: Frame(before, []),
        1: Frame(before, ["I"]),
        2: Frame(before, ["F"]),
        3: Frame(["I", "F", "top", "top"], []),
    }
