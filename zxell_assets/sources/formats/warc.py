"""A crawl: the main text of each HTML page in a WARC file, or each record's text in a WET file."""

import io
from collections.abc import Iterator
from typing import Any

from zxell_assets.sources import streams
from zxell_assets.sources.limits import ARTICLE_BYTES
from zxell_assets.sources.reading import BadRow, Item, Reading, Record, named_record, require

_PAGES = ("text/html", "application/xhtml+xml")


def read(reading: Reading) -> Iterator[Item]:
    require(reading, "a crawl", "fastwarc", "resiliparse")
    from fastwarc.warc import ArchiveIterator, WarcRecordType

    if not streams.head(Reading(reading.origin, reading.settings)).lstrip().startswith(b"WARC/"):
        raise reading.refusal("it is no WARC file")
    tail = b""

    def blocks() -> Iterator[bytes]:
        nonlocal tail
        for block in streams.raw_blocks(reading):
            tail = (tail + block[-4:])[-4:]
            yield block

    wanted = WarcRecordType.response | WarcRecordType.conversion
    try:
        records = ArchiveIterator(io.BufferedReader(streams.Stream(blocks())), record_types=wanted, auto_decode="all")
        for number, record in enumerate(records, 1):
            if item := _item(number, record, record.record_type == WarcRecordType.conversion):
                yield item
    except (OSError, ValueError, RuntimeError) as error:
        raise reading.refusal(f"it is truncated or corrupt ({error})") from None
    if tail != b"\r\n\r\n":
        raise reading.refusal("it is truncated: its last record has no end")


def _item(number: int, record: Any, is_text: bool) -> Record | BadRow | None:
    """None for what is no page, such as an image, a redirect or an error."""
    from resiliparse.extract.html2text import extract_plain_text
    from resiliparse.parse.encoding import bytes_to_str, detect_encoding

    url = record.headers.get("WARC-Target-URI", "").strip("<>")
    if not is_text:
        is_page = record.http_headers is not None and (record.http_content_type or "").lower() in _PAGES
        if not (is_page and record.http_headers.status_code == 200):
            return None
    if len(content := record.reader.read(ARTICLE_BYTES + 1)) > ARTICLE_BYTES:
        return BadRow(number, "a page over the limit for an article", url)
    if not is_text:
        page = bytes_to_str(content, record.http_charset or detect_encoding(content, from_html_meta=True) or "utf-8")
        content = extract_plain_text(page, main_content=True, list_bullets=False, alt_texts=False)
    name = record.headers.get("WARC-Record-ID", "").strip("<>")
    return named_record(number, id=name, url=url, pub_date=record.headers.get("WARC-Date"), content=content)
