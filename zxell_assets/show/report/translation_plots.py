"""Plots of the translation branch and of the ablations."""

from typing import TYPE_CHECKING

import numpy as np

from zxell_assets.store.manifests import Facts

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def length_ratios(figure: Figure, facts: Facts) -> None:
    axes = figure.subplots()
    for row in facts["length_ratios"]:
        shares = 100 * np.array(facts["_ratios"][row["bucket"]]) / row["documents"]
        axes.stairs(shares, facts["_ratio_bins"], label=row["bucket"], linewidth=1.5)
    axes.set(xlabel="bytes of the translation over bytes of its source", ylabel="% of the bucket")
    if facts["length_ratios"]:
        axes.legend(loc="upper left")


def scores(figure: Figure, facts: Facts) -> None:
    if not facts["_thresholds"]:
        figure.text(0.5, 0.5, "The translations are not scored.", ha="center")
        return
    axes = figure.subplots()
    axes.stairs(*facts["_scores"], fill=True, color="lightsteelblue")
    for row, threshold, colour in zip(facts["splits"][1:], facts["_thresholds"], ("C2", "C1", "C3"), strict=True):
        axes.axvline(threshold, color=colour, linestyle="--", label=row["split"])
    axes.set(xlabel="score", ylabel="documents")
    axes.legend(loc="upper left")


def arms(figure: Figure, facts: Facts) -> None:
    axes, names = figure.subplots(), [row["arm"] for row in facts["ablations"]]
    for place, name in enumerate(names):
        bits = facts["_bits"][name]
        axes.plot(bits, [-place] * len(bits), "o", color="C0", alpha=0.6)
        axes.plot(np.mean(bits), -place, "|", color="black", markersize=18)
    axes.set_yticks(-np.arange(len(names)), names)
    axes.set_xlabel(f"bits per byte on {facts['_measured_on']}, lower is better (a dot a seed; a bar for the mean)")
    axes.set_ylim(0.5 - len(names), 0.5)
