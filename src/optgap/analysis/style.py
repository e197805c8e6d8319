"""How methods and settings look, the same in every figure."""

import math
from typing import Any

import numpy as np

from optgap.methods.method import METHODS as BUILT_IN
from optgap.methods.method import Look, method_named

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


# In the order of legends.
METHODS = sorted(BUILT_IN, key=lambda name: method_named(name).complexity)


def look_of(method: str) -> Look:
    return method_named(method).look if method in METHODS else Look(method, "#000000", "*")


def shown(value: Any) -> str:
    if isinstance(value, bool | np.bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value)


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
