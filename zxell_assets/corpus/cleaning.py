"""`cleaned_articles`: clean and screen every part, compare the articles with one another, and put them to the gate."""

import hashlib
from collections import Counter
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from zxell_assets.corpus.account import closed, edits_by_reason, opening_account
from zxell_assets.corpus.boilerplate import Lines, find_boilerplate
from zxell_assets.corpus.comparing import Columns, Comparison
from zxell_assets.corpus.gate.checks import check_articles
from zxell_assets.corpus.gate.decisions import Decisions
from zxell_assets.corpus.gate.findings import Findings, describe
from zxell_assets.corpus.gate.losses import changes_since, check_losses, fingerprints_of_sources
from zxell_assets.corpus.gate.new_batch import new_rows
from zxell_assets.corpus.gate.remedies import keys_of
from zxell_assets.corpus.gate.shares import name_suspects
from zxell_assets.corpus.learnt_filter import apply_filter
from zxell_assets.corpus.passes import Rules, clean_part, finish_part
from zxell_assets.corpus.profile.measures import MEASURES
from zxell_assets.corpus.profile.telling import told
from zxell_assets.corpus.settled_lines import Settled, record_of, settled_since
from zxell_assets.project.fingerprints import hash_of_named_file
from zxell_assets.project.folder import Project
from zxell_assets.project.graph import lineage
from zxell_assets.project.settings import Settings
from zxell_assets.project.workers import Task
from zxell_assets.steps.own_steps import step_files, steps_in
from zxell_assets.store.articles import DAY, NO_DATE, Articles, Selection, TextPart
from zxell_assets.store.certificates import Chain, baseline
from zxell_assets.store.manifests import Manifest, Outcome
from zxell_assets.store.parts import Files, Store, Stored, merged, store_of
from zxell_assets.store.reasons import BOILERPLATE, FIRST_OWN_REASON, Reason
from zxell_assets.store.tasks import run_stored
from zxell_model.errors import BadInput

# Each reads two articles, and a fault in more channels than this is one fault.
_MOST_DRIFTS_TOLD = 20
_WAITING = "texts_awaiting_compaction"
_LEDGER_COLUMNS = ("suspect", "cut", "repairs", "emails", "phones", "text_hash", "bytes", "overruled")


def clean_and_check(project: Project, upstream: Chain, *, compact: bool = False) -> Outcome:
    """`compact` gives the texts of a first build."""
    store, settings, articles = store_of(project), project.settings, Articles(store_of(project), upstream)
    decisions = Decisions(articles, project)
    files = _clean_parts(project, articles, decisions)
    columns, texts = _read_columns(store, files["findings"])
    comparison = Comparison(articles, columns, decisions)
    comparison.by_rules()
    (boilerplate, waiting), last = Settled(Lines(np.empty(0, np.int64), np.empty(0, np.int32)), 0), baseline(project)
    if settings.clean.remove_boilerplate:
        boilerplate, may_be_cut = _find_boilerplate(articles, files["lines"], columns, comparison.witnesses, decisions)
        # A person's decision, or a new release's, takes effect at once.
        if last and last.recipe == lineage(project)["cleaned_articles"].fingerprint(project) and not compact:
            boilerplate, waiting = settled_since(store, last.files, comparison.keys, may_be_cut, boilerplate)
        files |= record_of(store, comparison.keys, may_be_cut, boilerplate)
    files |= _finish_parts(project, articles, files["text"], boilerplate)
    columns |= _read_columns(store, files["measures"])[0]
    columns["suspect"][(columns["bytes"] == 0) & (columns["whole_bytes"] > 0)] |= Reason.placeholder_page.bit
    verdict, drifts = comparison.by_profile(files, np.asarray(texts["filter"].is_null()))
    parts = [TextPart(*pair) for pair in zip(files["text"], files["edits"], strict=True)]
    learnt = apply_filter(project, articles, parts, texts["filter"], decisions)
    files |= learnt.files
    reasons, names = _reasons(columns, learnt.filters, decisions)

    ledger = pa.table(
        {
            "reason": reasons,
            "junk": texts["junk"],
            **{name: columns[name] for name in _LEDGER_COLUMNS},
            **learnt.columns,
        }
    )
    # The raw ledger is kept so that the next batch can be told from this one.
    raw = upstream["raw_articles"]
    files |= {"ledger": [store.put_table("ledger", ledger)], "raw_ledger": raw.files["ledger"]}
    edits = edits_by_reason(articles, files, (columns["whole_bytes"], columns["bytes"]))
    drifts = sorted(
        (drift for drift in drifts if (reasons[drift.rows] != Reason.excluded).any()),
        key=lambda drift: -len(drift.rows),
    )
    drifts_told = [told(articles, parts, verdict.counts, drift) for drift in drifts[:_MOST_DRIFTS_TOLD]]
    findings = Findings(
        articles,
        reasons,
        columns["suspect"],
        columns["cut"],
        columns["repairs"],
        sizes=np.where(reasons == Reason.kept, columns["bytes"], columns["whole_bytes"]),
        junk=texts["junk"],
        parts=parts,
        drifts=drifts_told,
        files=files,
        edits=edits,
        names=names,
        decisions=decisions,
        overruled=columns["overruled"],
    )
    opening = opening_account(articles.sources, columns["read_bytes"], edits)
    facts = {
        **describe(findings),
        **changes_since(last, findings),
        **learnt.facts,
        "bytes": closed(opening, articles.sources, reasons, columns["bytes"], names),
        **({"overruled": _list_overruled(settings, decisions, columns["overruled"])} if settings.keep else {}),
        "boilerplate_lines_removed": len(boilerplate.rows),
        _WAITING: waiting,
        "boilerplate": _list_boilerplate(articles, files["edits"]),
        "email_addresses": int(columns["emails"][findings.kept].sum()),
        "phone_numbers": int(columns["phones"][findings.kept].sum()),
        "personal_data_masked": settings.clean.mask_personal_data,
        "_sources": fingerprints_of_sources(settings),
        "_columns": ledger.column_names,
        "_drifts": drifts_told,
        "_profile": {
            lang: dict(zip((each.part for each in MEASURES), norms, strict=True))
            for lang, norms in verdict.norms.items()
        },
        "_opening_account": opening,
        "_own_reasons": [name for code, name in names.items() if code >= FIRST_OWN_REASON],
        "_inferred_kinds": raw.facts["_inferred_kinds"],
    }
    checks = check_articles(findings, new_rows(articles, last), settings.gate)
    return Outcome(
        files,
        facts,
        [*checks, learnt.check, *check_losses(articles, last, settings), decisions.check_that_they_match()],
    )


def is_as_from_nothing(manifest: Manifest) -> bool:
    return not manifest.facts[_WAITING]


def _clean_parts(project: Project, articles: Articles, decisions: Decisions) -> Files:
    clean, gate = project.settings.clean, project.settings.gate
    hosts = {
        project.resolve(name): hash_of_named_file(project, "clean.blocked_hosts", name) for name in clean.blocked_hosts
    }
    rules = Rules(clean, gate, step_files(project), tuple(hosts.items()))
    for file in rules.step_files:
        steps_in(file)
    own_code = [hashlib.sha256(file.code).hexdigest() for file in rules.step_files] + list(hosts.values())
    deciding = (clean.model_dump(exclude={"remove_boilerplate"}), gate.min_zlib_ratio, gate.max_arrows, own_code)
    tasks = []
    for part, rows in zip(articles.chain["raw_articles"].files["articles"], pairwise(articles.firsts), strict=True):
        kinds = articles.kinds[slice(*rows)]
        within = (rule._replace(rows=rule.rows[slice(*rows)]) for rule in decisions.overrulings)
        overrulings = [rule for rule in within if rule.rows.any()]
        labels = hashlib.sha256(b"".join([kinds, *(rule.rows for rule in overrulings)])).hexdigest()
        key = (part.sha256, labels, [rule.reasons for rule in overrulings], deciding)
        tasks.append(Task((part, kinds, overrulings, rules), 2 * part.size, key))
    return merged(run_stored(project, "Cleaning and screening", clean_part, tasks))


def _reasons(
    columns: Columns, filters: pa.ChunkedArray, decisions: Decisions
) -> tuple[NDArray[np.uint8], dict[int, str]]:
    """Each article's, and their names. Later assignments win."""
    found = sorted(filters.drop_null().unique().to_pylist())
    own = [name for name in found if name not in Reason.__members__]
    if FIRST_OWN_REASON + len(own) > np.iinfo(np.uint8).max:
        raise BadInput(f"clean.steps: the steps give {len(own):,} different reasons. Give each rule one.")
    names = {reason.value: reason.name for reason in Reason} | dict(enumerate(own, FIRST_OWN_REASON))
    reasons = np.where(columns["whole_bytes"] == 0, Reason.empty, Reason.kept).astype(np.uint8)
    for code, name in names.items():
        if name in found:
            reasons[np.asarray(pc.equal(filters, name).fill_null(False))] = code
    name_suspects(reasons, columns["suspect"])
    reasons[decisions.excluded(columns["suspect"], columns["text_hash"])] = Reason.excluded
    return reasons, names


def _list_overruled(settings: Settings, decisions: Decisions, overruled: Selection) -> list[dict[str, object]]:
    return [
        {
            "keep": "; ".join(keys_of(rule)),
            "articles_matched": int(rows.sum()),
            "articles_with_findings": int((rows & overruled).sum()),
        }
        for rule, (rows, _) in zip(settings.keep, decisions.overrulings, strict=True)
    ]


def _read_columns(store: Store, parts: list[Stored]) -> tuple[Columns, dict[str, pa.ChunkedArray]]:
    """Numbers, and text. Filled part by part, so that no second copy is held."""
    columns: Columns = {}
    texts: dict[str, list[pa.Array]] = {}
    first, rows = 0, sum(part.rows for part in parts)
    for part, table in zip(parts, store.read_tables(parts), strict=True):
        for name in table.column_names:
            if table[name].type == pa.string():
                texts.setdefault(name, []).extend(table[name].chunks)
                continue
            values = table[name].to_numpy()
            if name not in columns:
                columns[name] = np.empty(rows, values.dtype)
            columns[name][first : first + part.rows] = values
        first += part.rows
    return columns, {name: pa.chunked_array(chunks, pa.string()) for name, chunks in texts.items()}


def _find_boilerplate(
    articles: Articles, parts: list[Stored], columns: Columns, witnesses: Selection, decisions: Decisions
) -> tuple[Lines, Selection]:
    """The lines to remove, and the articles that may lose any."""
    # An article without a date counts as a day of its own.
    days = np.where(articles.dates == NO_DATE, np.arange(len(articles)) + 2**24, articles.dates // DAY % 2**24)
    lines = find_boilerplate(
        lambda: articles.store.read_tables(parts), columns["whole_bytes"], witnesses, articles.channels.codes, days
    )
    # Suspects stay as they came, for people to look at.
    is_sound, is_overruled = (columns["suspect"] == 0) & articles.is_collected, decisions.overruled(BOILERPLATE)
    columns["overruled"][lines.rows[(is_sound & is_overruled)[lines.rows]]] = True
    may_be_cut = is_sound & ~is_overruled
    return Lines(*(column[may_be_cut[lines.rows]] for column in lines)), may_be_cut


def _finish_parts(project: Project, articles: Articles, texts: list[Stored], lines: Lines) -> Files:
    cuts, tasks = np.searchsorted(lines.rows, articles.firsts), []
    for number, text in enumerate(texts):
        own = slice(cuts[number], cuts[number + 1])
        rows, numbers = lines.rows[own] - articles.firsts[number], lines.numbers[own]
        key = (text.sha256, hashlib.sha256(rows.tobytes() + numbers.tobytes()).hexdigest())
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
