"""Intervals keep their stated error rate, and the advice follows them."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

from optgap.analysis.paired import compare, mean_interval
from optgap.studies.figures.custom import recommend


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


@pytest.mark.parametrize(
    ("shifts", "advice"),
    [
        ({"ls": 5, "spo_plus": 0, "mean": 9}, "use SPO+. It clearly beats least squares and the"),
        ({"ls": 0, "spo_plus": 1e-12, "mean": 9}, "no clear difference between least squares and"),
        ({"mean": 0, "ls": 0}, "the features bring no clear gain"),
        ({"ls": 0}, "only least squares was tried"),
    ],
)
def test_advice(shifts, advice):
    shared = np.random.default_rng(0).exponential(size=50)
    gaps = pd.DataFrame({method: shared + shift for method, shift in shifts.items()})
    assert advice in recommend(compare(gaps, in_time=True, rounding=1e-9))
