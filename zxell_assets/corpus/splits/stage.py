"""`split_boundaries`: each language's newest articles are held out, and none of them leaks from train."""

import numpy as np
import pyarrow as pa

from zxell_assets.corpus.account import account_after
from zxell_assets.corpus.duplicates.comparing import Comparer
from zxell_assets.corpus.gate.decisions import Decisions
from zxell_assets.corpus.gate.findings import count_reasons
from zxell_assets.corpus.splits.benchmarks import holds_benchmark_text
from zxell_assets.corpus.splits.boundaries import (
    FEW_DATES,
    FEWEST_TO_SPLIT,
    REJECTED,
    TEST,
    TRAIN,
    VAL,
    Timeline,
    timeline_of,
)
from zxell_assets.corpus.splits.leaks import NO_SHARING, Sharing, find_sharing
from zxell_assets.kernels.columns import Bytes
from zxell_assets.project.folder import Project
from zxell_assets.project.wording import counted, excerpt, listed
from zxell_assets.store.articles import DAY, Articles, Rows, Selection, format_day
from zxell_assets.store.certificates import Chain
from zxell_assets.store.manifests import Check, Outcome
from zxell_assets.store.parts import store_of
from zxell_assets.store.reasons import Reason
from zxell_model.errors import BadInput

_MOST_SEARCHES = 6
_PLOTTED_SPAN = 200 * 365 * DAY  # either side of 1970


def split_articles(project: Project, upstream: Chain) -> Outcome:
    articles, settings = Articles(store_of(project), upstream), project.settings.split
    reasons, original, hashes = articles["reason"], articles["original"], articles["text_hash"]
    reasons[(reasons == Reason.kept) & holds_benchmark_text(project, articles)] = Reason.benchmark_text
    unique, langs = reasons == Reason.kept, articles.langs
    if not unique.any():
        counts = ", ".join(
            f"{row['articles']:,} {row['reason']}" for row in count_reasons(reasons, articles.reason_names)
        )
        raise BadInput(f"No article is left to train on: {counts}.")
    timelines = [
        timeline_of(langs.names[code], np.flatnonzero(unique & (langs.codes == code)), articles.dates, hashes, settings)
        for code in np.flatnonzero(np.bincount(langs.codes[unique]))
    ]
    if unknown := set(settings.pinned) - {timeline.lang for timeline in timelines}:
        raise BadInput(f"split.pinned names {listed(sorted(unknown))}, but no article has that language.")

    comparer = Comparer(project, articles, "split_boundaries")
    splits, sharing, leaks = _split_without_leaks(project, articles, timelines, unique, comparer)
    reasons[unique & (splits == REJECTED)] = Reason.collection
    reasons[leaks[:, 0]], original[leaks[:, 0]] = Reason.leak, leaks[:, 1]

    ledger = pa.table({"reason": reasons, "split": splits, "original": original})
    languages = [_describe(articles, timeline, splits) for timeline in sorted(timelines, key=lambda t: -t.articles)]
    facts = {
        **{f"{name}_articles": int((splits == code).sum()) for code, name in enumerate(("train", "val", "test"))},
        "languages": languages,
        "set_aside": count_reasons(
            reasons[np.isin(reasons, (Reason.collection, Reason.leak, Reason.benchmark_text))], articles.reason_names
        ),
        "bytes": account_after(articles, reasons),
        "_months": {timeline.lang: _months(articles.dates[timeline.queue]) for timeline in timelines},
        "_columns": ledger.column_names,
    }
    files = {"ledger": [store_of(project).put_table("ledger", ledger)], "overlaps": [comparer.save()]}
    return Outcome(files, facts, [*_check_languages(languages), _check_leaks(articles, splits, sharing)])


def _split_without_leaks(
    project: Project, articles: Articles, timelines: list[Timeline], unique: Selection, comparer: Comparer
) -> tuple[Bytes, Sharing, Rows]:
    """Each rejected leak draws another article into val, which must be searched for in its turn.

    A search reads every sketch, so it takes in those next in line too. Returns the splits, what was found, and
    the leaks that were rejected.
    """
    rejected, searched = ~unique, np.zeros(len(articles), np.bool_)
    sharing, all_leaks, searches = NO_SHARING, NO_SHARING.containers, 0
    is_wanted = Decisions(articles, project).overruled(Reason.collection.name)
    while True:
        splits = np.where(rejected, REJECTED, TRAIN).astype(np.uint8)
        for timeline in timelines:
            val, test = timeline.hold_out(rejected, articles.dates, project.settings.split)
            splits[val], splits[test] = VAL, TEST
        is_held = (splits == VAL) | (splits == TEST)
        if (is_held & ~searched).any():
            reach = 1 + 2**searches / 8
            due = np.concatenate(
                [line.queue[: int(reach * (splits[line.queue] != TRAIN).sum()) + 8] for line in timelines]
            )
            due = due[~searched[due]]
            sharing = sharing.and_(find_sharing(project, articles, due, unique, comparer))
            searched[due], searches = True, searches + 1
            if len(collections := sharing.collections[~(rejected | is_wanted)[sharing.collections]]):
                rejected[collections] = True
                continue
        leaks = _leaks(splits, sharing)
        if not len(leaks) or searches > _MOST_SEARCHES:
            return splits, sharing, all_leaks
        rejected[leaks[:, 0]], all_leaks = True, np.concatenate([all_leaks, leaks])


def _leaks(splits: Bytes, sharing: Sharing) -> Rows:
    return sharing.leaks(np.isin(splits, (VAL, TEST)), splits == TRAIN)


def _describe(articles: Articles, timeline: Timeline, splits: Bytes) -> dict[str, object]:
    val, test = (timeline.queue[splits[timeline.queue] == split] for split in (VAL, TEST))
    val_from, test_from = (format_day(articles.dates[rows].min()) if len(rows) else "" for rows in (val, test))
    return {
        "lang": timeline.lang,
        "train": timeline.articles - int((splits[timeline.queue] != TRAIN).sum()),
        "val": len(val),
        "test": len(test),
        "val_from": val_from,
        "test_from": test_from,
        "method": timeline.method,
    }


def _months(dates: Rows) -> dict[str, int]:
    months, counts = np.unique(
        dates[np.abs(dates) < _PLOTTED_SPAN].astype("M8[us]").astype("M8[M]"), return_counts=True
    )
    return {f"{month}-01": int(count) for month, count in zip(months, counts, strict=True)}


def _check_languages(languages: list[dict[str, object]]) -> list[Check]:
    small = [str(row["lang"]) for row in languages if str(row["method"]).startswith("too small")]
    lines = [
        f"{excerpt(str(row['lang']))} has no {split} articles (split {row['method']})."
        for row in languages
        for split in ("train", "val", "test")
        if row["lang"] not in small and not row[split]
    ]
    advice = "Move its boundaries in split.pinned, or add articles that are dated and do not repeat older ones."
    undated = [str(row["lang"]) for row in languages if row["method"] == FEW_DATES]
    few_dates = f"{listed(undated)}: too few articles have a date to fill val and test, so others were chosen by hash."
    too_small = f"{listed(small)}: fewer than {FEWEST_TO_SPLIT} articles, so all go to train and none is evaluated."
    return [
        Check(
            name="every_language_held_out",
            passed=not lines,
            message="\n".join([*lines, advice]) if lines else "Every language that is big enough is in val and test.",
        ),
        Check(
            name="languages_big_enough",
            passed=not small,
            blocking=False,
            message=f"{too_small}\nAdd articles, or [[exclude]] the language." if small else "Every language is split.",
        ),
        Check(
            name="enough_dates",
            passed=not undated,
            blocking=False,
            message=few_dates if undated else "Where there are dates, they are enough to fill val and test.",
        ),
    ]


def _check_leaks(articles: Articles, splits: Bytes, sharing: Sharing) -> Check:
    leaks, held = _leaks(splits, sharing), int(np.isin(splits, (VAL, TEST)).sum())
    lines = [f"None of {counted(held, 'val and test article')} mostly stands in train, in one article or in several."]
    if len(leaks):
        ids = [[excerpt(articles.ids[row].as_py(), 60) for row in pair] for pair in leaks[:3].tolist()]
        lines = [
            f"{counted(len(set(leaks[:, 0])), 'val and test article')} leak from train, and so do those next in line.",
            *(f"  {held_out} is mostly contained in {train}" for held_out, train in ids),
            "The newest articles mostly repeat older ones. Mend their source, or [[exclude]] their channel.",
        ]
    return Check(name="no_leakage", passed=not len(leaks), message="\n".join(lines))
