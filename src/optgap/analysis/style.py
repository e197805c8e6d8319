"""How figures, numbers and settings look, the same everywhere."""

import math
from typing import Any

import numpy as np
import pandas as pd

RC: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "0.92",
    "legend.frameon": False,
    "lines.markersize": 4,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 200,
    "savefig.bbox": "tight",
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a user's $ is a dollar sign
}


def shown(value: Any) -> str:
    if isinstance(value, bool | np.bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value)


def cell(value: Any) -> str:
    """For a table that people read: four digits of a number, and nothing for a missing value."""
    if pd.isna(value):
        return ""
    if isinstance(value, bool) or not isinstance(value, int | float | np.number):
        return shown(value)
    return f"{value:,.0f}" if 1000 <= abs(float(value)) < 1e12 else f"{value:.4g}"


def described(setting: dict[str, Any]) -> str:
    """Keys with their values. A key that does not apply has an empty cell, and is left out."""
    applies = {k: v for k, v in setting.items() if not (isinstance(v, float) and math.isnan(v))}
    return ", ".join(f"{key} = {shown(value)}" for key, value in applies.items())


def effect_in_words(estimate: float, low: float, high: float, *, signed: bool) -> str:
    form = "+,.1%" if signed else ".1%"
    if math.isnan(estimate):
        return ""
    if math.isnan(low + high):
        return format(estimate, form)
    return f"{estimate:{form}} [{low:{form}}, {high:{form}}]"
