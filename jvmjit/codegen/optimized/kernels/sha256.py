"""SHA-256's compression function (FIPS 180-4, 6.2.2), with x86's SHA extensions."""

from bisect import bisect_right

from .code import Code, Pointer, Type
from .kernel import APART, kernel

_WORDS = Type(32, 4)


def _round_constants() -> list[int]:
    """The first 32 bits of the fractions of the cube roots of the first 64 primes (4.2.2)."""
    primes = [n for n in range(2, 312) if all(n % divisor for divisor in range(2, n))]
    return [(bisect_right(range(2**35), n << 96, key=lambda x: x**3) - 1) % 2**32 for n in primes]


@kernel(APART)
def sha256_block(code: Code, state: Pointer, block: Pointer) -> None:
    constants = _round_constants()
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
