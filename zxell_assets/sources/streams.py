"""The content of a file as blocks of UTF-8, whatever its compression and declared encoding."""

import bz2
import codecs
import io
import lzma
import re
from collections.abc import Callable, Iterable, Iterator
from compression import zstd
from typing import IO, Any

import pyarrow as pa
from isal import igzip, isal_zlib

from zxell_assets.sources.file_types import COMPRESSED_SUFFIXES
from zxell_assets.sources.limits import EXPANSION, EXPANSION_ALLOWANCE, MB, RECORD_BYTES
from zxell_assets.sources.reading import Reading

BLOCK_BYTES = 4 * MB

# The widest that `zstd --long` writes. By default, a window over 128 MB is refused.
_ANY_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": igzip.open,
    rb"BZh[1-9](?:1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18": lambda file: zstd.open(file, options=_ANY_WINDOW),
    rb"\x04\x22\x4d\x18": lambda file: pa.CompressedInputStream(file, "lz4"),
}
COMPRESSED = re.compile(b"|".join(b"(%s)" % magic for magic in DECOMPRESSORS))

# Bytes that the declared encoding lacks become a lone surrogate, so that only their row is set aside.
codecs.register_error("zxell.mark", lambda error: ("\udcff", error.end))


def raw_blocks(reading: Reading) -> Iterator[bytes]:
    origin = reading.origin
    with open(origin.path, "rb") as file:  # noqa: PTH123 (a Path costs more than a small file)
        magic = COMPRESSED.match(file.peek(10))
        if magic is None and origin.name.lower().endswith(COMPRESSED_SUFFIXES) and not file.peek(1):
            raise reading.refusal("the archive is truncated: it has no bytes at all")
        stream = list(DECOMPRESSORS.values())[(magic.lastindex or 0) - 1](file) if magic else file
        produced = 0
        try:
            # Asking a small file for a whole block would allocate one.
            while block := stream.read(BLOCK_BYTES if magic else min(BLOCK_BYTES, origin.size + 1)):
                produced += len(block)
                if produced > EXPANSION_ALLOWANCE + EXPANSION * file.tell():
                    raise reading.refusal(f"it expands more than {EXPANSION} times, which no real text does")
                reading.share_read = file.tell() / max(origin.size, 1)
                yield block
        except (EOFError, OSError, lzma.LZMAError, zstd.ZstdError, isal_zlib.error) as error:  # type: ignore[misc]
            raise reading.refusal(f"it is truncated or corrupt ({error})") from None


def utf8_blocks(reading: Reading) -> Iterator[bytes]:
    """Without a byte-order mark. Invalid bytes stay invalid."""
    blocks = raw_blocks(reading)
    if reading.settings.encoding != "utf-8":
        blocks = _transcoded(blocks, reading)
    yield next(blocks, b"").removeprefix(codecs.BOM_UTF8)
    yield from blocks


def _transcoded(blocks: Iterable[bytes], reading: Reading) -> Iterator[bytes]:
    try:
        for text in codecs.iterdecode(blocks, reading.settings.encoding, "zxell.mark"):
            yield text.encode(errors="surrogatepass")
    except UnicodeError as error:
        raise reading.refusal(f"it is not {reading.settings.encoding} ({error})", 'encoding = "utf-8"') from None


def bounded(blocks: Iterable[bytes], reading: Reading) -> bytes:
    """All the blocks at once, for a file that is one record."""
    held = bytearray()
    for block in blocks:
        held += block
        check_record_size(len(held), reading)
    return bytes(held)


def line_blocks(blocks: Iterable[bytes], reading: Reading) -> Iterator[bytes]:
    """The same bytes, cut only after line ends."""
    held: list[bytes | memoryview] = []
    for block in blocks:
        # A carriage return alone ends a line too, but the last byte may be half of a CRLF.
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        if end:
            yield b"".join([*held, memoryview(block)[:end]])
            held = []
        held.append(block[end:])
        check_record_size(sum(map(len, held)), reading)
    if rest := b"".join(held):
        yield rest


def lines(reading: Reading) -> Iterator[bytes]:
    """Each line, with its end."""
    for block in line_blocks(utf8_blocks(reading), reading):
        # Splitting at line feeds alone is many times faster.
        yield from block.splitlines(keepends=True) if b"\r" in block else io.BytesIO(block)


def widened[Text: (str, bytes)](ahead: Text, blocks: Iterator[Text]) -> Text | None:
    """`ahead` and as much again, so that a parser which starts over stays linear. None at the end of the file."""
    parts, wanted = [ahead], len(ahead)
    while wanted >= 0 and (block := next(blocks, None)) is not None:
        parts.append(block)
        wanted -= len(block)
    return ahead[:0].join(parts) if len(parts) > 1 else None


def head(reading: Reading) -> bytes:
    """The first block, to tell a file's layout by."""
    return next(utf8_blocks(reading))


def check_record_size(size: int, reading: Reading) -> None:
    if size > RECORD_BYTES:
        raise reading.refusal(f"it holds a single record over the limit of {RECORD_BYTES // MB} MB")


class Stream(io.RawIOBase):
    """Blocks as a file, for a library's parser."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._ahead, self._position = blocks, memoryview(b""), 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._ahead = self._ahead or memoryview(next(filter(None, self._blocks), b""))
        size = min(len(buffer), len(self._ahead))
        buffer[:size], self._ahead, self._position = self._ahead[:size], self._ahead[size:], self._position + size
        return size
