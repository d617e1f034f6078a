"""Plots, as PNG data URLs that both the report and Dagster's Markdown can show."""

import base64
import io
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from zxell_assets.project.fingerprints import Code, digest, hash_of_code
from zxell_assets.show.report import translation_plots
from zxell_assets.store.histograms import LENGTH_BINS, RATIO_BINS
from zxell_assets.store.manifests import Facts, Manifest
from zxell_assets.store.parts import Store
from zxell_assets.store.sealed import read_sealed, write_sealed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_LANGUAGES, _MOST_DRIFTS = 8, 4
_LABEL_CHARACTERS = 12
_TICK_MONTHS = (1, 3, 6, 12, 24, 60, 120, 600, 6000, 60_000)
_STYLE: Any = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "font.size": 9,
}

type Draw = Callable[[Figure, Facts], None]


def _histograms(figure: Figure, counts: Mapping[str, Sequence[int]], bins: Any) -> Axes:
    axes = figure.subplots()
    for lang in sorted(sorted(counts, key=lambda lang: -sum(counts[lang]))[:_MOST_LANGUAGES]):
        shares = 100 * np.array(counts[lang]) / max(1, sum(counts[lang]))
        axes.stairs(shares, bins, label=lang[:_LABEL_CHARACTERS], linewidth=1.5)
    axes.set_ylabel("% of articles")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return axes


def _lengths(figure: Figure, facts: Facts) -> None:
    axes = _histograms(figure, facts["_lengths"], np.log10(LENGTH_BINS))
    axes.set_xticks(range(1, 7), ["10 B", "100 B", "1 kB", "10 kB", "100 kB", "1 MB"])


def _language_mix(figure: Figure, facts: Facts) -> None:
    axes, shown = figure.subplots(), sorted(facts["languages"], key=lambda row: -row["megabytes"])[:_MOST_LANGUAGES]
    total = sum(language["megabytes"] for language in facts["languages"]) or 1
    bars = axes.barh(-np.arange(len(shown)), [100 * language["megabytes"] / total for language in shown], 0.6)
    axes.bar_label(bars, fmt="%.1f%%", padding=3)
    axes.set_yticks(-np.arange(len(shown)), [language["lang"][:_LABEL_CHARACTERS] for language in shown])
    axes.set_xlabel("% of the cleaned text's bytes")
    axes.margins(x=0.12)


def compression(figure: Figure, facts: Facts) -> None:
    axes, limit = _histograms(figure, facts["_ratios"], RATIO_BINS), facts["_ratio_limit"]
    axes.axvline(limit, color="firebrick", linestyle="--")
    axes.text(
        limit + 0.01, 0.98, "limit for\nlong articles", c="firebrick", va="top", transform=axes.get_xaxis_transform()
    )
    axes.set_xlabel(f"zlib ratio of the {facts.get('_ratios_of', 'tokens')}, in a sample of articles")


def timeline(figure: Figure, facts: Facts) -> None:
    """Each language has its own time axis: their collections can lie years apart."""
    languages = [row for row in facts["languages"] if facts["_months"].get(row["lang"])][:_MOST_LANGUAGES]
    if not languages:
        figure.text(0.5, 0.5, "No article has a date.", ha="center")
        return
    figure.set_figheight(max(2.8, 0.7 * len(languages)))
    marks = {}
    for axes, language in zip(figure.subplots(len(languages), squeeze=False)[:, 0], languages, strict=True):
        by_month = sorted(facts["_months"][language["lang"]].items())
        months, counts = np.array([month for month, _ in by_month], "M8[M]"), np.array([n for _, n in by_month])
        # A few stray dates would squeeze the rest against the edge.
        first = np.searchsorted(np.cumsum(counts), 0.005 * counts.sum())
        heights = np.bincount((months[first:] - months[first]).astype(int), counts[first:])
        edges = months[first] + np.arange(len(heights) + 1)
        axes.stairs(heights, edges.astype("M8[D]").astype(int), fill=True, color="lightsteelblue")
        for split, colour in (("val", "darkorange"), ("test", "firebrick")):
            if start := language.get(f"{split}_from"):
                marks[f"{split} starts"] = axes.axvline(np.datetime64(start, "D").astype(int), color=colour)
        # Ticks by hand: matplotlib's date axis raises on a placeholder such as the year 1.
        step = next(step for step in _TICK_MONTHS if len(heights) <= 6 * step)
        ticks = edges[edges.astype(int) % step == 0]
        axes.set_xticks(ticks.astype("M8[D]").astype(int), np.datetime_as_string(ticks, "Y" if step >= 12 else "M"))
        axes.set_yticks([heights.max()], [f"{heights.max():,.0f}"])
        axes.set_ylabel(language["lang"][:_LABEL_CHARACTERS], rotation=0, ha="right", va="center", weight="bold")
        axes.margins(x=0.01)
    if marks:
        figure.legend(marks.values(), marks.keys(), loc="outside upper right", ncols=2)


def _drifts(figure: Figure, facts: Facts) -> None:
    drifts = facts["_drifts"][:_MOST_DRIFTS]
    figure.set_figheight(0.6 + 1.7 * len(drifts))
    for axes, drift in zip(figure.subplots(len(drifts), squeeze=False)[:, 0], drifts, strict=True):
        shares, colours = 100 * np.array(drift["shares"]), np.where(drift["is_spoilt"], "firebrick", "steelblue")
        axes.scatter(range(len(shares)), shares, 8, colours)
        axes.set_title(f"{drift['name'][:30]}: % of {drift['measure']}", fontsize=9, loc="left")
        ticks = np.linspace(0, len(shares) - 1, 4 if drift["days"] else 0, dtype=int)
        axes.set_xticks(ticks, [drift["days"][tick] for tick in ticks])
    axes.set_xlabel("the channel's articles, the oldest first; those set aside are red")


PLOTS: dict[str, dict[str, Draw]] = {
    "cleaned_articles": {"drift": _drifts, "language_mix": _language_mix, "article_lengths": _lengths},
    "split_boundaries": {"articles_by_month": timeline},
    "shard_index": {"compression": compression},
    "checked_translations": {"length_ratios_of_translations": translation_plots.length_ratios},
    "filtered_translations": {"scores_of_translations": translation_plots.scores},
    "ablation_table": {"arms_of_the_ablation": translation_plots.arms},
}


def plots_of(store: Store, manifest: Manifest) -> dict[str, str]:
    """Kept in the store, since importing matplotlib would be most of a run that has nothing to do."""
    if manifest.asset not in PLOTS:
        return {}
    path, key = (
        store.folder / "plots" / f"{manifest.asset}.json",
        digest(hash_of_code(Code(("show/report",))), manifest.facts),
    )
    if (stored := read_sealed(path)) and stored["key"] == key:
        return dict(stored["images"])
    images = {
        name: render(draw, manifest.facts)
        for name, draw in PLOTS[manifest.asset].items()
        if name != "drift" or manifest.facts.get("_drifts")
    }
    write_sealed(path, {"key": key, "images": images})
    return images


def render(draw: Draw, facts: Facts) -> str:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    image = io.BytesIO()
    with rc_context(_STYLE):
        figure = Figure((5.6, 2.8), dpi=110, layout="constrained")
        draw(figure, facts)
        figure.savefig(image, format="png", metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
