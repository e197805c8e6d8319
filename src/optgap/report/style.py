"""How methods and settings look, the same in every figure."""

import math
from typing import Any, NamedTuple

import numpy as np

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


class Look(NamedTuple):
    label: str
    colour: str
    marker: str


# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
METHODS = {
    "ls": Look("Least squares", "#0072B2", "o"),
    "spo_plus": Look("SPO+", "#D55E00", "s"),
    "reg": Look("Regularized gap", "#009E73", "^"),
    "absolute": Look("Absolute loss", "#CC79A7", "D"),
    "huber": Look("Huber loss", "#E69F00", "v"),
    "random_forest": Look("Random forest", "#56B4E9", "P"),
    "mean": Look("Mean cost", "#555555", "X"),
}


def look_of(method: str) -> Look:
    return METHODS.get(method, Look(method, "#000000", "*"))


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
