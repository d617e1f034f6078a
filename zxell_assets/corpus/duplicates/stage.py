"""`unique_articles`: of repeated links, exact copies and near-copies, the earliest stays, unless it is a stub."""

import numpy as np
import pyarrow as pa

from zxell_assets.corpus.account import account_after
from zxell_assets.corpus.duplicates.comparing import Comparer
from zxell_assets.corpus.duplicates.near import find_near_copies
from zxell_assets.corpus.gate.decisions import Decisions
from zxell_assets.corpus.gate.findings import count_reasons
from zxell_assets.corpus.gate.remedies import remedy
from zxell_assets.kernels.hashing import Hashes, combine, hash_texts, is_shared
from zxell_assets.project.folder import Project
from zxell_assets.project.settings import Exclusion
from zxell_assets.project.wording import excerpt, listed
from zxell_assets.store.articles import Articles, Rows
from zxell_assets.store.certificates import Chain
from zxell_assets.store.manifests import Check, Outcome
from zxell_assets.store.parts import store_of
from zxell_assets.store.reasons import Reason

# A link with this many different texts is a section or a live page, and does not name one article.
_TEXTS_OF_A_LISTING = 5
_HEADLINES_OF_A_STAND_IN = 20
# A footer or a correction adds less than a quarter to a text.
_STUB_SHARE = 0.8


def remove_duplicates(project: Project, upstream: Chain) -> Outcome:
    articles = Articles(store_of(project), upstream)
    reasons, hashes = articles["reason"], articles["text_hash"]
    decisions = Decisions(articles, project)
    sizes = articles["bytes"]
    original = np.full(len(articles), -1, np.int32)
    rows = _earliest_first(articles, np.flatnonzero(reasons == Reason.kept), hashes)

    def remove(pairs: Rows, reason: Reason) -> Rows:
        pairs = _with_the_fuller_first(pairs, sizes)
        pairs = pairs[~decisions.overruled(reason.name)[pairs[:, 1]]]
        original[pairs[:, 1]], reasons[pairs[:, 1]] = pairs[:, 0], reason
        return np.extract(reasons[rows] == Reason.kept, rows)

    # One address may serve each language its own text.
    links = articles["link_hash"]
    links = combine(links, articles.langs.codes.astype(np.uint64)) * (links != 0)
    rows = remove(_repeated_links(rows, links, hashes), Reason.repeated_link)
    copies = _repeats(rows, hashes[rows])
    rows = remove(copies, Reason.exact_duplicate)
    comparer = Comparer(project, articles, "unique_articles")
    if project.settings.dedup.near_duplicates:
        rows = remove(find_near_copies(articles, rows, comparer), Reason.near_duplicate)

    ledger = pa.table({"reason": reasons, "original": original})
    counts = np.bincount(articles.langs.codes[rows], minlength=len(articles.langs.names))
    removed = np.bincount(articles.langs.codes[original >= 0], minlength=len(counts))
    facts = {
        "articles": len(rows),
        "set_aside": count_reasons(reasons[original >= 0], articles.reason_names),
        "bytes": account_after(articles, reasons),
        "languages": [
            {"lang": articles.langs.names[code], "articles": int(counts[code]), "removed": int(removed[code])}
            for code in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        ],
        "_columns": ledger.column_names,
    }
    files = {"ledger": [store_of(project).put_table("ledger", ledger)], "overlaps": [comparer.save()]}
    return Outcome(files, facts, [_check_stand_ins(articles, copies, decisions)])


def _earliest_first(articles: Articles, rows: Rows, hashes: Hashes) -> Rows:
    """Ties break on the text, and then on the id, never on the order of the files."""
    ids = hash_texts(articles.column("id"))
    ties = hashes[rows] >> np.uint64(24) << np.uint64(24) | ids[rows] >> np.uint64(40)
    rows = rows[np.argsort(ties)]
    return np.take(rows, np.argsort(articles.dates[rows], kind="stable"))


def _with_the_fuller_first(pairs: Rows, sizes: Rows) -> Rows:
    """Where the version that would stay is a stub, the earliest of the full ones takes its place."""
    fullest = sizes.copy()
    np.maximum.at(fullest, pairs[:, 0], sizes[pairs[:, 1]])
    is_full = sizes[pairs] >= _STUB_SHARE * fullest[pairs[:, :1]]
    places = np.flatnonzero(~is_full[:, 0] & is_full[:, 1])
    stubs, firsts = np.unique(pairs[places, 0], return_index=True)
    heirs = pairs[places[firsts], 1]
    stays, swapped = np.arange(len(sizes)), pairs.copy()
    stays[stubs] = heirs
    swapped[:, 0], swapped[places[firsts], 1] = stays[pairs[:, 0]], stubs
    return swapped


def _repeats(rows: Rows, keys: Hashes) -> Rows:
    """Pairs of the first row with a key and each later one."""
    shared = is_shared(keys)
    _, firsts, groups = np.unique(keys[shared], return_index=True, return_inverse=True)
    pairs = np.column_stack([rows[shared][firsts][groups], rows[shared]])
    return np.compress(pairs[:, 0] != pairs[:, 1], pairs, axis=0)


def _repeated_links(rows: Rows, links: Hashes, hashes: Hashes) -> Rows:
    rows = rows[links[rows] != 0]
    pairs = _repeats(rows, links[rows])
    versions = pairs[hashes[pairs[:, 0]] != hashes[pairs[:, 1]]]
    _, distinct = np.unique(combine(links[versions[:, 1]], hashes[versions[:, 1]]), return_index=True)
    firsts, other_texts = np.unique(versions[distinct, 0], return_counts=True)
    return pairs[~np.isin(pairs[:, 0], firsts[other_texts + 1 >= _TEXTS_OF_A_LISTING])]


def _check_stand_ins(articles: Articles, copies: Rows, decisions: Decisions) -> Check:
    """A notice in words that the detectors do not know still shows here, as one text under many headlines."""
    channels = articles.channels
    copies = copies[channels.codes[copies[:, 0]] == channels.codes[copies[:, 1]]]
    headlines = combine(copies[:, 0].astype(np.uint64), articles["title_hash"][copies[:, 1]])
    firsts, counts = np.unique(copies[np.unique(headlines, return_index=True)[1], 0], return_counts=True)
    ranked = np.argsort(-counts, kind="stable")[: min(8, np.count_nonzero(counts >= _HEADLINES_OF_A_STAND_IN))]
    rows, lines = firsts[ranked].tolist(), ["No text stands under many headlines of one channel."]
    if rows:
        names = [channels.names[channels.codes[row]] for row in rows]
        lines = [f"One text stands under many headlines in {listed(dict.fromkeys(names))}."]
        for row, name, count, text in zip(rows, names, counts[ranked], articles.texts(rows), strict=True):
            lang, kept = articles.langs.names[articles.langs.codes[row]], articles.ids[row].as_py()
            lines.append(
                f"  {lang}, {excerpt(name, 80)}: {count:,} copies of {excerpt(kept, 60)}: {excerpt(text, 100)}"
            )
        rule = Exclusion(ids=tuple(articles.ids.take(rows).to_pylist()))
        lines += remedy(
            "One copy stays. If the collector is being turned away, mend it, and leave out every copy",
            [rule],
            decisions.inline,
        )
    return Check(name="stand_in_texts", passed=not rows, blocking=False, message="\n".join(lines).strip())
