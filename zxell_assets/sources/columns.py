"""Recognising a source's columns by their names."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from zxell_assets.sources.reading import Reading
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
    "story paragraphs content_html body_html html inhalt texte contenu texto contenido 本文",
    "url": "url link permalink canonical_url article_url web_url source_url uri href lien",
    "path": "path file_path filename file_name file relative_path repo_path max_stars_repo_path",
}
# Where no column has the whole text, it is made of these, in this order.
USUAL_PARTS = (
    "system system_prompt instruction context passage prompt question query problem input "
    "rationale reasoning explanation solution answer response completion output code"
)
# Exports nest fields in envelopes (metadata.url) and wrap values (content.rendered, _id.$oid).
ENVELOPE = re.compile(r"^(?:meta|metadata|_source|fields|attributes)\.|\.(?:rendered|name|value|\$\w+)$", re.IGNORECASE)


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


RANKS = {_plain(name): (ours, rank) for ours, names in USUAL_NAMES.items() for rank, name in enumerate(names.split())}


PART_RANKS = {_plain(name): rank for rank, name in enumerate(USUAL_PARTS.split())}

type Chosen = tuple[tuple[str, str | tuple[str, ...]], ...]


@lru_cache(maxsize=4096)
def _candidates(names: tuple[str, ...], chosen: Chosen) -> dict[str, list[int]]:
    found: dict[str, list[tuple[bool, int, int]]] = {}
    for index, name in enumerate(names):
        claims = [
            ours for ours, theirs in chosen if theirs and isinstance(theirs, str) and _plain(theirs) == _plain(name)
        ]
        for ours in claims:
            found.setdefault(ours, []).append(((ours, name) not in chosen, 0, index))
        bare = ENVELOPE.sub("", name)
        ours, rank = RANKS.get(_plain(bare), ("", 0))
        if ours and not claims and ours not in dict(chosen):
            found.setdefault(ours, []).append((bare != name, rank, index))
    positions = {ours: [index for *_, index in sorted(ranked)] for ours, ranked in found.items()}
    if "content" not in positions and (parts := _parts(names, dict(chosen).get("content"))):
        positions["content"] = Parts(parts)
    return positions


class Parts(list[int]):
    """Positions whose values are joined. Of other candidates, one is taken."""


def _parts(names: Sequence[str], chosen: str | tuple[str, ...] | None) -> list[int]:
    if isinstance(chosen, str):
        return []
    ranks = PART_RANKS if chosen is None else {_plain(name): rank for rank, name in enumerate(chosen)}
    ranked = sorted((ranks[plain], index) for index, name in enumerate(names) if (plain := _plain(name)) in ranks)
    # One such name alone, as `code` or `query` beside an unknown column, is too likely to be something else.
    return [index for _, index in ranked] if chosen or len(ranked) > 1 else []


def candidates(names: Sequence[str], reading: Reading, usual: bool = False) -> dict[str, list[int]]:
    """For each of our columns, the positions in `names` that could hold it, best first. `usual` ignores `columns`."""
    return _candidates(tuple(names), () if usual else tuple(reading.settings.columns.items()))


def has_text(names: Sequence[str], reading: Reading) -> bool:
    return "content" in candidates(names, reading)


def recognise(names: Sequence[str], reading: Reading) -> dict[str, list[int]]:
    """The `candidates` of a file whose columns are `names`, or a refusal if it lacks what is needed."""
    found = candidates(names, reading)
    for ours, theirs in reading.settings.columns.items():
        for name in [theirs] if isinstance(theirs, str) else theirs:
            if name and _plain(name) not in map(_plain, names) and f"{name}=" not in reading.origin.name:
                cause = f'it has no column "{name}", only {_listed(names)}'
                raise reading.refusal(cause, f'columns = {{ {ours} = "one of those" }}')
    # Descriptions alone will do, unless the text may be in a column whose name we do not know.
    all_known = sum(map(len, found.values())) == len(names) or "content" in reading.settings.columns
    if "content" not in found and not ("description" in found and all_known) and not reading.whole_rows:
        raise no_text_column(names, reading)
    for column, indexes in found.items():
        reading.mapping[column] = " + ".join(
            names[at] for at in (indexes if isinstance(indexes, Parts) else indexes[:1])
        )
    reading.own_names = list(filter(reading.wants, names))
    return found


def no_text_column(names: Sequence[str], reading: Reading) -> BadInput:
    cause = f"no text column was recognised among {_listed(names)}"
    return reading.refusal(cause, 'columns = { content = "the column with the text" }, or a list of them')


def _listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:30]) or "no columns at all"
