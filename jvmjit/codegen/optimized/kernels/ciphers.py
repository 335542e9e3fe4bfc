"""AES (FIPS 197) and GCM's hash (NIST SP 800-38D, 6.4), with x86's instructions for them."""

from .carryless import PAIR, carryless_product
from .code import I128, Code, Pointer, Type, Value, Variable
from .kernel import APART, kernel

_FEWEST_ROUNDS = 10
# GCM's polynomial with its bits reversed, as they are in a block that is read as big-endian.
_GCM_POLYNOMIAL = 1 << 128 | 0xC2 << 120 | 1


def _round_key(keys: Pointer, number: Value | int) -> Value:
    """The JDK keeps each word of it as a big-endian int."""
    return (keys + number * 16).load(Type(32, 4)).apply("bswap").cast(PAIR)


def _all_but_last_round(
    code: Code, instruction: str, block: Pointer, keys: Pointer, rounds: Value
) -> Value:
    state = Variable(block.load(PAIR) ^ _round_key(keys, 0))
    for number in range(1, _FEWEST_ROUNDS):
        state.set(state.apply(instruction, _round_key(keys, number)))
    for more in _FEWEST_ROUNDS, _FEWEST_ROUNDS + 2:
        with code.when(rounds >= more + 2):
            for number in more, more + 1:
                state.set(state.apply(instruction, _round_key(keys, number)))
    return state


@kernel(APART)
def aes_encrypt(code: Code, source: Pointer, target: Pointer, keys: Pointer, rounds: Value) -> None:
    state = _all_but_last_round(code, "x86.aesni.aesenc", source, keys, rounds)
    target.store(state.apply("x86.aesni.aesenclast", _round_key(keys, rounds)))


@kernel(APART)
def aes_decrypt(code: Code, source: Pointer, target: Pointer, keys: Pointer, rounds: Value) -> None:
    """The keys are those of the equivalent inverse cipher (5.3.5), with the last moved first."""
    state = _all_but_last_round(code, "x86.aesni.aesdec", source, keys + 16, rounds)
    target.store(state.apply("x86.aesni.aesdeclast", _round_key(keys, 0)))


def _swapped(pair: Value) -> Value:
    return pair.shuffled([1, 0])


def _field_product(a: Value, b: Value) -> Value:
    """a * b / x**128, by clearing the low half 64 bits at a time."""
    middle = carryless_product(a, 0, b, 1) ^ carryless_product(a, 1, b, 0)
    low = carryless_product(a, 0, b, 0) ^ middle.shuffled([2, 0])
    high = carryless_product(a, 1, b, 1) ^ middle.shuffled([1, 2])
    for _ in range(2):
        low = _swapped(low) ^ carryless_product(
            low, 0, a.like(_GCM_POLYNOMIAL >> 64 & 2**64 - 1), 0
        )
    return low ^ high


@kernel(APART)
def ghash(code: Code, data: Pointer, blocks: Value, state: Pointer, subkey: Pointer) -> None:
    """The state and the subkey are two longs each, the high one first."""
    key = _swapped(subkey.load(PAIR)).cast(I128)
    # A product of reversed polynomials is one bit short, so the key is multiplied by x.
    key = (key << 1 ^ (key < 0).choose(key.like(_GCM_POLYNOMIAL % 2**128), 0)).cast(PAIR)
    total = Variable(_swapped(state.load(PAIR)))
    with code.count(0, blocks) as i:
        block = (data + i * 16).load(Type(8, 16)).shuffled(reversed(range(16))).cast(PAIR)
        total.set(_field_product(total ^ block, key))
    state.store(_swapped(total))
