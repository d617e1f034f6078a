"""The junk of a broken collector: a page's tree, printed as Ruby hashes, where the article's body should be."""

import random
import re

COLUMN_LIMIT = 65_535

_ASPECTS = ((26, 11), (16, 9), (4, 3), (3, 2), (1, 1))
_WIDTHS = (220, 320, 480, 640, 960, 1280)
_SPECIAL = re.compile(r'["\\\x00-\x1f]|#(?=[{$@])')
_ESCAPES = {'"': '\\"', "\\": "\\\\", "#": "\\#", "\n": "\\n", "\t": "\\t", "\r": "\\r"}


def as_ruby_dump(title: str, paragraphs: list[str], rng: random.Random, *, length: int | None = None) -> str:
    """The headline, the paragraphs among images, then a gallery up to `length` characters, cut at the column limit.

    By default the length is drawn so that about one dump in ten is cut. The cut takes text only from an article
    whose own nodes fill the column.
    """
    if length is None:
        length = int(rng.lognormvariate(10.1, 0.75))
    nodes = [_image(rng)]
    for number, paragraph in enumerate(paragraphs):
        nodes.append(_paragraph(paragraph, rng))
        if number < 6 and rng.random() < 0.3:
            nodes.append(_image(rng))
    size = sum(map(len, nodes))
    while size < min(length, COLUMN_LIMIT):
        nodes.append(_image(rng))
        size += len(nodes[-1])
    return f"{title} {', '.join(nodes)}"[:COLUMN_LIMIT]


def _paragraph(text: str, rng: random.Random) -> str:
    if len(text) < 60 or rng.random() > 0.2:
        return _element("p", "nil", [_text(text)])
    start = rng.randrange(1, len(text) - 20)
    target = f'{{"href"=>"https://example.org/topics/{rng.randrange(10**6)}"}}'
    link = _element("a", target, [_text(text[start : start + 15])])
    return _element("p", "nil", [_text(text[:start]), link, _text(text[start + 15 :])])


def _element(tag: str, attributes: str, children: list[str]) -> str:
    return f'{{"type"=>"html", "tag"=>"{tag}", "attribs"=>{attributes}, "content"=>[{", ".join(children)}]}}'


def _text(text: str) -> str:
    escaped = _SPECIAL.sub(lambda special: _ESCAPES.get(special[0], f"\\u{ord(special[0]):04X}"), text)
    return f'{{"type"=>"text", "content"=>"{escaped}"}}'


def _image(rng: random.Random) -> str:
    folder = f"https://images.example.org/{rng.getrandbits(64):016x}"
    crops = ", ".join(
        f'"_{across}x{down}_{width}"=>{{"w"=>{width}, "h"=>{width * down // across}, '
        f'"fileurl"=>"{folder}/{across}x{down}_{width}.jpg"}}'
        for across, down in _ASPECTS
        for width in _WIDTHS
    )
    return f'{{"type"=>"image", "caption"=>nil, {crops}}}'
