"""The pure operations in LLVM IR, with Java's semantics where C's would differ.

Each is a list of instructions. {0} and {1} are the operands, and {a}, {b}... the results of the
earlier instructions; the last gives the value.
"""

from jvmjit.frontend.arithmetic import OPERATIONS

TYPES = {"I": "i32", "J": "i64", "F": "float", "D": "double", "L": "i32"}


def _integer_templates(prefix: str, t: str, bits: int) -> dict[str, list[str]]:
    table = {
        verb: [f"{verb} {t} {{0}}, {{1}}"] for verb in ("add", "sub", "mul", "and", "or", "xor")
    }
    table["neg"] = [f"sub {t} 0, {{0}}"]
    for verb, name in ("shl", "shl"), ("shr", "ashr"), ("ushr", "lshr"):
        widened = ["zext i32 {a} to i64"] * (bits == 64)
        table[verb] = [
            f"and i32 {{1}}, {bits - 1}",
            *widened,
            f"{name} {t} {{0}}, {{{'ab'[bits == 64]}}}",
        ]
    # The smallest value divided by -1 overflows, which the CPU treats as an error.
    safe_divisor = [f"icmp eq {t} {{1}}, -1", f"select i1 {{a}}, {t} 1, {t} {{1}}"]
    table["rem"] = [*safe_divisor, f"srem {t} {{0}}, {{b}}"]
    table["div"] = [
        *safe_divisor,
        f"sdiv {t} {{0}}, {{b}}",
        f"sub {t} 0, {{0}}",
        f"select i1 {{a}}, {t} {{d}}, {t} {{c}}",
    ]
    return {prefix + verb: lines for verb, lines in table.items()}


def _three_way(above: str, below: str, t: str) -> list[str]:
    tests = [f"{above} {t} {{0}}, {{1}}", f"{below} {t} {{0}}, {{1}}"]
    return [*tests, "zext i1 {a} to i32", "zext i1 {b} to i32", "sub i32 {c}, {d}"]


def _templates() -> dict[str, list[str]]:
    table = _integer_templates("i", "i32", 32) | _integer_templates("l", "i64", 64)
    for prefix, t, suffix in ("f", "float", "f32"), ("d", "double", "f64"):
        for verb in "add", "sub", "mul", "div", "rem":
            table[prefix + verb] = [f"f{verb} {t} {{0}}, {{1}}"]
        table[prefix + "neg"] = [f"fneg {t} {{0}}"]
        table[prefix + "cmpl"] = _three_way("fcmp ogt", "fcmp ult", t)
        table[prefix + "cmpg"] = _three_way("fcmp ugt", "fcmp olt", t)
        for other, integer in ("i", "i32"), ("l", "i64"):
            table[f"{prefix}2{other}"] = [
                f"call {integer} @llvm.fptosi.sat.{integer}.{suffix}({t} {{0}})"
            ]
            table[f"{other}2{prefix}"] = [f"sitofp {integer} {{0}} to {t}"]
    for letter, narrow, extend in ("b", "i8", "sext"), ("c", "i16", "zext"), ("s", "i16", "sext"):
        table["i2" + letter] = [f"trunc i32 {{0}} to {narrow}", f"{extend} {narrow} {{a}} to i32"]
    return table | {
        "lcmp": _three_way("icmp sgt", "icmp slt", "i64"),
        "i2l": ["sext i32 {0} to i64"],
        "l2i": ["trunc i64 {0} to i32"],
        "f2d": ["fpext float {0} to double"],
        "d2f": ["fptrunc double {0} to float"],
    }


_TEMPLATES = _templates()
# An operation without a lowering fails here, at import.
TEMPLATES = {name: _TEMPLATES[name] for name in OPERATIONS}

INTEGER_PREDICATES = {"eq": "eq", "ne": "ne", "lt": "slt", "ge": "sge", "gt": "sgt", "le": "sle"}
