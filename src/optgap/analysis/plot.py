"""A figure with its numbers, caption and findings, and how they are saved."""

import importlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from optgap.analysis.results import Results
from optgap.analysis.style import RC, cell
from optgap.analysis.typeset import latex, markdown
from optgap.files import whole


@dataclass(frozen=True)
class Finding:
    """An answer that the page opens with, and that a run prints at its end."""

    heading: str
    text: str
    warnings: Sequence[str] = ()
    table: pd.DataFrame | None = None


@dataclass(frozen=True)
class Plot:
    """What a study's figure function returns.

    Attributes
    ----------
    numbers
        The values that are drawn.
    summary
        The table to typeset, if that is not `numbers`. Its column `method` gets their labels.
    notes
        Tables about the data for the page to show, if the run made them: {table: heading}.
    """

    figure: Figure
    numbers: pd.DataFrame
    caption: str
    summary: pd.DataFrame | None = None
    findings: Sequence[Finding] = ()
    notes: Mapping[str, str] = field(default_factory=dict)


def save(module: str, name: str, results: Results) -> None:
    """Draw the module's figure of this name, and write each of its files in `figures/`."""
    draw = getattr(importlib.import_module(module), name)
    stem = results.root / "figures" / name
    with matplotlib.rc_context(RC):
        plot: Plot = draw(results)
        for suffix in (".pdf", ".png"):
            with whole(stem.with_suffix(suffix)) as draft:
                plot.figure.savefig(draft)
    summary = _labelled(plot.numbers if plot.summary is None else plot.summary, results)
    for_page = {
        "findings": [_as_json(finding, results) for finding in plot.findings],
        "notes": {table: heading for table, heading in plot.notes.items() if results.has(table)},
    }
    texts = {
        ".csv": plot.numbers.to_csv(index=False, lineterminator="\n"),
        ".txt": plot.caption + "\n",
        ".tex": latex(summary),
        ".md": markdown(summary),
        ".json": json.dumps(for_page, indent=2) + "\n",
    }
    for suffix, text in texts.items():
        with whole(stem.with_suffix(suffix)) as draft:
            draft.write_text(text, encoding="utf-8")


def _labelled(table: pd.DataFrame, results: Results) -> pd.DataFrame:
    if "method" not in table:
        return table
    return table.assign(method=[results.looks[method].label for method in table["method"]])


def _as_json(finding: Finding, results: Results) -> dict[str, Any]:
    """Its table becomes rows of text, the header first, which can be printed without pandas."""
    rows = []
    if finding.table is not None:
        table = _labelled(finding.table, results)
        rows = [[*map(cell, row)] for row in [table.columns, *table.itertuples(index=False)]]
    return vars(finding) | {"warnings": list(finding.warnings), "table": rows}
