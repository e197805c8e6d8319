"""The slides' proper losses: each one's Bayes risk H, its derivative, and its modulus."""

from typing import NamedTuple

import numpy as np
from scipy.special import entr, xlog1py

from optgap.arguments import Array
from optgap.guarantees.arguments import Function
from optgap.guarantees.modulus import ConvexModulus, Modulus


class ClosedForm(NamedTuple):
    bayes_risk: Function
    slope: Function
    modulus: Modulus


def log() -> ClosedForm:
    def delta(eps: Array) -> Array:
        # ln 2 - H((1 + eps) / 2), in one form that is accurate near 0 and one that is near 1.
        small = np.minimum(eps, 0.5)
        near_zero = small * np.arctanh(small) + np.log1p(-(small**2)) / 2
        return np.where(eps < 0.5, near_zero, (xlog1py(1 + eps, eps) + xlog1py(1 - eps, -eps)) / 2)

    return ClosedForm(
        lambda eta: entr(eta) - xlog1py(1 - eta, -eta),
        lambda eta: np.log1p(-eta) - np.log(eta),
        ConvexModulus(delta, order=lambda t: t * np.arctanh(t) / delta(t)),
    )


def exponential() -> ClosedForm:
    return ClosedForm(
        lambda eta: 2 * np.sqrt(eta * (1 - eta)),
        lambda eta: (1 - 2 * eta) / np.sqrt(eta * (1 - eta)),
        ConvexModulus(
            lambda eps: eps**2 / (1 + np.sqrt(1 - eps**2)),
            order=lambda t: 1 + 1 / np.sqrt(1 - t**2),
        ),
    )


def polynomial(alpha: float) -> ClosedForm:
    def bayes_risk(eta: Array) -> Array:
        return 0.5**alpha - np.abs(eta - 0.5) ** alpha

    def slope(eta: Array) -> Array:
        return -alpha * np.sign(eta - 0.5) * np.abs(eta - 0.5) ** (alpha - 1)

    # H bends least in the middle for alpha >= 2, and at the ends otherwise.
    modulus: Modulus
    if alpha >= 2:
        modulus = ConvexModulus(lambda eps: (eps / 2) ** alpha, lambda t: np.full(t.shape, alpha))
    else:
        modulus = Modulus(
            lambda eps: np.maximum(bayes_risk(eps / 2) - bayes_risk(eps) / 2, 0), noise=2e-16
        )
    return ClosedForm(bayes_risk, slope, modulus)
