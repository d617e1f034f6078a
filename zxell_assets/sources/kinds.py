"""The kind of each type of file in a source. Inference must never let junk in, so doubt means news."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zxell_assets.project.source_settings import KINDS, Kind, SourceSettings
from zxell_assets.sources.articles import NO_CHANNEL
from zxell_assets.sources.evidence import OPENING, PAGE_START, evidence_of
from zxell_assets.sources.file_types import CODE, CONFIGURATION, MARKUP, PAGES, PLAIN, ending_of
from zxell_assets.sources.schema import TEXT

type Kinds = dict[str, Kind]
"""By type of file: the ending of a document's name, or ROWS."""

ROWS = "rows"
"""The type of articles that are no files of their own."""
EVERY_TYPE = "*"

_FILE_ENDINGS = CODE | CONFIGURATION | MARKUP | PAGES | PLAIN | {".sql", ".json", ".xml"}
_KINDS_OF_FORMATS: Kinds = {"warc": "web", "mediawiki": "markup"}
_UNSEEN = len(KINDS)
# Of each type in a part. More would only slow reading: shares are known to a few percent by then.
_TEXTS_LOOKED_AT = 300
# Code is what a broken collector sends, so it needs far more than the majority that the other kinds need.
_CODE_SHARE = 0.8
# Formulas and listings in one text of ten are the source's habit, and the rules for prose would cut them.
_MARKUP_AMONG_PROSE = 0.1
_FEWEST_CRAWLED_PAGES = 20


def evidence_columns(articles: pa.Table, source: SourceSettings) -> dict[str, pa.Array]:
    """What `infer_kinds` needs of each article."""
    paths = articles["path"].combine_chunks().dictionary_encode()
    endings = [ending if (ending := ending_of(path)) in _FILE_ENDINGS else ROWS for path in paths.dictionary.tolist()]
    types = pa.array(endings, TEXT).take(paths.indices)
    formats = articles["format"].combine_chunks()
    by_format = pc.if_else(pc.is_in(formats, pa.array(_KINDS_OF_FORMATS, TEXT)), formats, ROWS)
    types = pc.coalesce(types, by_format).dictionary_encode()
    has_channel = pc.not_equal(articles["channel"], source.channel or NO_CHANNEL)
    is_fed = np.asarray(pc.or_(has_channel, pc.or_(articles["url"].is_valid(), articles["pub_date"].is_valid())))
    votes = np.full(len(articles), _UNSEEN, np.uint8)
    for code, file_type in enumerate(types.dictionary.to_pylist()):
        rows = np.flatnonzero(types.indices.to_numpy() == code)
        if file_type in _KINDS_OF_FORMATS:
            votes[rows] = KINDS.index(_KINDS_OF_FORMATS[file_type])
            continue
        rows = rows[:: len(rows) // _TEXTS_LOOKED_AT + 1]
        texts = articles["content"].take(rows).fill_null("")
        openings = pc.utf8_slice_codeunits(texts, 0, OPENING)
        is_page = np.asarray(pc.match_substring_regex(openings, PAGE_START)) & (file_type not in CODE | MARKUP)
        votes[rows] = np.where(is_page, KINDS.index("web"), KINDS.index("news"))
        judged = np.flatnonzero(~is_page & ~(is_fed[rows] & (file_type == ROWS)))
        lengths = pc.utf8_length(texts.take(judged)).to_pylist()
        for row, opening, length in zip(rows[judged], openings.take(judged).to_pylist(), lengths, strict=True):
            votes[row] = KINDS.index(evidence_of(opening, length, file_type, trusts_name=not is_fed[row]))
    is_crawled = pc.and_(articles["url"].is_valid(), articles["title"].is_null()).combine_chunks()
    return {"file_type": types, "is_fed": pa.array(is_fed), "is_crawled": is_crawled, "evidence": pa.array(votes)}


def infer_kinds(ledger: pa.Table, fixed: Mapping[str, Kind]) -> Kinds:
    """`ledger` has one source's `evidence_columns`, channel and raw_bytes. `fixed` is from its earlier certificates."""
    kinds, sizes = {}, dict[str, int]()
    for file_type in ledger["file_type"].cast(TEXT).unique().to_pylist():
        own = ledger.filter(pc.equal(ledger["file_type"], file_type))
        kinds[file_type] = fixed.get(file_type) or fixed.get(EVERY_TYPE) or _kind_of(own, file_type)
        sizes[file_type] = pc.sum(own["raw_bytes"]).as_py()
    if fixed and "code" not in fixed.values():
        # Scripts that turn up in a source that never had any are a fault until a person says otherwise.
        kinds = {file_type: "news" if kind == "code" else kind for file_type, kind in kinds.items()}
    for main in ("code", "markup"):
        if 2 * sum(sizes[file_type] for file_type, kind in kinds.items() if kind == main) > sum(sizes.values()):
            # Notes and fixtures among code or documentation are no news.
            unclear = [name for name, kind in kinds.items() if kind == "news" and name not in (ROWS, *fixed)]
            kinds |= dict.fromkeys((name for name in unclear if main == "code" or name in PLAIN), main)
    return kinds


def _kind_of(ledger: pa.Table, file_type: str) -> Kind:
    weights = np.bincount(ledger["evidence"].to_numpy(), ledger["raw_bytes"].to_numpy(), _UNSEEN + 1)[:_UNSEEN]
    shares = dict(zip(KINDS, weights / max(weights.sum(), 1), strict=True))
    if shares["web"] > 0.5 or (file_type == ROWS and _is_crawl(ledger)):
        return "web"
    if file_type == ROWS and pc.any(ledger["is_fed"]).as_py():
        return "news"
    # Programs that are mostly their documentation look like markup or prose.
    is_written = shares["code"] + shares["markup"] + shares["prose"]
    if shares["code"] > 0.5 and is_written >= _CODE_SHARE and (file_type in CODE or shares["prose"] < 1 - _CODE_SHARE):
        return "code"
    is_mostly_text = shares["markup"] + shares["prose"] > 0.5
    if shares["markup"] >= _MARKUP_AMONG_PROSE and (is_mostly_text or is_written >= _CODE_SHARE):
        return "markup"
    return "prose" if is_mostly_text else "news"


def _is_crawl(ledger: pa.Table) -> bool:
    """Links without headlines, from nearly as many hosts as there are pages."""
    if len(ledger) < _FEWEST_CRAWLED_PAGES or not pc.all(ledger["is_crawled"]).as_py():
        return False
    return bool(2 * len(ledger["channel"].cast(TEXT).unique()) > len(ledger))


def in_words(kinds: Kinds) -> str:
    types: dict[str, list[str]] = {}
    for file_type, kind in sorted(kinds.items()):
        types.setdefault(kind, []).append(file_type)
    return next(iter(types)) if len(types) == 1 else ", ".join(f"{k} ({' '.join(v)})" for k, v in types.items())
