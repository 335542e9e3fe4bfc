"""The compression functions of MD5 (RFC 1321), SHA-1 and SHA-2 (FIPS 180-4)."""

from math import sin

from .code import I32, I64, Code, Pointer, Type, Value
from .kernel import APART, kernel

_WORDS = Type(32, 4)


def _cube_root_fractions() -> list[int]:
    """The first 64 bits of those of the first 80 primes (4.2.3)."""
    fractions = []
    for prime in (n for n in range(2, 410) if all(n % divisor for divisor in range(2, n))):
        root = 0
        for bit in reversed(range(67)):
            root |= ((root | 1 << bit) ** 3 <= prime << 192) << bit
        fractions.append(root % 2**64)
    return fractions


def _rotated(value: Value, distance: int) -> Value:
    """To the right."""
    return value.apply("fshr", value, distance)


def _add_to(state: Pointer, words: list[Value]) -> None:
    for number, word in enumerate(words):
        place = state + number * (word.type.bits // 8)
        place.store(place.load(word.type) + word)


@kernel(APART)
def md5_block(code: Code, state: Pointer, block: Pointer) -> None:
    a, b, c, d = ((state + 4 * i).load(I32) for i in range(4))
    shifts = (7, 12, 17, 22), (5, 9, 14, 20), (4, 11, 16, 23), (6, 10, 15, 21)
    for i in range(64):
        stage = i // 16
        word = (block + 4 * ((i, 5 * i + 1, 3 * i + 5, 7 * i)[stage] % 16)).load(I32)
        # Only `b` is new in each round, so it comes last. LLVM would reorder the sum.
        early = (a + word + int(abs(sin(i + 1)) * 2**32)).opaque()
        if stage == 1:
            early, mixed = (early + (c & (d ^ -1))).opaque(), b & d
        else:
            mixed = (
                d ^ (b & (c ^ d))
                if stage == 0
                else b ^ (c ^ d).opaque()
                if stage == 2
                else c ^ (b | (d ^ -1))
            )
        a, d, c, b = d, c, b, b + _rotated(early + mixed, 32 - shifts[stage][i % 4])
    _add_to(state, [a, b, c, d])


@kernel(APART)
def sha1_block(code: Code, state: Pointer, block: Pointer) -> None:
    """With x86's SHA extensions, which have the first of each four in the highest lane."""
    backwards = [3, 2, 1, 0]
    abcd = before = state.load(_WORDS).shuffled(backwards)
    first_abcd, first_e = abcd, (state + 16).load(I32).repeated(1).shuffled([1, 1, 1, 0])
    w = [(block + 16 * i).load(_WORDS).apply("bswap").shuffled(backwards) for i in range(4)]
    for i in range(20):
        if i >= 4:
            partial = w[i - 4].apply("x86.sha1msg1", w[i - 3]) ^ w[i - 2]
            w.append(partial.apply("x86.sha1msg2", w[i - 1]))
        inputs = before.apply("x86.sha1nexte", w[i]) if i else first_e + w[0]
        before, abcd = abcd, abcd.apply("x86.sha1rnds4", inputs, code.constant(i // 5, Type(8)))
    state.store((abcd + first_abcd).shuffled(backwards))
    (state + 16).store(before.apply("x86.sha1nexte", first_e).shuffled([3]))


@kernel(APART)
def sha512_block(code: Code, state: Pointer, block: Pointer) -> None:
    def mixed(value: Value, first: int, second: int) -> Value:
        return _rotated(value, first) ^ _rotated(value, second)

    a, b, c, d, e, f, g, h = ((state + 8 * i).load(I64) for i in range(8))
    w: list[Value] = []
    for i, constant in enumerate(_cube_root_fractions()):
        if i < 16:
            w.append((block + 8 * i).load(I64).apply("bswap"))
        else:
            old, new = w[i - 15], w[i - 2]
            w.append(
                w[i - 16]
                + w[i - 7]
                + (mixed(old, 1, 8) ^ old >> 7)
                + (mixed(new, 19, 61) ^ new >> 6)
            )
        early = (h + w[i] + constant).opaque()
        first = early + (g ^ (e & (f ^ g))) + (mixed(e, 14, 18) ^ _rotated(e, 41))
        second = (b ^ ((a ^ b) & (b ^ c))) + (mixed(a, 28, 34) ^ _rotated(a, 39))
        a, b, c, d, e, f, g, h = first + second, a, b, c, d + first, e, f, g
    _add_to(state, [a, b, c, d, e, f, g, h])


@kernel(APART)
def sha256_block(code: Code, state: Pointer, block: Pointer) -> None:
    """With x86's SHA extensions."""
    constants = [fraction >> 32 for fraction in _cube_root_fractions()]
    abcd, efgh = state.load(_WORDS), (state + 16).load(_WORDS)
    # The instruction has the first of each four in its highest lane.
    abef = old_abef = abcd.shuffled([5, 4, 1, 0], efgh)
    cdgh = old_cdgh = abcd.shuffled([7, 6, 3, 2], efgh)
    w = [(block + 16 * i).load(_WORDS).apply("bswap") for i in range(4)]
    for i in range(16):
        if i >= 4:
            partial = w[i - 4].apply("x86.sha256msg1", w[i - 3])
            partial += w[i - 2].shuffled([1, 2, 3, 4], w[i - 1])
            w.append(partial.apply("x86.sha256msg2", w[i - 1]))
        inputs = w[i] + code.vector(32, constants[4 * i : 4 * i + 4])
        for pair in inputs, inputs.shuffled([2, 3, 2, 3]):
            abef, cdgh = cdgh.apply("x86.sha256rnds2", abef, pair), abef
    abef, cdgh = abef + old_abef, cdgh + old_cdgh
    state.store(abef.shuffled([3, 2, 7, 6], cdgh))
    (state + 16).store(abef.shuffled([1, 0, 5, 4], cdgh))
