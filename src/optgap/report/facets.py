"""Curves with bands, in one panel per combination of whatever was swept."""

import itertools
import math
from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from optgap.report.style import METHODS, look_of, shown

MAX_COLUMNS = 5
PANEL_INCHES = (2.3, 2.4)
MAX_PANELS = 100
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
    across = table[varying[-1]].nunique() if len(varying) > 1 else len(groups)
    n_panels = min(len(groups), MAX_PANELS)
    columns = min(across if across > 1 else n_panels, MAX_COLUMNS)
    rows = math.ceil(n_panels / columns)
    height = PANEL_INCHES[1] + 0.15 * max(len(varying) - 1, 0)
    figure = Figure(figsize=(max(columns * PANEL_INCHES[0], 4.6), rows * height + 0.9))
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
    summary: pd.DataFrame, keys: list[str], x_label: str, y_label: str, titled: str | None = None
) -> Figure:
    """Plot a summary's `estimate`, `low` and `high` against n, one curve per method.

    A method with several settings has a curve for each value of the column `variant`.
    """
    figure, parts = panels(summary, [key for key in keys if key != "n"], titled=titled)
    for axes, part in parts:
        for style, curve in _curves(part):
            curve = curve.sort_values("n")
            axes.plot(curve["n"], curve["estimate"], **style)
            band = (curve["n"], curve["low"], curve["high"])
            if len(curve) > 1:
                axes.fill_between(*band, color=style["color"], alpha=0.16, linewidth=0)
            else:
                axes.vlines(*band, color=style["color"], alpha=0.35, linewidth=5)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.set_xlabel(x_label)
        if axes.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            axes.set_ylabel(y_label)
    first = parts[0][0]
    first.set_ylim(bottom=min(0, first.get_ylim()[0]))
    add_legend(figure)
    return figure


def add_legend(figure: Figure) -> None:
    """One legend under all panels."""
    entries = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    fits_one_line = sum(len(label) + 8 for label in entries) < 17 * figure.get_figwidth()
    columns = max(len(entries), 1) if fits_one_line else 1
    if entries:
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)


def _curves(part: pd.DataFrame) -> Iterator[tuple[dict, pd.DataFrame]]:
    for method in dict.fromkeys([*METHODS, *part["method"]]):
        look, rows = look_of(method), part[part["method"] == method]
        variants = rows.groupby("variant") if "variant" in rows else [("", rows)]
        for (variant, curve), dashes in zip(variants, itertools.cycle(DASHES)):
            label = f"{look.label} ({variant})" if variant else look.label
            style = {"label": label, "color": look.colour, "marker": look.marker, "ls": dashes}
            if len(curve):
                yield style, curve
