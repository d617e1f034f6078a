"""A run's log as a picture."""

from io import BytesIO

from zxell_model.runs import LogLine, perplexities_in

# More would be a blur, and slow to draw.
MOST_POINTS = 1000
MOST_LANGUAGES = 10


def draw_curves(log: list[LogLine]) -> bytes:
    """A PNG of the train loss and of each language's val perplexity."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, NullFormatter

    figure = Figure(figsize=(9, 3.3), layout="constrained")
    loss, perplexity = figure.subplots(1, 2)
    steps = [line for line in log if "loss" in line]
    steps = steps[:: -(len(steps) // MOST_POINTS + 1)]
    loss.plot([line["step"] for line in steps], [line["loss"] for line in steps], ".-", markersize=2, linewidth=1)
    evaluations = [line for line in log if "eval" in line]
    # An untrained model's perplexity would squeeze the rest against the axis.
    evaluations = evaluations[1:] if len(evaluations) > 2 else evaluations
    for name in list(perplexities_in(evaluations[-1]))[: MOST_LANGUAGES + 1] if evaluations else []:
        points = [(line["step"], line[name]) for line in evaluations if name in line]
        style = {"color": "black", "linestyle": "--"} if name == "all" else {}
        perplexity.plot(*zip(*points, strict=True), marker=".", label=name.replace("$", r"\$"), **style)
    if evaluations:
        perplexity.set_yscale("log")
        perplexity.yaxis.set(major_locator=LogLocator(subs=(1, 2, 3, 5, 7)), minor_formatter=NullFormatter())
        perplexity.yaxis.set_major_formatter("{x:,g}")
        perplexity.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    for axes, title in [(loss, "Train loss"), (perplexity, "Val perplexity")]:
        axes.set(title=title, xlabel="step")
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    picture = BytesIO()
    figure.savefig(picture, format="png", dpi=90, metadata={"Software": None})
    return picture.getvalue()
