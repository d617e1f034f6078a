"""Plots, as PNG data URLs that both the report and Dagster's Markdown can show."""

from __future__ import annotations

import base64
import io
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic_core import from_json, to_json

from zxell_assets.store.manifests import Facts, Manifest

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LENGTH_BINS = np.geomspace(10, 1e6, 51)
RATIO_BINS = np.linspace(0, 1.1, 45)
_MOST_LANGUAGES = 8

Draw = Callable[["Axes", Facts], None]


def _histograms(axes: Axes, counts: Mapping[str, Sequence[int]], bins: Any) -> None:
    for lang in sorted(sorted(counts, key=lambda lang: -sum(counts[lang]))[:_MOST_LANGUAGES]):
        axes.stairs(100 * np.array(counts[lang]) / max(1, sum(counts[lang])), bins, label=lang, linewidth=1.5)
    axes.set_ylabel("% of articles")


def _lengths(axes: Axes, facts: Facts) -> None:
    _histograms(axes, facts["_lengths"], np.log10(LENGTH_BINS))
    axes.set_xticks(range(1, 7), ["10 B", "100 B", "1 kB", "10 kB", "100 kB", "1 MB"])


def _compression(axes: Axes, facts: Facts) -> None:
    _histograms(axes, facts["_ratios"], RATIO_BINS)
    axes.axvline(facts["_ratio_limit"], color="firebrick", linestyle="--", label="limit for long articles")
    axes.set_xlabel("zlib ratio, in a sample")


def _timeline(axes: Axes, facts: Facts) -> None:
    languages = facts["languages"][:_MOST_LANGUAGES]
    for place, language in enumerate(languages):
        if months := facts["_months"].get(language["lang"]):
            counts = np.array(list(months.values()))
            heights = 0.8 * np.sqrt(counts / counts.max())
            axes.bar(np.array(list(months), "M8[D]"), heights, 31, -place, align="edge", color="steelblue")
        for split, colour in (("val", "darkorange"), ("test", "firebrick")):
            if start := language[f"{split}_from"]:
                label = f"{split} starts" if not place else None
                axes.vlines(np.array([start], "M8[D]"), -place, 0.9 - place, colour, label=label)
    axes.set_yticks(0.4 - np.arange(len(languages)), [language["lang"] for language in languages])


PLOTS: dict[str, dict[str, Draw]] = {
    "cleaned_articles": {"article_lengths": _lengths},
    "split_boundaries": {"articles_by_month": _timeline},
    "shard_index": {"compression": _compression},
}


def plots_of(manifest: Manifest) -> dict[str, str]:
    return {name: _render(draw, to_json(manifest.facts)) for name, draw in PLOTS.get(manifest.asset, {}).items()}


@lru_cache(maxsize=8)
def _render(draw: Draw, facts: bytes) -> str:
    from matplotlib.figure import Figure

    figure = Figure((6.4, 2.8), dpi=100)
    figure.subplots_adjust(left=0.09, right=0.98, top=0.97, bottom=0.17)
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    draw(axes, from_json(facts))
    if axes.get_legend_handles_labels()[0]:
        axes.legend(frameon=False, loc="upper left")
    image = io.BytesIO()
    figure.savefig(image, format="png")
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
