"""`checked_translations`: the gate for translations. A few suspects are set aside; many stop the line."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zxell_assets.corpus.gate.remedies import inline_lists, remedy
from zxell_assets.corpus.gate.shares import name_suspects, shares_that_count
from zxell_assets.corpus.splits.benchmarks import benchmark_index, has_benchmark_text
from zxell_assets.corpus.splits.boundaries import REJECTED, TEST, VAL
from zxell_assets.corpus.splits.leaks import Sketched, containers_among
from zxell_assets.project.folder import Project
from zxell_assets.project.settings import Exclusion
from zxell_assets.project.wording import counted, excerpt, listed, percent
from zxell_assets.project.workers import Task
from zxell_assets.store.articles import Articles
from zxell_assets.store.certificates import Chain
from zxell_assets.store.manifests import Check, Outcome
from zxell_assets.store.parts import Stored, merged, store_of
from zxell_assets.store.reasons import MEANINGS, SUSPECTS, Reason
from zxell_assets.store.tasks import run_stored
from zxell_assets.translate import diagnostics
from zxell_assets.translate.branch import glotlid_path, settings_of
from zxell_assets.translate.screening import screen_part
from zxell_model.errors import BadInput, Blocked

_COST_OF_A_BYTE = 10
_LISTED_IDS = 200
_LEDGER = ("id", "bucket", "source_bytes", "length_ratio", "untranslated")
_MEANINGS = MEANINGS | {Reason.leak: "it, or its source, shares most of its text with a val or test article"}


def check_translations(project: Project, upstream: Chain) -> Outcome:
    store, settings, translated = store_of(project), project.settings, upstream["translated_documents"]
    if missing := translated.facts["_missing_partitions"]:
        raise Blocked(f"{listed(missing)}: not translated yet. Run: zxell run --until translated_documents")
    own = settings_of(project)
    deciding = ((own.source_lang, own.target_lang), settings.clean, settings.gate, glotlid_path(project))
    parts = translated.files["documents"]
    tasks = [Task((part, *deciding), _COST_OF_A_BYTE * part.size, (part, deciding)) for part in parts]
    screened = merged(run_stored(project, "Screening translations", screen_part, tasks))["screened"]
    if not screened:
        raise Blocked("Every document was rejected. The view rejected_translations in data/zxell.duckdb says why.")

    kept, ledgers = [], []
    for table, reasons in _judge(project, Articles(store, upstream), screened):
        if (reasons == Reason.kept).any():
            kept.append(store.put_table("documents", table.filter(reasons == Reason.kept)))
        names = pa.array([Reason(code).name for code in reasons], pa.string())
        ledgers.append(table.select(_LEDGER).append_column("reason", names))
    ledger = pa.concat_tables(ledgers).combine_chunks()
    counts = {row["values"]: row["counts"] for row in ledger["reason"].value_counts().to_pylist()}
    sound = ledger.filter(pc.equal(ledger["reason"], Reason.kept.name))
    facts = {
        "documents": sound.num_rows,
        "set_aside": [
            {"reason": reason.name, "documents": counts[reason.name], "meaning": meaning}
            for reason, meaning in _MEANINGS.items()
            if reason.name in counts
        ],
        **diagnostics.describe_lengths(sound),
        "_reported": ["set_aside", "length_ratios", "untranslated_text"],
    }
    corpus_bytes = 1e6 * upstream["raw_articles"].facts["text_megabytes"]
    checks = [
        _check_suspects(project, ledger, screened, corpus_bytes),
        diagnostics.check_short_tail(sound),
        _check_any_left(counts),
    ]
    files = {"documents": kept, "screened": screened, "ledger": [store.put_table("ledger", ledger)]}
    return Outcome(files, facts, checks)


def _judge(project: Project, articles: Articles, parts: list[Stored]) -> Iterator[tuple[pa.Table, np.ndarray]]:
    """Each part, and a `Reason` for each of its rows. Later assignments win."""
    store, held_out, benchmarks = store_of(project), _held_out(articles), benchmark_index(project)
    hashes = np.concatenate([store.read_table(part, ["text_hash"])["text_hash"].to_numpy() for part in parts])
    is_copy = np.ones(len(hashes), np.bool_)
    is_copy[np.unique(hashes, return_index=True)[1]] = False
    is_copy |= np.isin(hashes, articles["text_hash"][articles["split"] != REJECTED])
    excluded = _excluded_ids(project)
    for part, copies in zip(parts, np.split(is_copy, np.cumsum([part.rows for part in parts])), strict=False):
        table = store.read_table(part)
        sides = [table[name].chunk(0) for name in ("source", "text")]
        reasons = np.where(copies, Reason.exact_duplicate, Reason.kept).astype(np.uint8)
        reasons[table["text_hash"].to_numpy() == 0] = Reason.empty
        name_suspects(reasons, table["suspect"].to_numpy())
        for texts in sides:
            if benchmarks:
                reasons[has_benchmark_text(store, benchmarks, texts)] = Reason.benchmark_text
            own = Sketched.of(texts)
            reasons[containers_among(own, held_out)[:, 0]] = Reason.leak
            reasons[containers_among(held_out, own)[:, 1]] = Reason.leak
        reasons[np.array(pc.is_in(table["id"], excluded))] = Reason.excluded
        yield table, reasons


def _held_out(articles: Articles) -> Sketched:
    """The val and test articles of every language, as the boundaries stand now."""
    parts, rows = articles.text_parts, np.flatnonzero(np.isin(articles["split"], (VAL, TEST)))
    texts = [parts[part].read(articles.store, within) for part, within in articles.by_part(rows)]
    return Sketched.of(pa.concat_arrays([pa.array([], pa.large_string()), *texts]))


def _excluded_ids(project: Project) -> pa.Array:
    label = settings_of(project).label
    rules = [rule for rule in project.settings.exclude if rule.lang == label]
    if any(rule != Exclusion(lang=label, ids=rule.ids) or not rule.ids for rule in rules):
        raise BadInput(f'An [[exclude]] table with lang = "{label}" takes `ids`, and nothing else.')
    return pa.array([name for rule in rules for name in rule.ids], pa.large_string())


def _check_any_left(counts: dict[str, int]) -> Check:
    message = f"{counted(counts.get(Reason.kept.name, 0), 'translation')} passed the gate."
    if not (passed := Reason.kept.name in counts):
        message += "\nSet aside: " + ", ".join(f"{count:,} {reason}" for reason, count in counts.items())
    return Check(name="any_left", passed=passed, message=message)


def _check_suspects(project: Project, ledger: pa.Table, parts: list[Stored], corpus_bytes: float) -> Check:
    label, limit = settings_of(project).label, project.settings.gate.max_suspect_share
    sizes = ledger["source_bytes"].to_numpy().astype(np.float64) * ledger["length_ratio"].to_numpy()
    is_suspect = np.array(pc.is_in(ledger["reason"], pa.array([reason.name for reason in SUSPECTS])))
    weighed = np.array(pc.not_equal(ledger["reason"], Reason.excluded.name))
    one_label = np.zeros(weighed.sum(), np.int64)
    share = shares_that_count(one_label, (sizes * is_suspect)[weighed], sizes[weighed], limit, corpus_bytes).sum()
    lines = [
        f"{label}: suspects are {percent(share)} of the translations' bytes "
        f"({counted(is_suspect.sum(), 'document')}); the limit is {percent(limit)}."
    ]
    passed = share <= limit
    if not passed:
        rows, firsts = np.flatnonzero(is_suspect), np.cumsum([0, *(part.rows for part in parts)])
        for row in rows[:3].tolist():
            part = int(np.searchsorted(firsts, row, "right")) - 1
            text = store_of(project).read_table(parts[part], ["text"])["text"][row - firsts[part]].as_py()
            lines.append(f"  {excerpt(ledger['id'][row].as_py(), 60)} ({ledger['reason'][row]}): {excerpt(text)}")
        lines.append("The view rejected_translations lists them all. Mend their source or the translator.")
        if len(rows) <= _LISTED_IDS:
            rule = Exclusion(lang=label, ids=tuple(ledger["id"].take(rows).to_pylist()))
            lines += remedy("Or leave them out", [rule], inline_lists(project))
    return Check(name="suspect_share", passed=bool(passed), message="\n".join(lines))
