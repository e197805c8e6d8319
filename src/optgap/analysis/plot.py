"""A figure with its numbers and its caption, and how the three are saved."""

import importlib
from dataclasses import dataclass

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from optgap.analysis.results import Results
from optgap.analysis.style import RC
from optgap.files import whole


@dataclass(frozen=True)
class Plot:
    figure: Figure
    numbers: pd.DataFrame
    caption: str


def save(module: str, name: str, results: Results) -> None:
    """Write the module's figure as .pdf, .png, .csv (its numbers) and .txt (its caption)."""
    draw = getattr(importlib.import_module(module), name)
    stem = results.root / "figures" / name
    with matplotlib.rc_context(RC):
        plot: Plot = draw(results)
        for suffix in (".pdf", ".png"):
            with whole(stem.with_suffix(suffix)) as draft:
                plot.figure.savefig(draft)
    with whole(stem.with_suffix(".csv")) as draft:
        plot.numbers.to_csv(draft, index=False)
    with whole(stem.with_suffix(".txt")) as draft:
        draft.write_text(plot.caption + "\n", encoding="utf-8")
