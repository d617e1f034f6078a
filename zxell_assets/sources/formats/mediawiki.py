"""A wiki's XML dump, as its articles' prose: no redirects, talk pages, templates, tables, references or pictures."""

import io
import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import ParseError, iterparse

from zxell_assets.sources import streams
from zxell_assets.sources.reading import Item, Reading, named_record, require

DUMP = re.compile(rb"(?s)\s*(<\?xml.*?\?>\s*)?<mediawiki[\s>]")
_ARTICLES, _FILES_AND_CATEGORIES = "0", ("-2", "6", "14")
_NO_PROSE = {"ref", "references", "table", "gallery", "timeline", "imagemap", "score", "mapframe", "graph"}
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
# These write a figure or a phrase in the middle of a sentence, which would make no sense without it.
_SPEAKING = {
    "convert": slice(2),
    "cvt": slice(2),
    "lang": slice(1, 2),
    "nowrap": slice(1),
    "nihongo": slice(1),
    "as of": slice(1),
}
# The parser gives up on a whole tag or link where these do not pair off inside it.
_EMPHASIS, _SWITCH = re.compile("'{2,5}"), re.compile(r"__[A-Z]+__")
_HOLLOW = re.compile(r" ?\([\s,;:]*\)|(?<=\()[\s,;:]+| +(?=[,.;] )")
_HEADING = "\ufdd0"


def read(reading: Reading) -> Iterator[Item]:
    require(reading, "a wiki's dump", "mwparserfromhell")
    if not DUMP.match(streams.head(Reading(reading.origin, reading.settings))):
        raise reading.refusal("it is no dump of a MediaWiki")
    events = iterparse(io.BufferedReader(streams.Stream(streams.utf8_blocks(reading))), ("start", "end"))
    unwanted, base, number = {"file", "image", "category"}, "", 0
    try:
        _, root = next(events)
        language = root.get(_LANGUAGE)
        for element in (element for event, element in events if event == "end"):
            tag = element.tag.rpartition("}")[2]
            if tag == "base":
                base = (element.text or "").rpartition("/")[0]
            elif tag == "namespace" and element.get("key") in _FILES_AND_CATEGORIES:
                unwanted.add((element.text or "").lower())
            elif tag == "page":
                number, revisions = number + 1, element.findall("{*}revision")
                if (
                    element.findtext("{*}ns", _ARTICLES) == _ARTICLES
                    and element.find("{*}redirect") is None
                    and revisions
                ):
                    title = element.findtext("{*}title", "")
                    yield named_record(
                        number,
                        id=element.findtext("{*}id"),
                        title=title,
                        url=base and f"{base}/{title.replace(' ', '_')}",
                        lang=language,
                        pub_date=revisions[-1].findtext("{*}timestamp"),
                        content=prose_of(revisions[-1].findtext("{*}text", ""), unwanted),
                    )
                root.clear()
    except ParseError as error:
        raise reading.refusal(f"it is truncated or corrupt ({error})") from None


def prose_of(wikitext: str, unwanted_links: set[str]) -> str:
    import mwparserfromhell

    text = _words_of(mwparserfromhell.parse(_SWITCH.sub("", _EMPHASIS.sub("", wikitext))), unwanted_links)
    lines = [
        line
        for line in (" ".join(_HOLLOW.sub("", line).split()) for line in text.split("\n"))
        if re.search(r"\w", line)
    ]
    # A heading with nothing under it stood over references or a table.
    following = [*lines[1:], _HEADING]
    kept = (line for line, after in zip(lines, following, strict=False) if not (line[0] == after[0] == _HEADING))
    return "\n".join(kept).replace(_HEADING, "\n").strip()


def _words_of(code: Any, unwanted_links: set[str]) -> str:
    return "".join(_words_of_node(node, unwanted_links) for node in code.nodes) if code else ""


def _words_of_node(node: Any, unwanted_links: set[str]) -> str:
    from mwparserfromhell import nodes

    match node:
        case nodes.Text():
            return str(node.value)
        case nodes.HTMLEntity():
            return str(node.normalize())
        case nodes.Heading():
            return _HEADING + _words_of(node.title, unwanted_links).strip()
        case nodes.Wikilink():
            space, colon, _ = str(node.title).partition(":")
            # A link to the same article in another language starts with that language's code.
            is_apart = colon and (
                space.strip().lower() in unwanted_links or (re.fullmatch("[a-z-]{2,12}", space) and not node.text)
            )
            return "" if is_apart else _words_of(node.text or node.title, unwanted_links).lstrip(":")
        case nodes.ExternalLink():
            return _words_of(node.title, unwanted_links) if node.brackets else str(node.url)
        case nodes.Tag() if (tag := str(node.tag).lower()) not in _NO_PROSE:
            return "\n" if tag == "br" else _words_of(node.contents, unwanted_links)
        case nodes.Template() if spoken := _SPEAKING.get(str(node.name).strip().lower()):
            return " ".join([_words_of(each.value, unwanted_links) for each in node.params if not each.showkey][spoken])
    return ""
