"""A saved RSS, Atom or RDF feed. Markup stays in the text, for the cleaner."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import Any

import feedparser  # type: ignore[import-untyped]
import ftfy

from zxell_assets.project.language_tags import normalised
from zxell_assets.sources import streams
from zxell_assets.sources.formats import read_instead
from zxell_assets.sources.formats.mediawiki import DUMP
from zxell_assets.sources.languages import detected
from zxell_assets.sources.reading import FIELDS, BadRow, Item, Reading, Record
from zxell_assets.sources.schema import TEXT_COLUMNS
from zxell_assets.sources.values import invalid_bytes, unreadable_start

DECLARED = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
DECLARATION = re.compile(r"\A[\s\ufeff]*(?:<\?xml[^>]*>)?")
# Publishers who declare the first use the second, as browsers know.
SUPERSETS = {
    "iso8859-1": "cp1252",
    "shift_jis": "cp932",
    "euc_jp": "euc_jis_2004",
    "gb2312": "gb18030",
    "euc_kr": "cp949",
}
# Stands for invalid bytes on their way through the XML parser, which takes no surrogates.
INVALID = "\U0010fffd"
# A lead byte and a continuation byte. Asking ftfy about every text would take longer than parsing.
CONTINUATIONS = bytes(range(0x80, 0xC0)).decode("cp1252", "ignore")
MAYBE_GARBLED = re.compile(f"[Â-ß][ \x80-\x9f{CONTINUATIONS}]|[à-ô][\x80-\x9f{CONTINUATIONS}]{{2}}")
CLOSING_TAG = re.compile(r"</(?:\w+:)?(?:rss|feed|rdf)\s*>", re.IGNORECASE)
EXPANDING_ENTITY = re.compile(r"""<!ENTITY\s++\S++\s++(?:"[^"]{200}|'[^']{200})""")

type Fields = dict[str, str | None]


def read(reading: Reading) -> Iterator[Item]:
    if DUMP.match(streams.head(Reading(reading.origin, reading.settings))):
        yield from read_instead(reading, reading.origin._replace(format="mediawiki"))
        return
    raw = streams.bounded(streams.raw_blocks(reading), reading)
    encoding = _encoding(raw, reading)
    text = DECLARATION.sub("", raw.decode(encoding, "zxell.mark").replace("\udcff", INVALID))
    if EXPANDING_ENTITY.search(text):
        raise reading.refusal("it declares an XML entity over the limit of 200 characters")
    # Given a name or bytes, feedparser would try them as an address or a path.
    stream = io.BytesIO(text.encode(errors="replace"))
    try:
        parsed = feedparser.parse(stream, sanitize_html=False, resolve_relative_uris=False)
    except (ValueError, OverflowError, LookupError, AssertionError, AttributeError, TypeError) as error:
        raise reading.refusal(f"its XML is corrupt ({error})") from None
    if not parsed.get("version") and not parsed.entries:
        raise unreadable_start("not an RSS, Atom or RDF feed", raw[:200], reading)
    if parsed.bozo and not CLOSING_TAG.search(text):
        raise reading.refusal("it is truncated: the feed is never closed")
    declared = parsed.feed.get("language")
    entries = [_fields(entry, declared) for entry in parsed.entries]
    _fill_languages(entries, declared, reading)
    for row, fields in enumerate(entries, 1):
        if spoiled := next((value for value in fields.values() if value and INVALID in value), None):
            around = spoiled[max(spoiled.index(INVALID) - 100, 0) :].replace(INVALID, "\ufffd")
            yield BadRow(row, invalid_bytes(encoding), around)
        else:
            ignored = [ours for ours, theirs in reading.settings.columns.items() if not theirs]
            yield Record(row, [None if name in ignored else fields.get(name) for name in FIELDS])


def _encoding(raw: bytes, reading: Reading) -> str:
    declared = DECLARED.match(raw)
    if not declared or reading.settings.encoding != "utf-8":
        return reading.settings.encoding
    try:
        name = codecs.lookup(declared[1].decode().lower().removeprefix("x-").replace("windows-31j", "cp932")).name
        "a".encode(name)
    except LookupError, UnicodeError:
        cause = f"it declares the unknown encoding {declared[1].decode()}"
        raise reading.refusal(cause, 'encoding = "cp1252", or whichever it really has') from None
    # A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    return "utf-8" if name.startswith("utf") else SUPERSETS.get(name, name)


def _fields(entry: Any, feed_language: str | None) -> Fields:
    bodies = [body for body in entry.get("content", ()) if "image" not in body.get("type", "")]
    body: dict[str, str] = max(bodies, key=lambda body: len(body["value"]), default={})
    # feedparser copies the content into a missing summary, and the feed's language into every part.
    summary = None if entry.get("summary") == body.get("value") else entry.get("summary")
    language = entry.get("language") or body.get("language")
    texts = {"title": entry.get("title"), "description": summary, "content": body.get("value")}
    return {
        "id": entry.get("id"),
        "lang": None if language == feed_language else language,
        "pub_date": entry.get("published") or dict.get(entry, "updated") or entry.get("created"),
        "url": entry.get("link"),
        **{name: _ungarbled(text) for name, text in texts.items()},
    }


def _ungarbled(text: str | None) -> str | None:
    """Feeds are often saved after their UTF-8 was read as Windows-1252: "Ã¤" for "ä"."""
    return ftfy.fix_encoding(text) if text and not text.isascii() and MAYBE_GARBLED.search(text) else text


def _fill_languages(entries: list[Fields], declared: str | None, reading: Reading) -> None:
    """Blog software declares English unless told otherwise, and a headline alone is too short to tell by."""
    declared = normalised(declared or "")
    if all(entry["lang"] for entry in entries) or (reading.settings.lang and declared in (None, "en")):
        return
    texts = [" ".join(entry[name] or "" for name in reversed(TEXT_COLUMNS)) for entry in entries]
    overall = normalised(detected(" ".join(texts), thorough=True)) or declared
    trusted = declared is not None and (declared != "en" or overall == "en")
    for entry, text in zip(entries, texts, strict=True):
        entry["lang"] = entry["lang"] or (declared if trusted else normalised(detected(text)) or overall)
