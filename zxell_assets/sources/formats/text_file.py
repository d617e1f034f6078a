"""A text file as one article."""

import re
from collections.abc import Iterator
from dataclasses import replace

from zxell_assets.project.source_settings import SourceSettings
from zxell_assets.sources import streams
from zxell_assets.sources.file_types import PAGES, ending_of
from zxell_assets.sources.limits import ARTICLE_BYTES, MB
from zxell_assets.sources.reading import Item, Reading, named_record

_DECLARATION = re.compile(rb"""(?i)<(?:meta|\?xml)[^>]*?(?:charset|encoding)\s*=\s*["']?([\w-]+)""")
_AS_BROWSERS_READ = {
    **dict.fromkeys(("iso-8859-1", "latin1", "us-ascii"), "cp1252"),
    **dict.fromkeys(("shift_jis", "shift-jis", "x-sjis", "windows-31j"), "cp932"),
    **dict.fromkeys(("gb2312", "gbk"), "gb18030"),
    "euc-kr": "cp949",
    "utf-16": "utf-8",
}


def read(reading: Reading) -> Iterator[Item]:
    text = b""
    for block in streams.utf8_blocks(_in_its_own_encoding(reading)):
        text += block
        if len(text) > ARTICLE_BYTES:
            cause = f"a text file is one article, and this one is over the limit of {ARTICLE_BYTES // MB} MB"
            raise reading.refusal(cause, 'format = "lines", if each line is an article')
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if text and not text.isspace():
        yield named_record(1, content=text, path=reading.origin.name)


def _in_its_own_encoding(reading: Reading) -> Reading:
    """That which a page declares, unless the settings name one or it is UTF-8 after all."""
    if ending_of(reading.origin.name) not in PAGES or reading.settings.encoding != "utf-8":
        return reading
    head = streams.head(reading)
    if not (declared := _DECLARATION.search(head, 0, 4096)) or (
        not head.isascii() and "\ufffd" not in head.decode(errors="replace")[:-1]
    ):
        return reading
    name = declared[1].decode().lower()
    try:
        settings = SourceSettings(path=reading.origin.path, encoding=_AS_BROWSERS_READ.get(name, name))
    except ValueError:
        raise reading.refusal(
            f'it declares the unknown encoding "{name}"', 'encoding = "cp1252", or whichever it is'
        ) from None
    return replace(reading, settings=settings)
