"""Writes random subclasses of Harness.java's `Subject`. A seed always gives the same text.

Each has a theme that weights its statements, so that some are mostly loops and others mostly
objects. With the harness's tame inputs most of them run to their end; with wild ones they throw.
"""

import re
from random import Random

# In a template, <x> stands for a random production of x. The first ones of each are its leaves.
_LEAVES = {
    "int": ["<ivar>", "<ivar>", "<counter>", "<counter>", "<small>", "<edge>", "a", "b"],
    "long": ["c", "w", "<ledge>", "(long) <ivar>"],
    "float": ["f", "f", "<fedge>"],
    "double": ["d", "d", "<dedge>"],
    "test": ["<ivar> <order> <small>", "a <order> b", "<counter> <order> a", "(<ivar> & 1) == 0"],
    "node": ["p", "q", "p", "q", "n"],
    "shape": ["s", "h"],
}
_BRANCHES = {
    "int": [
        *["(<int> <op> <int>)"] * 5,
        *("(<int> <shift> <int>)", "(<int> <divide> <divisor>)", "(- <int>)", "(<narrow>) <int>"),
        *("(int) <long>", "(int) <float>", "(int) <double>", "(<test> ? <int> : <int>)"),
        *("(<test> ? 1 : 0)", "Math.<extreme>(<int>, <int>)", "Math.abs(<int>)"),
        *("Integer.<bits>(<int>)", "(int) Long.<bits>(<long>)", "Long.compare(<long>, <long>)"),
        *["<array>[<index>]"] * 4,
        *("bs[<index>]", "t[<slot>]", "<array>.length", "<nvar>.x", "<nvar>.x", "<nvar>.narrow"),
        *("<nvar>.shared", "<shape>.area(<divisor>)", "counter", "<helper>"),
    ],
    "long": [
        *["(<long> <op> <long>)"] * 3,
        *("(<long> <shift> <int>)", "(<long> <divide> <ldivisor>)", "(long) <int>", "<nvar>.y"),
        *("(long) <float>", "(long) <double>", "Math.<extreme>(<long>, <long>)", "(- <long>)"),
        "Math.multiplyHigh(<long>, <long>)",
    ],
    "float": [
        *["(<float> <fop> <float>)"] * 3,
        *("(float) <int>", "(float) <long>", "(float) <double>", "(- <float>)", "<nvar>.z"),
        *("Math.<extreme>(<float>, <float>)", "Math.abs(<float>)"),
    ],
    "double": [
        *["(<double> <fop> <double>)"] * 3,
        *("(double) <int>", "(double) <long>", "(double) <float>", "(- <double>)", "ds[<index>]"),
        *("Math.<rounding>(<double>)", "Math.<extreme>(<double>, <double>)"),
    ],
    "test": [
        *("<int> <order> <int>", "<int> <order> <int>", "<long> <order> <long>"),
        *("<float> <order> <float>", "<double> <order> <double>", "!(<double> <order> <double>)"),
        *("(<test> && <test>)", "(<test> || <test>)", "<nvar> == <nvar>", "<nvar>.next == <nvar>"),
        *("<nvar>.next != null", "o instanceof <class>", "h instanceof <class>"),
    ],
    "node": [
        *["new Node(<int>, null)", "new Node(<int>, <node>)"] * 2,
        *("(<test> ? <node> : <node>)", "(<nvar>.next != null ? <nvar>.next : n)"),
    ],
    "shape": [
        *("new Box(<int>, <int>)", "new Disc(<float>)", "new Ratio(<int>)", "new Ring(<float>)"),
        *("<shape>.grown(<divisor>)", "(<test> ? (Shape) <shape> : <shape>)", "((Shape) o)"),
    ],
}
_WORDS = {
    "ivar": ["u", "v", "r"],
    "nvar": ["p", "q", "p", "q", "n"],
    "array": ["xs", "xs", "ys"],
    "small": ["0", "1", "2", "3", "5", "7"],
    "edge": ["(-1)", "31", "32", "255", "65535", "0x7fffffff", "0x80000000", "0x7ffffffe"],
    "ledge": ["0L", "1L", "(-1L)", "63L", "0xffffffffL", "Long.MAX_VALUE", "Long.MIN_VALUE"],
    "fedge": ["0f", "(-0f)", "1.5f", "16777217f", "Float.NaN", "Float.MAX_VALUE", "1e-45f"],
    "dedge": ["0d", "(-0d)", "0.1", "2d", "2147483648d", "Double.NaN", "(-1 / 0d)", "1e300"],
    "op": ["+", "+", "-", "*", "&", "|", "^"],
    "fop": ["+", "-", "*", "/", "%"],
    "shift": ["<<", ">>", ">>>"],
    "divide": ["/", "%"],
    "order": ["<", "<=", ">", ">=", "==", "!="],
    "narrow": ["byte", "char", "short"],
    "extreme": ["min", "max"],
    "rounding": ["sqrt", "floor", "ceil", "rint", "abs"],
    "bits": ["bitCount", "numberOfLeadingZeros", "numberOfTrailingZeros", "reverseBytes"],
    "class": ["Disc", "Ring", "Ratio", "Box", "Shape"],
    "divisor": ["a", "b", "b", "3", "(-1)", "8", "(<int> | 1)"],
    "ldivisor": ["c", "b", "(-1L)", "10L", "(<long> | 1)"],
    "slot": ["0", "1", "2", "0", "1", "2", "(<ivar> & 1)"],
    "index": [
        *["<counter>"] * 5,
        *("<counter> + <small> / 2", "<counter> + b - 1", "11 - <counter>", "<counter> * 2 % 12"),
        *("xs.length - 1 - <counter>", "<counter> * b - <counter> * (b - 1)", "a", "a + b"),
        *("<small>", "<int> & 7", "(<counter> << 1) - <counter>", "<counter> + a - a"),
    ],
    "exception": [
        *("RuntimeException", "ArithmeticException", "IndexOutOfBoundsException", "Failure"),
        *("NullPointerException", "ClassCastException | Failure"),
    ],
    "text": ["LATIN", "LATIN", "WIDE", "(a > 3 ? LATIN : WIDE)"],
    "target": ["new int[35]", "new int[35]", "xs == ys ? k$ : new int[29 + a % 64]", "k$"],
    "from": ["0", "0", "b % 64 - 1", "a % 8"],
    "until": ["<", "<", "<="],
    "sum": ["int", "int", "long", "float", "double"],
    "start": ["0", "0", "j$", "a", "k$[j$]", "r"],
    "term": [
        *(
            "y$ += k$[j$ + i$] * xs[i$];",
            "y$ += k$[i$ + j$ + b - 1] * g$[i$];",
            "y$ += j$ / (a + i$);",
        ),
        *("y$ = y$ * 3 + k$[40 - j$ - b] / (i$ + b);", "y$ += k$[j$ * i$ % 40] + <nvar>.x;"),
        *("if (i$ != a) y$ += k$[j$ - b + 4] - ys[i$];", "y$ = Math.max(y$, k$[j$] ^ <int>);"),
        "for (int z$ = 0; z$ < b; z$++) y$ += k$[j$ + z$] * bs[i$];",
    ],
    "use": [
        *("m$[j$] = (int) y$;", "m$[j$] += (int) y$ / a;", "r = r * 31 + (int) y$;", "d += y$;"),
        *("if (y$ > u) { u = (int) y$; v = j$; }", "m$[j$ + 1] = k$[j$] + (int) y$; w += j$;"),
        *("g$[j$ & 7] = y$;", "<nvar>.x += y$;", "w += ys[(int) y$ & 7] + xs[a];"),
    ],
    "any": ["one", "one", "two"],
    "thing": [
        *("n", "n", "p", "new Node(u, n)", "null", "o", "s", "new Ring(f)", "new Ratio(1000)"),
        *("xs", "filled()", "filled()", "new long[] {c, -1}", "new Object[] {n, xs}", "bs"),
        *(
            "new Node[] {n, q}",
            "new Shape[] {s}",
            "new int[][] {xs}",
            "<text>",
            "(Object) (a + 999)",
        ),
    ],
    "either": [
        *["(a > 2 ? (Object) <thing> : <thing>)"] * 2,
        "(b == 1 ? (Object) <thing> : a < 4 ? (Object) <thing> : <thing>)",
        "(a < 9 ? (Object) <thing> : <thing>)",
    ],
    "type": ["Node", "Node", "Ring", "Disc", "Shape", "int[]", "Object[]", "Node[]", "String"],
    "unless": ["", "", "<counter> % 2 == 0 && ", "<test> && "],
    "step": ["1", "1", "1", "2", "3"],
    "limit": ["xs.length - 4", "a", "a + b", "8", "ys.length - 3", "b * 2"],
}
# In statements, $ is a number that makes names unique, and # a block. @ is a loop's body, with the
# counter i$. Loops that could run long on wild inputs use up `fuel`.
_STATEMENTS = {
    "arithmetic": [
        *("<ivar> = <int>;", "<ivar> <op>= <int>;", "r = r * 31 + <int>;", "w <op>= <long>;"),
        *("c = <long>;", "f = <float>;", "d = <double>;", "d += <double>;", "counter += <int>;"),
        "{ Integer k$ = +<int>; Long m$ = <long>; if (<test>) k$ = u; r += k$ + m$; }",
    ],
    "arrays": [
        *("<array>[<index>] = <int>;", "<array>[<index>] += <int>;", "r += <array>[<index>];"),
        *("bs[<index>] = (byte) <int>;", "ds[<index>] = <double>;", "t[<slot>] = <int>;"),
        *("t = new int[] {<int>, <int>, <int>};", "t = t.clone();", "t = new int[3 + (a & 8)];"),
        *("System.arraycopy(<array>, <index>, <array>, b, 2);", "r += new byte[b % 64].length;"),
        *("System.arraycopy(t, 0, xs, a, 3);", "if (ys != null) r += ys[<index>];"),
    ],
    "objects": [
        *("p = <node>;", "q = <node>;", "p = new Node(<int>, <node>);", "<nvar>.next = <node>;"),
        *("<nvar>.x <op>= <int>;", "<nvar>.x = <int>;", "<nvar>.y += <long>;"),
        *("<nvar>.z = <float>;", "<nvar>.narrow += <int>;", "<nvar>.shared = <int>;"),
        *("if (<test>) sink = <nvar>;", "if (<test>) r += digest(<nvar>, 3);", "h = <shape>;"),
        *(
            "{ Node k$ = p; p = q; q = k$; }",
            "r += <nvar>.add(<divisor>);",
            "q = new Node(u, null);",
        ),
        *("synchronized (<nvar>) #", "r += Thread.holdsLock(<nvar>) ? 1 : 2;"),
        "{ Node[] k$ = {<node>, <node>}; # p = k$[0]; r += k$[1].x; }",
        "{ Object[] k$ = {<shape>}; if (k$[0] instanceof Ratio m$) m$.top = <int>;"
        " h = (Shape) k$[0]; }",
        "{ Object[] k$ = <test> ? new Shape[1] : new Object[1]; k$[0] = o; }",
        *("if (o instanceof Ring k$) r += k$.hole.x;", "r += ((Ring) o).hole.x;"),
        "if (n != null) { if (<test>) r += n.hashCode() & 0; r += n.x; }",
        "{ int k$ = <int>; Node m$ = <node>; Shape g$ = z$ -> m$.x += k$ / z$; r += g$.area(b); }",
    ],
    "library": [
        *("r += <text>.charAt(<index>);", "r += <text>.indexOf(<int> & 127, <int>);"),
        *("r += <text>.substring(b, a + b).hashCode();", "r += <text>.compareTo(<text>);"),
        "r += new StringBuilder().append(<int>).append((char) <int>).toString().hashCode();",
        'r += (<long> + ":" + <text>).length();',
        *("Arrays.fill(<array>, b, a + b, <int>);", "r += Arrays.hashCode(<array>);"),
        *("t = Arrays.copyOf(xs, 3 + (a & 3));", "r += Arrays.mismatch(xs, 0, a, ys, b, a + b);"),
        *("r += ByteBuffer.wrap(bs).getInt(a);", "ByteBuffer.wrap(bs).putShort(a, (short) <int>);"),
        *("r += (int) X.getAndAdd(<nvar>, <int>);", "r += Objects.checkIndex(a, xs.length);"),
        *("r += Math.addExact(a, b) + Math.floorMod(<int>, b);", "r += Ring.class.cast(o).hole.x;"),
        "{ var k$ = new AtomicInteger(<int>); k$.compareAndSet(a, b); r += k$.addAndGet(3); }",
        "{ var k$ = new Random(c); for (int i$ = 0; i$ < (a & 7); i$++) r += k$.nextInt(9); }",
        "{ var k$ = new AtomicLong(c); w += k$.getAndSet(a) + k$.compareAndExchange(b, w);"
        " # w ^= k$.get(); }",
        "{ var k$ = new ArrayList<Node>(); k$.add(p); k$.add(q); for (Node m$ : k$) m$.x += a; }",
        "r += Optional.ofNullable(<nvar>.next).map(k$ -> k$.x).orElse(<int> + 0);",
        "{ long[][] k$ = new long[2][b & 7]; k$[1][0] = <long>; w += k$[a & 1][0]; }",
        "{ boolean[] k$ = {<test>, false}; char[] m$ = {(char) <int>}; if (k$[0]) r += m$[0]; }",
    ],
    # Mostly of objects that a loop does not change, so that what a test guards could be hoisted.
    "types": [
        *("<any> = <either>;", "if (<any> != null && <any>.getClass() == <type>.class) r++;"),
        "if (<unless><any> instanceof Node k$ && k$.next != null) r += k$.next.x;",
        "if (<unless><any> instanceof Ring k$) r += k$.hole.x++;",
        "if (<unless><any> instanceof Shape k$) r += k$.area(b);",
        "if (<unless><any> instanceof Object[] k$ && k$[0] instanceof Node m$) r += m$.x;",
        "if (<unless><any> instanceof Object[] k$) try { k$[0] = <thing>; }"
        " catch (ArrayStoreException e$) { r++; }",
        "if (<unless><any> instanceof Node[] k$ && k$[0] != null) r += k$[0].x;",
        "if (<unless><any> instanceof int[] k$ && k$.length > a) r += k$[a]++;",
        "if (<unless><any> instanceof int[][] k$) r += k$[0].length;",
        "if (<unless><any> instanceof long[] k$) w += k$[<counter> & 1];",
        "if (<unless><any> instanceof String k$) r += k$.charAt(b) + k$.length();",
        "if (<unless><any> instanceof Number k$) r += k$.intValue();",
        "if (<unless>one != null && one.getClass() == Ring.class) r += ((Ring) one).hole.x;",
        "if (<unless>Node.class.isInstance(one)) r += digest(Node.class.cast(one).next, 2);",
        "if (one != null && one.getClass().isArray()) r += java.lang.reflect.Array.getLength(one);",
        "if (one instanceof Object[] k$ && two instanceof Object[] m$) try {"
        " System.arraycopy(k$, 0, m$, 0, 1); } catch (ArrayStoreException e$) { r++; }",
        "if (one == two && two instanceof Node) r += digest(((Node) one).next, 1);",
        "{ Node k$ = <test> ? (one instanceof Node m$ ? m$ : p) : two instanceof Node g$ ? g$ : q;"
        " if (k$.next != null) r += k$.next.x; }",
        "{ Disc k$ = one instanceof Ring m$ ? m$ : <any> instanceof Disc g$ ? g$ : null;"
        " if (k$ instanceof Ring z$) r += z$.hole.x; else if (k$ != null) f += k$.radius; }",
        "try { r += digest(((Node) <any>).next, 1); } catch (RuntimeException e$) { r--; }",
        "if (<any> instanceof <type>) # else #",
        *("if (b != 1) r += a / (b - 1);", "if (a >= 0 && a < 3) r += t[a];"),
    ],
    "control": [
        *("if (<test>) #", "if (<test>) # else #", "if (<test>) # else #", "if (<test>) <leave>"),
        "switch (<int> & 7) { case 0: # case 1: # break; case 3: case 4: # break; default: r++; }",
        "switch (+<int>) { case -1: # break; case 2: # case 0x7fffffff: u++; break; default: # }",
    ],
    "exceptions": [
        *["try # catch (<exception> e$) #"] * 2,
        *("try # finally #", "try # catch (RuntimeException e$) { r ^= 5; } finally #"),
        "try { # if (<test>) throw new Failure(<int>); } catch (Failure e$) { r += e$.code; }",
        "if (a > 5 || b < 0) throw new Failure(<int>);",
    ],
    "loops": [
        *["for (int i$ = 0; i$ < <limit>; i$ += <step>) @"] * 3,
        "for (int i$ = b - 1; i$ <= <limit>; i$ += <step>) @",
        "for (int i$ = <limit>; i$ > 0; i$ -= <step>) @",
        "for (int i$ = <limit>; i$ >= b - 1; i$ -= <step>) @",
        "for (int i$ = 0, j$ = a; i$ < <limit>; i$++, j$ += 2)"
        " { r += xs[j$ / 4]; ys[j$ - i$ - a]++; @ }",
        "for (int j$ = a; j$ <= a + 5; j$ += <step>) { int i$ = j$ - a; r += xs[j$ - a]; @ }",
        "for (int j$ = 0x7ffffff7; j$ < 0x7ffffff7 + a; j$ += <step>)"
        " { int i$ = j$ - 0x7ffffff7; @ }",
        "for (long j$ = 0; j$ < <limit>; j$++) { int i$ = (int) j$; @ }",
        "{ int i$ = b; while (i$++ < a) { r += xs[i$]; @ } w += i$; }",
        "{ int i$ = 0; do @ while (++i$ < <limit>); }",
        "for (int i$ = 0; i$ != a; i$++) @",
        "for (int i$ = 1; i$ < <limit>; i$++)"
        " xs[i$] = Math.min(ys[i$] + u, Math.min(b, xs[i$ - 1]) + <small>);",
        "for (int i$ = 9; i$ >= 0; i$--) ys[i$] = 2 + Math.max(Math.max(ys[i$ + 1], a), xs[i$]);",
        *(
            "for (int i$ = <small>; i$ < 3; i$ += <step>) @",
            "for (int i$ : new int[] {u, 2}) { i$ &= 7; @ }",
        ),
        "for (int i$ : <array>) { i$ &= 7; @ }",
        "for (Node k$ = <nvar>; k$ != null; k$ = k$.next) { int i$ = k$.x & 7; @ }",
    ],
    "nests": [
        "{ int[] k$ = spread(xs, 40), m$ = <target>; double[] g$ = {d, 1.5, f, -2, 3, 1e9, 7, 8};"
        " try { for (int j$ = <from>; j$ <until> 27 + b % 64; j$++) { <sum> y$ = <start>;"
        " for (int i$ = 0; i$ < (<limit>) % 64; i$++) <term> <use> } }"
        " catch (<exception> e$) { r++; } r += Arrays.hashCode(m$) + Arrays.hashCode(g$); }"
    ],
}
# The weight of each kind of statement, in the order above. Those that nest most come last.
_THEMES = [
    (8, 1, 0, 0, 0, 2, 1, 1, 0),
    (2, 6, 0, 0, 0, 1, 1, 4, 0),
    (1, 1, 9, 0, 1, 3, 1, 3, 0),
    (0, 0, 9, 0, 0, 3, 0, 5, 0),
    (2, 2, 4, 1, 1, 2, 3, 2, 0),
    (1, 1, 2, 5, 0, 1, 2, 2, 0),
    (2, 1, 1, 0, 0, 1, 0, 0, 4),
    (0, 0, 1, 0, 9, 2, 0, 7, 0),
    (1, 0, 0, 0, 6, 0, 0, 9, 0),
]
_SIMPLE_KINDS = 5
# Around a loop that is long enough to be replaced on the stack, and to be cut into strips.
_SURROUNDINGS = [
    "%",
    "for (int k = 0; k < 2; k++) { # % # }",
    "for (int k = 0; k < 2; k++) { for (int m = k; m < 1; m++) { % # } # }",
    "synchronized (p) { % # }",
    "try { % } catch (RuntimeException e) # finally #",
]
_SUBJECT = """\
import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.atomic.*;

class {name} extends Subject {{
{helpers}
long run(int a, int b, long c, float f, double d, int[] xs, int[] ys, byte[] bs, double[] ds,
        Node n, Object o, Shape s, int trips) {{
{body}
}}
}}
"""
_PARAMETERS = (
    "int a, int b, long c, float f, double d, int[] xs, int[] ys, byte[] bs, double[] ds,"
    " Node n, Object o, Shape s"
)
_START = """\
int u = a, v = 3, r = b, fuel = 150; long w = 5; int[] t = {1, a, 3};
Node p = new Node(a, null), q = new Node(b, n); Shape h = new Disc(f);
Object one = <either>, two = <either>;"""
_RESULT = "u + 3 * v + 5 * r + 7 * w + c + bits(f) + bits(d) + t[0] + t[2]"
_ENDINGS = [
    "",
    " + p.x + q.y + p.narrow + (p == q ? 1 : 0) + (p.next == q ? 2 : 0)",
    " + digest(p, 4) + q.x + h.area(3)",
]


class _Method:
    def __init__(self, random: Random, statements: int, helper: str) -> None:
        self._random, self._room, self._helper = random, statements, helper
        self._theme = random.choice(_THEMES)
        self._counters: list[str] = []
        self._names = 0

    def _production(self, symbol: str, depth: int) -> str:
        choice = self._random.choice
        if symbol == "counter":
            return choice(self._counters or ["a", "b"])
        if symbol == "helper":
            return self._helper
        if symbol == "leave":
            return choice(["return r;", *["break;", "continue;"] * len(self._counters)])
        if symbol in _WORDS:
            return choice(_WORDS[symbol])
        is_leaf = self._random.random() < depth * 0.4
        return choice((_LEAVES if is_leaf else _BRANCHES)[symbol])

    def _expand(self, template: str, depth: int = 0) -> str:
        return re.sub(
            r"<([a-z]+)>",
            lambda found: self._expand(self._production(found[1], depth), depth + 1),
            template,
        )

    def _block(self, depth: int) -> str:
        count = min(self._random.randint(1, 3), self._room)
        return "{\n" + "\n".join(self._statement(depth + 1) for _ in range(count)) + "\n}"

    def _loop_body(self, counter: str, depth: int, needs_fuel: bool) -> str:
        self._counters.append(counter)
        body = self._block(depth)
        self._counters.pop()
        return "{ if (--fuel < 0) break; " + body + " }" if needs_fuel else body

    def _statement(self, depth: int) -> str:
        self._room -= 1
        self._names += 1
        weights = self._theme if depth < 3 and self._room > 0 else self._theme[:_SIMPLE_KINDS]
        kind = self._random.choices(list(_STATEMENTS)[: len(weights)], weights)[0]
        number = str(self._names)
        text = self._expand(self._random.choice(_STATEMENTS[kind])).replace("$", number)
        is_short = bool(re.match(r"for \(int i\d+ (:|= 0; i\d+ < (8|.s\.length - .);)", text))
        return re.sub(
            "[#@]",
            lambda found: (
                self._block(depth)
                if found[0] == "#"
                else self._loop_body("i" + number, depth, not is_short)
            ),
            text,
        )

    def body(self, has_long_loop: bool = False) -> str:
        lines = [self._expand(_START)]
        if has_long_loop:
            self._counters.append("(j & 7)")
            loop = f"for (int j = 0; j < trips; j++) {self._block(2)}"
            self._counters.pop()
            before, after = (
                re.sub("#", lambda found: self._block(2), part)
                for part in self._random.choice(_SURROUNDINGS).split("%")
            )
            lines.append(before + loop + after)
        while self._room > 0:
            lines.append(self._statement(0))
        return "\n".join([*lines, f"return {_RESULT}{self._random.choice(_ENDINGS)};"])


def subject(name: str) -> str:
    """The source of the class with that name, which is also its seed."""
    random = Random(name)
    helper = _Method(random, 2, "a").body()
    modifier = random.choice(["static", "static synchronized", "private", "synchronized", ""])
    call = "(int) helper(a, <divisor>, c, f, d, xs, ys, bs, ds, <nvar>, o, s)"
    return _SUBJECT.format(
        name=name,
        helpers=f"{modifier} long helper({_PARAMETERS}) {{\n{helper}\n}}",
        body=_Method(random, random.randint(5, 14), call).body(random.random() < 0.15),
    )


def subjects(seed: int, count: int) -> dict[str, str]:
    return {name: subject(name) for name in (f"S{seed}_{number}" for number in range(count))}
