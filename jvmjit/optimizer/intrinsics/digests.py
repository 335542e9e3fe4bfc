"""Checksums, digests and ciphers, where the CPU has instructions for them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jvmjit.frontend.descriptors import BYTES_OF_LETTER, INT, LONG
from jvmjit.records.views import MethodView

from .. import objects
from ..ir import Node
from .kernels import elements, read, require_extension, write
from .registry import kernel_intrinsic, non_null, speculate

if TYPE_CHECKING:
    from ..parser import Parser

_AES_BLOCK = 16


def _field(p: Parser, method: MethodView, receiver: Node, name: str) -> Node:
    return non_null(p, objects.load_field(p.b, receiver, method.holder.field(name)))


@kernel_intrinsic("java/util/zip/CRC32", "updateBytes0")
def _crc32(p: Parser, method: MethodView, crc: Node, data: Node, start: Node, size: Node) -> Node:
    require_extension(p, "pclmul")
    place, ones = elements(p, "B", data, start, size), p.constant(INT, -1)
    return p.compute("ixor", read(p, "crc32", p.compute("ixor", crc, ones), place, size), ones)


@kernel_intrinsic("java/util/zip/CRC32C", "updateBytes")
def _crc32c(p: Parser, method: MethodView, crc: Node, data: Node, start: Node, end: Node) -> Node:
    require_extension(p, "pclmul")
    size = p.compute("isub", end, start)
    return read(p, "crc32c", crc, elements(p, "B", data, start, size), size)


def _digest(holder: str, kernel: str, letter: str, words: int, needs_extension: bool) -> None:
    @kernel_intrinsic("sun/security/provider/" + holder, "implCompress0")
    def compress(p: Parser, method: MethodView, digest: Node, data: Node, start: Node) -> None:
        if needs_extension:
            require_extension(p, "sha")
        state = elements(p, letter, _field(p, method, digest, "state"), 0, words)
        write(p, kernel, state, elements(p, "B", data, start, 16 * BYTES_OF_LETTER[letter]))


_digest("MD5", "md5_block", INT, 4, needs_extension=False)
_digest("SHA", "sha1_block", INT, 5, needs_extension=True)
_digest("SHA2", "sha256_block", INT, 8, needs_extension=True)
_digest("SHA5", "sha512_block", LONG, 8, needs_extension=False)


@kernel_intrinsic("com/sun/crypto/provider/AESCrypt", "implEncryptBlock", "implDecryptBlock")
def _aes(
    p: Parser, method: MethodView, cipher: Node, source: Node, start: Node, target: Node, to: Node
) -> None:
    require_extension(p, "aes")
    # Four ints for each of 10, 12 or 14 rounds, and four more.
    keys = elements(p, INT, _field(p, method, cipher, "K"), 0, 44)
    key_count = p.compute("ishr", p.array_length(keys.base), p.constant(INT, 2))
    write(
        p,
        "aes_encrypt" if method.declared.name == "implEncryptBlock" else "aes_decrypt",
        elements(p, "B", source, start, _AES_BLOCK),
        elements(p, "B", target, to, _AES_BLOCK),
        keys,
        p.compute("isub", key_count, p.constant(INT, 1)),
    )


@kernel_intrinsic("com/sun/crypto/provider/GHASH", "processBlocks")
def _ghash(
    p: Parser, method: MethodView, data: Node, start: Node, blocks: Node, state: Node, subkey: Node
) -> None:
    require_extension(p, "pclmul")
    speculate(p, p.b.test("ult", blocks, p.constant(INT, 2**31 // _AES_BLOCK)))
    place = elements(p, "B", data, start, p.compute("imul", blocks, p.constant(INT, _AES_BLOCK)))
    write(p, "ghash", place, blocks, elements(p, "J", state, 0, 2), elements(p, "J", subkey, 0, 2))
