"""Curves with bands, in one panel per combination of whatever was swept."""

import itertools
import math
import re
import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, NullLocator

from optgap.analysis.looks import Looks
from optgap.analysis.style import described, shown

MAX_COLUMNS = 5
PANEL_INCHES = (2.3, 2.4)
PAGE_INCHES = 7.0  # the text width of a journal, so that print does not shrink the letters
MAX_PANELS = 100
WIDE_RANGE = 30  # a ratio of values past which an axis is logarithmic
MAX_DECADES = 5
LABEL_WIDTH = 100
UNLABELLED = re.compile(r"_child\d+|_nolegend_")
MORE_MARKERS = "v<>pdh"
DASHES = ["-", "--", ":", "-.", (0, (6, 1, 1, 1, 1, 1)), (0, (8, 3))]


def panels(
    table: pd.DataFrame, keys: list[str], *, titled: str | None = None, share_y: bool = True
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """A panel, and its rows, for each combination of the keys that vary.

    The key `titled` runs along the rows of panels, and is named even if it does not vary. Past
    `MAX_PANELS`, the figure says that it shows only the first ones.
    """
    varying = [key for key in keys if key != titled and table[key].nunique(dropna=False) > 1]
    varying += [titled] if titled else []
    groups = list(table.groupby(varying, dropna=False)) if varying else []
    groups = groups or [((), table)]
    counts = [count for key in varying if (count := table[key].nunique(dropna=False)) > 1]
    across, n_panels = counts[-1] if counts else 1, min(len(groups), MAX_PANELS)
    columns = math.ceil(across / math.ceil(across / MAX_COLUMNS))
    rows = math.ceil(n_panels / columns)
    height = PANEL_INCHES[1] + 0.15 * max(len(varying) - 1, 0)
    figure = Figure(figsize=(max(columns * PANEL_INCHES[0], 4.6), rows * height + 0.4))
    if len(groups) > n_panels:
        figure.suptitle(f"The first {n_panels} of {len(groups)} panels. The table has them all.")
    grid = figure.subplots(rows, columns, sharey=share_y, squeeze=False).ravel()
    for axes in grid[n_panels:]:
        axes.remove()
    for axes, (values, _) in zip(grid[:n_panels], groups, strict=False):
        pairs = zip(varying, values, strict=False)
        axes.set_title("\n".join(f"{key} = {shown(value)}" for key, value in pairs))
    return figure, [(axes, part) for axes, (_, part) in zip(grid[:n_panels], groups, strict=False)]


def learning_curves(
    summary: pd.DataFrame,
    keys: list[str],
    x_label: str,
    y_label: str,
    *,
    looks: Looks,
    titled: str | None = None,
) -> Figure:
    """Plot a summary's `estimate`, `low` and `high` against n, one curve per method.

    A method with several settings has a curve for each value of the column `variant`. With one
    value of n, the methods stand side by side.
    """
    figure, parts = panels(summary, [key for key in keys if key != "n"], titled=titled)
    figure.set_figwidth(min(figure.get_figwidth(), PAGE_INCHES))
    sizes, styles = sorted(summary["n"].unique()), _styles(summary, looks)
    columns = parts[0][0].get_gridspec().ncols  # type: ignore[union-attr]
    for i, (axes, part) in enumerate(parts):
        curves = dict(list(_with_variant(part).sort_values("n").groupby(["method", "variant"])))
        for place, (name, style) in enumerate(styles.items()):
            if name in curves:
                x = curves[name]["n"] if len(sizes) > 1 else [place]
                draw_curve(axes, x, curves[name], style)
        _mark_sizes(axes, sizes, len(styles), crowded=columns > 3)
        if i + columns >= len(parts):
            axes.set_xlabel(x_label)
        if i % columns == 0:
            axes.set_ylabel(y_label)
    first, values = parts[0][0], summary[["estimate", "low"]].min(axis="columns")
    if values.min() > 0 and summary["estimate"].max() > WIDE_RANGE * summary["estimate"].min():
        log_y(first, summary)
    else:
        first.set_ylim(bottom=min(0, first.get_ylim()[0]))
    add_legend(figure)
    return figure


def draw_curve(axes: Axes, x: Any, curve: pd.DataFrame, style: dict[str, Any]) -> None:
    """Estimates in their band, or a lone one on its bar."""
    band = (x, curve["low"], curve["high"])
    if len(curve) > 1:
        axes.plot(x, curve["estimate"], **style)
        axes.fill_between(*band, color=style["color"], alpha=0.16, linewidth=0)
    else:
        style = style | {"ls": "none", "markersize": 6}
        axes.plot(x, curve["estimate"], **style)
        axes.vlines(*band, color=style["color"], alpha=0.3, linewidth=4)


def log_y(axes: Axes, shown_there: pd.DataFrame) -> None:
    """A logarithmic axis, unless one decade holds all. Values near zero get a linear stretch."""
    values = shown_there[["estimate", "low", "high"]]
    bottom, top = values.min(axis=None), max(values.max(axis=None), axes.dataLim.ymax)
    if bottom > top / 10:
        return
    if bottom > top / 10**MAX_DECADES:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1,) if top > 100 * bottom else (1, 2, 5)))
    elif top > 0:
        lowest = 10 ** math.ceil(math.log10(top) - MAX_DECADES)
        axes.set_yscale("symlog", linthresh=lowest)
        axes.set_ylim(-lowest / 3, 2 * top)
    # The usual labels are mathematical text, which the style turns off.
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter(NullFormatter())


def log_x(axes: Axes, ticks: list[float]) -> None:
    """A logarithmic axis that names these values, or an even choice of them."""
    axes.set_xscale("log")
    ticks = ticks[:: math.ceil(len(ticks) / 6)]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())


def add_legend(figure: Figure) -> None:
    """One legend under all panels."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
        # Matplotlib passes over a label that starts with _, as a user's may.
        labelled = {str(line.get_label()): line for line in axes.lines}
        entries |= {text: labelled[text] for text in labelled if not UNLABELLED.fullmatch(text)}
    entries = {textwrap.fill(label, LABEL_WIDTH): entries[label] for label in entries}
    if entries:
        widths = [min(len(label), LABEL_WIDTH) + 9 for label in entries]
        line = 16 * figure.get_figwidth()
        columns = len(entries) if sum(widths) < line else max(int(line / max(widths)), 1)
        rows = math.ceil(len(entries) / columns)
        columns = math.ceil(len(entries) / rows)
        figure.legend([*entries.values()], [*entries], loc="outside lower center", ncols=columns)
        # A long legend must not take its room from the panels.
        figure.set_figheight(figure.get_figheight() + 0.19 * (rows - 1))


def sample_note(summary: pd.DataFrame, keys: list[str]) -> str:
    """A caption's sentence on the number of instances, and on the keys that do not vary."""
    if summary.empty:
        return "No instance has a value."
    counts = " to ".join(map(str, sorted({summary["instances"].min(), summary["instances"].max()})))
    fixed = {key: summary[key].iloc[0] for key in keys if summary[key].nunique(False) == 1}
    return f"Instances per point: {counts}." + (f" Settings: {described(fixed)}." if fixed else "")


def _with_variant(summary: pd.DataFrame) -> pd.DataFrame:
    return summary if "variant" in summary else summary.assign(variant="")


def _styles(summary: pd.DataFrame, looks: Looks) -> dict[tuple[str, str], dict[str, Any]]:
    """By method and variant, so that a curve looks the same in every panel."""
    styles, summary = {}, _with_variant(summary)
    for method in looks.ordered(summary["method"]):
        look = looks[method]
        variants = summary.loc[summary["method"] == method, "variant"].unique()
        markers = itertools.cycle([look.marker, *MORE_MARKERS])
        for i, variant in enumerate(variants):
            styles[method, variant] = {
                "label": f"{look.label} ({variant})" if variant else look.label,
                "color": look.colour,
                "marker": next(markers),
                "ls": DASHES[i % len(DASHES)],
                "markerfacecolor": "white" if i % 2 else look.colour,
            }
    return styles


def _mark_sizes(axes: Axes, sizes: list[float], n_curves: int, *, crowded: bool) -> None:
    if len(sizes) == 1:
        axes.set_xticks([(n_curves - 1) / 2], [shown(sizes[0])])
        axes.set_xlim(-0.7, n_curves - 0.3)
        axes.grid(False, axis="x")
    elif sizes and sizes[-1] > WIDE_RANGE * sizes[0]:
        log_x(axes, sizes[::2] if crowded else sizes)
    elif len(sizes) <= 5 and len(set(np.diff(sizes))) <= 1:
        axes.set_xticks(sizes[::2] if crowded and len(sizes) > 3 else sizes)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(3 if crowded else 5, integer=True))
