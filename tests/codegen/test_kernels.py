"""Each kernel against a reference, on seeded random inputs between pages that cannot be read."""

import ctypes
import hashlib
import math
import mmap
import struct
import zlib
from array import array
from collections.abc import Iterator
from functools import cache, reduce
from random import Random

import llvmlite.binding as llvm
import pytest

from jvmjit.codegen.optimized.kernels import KERNELS
from jvmjit.codegen.target import cpu_features, optimize

HEADER = 16
ROOM = 2 * mmap.PAGESIZE
SIZES = [*range(70), 95, 96, 127, 128, 129, 255, 256, 1000]


def needs(feature: str) -> pytest.MarkDecorator:
    return pytest.mark.skipif(feature not in cpu_features(), reason=f"the CPU lacks {feature}")


@pytest.fixture
def random() -> Random:
    return Random(5)


@cache
def compiled(name: str) -> tuple[int, object]:
    """The kernel's address, and the engine that keeps it there."""
    kernel = KERNELS[name]
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine(
        cpu=llvm.get_host_cpu_name(), features=llvm.get_host_cpu_features().flatten(), opt=2
    )
    text = "\n".join(kernel.definitions)
    module = llvm.parse_assembly(
        text.replace(f"internal i64 @{kernel.symbol}(", f"i64 @{kernel.symbol}(")
    )
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    optimize(module)
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    return engine.get_function_address(kernel.symbol), engine


@cache
def fenced_memory(number: int) -> tuple[int, object]:
    memory = mmap.mmap(-1, ROOM + 2 * mmap.PAGESIZE)
    start = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    for fence in start, start + mmap.PAGESIZE + ROOM:
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(fence), mmap.PAGESIZE, 0) == 0
    return start + mmap.PAGESIZE, memory


def run(name: str, *arguments: bytes | bytearray | int, header: int = HEADER) -> int:
    """Runs with the arrays against each fence in turn. Only a bytearray may change."""
    function = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * len(arguments))(
        compiled(name)[0]
    )
    arrays = {i: each for i, each in enumerate(arguments) if not isinstance(each, int)}
    outcomes = []
    for is_at_end in False, True:
        words, offsets, filler = list(arguments), {}, b"\x80\xff" if is_at_end else b"\0a"
        for i, data in arrays.items():
            start, offsets[i] = fenced_memory(i)[0], ROOM - len(data) if is_at_end else header
            ctypes.memset(start, filler[i % 2], ROOM)
            words[i] = start + offsets[i]
            ctypes.memmove(words[i], bytes(data), len(data))
        result, contents = function(*words), {}
        for i, data in arrays.items():
            after, end = ctypes.string_at(fenced_memory(i)[0], ROOM), offsets[i] + len(data)
            contents[i] = after[offsets[i] : end]
            assert after[: offsets[i]] + after[end:] == bytes([filler[i % 2]]) * (ROOM - len(data))
            assert isinstance(data, bytearray) or contents[i] == data
        outcomes.append((result, contents))
    assert outcomes[0] == outcomes[1]
    for i, data in arrays.items():
        if isinstance(data, bytearray):
            data[:] = contents[i]
    return result


def sizes_and_places(random: Random) -> Iterator[tuple[int, int]]:
    """A place that equals the size stands for none."""
    for size in SIZES:
        for place in sorted({0, max(size - 1, 0), size, *random.choices(range(size + 1), k=3)}):
            yield size, place


def test_comparisons(random: Random) -> None:
    for size, place in sizes_and_places(random):
        a = random.randbytes(size)
        b = a[:place] + bytes(byte ^ random.randrange(1, 256) for byte in a[place : place + 1])
        b += random.choice([a, random.randbytes(size)])[place + 1 :]
        assert run("find_mismatch", a, b, size, header=0) == place
        assert run("equal_bytes", a, size, b, size) == (a == b)
        assert run("equal_bytes", a, size, a[:place], place) == (place == size)
        difference = a[place] - b[place] if place < size else -2
        assert run("compare_bytes", a, size, b + b"ab", size + 2) == difference
        assert run("compare_bytes", a, size, a[:place], place) == size - place


def test_count_positives(random: Random) -> None:
    for size, place in sizes_and_places(random):
        data = bytes(random.choices(range(128), k=place)) + b"\x80" + random.randbytes(size)
        assert run("count_positives", data[:size], size) == place


def test_find_bytes(random: Random) -> None:
    for size, place in sizes_and_places(random):
        text = bytes(random.choices(b"a\0\xff", k=size))
        word = text[place : place + random.choice([1, 2, 3, 6, 17, 18, 40])] or b"a\0a\0"
        for start in 0, random.randrange(size + 3):
            assert run("find_bytes", text, start, size, word, len(word)) == text.find(word, start)


def test_inflate(random: Random) -> None:
    for size in SIZES:
        source, target = random.randbytes(size), bytearray(b"??" * size)
        run("inflate", source, target, size)
        assert target == source.decode("latin-1").encode("utf-16-le")


@pytest.mark.parametrize("largest", [127, 255])
def test_compress(random: Random, largest: int) -> None:
    for size, place in sizes_and_places(random):
        chars = random.choices(range(largest + 1), k=size + 1)
        chars[place] = random.choice([largest + 1, 0x100, 0x8000, 0xFFFF])
        source, target = struct.pack(f"<{size}H", *chars[:size]), bytearray(b"?" * size)
        assert run("compress", source, target, size, largest) == place
        assert target == bytes(chars[:place]).ljust(size, b"?")


@pytest.mark.parametrize(
    ("name", "format"),
    [("unsigned_bytes", "B"), ("bytes", "b"), ("chars", "H"), ("shorts", "h"), ("ints", "i")],
)
def test_hash_codes(random: Random, name: str, format: str) -> None:
    for size in SIZES:
        data, initial = random.randbytes(size * struct.calcsize(format)), random.getrandbits(32)
        expected = reduce(lambda h, x: (31 * h + x) % 2**32, memoryview(data).cast(format), initial)
        assert run("hash_" + name, data, size, initial) == expected


def magnitude(number: int, length: int) -> bytes:
    return struct.pack(f"<{length}I", *struct.unpack(f">{length}I", number.to_bytes(4 * length)))


def awkward_number(random: Random, length: int) -> int:
    """Runs of ones and zeros make carries travel."""
    kinds = random.choice([[2**32 - 1], [0, 1, 2**32 - 1, None], [None]])
    ints = [random.getrandbits(32) if x is None else x for x in random.choices(kinds, k=length)]
    return reduce(lambda high, low: high << 32 | low, ints, 0)


def test_products(random: Random) -> None:
    for _ in range(300):
        m, n = (random.randint(1, random.choice([4, 40])) for _ in range(2))
        x, y, z = awkward_number(random, m), awkward_number(random, n), awkward_number(random, m)
        target = bytearray(random.randbytes(4 * (m + n)))
        run("multiply", magnitude(x, m), m, magnitude(y, n), n, target)
        assert target == magnitude(x * y, m + n)
        target = bytearray(random.randbytes(8 * m))
        run("square", magnitude(x, m), m, target)
        assert target == magnitude(x * x, 2 * m)
        target, factor = bytearray(magnitude(z, m)), y % 2**32
        carry = run("multiply_add", target, magnitude(x, m), m, ctypes.c_int32(factor).value)
        assert magnitude(carry, 1) + target == magnitude(z + x * factor, m + 1)


def test_montgomery_products(random: Random) -> None:
    for length in [2, 4, 6, 8, 18, 32, 64] * 20 + [512]:
        n = awkward_number(random, length - random.randrange(2)) | 3
        x, y = awkward_number(random, length) % n, random.choice([n - 1, random.randrange(n)])
        inverse, scale = -pow(n, -1, 2**64), pow(2, -32 * length, n)
        a, b, modulus = (magnitude(each, length) for each in (x, y, n))
        target = bytearray(4 * length)
        run("montgomery_multiply", a, b, modulus, length, inverse, target)
        assert target == magnitude(x * y * scale % n, length)
        run("montgomery_square", b, modulus, length, inverse, target)
        assert target == magnitude(y * y * scale % n, length)


MD_START = [0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0]
SHA_START = [math.isqrt(prime << 128) % 2**64 for prime in (2, 3, 5, 7, 11, 13, 17, 19)]


@pytest.mark.parametrize(
    ("name", "layout", "initial"),
    [
        ("md5", "<4I", MD_START[:4]),
        pytest.param("sha1", ">5I", MD_START, marks=needs("sha")),
        pytest.param("sha256", ">8I", [word >> 32 for word in SHA_START], marks=needs("sha")),
        ("sha512", ">8Q", SHA_START),
    ],
)
def test_digests(random: Random, name: str, layout: str, initial: list[int]) -> None:
    block, in_memory = hashlib.new(name).block_size, "<" + layout[1:]
    for size in SIZES:
        data, state = random.randbytes(size), bytearray(struct.pack(in_memory, *initial))
        length = (8 * size).to_bytes(block // 8, "little" if name == "md5" else "big")
        padded = data + b"\x80" + bytes(-(size + 1 + len(length)) % block) + length
        for start in range(0, len(padded), block):
            run(name + "_block", state, padded[start : start + block])
        digest = struct.pack(layout, *struct.unpack(in_memory, state))
        assert digest == hashlib.new(name, data).digest()


NUMBER_CODES = {"I": "i", "J": "q", "F": "f", "D": "d"}


def numbers(random: Random, letter: str, size: int) -> array:
    edges = [-math.inf, math.inf] if letter in "FD" else [-(2**31), 2**31 - 1]
    edges += [-(2**63), 2**63 - 1] * (letter == "J")
    spread, unit = random.choice([2, 30, 2**30]), 0.25 if letter in "FD" else 1
    values = [random.randrange(-spread, spread) * unit for _ in range(size)]
    return array(NUMBER_CODES[letter], random.choices(values + edges * (1 + size // 8), k=size))


@pytest.mark.parametrize("letter", NUMBER_CODES)
def test_small_sort(random: Random, letter: str) -> None:
    for size in *SIZES[:-1], 300, 511, 512:
        before = numbers(random, letter, size)
        data = bytearray(before)
        run("small_sort_" + letter, data, size)
        assert list(array(before.typecode, data)) == sorted(before)


@pytest.mark.parametrize("letter", NUMBER_CODES)
def test_partition(random: Random, letter: str) -> None:
    for size in SIZES[1:] * 3:
        before = numbers(random, letter, size)
        first, last = random.randrange(size), random.randrange(size)
        last = random.choice([first, last])
        data = bytearray(before)
        upper, lower = divmod(run("partition_" + letter, data, size, first, last), 2**32)
        after = list(array(before.typecode, data))
        assert lower < upper
        if first == last:
            middle = after[lower:upper]
        else:
            middle = [after[lower], *sorted(after[lower + 1 : upper]), after[upper]]
        assert sorted(after[:lower]) + middle + sorted(after[lower + len(middle) :]) == sorted(
            before
        )


def crc32c(data: bytes, crc: int) -> int:
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc


@needs("pclmul")
def test_checksums(random: Random) -> None:
    ones = 2**32 - 1
    for size in SIZES:
        data, crc = random.randbytes(size), random.getrandbits(32)
        assert run("crc32", ~crc, data, size) ^ ones == zlib.crc32(data, crc)
        assert run("crc32c", crc, data, size) == crc32c(data, crc)


def byte_product(a: int, b: int) -> int:
    """FIPS 197, 4.2."""
    return b and a * (b & 1) ^ byte_product(a << 1 ^ 0x11B * (a >> 7), b >> 1)


@cache
def substituted(byte: int) -> int:
    inverse = next((x for x in range(256) if byte_product(byte, x) == 1), 0) * 0x101
    return reduce(lambda total, shift: total ^ inverse >> shift, range(4, 9), 0x63) & 0xFF


def expanded_key(key: bytes) -> list[bytes]:
    """The words of FIPS 197, 5.2."""
    words, count, constant = [key[i : i + 4] for i in range(0, len(key), 4)], len(key) // 4, 1
    for i in range(count, 4 * (count + 7)):
        word = list(words[-1])
        if i % count == 0:
            word = [substituted(byte) for byte in word[1:] + word[:1]]
            word[0], constant = word[0] ^ constant, byte_product(constant, 2)
        elif count == 8 and i % count == 4:
            word = [substituted(byte) for byte in word]
        words.append(bytes(a ^ b for a, b in zip(word, words[-count], strict=True)))
    return words


def unmixed(word: bytes) -> bytes:
    rows = [map(byte_product, word[i:] + word[:i], (14, 11, 13, 9)) for i in range(4)]
    return bytes(reduce(int.__xor__, row) for row in rows)


@needs("aes")
@pytest.mark.parametrize(
    ("key_size", "example"),  # FIPS 197, appendix C
    [
        (16, "69c4e0d86a7b0430d8cdb78070b4c55a"),
        (24, "dda97ca4864cdfe06eaf70a0ec0d7191"),
        (32, "8ea2b7ca516745bfeafc49904b496089"),
    ],
)
def test_aes(random: Random, key_size: int, example: str) -> None:
    def crypt(name: str, block: bytes, words: list[bytes]) -> bytes:
        target = bytearray(16)
        run(name, block, target, b"".join(word[::-1] for word in words), len(words) // 4 - 1)
        return bytes(target)

    words = expanded_key(bytes(range(key_size)))
    assert crypt("aes_encrypt", bytes(range(0, 256, 17)), words).hex() == example
    for _ in range(10):
        words, block = expanded_key(random.randbytes(key_size)), random.randbytes(16)
        middle = [unmixed(w) for i in range(len(words) - 8, 0, -4) for w in words[i : i + 4]]
        encrypted = crypt("aes_encrypt", block, words)
        assert crypt("aes_decrypt", encrypted, words[:4] + words[-4:] + middle) == block


def block_product(x: int, y: int) -> int:
    """NIST SP 800-38D, 6.3."""
    total = 0
    for bit in reversed(range(128)):
        total ^= y * (x >> bit & 1)
        y = y >> 1 ^ (0xE1 << 120) * (y & 1)
    return total


@needs("pclmul")
def test_ghash(random: Random) -> None:
    def longs(number: int) -> bytes:
        return struct.pack("<2Q", *divmod(number, 2**64))

    for blocks in range(20):
        data = random.randbytes(16 * blocks)
        total, key = random.getrandbits(128), random.getrandbits(128)
        state = bytearray(longs(total))
        run("ghash", data, blocks, state, longs(key))
        for start in range(0, len(data), 16):
            total = block_product(total ^ int.from_bytes(data[start : start + 16]), key)
        assert state == longs(total)
