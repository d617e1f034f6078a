"""A text file as one article."""

from collections.abc import Iterator

from zxell_assets.sources import streams
from zxell_assets.sources.limits import ARTICLE_BYTES, MB
from zxell_assets.sources.reading import Item, Reading, text_record


def read(reading: Reading) -> Iterator[Item]:
    text = b""
    for block in streams.utf8_blocks(reading):
        text += block
        if len(text) > ARTICLE_BYTES:
            cause = f"a text file is one article, and this one is over the limit of {ARTICLE_BYTES // MB} MB"
            raise reading.refusal(cause, 'format = "lines", if each line is an article')
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if text and not text.isspace():
        yield text_record(1, text, reading.origin.name)
