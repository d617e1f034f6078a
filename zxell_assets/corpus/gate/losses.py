"""What has gone since the last certificate. A failed export leaves an empty file, and nothing else shows it."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from zxell_assets.corpus.gate.findings import Findings, count_reasons
from zxell_assets.corpus.gate.lengths import FEWEST_ARTICLES
from zxell_assets.project.fingerprints import digest
from zxell_assets.project.settings import Settings
from zxell_assets.project.wording import excerpt, percent
from zxell_assets.store.articles import Articles
from zxell_assets.store.manifests import Check, Facts, Manifest

# A rolling window drops a little with every update. Nothing routine drops half.
_LOSS_THAT_BLOCKS, _LOSS_THAT_WARNS = 0.5, 0.1
_FILES_SHOWN = 5


def fingerprints_of_sources(settings: Settings) -> dict[str, str]:
    """Whoever changes which rows a source has knows why they are fewer."""
    keys = {"path", "query", "table", "where", "exclude"}
    return {name: digest(source.model_dump(include=keys)) for name, source in settings.named_sources.items()}


def check_losses(articles: Articles, last: Manifest | None, settings: Settings) -> list[Check]:
    blocks, warns = [], list[str]()
    for name, before, now in _unchanged_sources(articles, last, settings):
        lost = before.total() - now.total()
        if (
            lost < max(FEWEST_ARTICLES, _LOSS_THAT_WARNS * before.total())
            or before.total() in settings.gate.accept_fall_from
        ):
            continue
        lines = [
            f"{excerpt(name)} has fallen from {before.total():,} articles to {now.total():,} since the last "
            f"certificate ({percent(lost / before.total())} fewer).",
            *(
                f"  {excerpt(file)}: {before[file]:,} before, {now[file]:,} now"
                for file, _ in (before - now).most_common(_FILES_SHOWN)
            ),
        ]
        if lost > _LOSS_THAT_BLOCKS * before.total():
            accepted = [*settings.gate.accept_fall_from, before.total()]
            blocks += [
                *lines,
                f"Restore them. If it is as it should be, set accept_fall_from = {accepted} under [gate].",
            ]
        else:
            warns += lines
    return [
        Check(
            name="articles_lost",
            passed=not blocks,
            message="\n".join(blocks) or "No source has lost half of its articles.",
        ),
        Check(
            name="articles_fewer",
            passed=not warns,
            blocking=False,
            message="\n".join(warns) or "No source has shrunk much.",
        ),
    ]


def changes_since(last: Manifest | None, findings: Findings) -> Facts:
    if last is None:
        return {}
    before, now = (
        {"kept": kept, **{str(row["reason"]): row["articles"] for row in set_aside}}
        for kept, set_aside in (
            (last.facts["articles"], last.facts["set_aside"]),
            (int(findings.kept.sum()), count_reasons(findings.reasons, findings.names)),
        )
    )
    rows = [{"articles": name, "before": before.get(name, 0), "now": now.get(name, 0)} for name in before | now]
    return {"since_the_last_certificate": rows, "_compared_with": f"{last.built:%Y-%m-%d %H:%M} UTC"}


def _unchanged_sources(
    articles: Articles, last: Manifest | None, settings: Settings
) -> Iterator[tuple[str, Counter[str], Counter[str]]]:
    """Each with its articles by file, before and now."""
    earlier = last.facts.get("_sources", {}) if last else {}
    names = [
        name for name, fingerprint in fingerprints_of_sources(settings).items() if earlier.get(name) == fingerprint
    ]
    if last and names and articles.store.intact(last.files["raw_ledger"][0]):
        before = articles.store.read_table(last.files["raw_ledger"][0], ["source_name", "source"])
        now = pa.table({name: articles.column(name) for name in before.column_names})
        yield from ((name, _by_file(before, name), _by_file(now, name)) for name in names)


def _by_file(ledger: pa.Table, source: str) -> Counter[str]:
    names, files = (ledger[name].chunk(0) for name in ("source_name", "source"))
    own = np.isin(names.indices.to_numpy(), np.flatnonzero(np.array(names.dictionary.to_pylist()) == source))
    counts = np.bincount(files.indices.to_numpy()[own], minlength=len(files.dictionary))
    return +Counter(dict(zip(files.dictionary.to_pylist(), counts.tolist(), strict=True)))
