"""`cleaned_articles`: clean and screen every part, compare the articles with one another, and put them to the gate."""

import hashlib
from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from zxell_assets.corpus.boilerplate import Lines, find_boilerplate
from zxell_assets.corpus.gate.checks import check_articles
from zxell_assets.corpus.gate.exclusions import excluded
from zxell_assets.corpus.gate.findings import Findings, describe
from zxell_assets.corpus.gate.new_batch import new_rows
from zxell_assets.corpus.outliers import find_outliers
from zxell_assets.corpus.passes import clean_part, finish_part
from zxell_assets.corpus.placeholders import find_placeholders
from zxell_assets.corpus.truncation import find_cut_off
from zxell_assets.kernels.hashing import combine, hash_texts
from zxell_assets.project.folder import Project
from zxell_assets.project.graph import lineage
from zxell_assets.project.workers import Task
from zxell_assets.store.articles import DAY, NO_DATE, Articles, Selection, TextPart
from zxell_assets.store.certificates import Chain
from zxell_assets.store.manifests import Outcome
from zxell_assets.store.parts import Files, Store, Stored, merged, store_of
from zxell_assets.store.reasons import SUSPECTS, Reason
from zxell_assets.store.repairs import Repair
from zxell_assets.store.tasks import run_stored

type Columns = dict[str, NDArray[Any]]
_LEDGER_COLUMNS = ("suspect", "cut", "repairs", "emails", "phones", "text_hash", "bytes")


def clean_and_check(project: Project, upstream: Chain) -> Outcome:
    store, settings, articles = store_of(project), project.settings, Articles(store_of(project), upstream)
    version = lineage(project)["cleaned_articles"].version
    clean, gate = settings.clean, settings.gate
    deciding = (version, clean.model_dump(exclude={"remove_boilerplate"}), gate.min_zlib_ratio, gate.max_arrows)
    raw = upstream["raw_articles"].files
    tasks = [Task((part, clean, gate), 2 * part.size, (part.sha256, deciding)) for part in raw["articles"]]
    files = merged(run_stored(project, "Cleaning and screening", clean_part, tasks))
    columns, junk = _read_columns(store, files["findings"])

    witnesses = _compare_articles(articles, columns)
    boilerplate = Lines(np.empty(0, np.int64), np.empty(0, np.int32))
    if clean.remove_boilerplate:
        boilerplate = _find_boilerplate(articles, files["lines"], columns, witnesses)
    files |= _finish_parts(project, articles, files["text"], boilerplate, version)
    columns |= _read_columns(store, files["measures"])[0]
    columns["suspect"][(columns["bytes"] == 0) & (columns["whole_bytes"] > 0)] |= Reason.placeholder_page.bit

    reasons = np.where(columns["whole_bytes"] == 0, Reason.empty, Reason.kept).astype(np.uint8)
    for reason in reversed(SUSPECTS):
        reasons[columns["suspect"] & reason.bit > 0] = reason
    reasons[excluded(articles, columns["suspect"], settings.exclude)] = Reason.excluded
    ledger = pa.table({"reason": reasons, "junk": junk, **{name: columns[name] for name in _LEDGER_COLUMNS}})
    # The raw ledger is kept so that the next batch can be told from this one.
    files |= {"ledger": [store.put_table("ledger", ledger)], "raw_ledger": raw["ledger"]}

    parts = [TextPart(*pair) for pair in zip(files["text"], files["edits"], strict=True)]
    findings = Findings(
        articles,
        reasons,
        columns["suspect"],
        columns["cut"],
        columns["repairs"],
        sizes=np.where(reasons == Reason.kept, columns["bytes"], columns["whole_bytes"]),
        junk=junk,
        parts=parts,
    )
    facts = {
        **describe(findings),
        "boilerplate_lines_removed": len(boilerplate.rows),
        "boilerplate": _list_boilerplate(articles, files["edits"]),
        "email_addresses": int(columns["emails"][findings.kept].sum()),
        "phone_numbers": int(columns["phones"][findings.kept].sum()),
        "personal_data_masked": clean.mask_personal_data,
        "_columns": ledger.column_names,
    }
    return Outcome(files, facts, check_articles(findings, new_rows(articles), gate))


def _read_columns(store: Store, parts: list[Stored]) -> tuple[Columns, pa.ChunkedArray]:
    """Numbers, and the one column of text. Filled part by part, so that no second copy is held."""
    columns: Columns = {}
    texts, first, rows = [], 0, sum(part.rows for part in parts)
    for part, table in zip(parts, store.read_tables(parts), strict=True):
        for name in table.column_names:
            if name == "junk":
                texts.extend(table[name].chunks)
                continue
            values = table[name].to_numpy()
            if name not in columns:
                columns[name] = np.empty(rows, values.dtype)
            columns[name][first : first + part.rows] = values
        first += part.rows
    return columns, pa.chunked_array(texts, pa.string())


def _compare_articles(articles: Articles, columns: Columns) -> Selection:
    """Marks the suspects that only other articles give away, and returns one sound copy of each channel's texts."""
    suspect, sizes = columns["suspect"], columns["whole_bytes"]
    channels = hash_texts(pa.array(articles.channels.names, pa.string()))[articles.channels.codes]
    pages = combine(columns["whole_hash"], channels)
    # The earliest copy speaks for its text, so that the order of the files does not matter.
    order = np.argsort(pages)
    starts = np.flatnonzero(np.append(True, np.diff(pages[order]) != 0))
    dates = articles.dates[order]
    earliest = order[dates == np.repeat(np.minimum.reduceat(dates, starts), np.diff(starts, append=len(order)))]
    witnesses = np.zeros(len(articles), np.bool_)
    witnesses[earliest[np.append(True, np.diff(pages[earliest]) != 0)]] = True
    witnesses &= (suspect == 0) & (sizes > 0)

    placeholders = find_placeholders(columns["notice_hash"], articles["title_hash"])
    suspect[placeholders] |= Reason.placeholder_page.bit
    # The cleaner has already saved what it could from a dump that was cut off.
    is_whole = (columns["repairs"] & Repair.RESCUED_DUMP.value == 0) & (columns["cut"] == 0)
    for code in range(len(articles.langs.names)):
        rows = np.flatnonzero((articles.langs.codes == code) & (suspect == 0))
        suspect[find_cut_off(columns, rows[is_whole[rows]], witnesses)] |= Reason.cut_off.bit
        suspect[find_outliers(columns, rows, witnesses)] |= Reason.not_prose.bit
    witnesses &= suspect == 0
    return witnesses


def _find_boilerplate(articles: Articles, parts: list[Stored], columns: Columns, witnesses: Selection) -> Lines:
    # An article without a date counts as a day of its own.
    days = np.where(articles.dates == NO_DATE, np.arange(len(articles)) + 2**24, articles.dates // DAY % 2**24)
    lines = find_boilerplate(
        lambda: articles.store.read_tables(parts), columns["whole_bytes"], witnesses, articles.channels.codes, days
    )
    # Suspects stay as they came, for people to look at.
    sound = columns["suspect"][lines.rows] == 0
    return Lines(lines.rows[sound], lines.numbers[sound])


def _finish_parts(project: Project, articles: Articles, texts: list[Stored], lines: Lines, version: int) -> Files:
    cuts, tasks = np.searchsorted(lines.rows, articles.firsts), []
    for number, text in enumerate(texts):
        own = slice(cuts[number], cuts[number + 1])
        rows, numbers = lines.rows[own] - articles.firsts[number], lines.numbers[own]
        key = (version, text.sha256, hashlib.sha256(rows.tobytes() + numbers.tobytes()).hexdigest())
        tasks.append(Task((text, pa.table({"row": rows, "line": numbers})), 2 * text.size, key))
    return merged(run_stored(project, "Fingerprinting", finish_part, tasks))


def _list_boilerplate(articles: Articles, edits: list[Stored]) -> list[dict[str, object]]:
    counts: Counter[tuple[int, str]] = Counter()
    for first, part in zip(articles.firsts, edits, strict=False):
        if part.rows:
            table = articles.store.read_table(part)
            table = table.append_column("channel", [articles.channels.codes[table["row"].to_numpy() + first]])
            for row in table.group_by(["channel", "text"]).aggregate([([], "count_all")]).to_pylist():
                counts[row["channel"], row["text"]] += row["count_all"]
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:40]
    return [{"channel": articles.channels.names[c], "times": n, "line": line[:200]} for (c, line), n in ranked]
