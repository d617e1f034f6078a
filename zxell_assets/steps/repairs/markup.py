"""HTML tags and entities. An HTML parser would swallow `<desk@example.org>`, so only certain markup goes."""

import html
import re
from collections.abc import Iterator
from html.entities import html5

from zxell_assets.project.source_settings import COLLECTED
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.repairs.characters import SYNTAX
from zxell_assets.steps.step import Rewrite, step
from zxell_assets.store.repairs import Repair


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_BLOCKS = _names(
    "address article aside blockquote body br caption center dd details dialog div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html legend li main menu nav ol option p pre section summary "
    "table tbody tfoot thead title tr ul"
)
_CELLS = _names("td th")
_CODE = _names("script style")
# Elements whose contents are not the article's text.
HIDDEN = _names("head iframe noscript object rp rt script style svg template")
_INLINE = _names(
    "a abbr acronym area audio b base bdi bdo big button canvas cite code col colgroup data del dfn em embed font i "
    "img input ins kbd label link mark meta nobr param picture q ruby samp select small source span strike strong sub "
    "sup textarea time track tt u var video wbr"
)
_ELEMENTS = _BLOCKS | _CELLS | HIDDEN | _INLINE
# Prose has these as placeholders (`copy <source>`), so they are tags only with an attribute or an end tag.
_PLACEHOLDERS = _names(
    "address area audio base button code data head input label link main mark menu object option param select source "
    "summary template time title track var video"
)
_FLAGS = _names(
    "allowfullscreen async autoplay checked compact controls defer disabled download hidden itemscope loop muted "
    "noshade nowrap open playsinline required reversed selected"
)

# Possessive matches and a bounded number of attributes keep the search linear.
_NAME = r"[A-Za-z][A-Za-z0-9]*+(?:[:-][A-Za-z0-9]++)*+"
_ATTRIBUTES = r"""(?:(?:\s++|(?<=["']))[A-Za-z_:@][\w:.-]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s"'<>]++))?+){0,64}+"""
_MARKUP = re.compile(
    rf"""<(?:
        (?P<end>/)?(?P<name>{_NAME})(?P<attributes>{_ATTRIBUTES})\s*+(?P<empty>/)?>
      | (?P<cut>{_NAME})(?=\s++[\w-]++=(?:["']|\Z)){_ATTRIBUTES}(?:=(?:"[^"<]*+|'[^'<]*+)?)?\s*+/?\Z
      | (?P<comment>!--)
      | (?P<cdata>!\[CDATA\[)
      | (?i:!doctype\s|\?xml|!\[if\s|!\[endif)[^<>]*+>
    )""",
    re.VERBOSE | re.ASCII,
)
_QUOTED_VALUE = re.compile(r"""=\s*+["']""")
_END_TAG = re.compile(rf"</({_NAME})\s*+>", re.ASCII)
_END_OF = {name: re.compile(rf"</{name}\s*+>", re.IGNORECASE | re.ASCII) for name in HIDDEN}
_LINES_OF_CODE = re.compile(r"(?:\s*+(?=[^\n<]{0,60}?(?:[{}=]|\);))[^\n<]*+)*+")
_ENTITY = re.compile(
    r"&(?:#[0-9]{1,8};|#[xX][0-9A-Fa-f]{1,8};|([A-Za-z][A-Za-z0-9]{1,31};)|(?:amp|nbsp|quot)(?![\w=]))"
)


_POWER = re.compile(r"(?i)(?<=([^\s>]))<sup>\s*+([^<>]{1,12}?)\s*+</sup>")
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_ORDINAL_ENDINGS = _names("st nd rd th e er re es ère ème eme me o a os as")


@step(*COLLECTED, "prose")
def remove_tags(batch: Batch) -> Iterator[Rewrite]:
    texts, shown = {}, []
    for row, text in batch.strings(batch.seen & SYNTAX > 0):
        hidden: list[str] = []
        if (stripped := strip_tags(text, hidden)) != text:
            texts[row] = stripped
            shown += [(row, "hidden_text", part) for part in hidden]
    batch.repairs[list(texts)] |= Repair.MARKUP.value
    yield Rewrite("tags", texts, shown)


@step(*COLLECTED, "prose")
def spell_out_entities(batch: Batch) -> Iterator[Rewrite]:
    texts = batch.strings(batch.seen & SYNTAX > 0)
    decoded = {row: after for row, text in texts if (after := decode_entities(text)) != text}
    batch.repairs[list(decoded)] |= Repair.ENTITIES.value
    yield Rewrite("spelling", decoded)


def with_powers_raised(markup: str) -> str:
    """Without its tags, 10<sup>6</sup> would read 106."""

    def raised(power: re.Match[str]) -> str:
        if not power[2].strip("0123456789+-−"):
            return power[2].translate(_RAISED)
        is_exponent = power[1].isdigit() and power[2][0].isalnum() and power[2].lower() not in _ORDINAL_ENDINGS
        return f"^{power[2]}" if is_exponent else power[0]

    return _POWER.sub(raised, markup) if "<sup>" in markup or "<SUP>" in markup else markup


def separator_of(element: str) -> str:
    """What stands between an element's text and its neighbours'."""
    return "\n" if element in _BLOCKS else " " if element in _CELLS else ""


def strip_tags(text: str, hidden: list[str]) -> str:
    """What goes that is no tag is added to `hidden`."""
    if "<" not in text:
        return text
    text = with_powers_raised(text)
    # Where each kind of end tag last stands, so that no search for one ever fails.
    last_end = {tag[1].lower(): tag.start() for tag in _END_TAG.finditer(text)}
    last_comment_end = text.rfind("-->")
    opened: set[str] = set()
    pieces: list[str] = []
    copied = position = 0
    has_cdata = False
    while found := _MARKUP.search(text, position):
        position = found.end()
        name = (found["name"] or "").lower()
        if name:
            is_closed = last_end.get(name, -1) >= position
            if not _is_tag(found, is_paired=name in opened if found["end"] else is_closed):
                continue
            if not found["end"] and not found["empty"]:
                opened.add(name)
                position = _after_hidden_contents(text, position, name, is_closed)
                hidden.append(text[found.end() : position])
        elif found["comment"]:
            if last_comment_end < position:
                continue
            position = text.index("-->", position) + 3
            hidden.append(text[found.start() : position])
        elif found["cut"] and found["cut"].lower() not in _ELEMENTS:
            continue
        has_cdata |= bool(found["cdata"])
        pieces += text[copied : found.start()], separator_of(name)
        copied = position
    stripped = "".join(pieces) + text[copied:]
    return stripped.replace("]]>", "") if has_cdata else stripped


def decode_entities(text: str) -> str:
    """One round of decoding. Unlike `html.unescape` alone, it leaves `?a=1&copy=2` and `&notice;` as they are."""
    return _ENTITY.sub(lambda entity: html5.get(entity[1], entity[0]) if entity[1] else html.unescape(entity[0]), text)


def _is_tag(tag: re.Match[str], *, is_paired: bool) -> bool:
    written, attributes = tag["name"], tag["attributes"]
    name = written.lower()
    if _QUOTED_VALUE.search(attributes):
        return True
    words = " ".join(attributes.lower().split()).replace(" = ", "=").split()
    if not all("=" in word or word in _FLAGS or word.startswith("data-") for word in words):
        return False  # `a <b and c> d`
    if is_paired or tag["empty"]:
        return True
    if name not in _ELEMENTS:
        return False
    if tag["end"] or attributes:
        return True
    if name in _CODE:  # Never closed: either cut off, or named in a sentence.
        return not tag.string.startswith(" ", tag.end()) and _after_code(tag.string, tag.end()) > tag.end()
    if len(name) == 1 and name != "p":
        return written == name  # `Vec<U>`
    return name not in _PLACEHOLDERS and written in (name, name.upper())


def _after_hidden_contents(text: str, position: int, name: str, is_closed: bool) -> int:
    if name in HIDDEN and is_closed and (end := _END_OF[name].search(text, position)):
        return end.end()
    return _after_code(text, position) if name in _CODE else position


def _after_code(text: str, position: int) -> int:
    code = _LINES_OF_CODE.match(text, position)
    return code.end() if code else position
