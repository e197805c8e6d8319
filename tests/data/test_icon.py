import numpy as np
import pytest
from scipy.optimize import LinearConstraint, linprog, milp

from optgap.data import icon


def test_the_price_file_and_the_published_knapsack_agree():
    knapsack, (features, prices, days) = icon.knapsack(), icon.prices()
    assert (features.shape, prices.shape) == ((789, 48, 7), (789, 48))
    assert (str(days[0]), str(days[-1]), prices[0, 0]) == ("2011-11-01", "2013-12-31", 54.32)
    np.testing.assert_allclose(features[:100], knapsack.features[:100, :, :7])
    assert np.corrcoef((prices * knapsack.weights).ravel(), knapsack.values.ravel())[0, 1] > 0.9


def test_the_battery_fills_when_power_is_cheap_and_empties_when_it_is_dear():
    model = icon.battery()
    linear = model["cost_map"] @ np.repeat([10.0, 100.0], 24)
    best = linprog(-linear, model["A_ub"], model["b_ub"], bounds=model["bounds"])
    assert -best.fun == pytest.approx(100 * 2 * 0.95 - 10 * 2 / 0.95)


def test_at_a_flat_price_a_schedule_pays_for_its_tasks_energy():
    model = icon.schedule(1)
    rows = [
        LinearConstraint(model["A_ub"], ub=model["b_ub"]),
        LinearConstraint(model["A_eq"], model["b_eq"], model["b_eq"]),
    ]
    best = milp(model["cost_map"].sum(axis=1), constraints=rows, integrality=1, bounds=(0, 1))
    tasks = np.loadtxt((icon.FOLDER / "schedule1.txt").read_text().splitlines()[10::2])
    assert best.fun == pytest.approx(tasks[:, 1] @ tasks[:, 4] / 2)
    assert model["cost_map"].shape == (411, 48)
    assert [len(icon.schedule(number)["b_eq"]) for number in (2, 3)] == [15, 20]
