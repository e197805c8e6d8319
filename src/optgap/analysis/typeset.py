"""Tables for a manuscript, in LaTeX and Markdown. Whatever a cell holds comes out as text."""

import re
from collections.abc import Callable

import pandas as pd

from optgap.analysis.estimates import BAND
from optgap.analysis.style import cell

LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    # After the \\ that ends a row, LaTeX would take [ or * for an argument.
    | {sign: f"{{{sign}}}" for sign in "[*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"λ": r"$\lambda$", "±": r"$\pm$"}
)
MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$]")


def for_readers(
    summary: pd.DataFrame, keys: list[str], quantity: str, *, band: str = "95% interval"
) -> pd.DataFrame:
    """A summary's keys that vary, its methods, and its estimates under their quantity's name."""
    varying = [key for key in keys if summary[key].nunique(dropna=False) > 1]
    names = dict(zip(BAND, (quantity, f"{band}: low", "high"), strict=True))
    named = [column for column in ("method", "variant") if column in summary]
    return summary[[*varying, *named, *BAND]].rename(columns=names)


def latex(table: pd.DataFrame) -> str:
    """A `tabular` for the package booktabs."""
    header, *rows = (" & ".join(row) + r" \\" for row in _cells(table, _in_latex))
    alignment = "".join("r" if numeric else "l" for numeric in _numeric(table))
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"]) + "\n"


def markdown(table: pd.DataFrame) -> str:
    header, *rows = _cells(table, lambda text: MARKDOWN.sub(r"\\\g<0>", text))
    alignment = ["---:" if numeric else "---" for numeric in _numeric(table)]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, alignment, *rows])


def _in_latex(text: str) -> str:
    return text.translate(LATEX)


def _cells(table: pd.DataFrame, escape: Callable[[str], str]) -> list[list[str]]:
    rows = [table.columns, *table.itertuples(index=False)]
    return [[escape(" ".join(cell(value).split())) for value in row] for row in rows]


def _numeric(table: pd.DataFrame) -> list[bool]:
    return [dtype.kind in "iuf" for dtype in table.dtypes]
