"""A figure with its numbers and its caption, and how the three are saved."""

import importlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from optgap.files import whole
from optgap.report.style import RC

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Results:
    """What a figure is drawn from: a run's folder, and the names of its study's grid keys."""

    root: Path
    keys: list[str]

    def table(self, name: str) -> pd.DataFrame:
        return read_table(self.root / "tables" / f"{name}.csv")


@dataclass(frozen=True)
class Plot:
    figure: "Figure"
    numbers: pd.DataFrame
    caption: str


def read_table(path: Path) -> pd.DataFrame:
    # Only an empty cell is missing: NA is a ticker, and none is a start.
    return pd.read_csv(path, keep_default_na=False, na_values=[""], low_memory=False)


def save(study: str, name: str, results: Results) -> None:
    """Write figures/<name> as .pdf, .png, .csv (its numbers) and .txt (its caption)."""
    import matplotlib  # slow, and the claims and the page do without it

    draw = getattr(importlib.import_module(f"optgap.report.figures.{study}"), name)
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
