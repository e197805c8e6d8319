import math

import numpy as np
import pytest

from optgap.guarantees import ProperLoss, is_proper

EPS = np.r_[0.001, 0.02, np.linspace(0.1, 0.9, 9), 0.4999, 0.77, 0.99, 1]
CLOSE = {"abs": 1e-6, "rel": 1e-6}
PAIRS = {
    "log": (ProperLoss.log(), lambda p: -p * np.log(p) - (1 - p) * np.log(1 - p)),
    "squared": (ProperLoss.squared(), lambda p: p * (1 - p)),
    "exponential": (ProperLoss.exponential(), lambda p: 2 * np.sqrt(p * (1 - p))),
    "1.5": (ProperLoss.polynomial(1.5), lambda p: 0.5**1.5 - abs(p - 0.5) ** 1.5),
    "3": (ProperLoss.polynomial(3), lambda p: 0.5**3 - abs(p - 0.5) ** 3),
    "scalar log": (ProperLoss.log(), lambda p: -p * math.log(p) - (1 - p) * math.log(1 - p)),
}


@pytest.mark.parametrize("name", PAIRS)
def test_the_numerical_route_matches_the_closed_forms(name):
    closed, bare = PAIRS[name][0], ProperLoss(PAIRS[name][1])
    points = np.r_[0, 1e-9, 1e-4, 0.3, 0.5, 0.5 + 1e-7, 0.501, 0.9, 1 - 1e-6, 1]
    grid = points[:, None], points
    assert bare.regret(*grid) == pytest.approx(closed.regret(*grid), **CLOSE)
    for method in ("modulus", "envelope", "order"):
        assert getattr(bare, method)(EPS) == pytest.approx(getattr(closed, method)(EPS), **CLOSE)
    levels = [0, 1e-6, 0.01, 0.29, 5]
    assert bare.inverse_envelope(levels) == pytest.approx(closed.inverse_envelope(levels), **CLOSE)
    if name != "scalar log":
        assert bare.polynomial_bounds(0.7) == pytest.approx(closed.polynomial_bounds(0.7), **CLOSE)


def test_an_estimate_within_rounding_of_an_end():
    closed, bare = PAIRS["3"][0], ProperLoss(PAIRS["3"][1])
    estimates = [1e-300, 1e-17, 1e-12, 1 - 1e-12, 1 - 1e-16]
    assert bare.regret(0.3, estimates) == pytest.approx(closed.regret(0.3, estimates), **CLOSE)


def test_known_answers():
    log = ProperLoss.log()
    assert log.regret(0.1, 0.5) == pytest.approx(0.1 * math.log(0.2) + 0.9 * math.log(1.8))
    assert log.loss([0, 1], 0.2) == pytest.approx(-np.log([0.8, 0.2]))
    assert log.modulus([0.5, 0.8]) == pytest.approx([0.130812, 0.368064], abs=1e-6)
    assert log.polynomial_bounds(0.7) == pytest.approx((2.244914, 2, 0.602295, 0.551914), abs=1e-6)
    assert (log.order(1), log.regret(0.5, 0), log.regret(0, 0)) == (np.inf, np.inf, 0)
    assert ProperLoss.exponential().order(0.6) == pytest.approx(2.25)
    assert ProperLoss.squared().distance_bound(0.01) == pytest.approx(math.sqrt(0.02))


def test_the_envelope_of_a_modulus_that_is_not_convex():
    loss, x = ProperLoss.polynomial(1.5), np.linspace(0, 1, 100_001)
    delta = (2**-1.5 + abs(0.5 - x) ** 1.5) / 2 - ((1 - x) / 2) ** 1.5
    # The envelope ends in the steepest chord to the last point.
    steepest = ((delta[-1] - delta[:-1]) / (1 - x[:-1])).max()
    assert loss.envelope(0.9) == pytest.approx(delta[-1] - 0.1 * steepest, abs=1e-9)
    assert (loss.modulus(0.9), loss.envelope(0.9)) == pytest.approx((0.292087, 0.290135), abs=1e-6)
    assert loss.polynomial_bounds(1).lower_order == pytest.approx(1.794, abs=1e-3)


def test_a_bayes_risk_with_a_kink_is_not_strictly_proper():
    loss = ProperLoss(lambda p: np.minimum(p, 1 - p))
    assert loss.modulus(EPS) == pytest.approx(np.maximum(EPS - 0.5, 0), abs=1e-9)
    assert loss.regret(0.2, [0, 0.49999, 0.50001]) == pytest.approx([0, 0, 0.6], abs=1e-6)
    assert loss.distance_bound([0, 0.2]) == pytest.approx([0.5, 0.6])
    assert not loss.strictly_proper
    with pytest.raises(ValueError, match="strictly proper"):
        loss.order(0.7)


def test_an_asymmetric_bayes_risk():
    loss = ProperLoss(lambda p: p - p**3)
    assert loss.modulus(EPS) == pytest.approx(3 * EPS**3 / 8, abs=1e-12)
    assert loss.order(EPS) == pytest.approx(3, **CLOSE)
    assert loss.classification_bound(loss.regret(0, 0.51)) == 1


@pytest.mark.parametrize("name", ["log", "squared", "exponential", "1.5", "3", "asymmetric"])
def test_no_estimate_breaks_a_regret_bound(name):
    loss = PAIRS[name][0] if name in PAIRS else ProperLoss(lambda p: p - p**3)
    rng = np.random.default_rng(0)
    eta = rng.random((60, 3))
    estimate = np.clip(
        eta + rng.normal(size=eta.shape) * rng.random((60, 1)) / 2, 0.01, 0.99
    ).round(2)
    regret = loss.regret(eta, estimate).mean(axis=1)
    assert (abs(eta - estimate).mean(axis=1) <= loss.distance_bound(regret) + 1e-9).all()

    def excess(cost):
        return (abs(eta - cost) * ((eta > cost) != (estimate > cost))).mean(axis=1)

    assert (2 * excess(0.5) <= loss.classification_bound(regret) + 1e-9).all()
    assert (excess(0.2) <= loss.cost_sensitive_bound(regret, 0.2) + 1e-9).all()

    def auc(truth, scores):
        wins = (1 + np.sign(scores[:, None] - scores)) / 2
        return truth @ wins @ (1 - truth) / truth.sum() / (1 - truth).sum()

    for truth, scores, level in list(zip(eta, estimate, regret, strict=True))[:6]:
        assert auc(truth, truth) - auc(truth, scores) <= loss.ranking_bound(level, truth.mean())


def test_the_classification_bound_is_attained():
    loss = ProperLoss.log()
    assert loss.classification_bound(loss.regret(0.9, 0.5)) == pytest.approx(0.8)


def test_properness():
    assert is_proper(lambda q: -math.log(q), lambda q: -math.log(1 - q))
    assert is_proper(lambda q: (1 - q) ** 2, lambda q: q**2)
    assert is_proper(lambda q: np.sqrt((1 - q) / q), lambda q: np.sqrt(q / (1 - q)))
    assert is_proper(lambda q: 0.7 * (q <= 0.3), lambda q: 0.3 * (q > 0.3))
    assert not is_proper(lambda q: 1 - q, lambda q: q)
    assert not is_proper(lambda q: 1.01 * (1 - q) ** 2, lambda q: q**2)
    assert not is_proper(lambda q: -((1 - q) ** 2), lambda q: -(q**2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ProperLoss(lambda p: max(p, 1 - p)), "must be concave"),
        (lambda: ProperLoss(lambda p: math.log(p - 0.2)), "must be finite"),
        (lambda: ProperLoss(np.log), "must be finite"),
        (lambda: ProperLoss(math.log), "must be finite"),
        (lambda: ProperLoss("log"), "must be a function"),
        (lambda: ProperLoss.polynomial(1), "alpha"),
        (lambda: ProperLoss.log().regret(1.2, 0.5), "eta must lie in"),
        (lambda: ProperLoss.log().order(0), "t must lie in"),
        (lambda: ProperLoss.log().ranking_bound(0.1, 1), "positive_rate"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
