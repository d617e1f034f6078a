"""Recognising a source's columns by their names."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any

from zxell_assets.sources.reading import FIELDS, Reading
from zxell_model.errors import BadInput

# The better name comes first. Letter case, accents, spaces and punctuation do not count.
USUAL_NAMES = {
    "id": "id article_id doc_id document_id item_id post_id news_id uuid uid guid identifier",
    "channel": "channel channel_id channel_name feed feed_id feed_name source source_name publisher publication outlet "
    "site site_name website source_domain domain quelle",
    "lang": "lang language lang_code language_code locale sprache langue idioma 言語",
    "pub_date": "pub_date published_at published_date publish_date publication_date date_published "
    "date_publish published_on published_time publish_time pub_time web_publication_date post_date date_gmt date "
    "published "
    "datetime timestamp posted_at created_at created time updated_at updated datum fecha 日付 日時 公開日",
    "title": "title headline heading article_title post_title web_title subject titel uberschrift titre titulo "
    "タイトル 見出し",
    "description": "description summary abstract excerpt teaser lead snippet subtitle short_description beschreibung "
    "resume chapo 概要 要約",
    "content": "content_text content text body full_text body_text article_text article_body article_content "
    "main_text text_content plain_text full_content raw_content page_content post_content article contents document "
    "story content_html body_html html inhalt texte contenu texto contenido 本文",
    "url": "url link permalink canonical_url article_url web_url source_url uri href lien",
}
# Exports nest fields in envelopes (metadata.url) and wrap values (content.rendered, _id.$oid).
ENVELOPE = re.compile(r"^(?:meta|metadata|_source|fields|attributes)\.|\.(?:rendered|name|value|\$\w+)$", re.IGNORECASE)


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


RANKS = {_plain(name): (ours, rank) for ours, names in USUAL_NAMES.items() for rank, name in enumerate(names.split())}


@lru_cache(maxsize=4096)
def _candidates(names: tuple[str, ...], chosen: tuple[tuple[str, str], ...]) -> dict[str, list[int]]:
    found: dict[str, list[tuple[bool, int, int]]] = {}
    for index, name in enumerate(names):
        claims = [ours for ours, theirs in chosen if theirs and _plain(theirs) == _plain(name)]
        for ours in claims:
            found.setdefault(ours, []).append(((ours, name) not in chosen, 0, index))
        bare = ENVELOPE.sub("", name)
        ours, rank = RANKS.get(_plain(bare), ("", 0))
        if ours and not claims and ours not in dict(chosen):
            found.setdefault(ours, []).append((bare != name, rank, index))
    return {ours: [index for *_, index in sorted(ranked)] for ours, ranked in found.items()}


def candidates(names: Sequence[str], reading: Reading, usual: bool = False) -> dict[str, list[int]]:
    """For each of our columns, the positions in `names` that could hold it, best first. `usual` ignores `columns`."""
    return _candidates(tuple(names), () if usual else tuple(reading.settings.columns.items()))


def has_text(names: Sequence[str], reading: Reading) -> bool:
    return "content" in candidates(names, reading)


def recognise(names: Sequence[str], reading: Reading) -> dict[str, int]:
    """The position of each of our columns in a file whose columns are `names`."""
    ranked = candidates(names, reading)
    found = {ours: indexes[0] for ours, indexes in ranked.items()}
    for ours, theirs in reading.settings.columns.items():
        if theirs and ours not in found:
            cause = f'it has no column "{theirs}", only {_listed(names)}'
            raise reading.refusal(cause, f'columns = {{ {ours} = "one of those" }}')
    # Descriptions alone will do, unless the text may be in a column whose name we do not know.
    all_known = sum(map(len, ranked.values())) == len(names) or "content" in reading.settings.columns
    if "content" not in found and not ("description" in found and all_known):
        raise no_text_column(names, reading)
    reading.mapping |= {ours: names[index] for ours, index in found.items()}
    return found


def no_text_column(names: Sequence[str], reading: Reading) -> BadInput:
    cause = f"no text column was recognised among {_listed(names)}"
    return reading.refusal(cause, 'columns = { content = "the column with the text" }')


def _listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:30]) or "no columns at all"


def picker(found: dict[str, int]) -> Callable[[Sequence[Any]], Sequence[Any]]:
    """A function from a row in the source's order to its values in the order of FIELDS."""
    pick = itemgetter(*(found.get(ours, -1) for ours in FIELDS))
    return lambda row: pick((*row, None))
