"""Intervals keep their stated error rate, and the advice follows them."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

from optgap.analysis.looks import Looks
from optgap.analysis.paired import compare, excess_interval, mean_interval
from optgap.studies.own_problem.advice import Advice
from optgap.studies.own_problem.standings import BACKTEST_BLOCK_WORTH, Standings

OWN = {
    "near": {"estimator": "mine:make", "label": "Neighbours"},
    "lasso": {"base": "spo_plus", "params": {"penalty": "l1"}},
}


def advice(shifts, optimum=5000.0, **facts):
    """Fifty rows, on which each method's gap is a shared one plus its shift."""
    shared = np.random.default_rng(0).exponential(size=50)
    gaps = pd.DataFrame({method: shared / shared.mean() + shifts[method] for method in shifts})
    facts = {"sense": "max", "looks_ordered": False} | facts
    return Advice(Standings(gaps, True, optimum, OWN), Looks(OWN), facts)


def test_independent_rows_give_the_paired_t_interval():
    rng = np.random.default_rng(0)
    gaps = pd.DataFrame(rng.exponential([1, 2, 3], (40, 3)), columns=["ls", "mean", "huber"])
    last = compare(gaps, in_time=False).iloc[-1]
    expected = stats.ttest_rel(gaps[last["method"]], gaps["ls"]).confidence_interval(1 - 0.05 / 3)
    assert (last["excess_low"], last["excess_high"]) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("memory", [0, 0.5, 0.9])
def test_intervals_cover_autocorrelated_rows(memory):
    noise = np.random.default_rng(0).normal(size=(1000, 300))
    series = signal.lfilter([1], [1, -memory], noise)[:, 100:]

    def coverage(in_time):
        intervals = [mean_interval(values, in_time=in_time) for values in series]
        return np.mean([low <= 0 <= high for _, low, high in intervals])

    assert 0.92 <= coverage(in_time=True) <= 0.98
    assert (coverage(in_time=False) < 0.8) == (memory > 0)


def test_equally_good_methods_are_seldom_told_apart():
    rng = np.random.default_rng(0)
    trials = [pd.DataFrame(rng.exponential(size=(60, 5))) for _ in range(300)]
    alarms = [compare(gaps, in_time=False)["clearly_worse"].any() for gaps in trials]
    assert np.mean(alarms) <= 0.07


@pytest.mark.parametrize(("memory", "least"), [(0, 0.92), (0.5, 0.9), (0.8, 0.88)])
def test_the_gain_is_covered_when_skewed_gaps_come_in_spells(memory, least):
    rng = np.random.default_rng(1)
    noise = signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=(500, 340)))
    spells, gain = np.exp(noise[:, 100:]), 0.5 * np.exp(0.5)
    trials = spells[:, :, None] * rng.exponential([1, 1.5], (*spells.shape, 2))
    units = {"in_time": True, "block_worth": BACKTEST_BLOCK_WORTH}
    ends = np.array([excess_interval(pd.DataFrame(gaps), 1, 0, **units) for gaps in trials])
    assert np.mean((ends[:, 1] <= gain) & (gain <= ends[:, 2])) >= least
    assert np.mean(ends[:, 1] > gain) <= 0.025  # a gain is seldom overstated


@pytest.mark.parametrize(
    ("shifts", "words", "winner"),
    [
        ({"ls": 5, "spo_plus": 0, "mean": 9}, "use SPO+. It clearly beats the mean", "spo_plus"),
        ({"ls": 1e-12, "spo_plus": 0, "mean": 9}, "difference between least squares and", "ls"),
        ({"mean": 1e-12, "ls": 0}, "the features bring no clear gain", "mean"),
        ({"ls": 0}, "only least squares was tried", "ls"),
        ({"near": 0, "ls": 1}, "use Neighbours.", "near"),
        ({"near": 0, "lasso": 1e-12, "ls": 1}, "between Neighbours and lasso", "lasso"),
    ],
)
def test_the_advice_and_the_winner(shifts, words, winner):
    assert words in advice(shifts).recommendation()
    assert advice(shifts).standings.winner == winner


@pytest.mark.parametrize(
    ("shifts", "answer"),
    [
        ({"ls": 2, "spo_plus": 0}, "Yes for SPO+: its gain over least squares"),
        ({"ls": 0, "lasso": 2, "random_forest": 9}, "No for lasso: its gain over least squares"),
        ({"ls": 0, "spo_plus": 0}, "Not clearly for SPO+"),
        ({"random_forest": 2, "spo_plus": 0}, "Not known for SPO+"),
    ],
)
def test_decision_aware_training_is_held_against_the_same_model(shifts, answer):
    assert advice(shifts).findings()[-1].text.startswith(answer)


@pytest.mark.parametrize(
    ("sense", "optimum", "total", "share"),
    [("max", 500, 450, 0.9), ("min", 450, 500, 0.9), ("min", -500, -450, 0.9)],
)
def test_money(sense, optimum, total, share):
    totals = advice({"ls": 0, "mean": 3, "last": 2}, optimum).standings.totals(sense)
    assert list(totals.iloc[0, :3]) == pytest.approx([total, share, 100])
