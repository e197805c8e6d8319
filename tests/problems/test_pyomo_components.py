"""Pyomo's variables and parameters in `predicted` and `known_costs`."""

import numpy as np
import pyomo.environ as pyo
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from optgap import ConvexProgram, IntegerProgram


def battery():
    """It can buy one unit and sell it later. Its integer indices look like positions."""
    m = pyo.ConcreteModel()
    m.sell, m.buy = pyo.Var(range(3), bounds=(0, 1)), pyo.Var(range(3), bounds=(0, 1))
    m.price = pyo.Param(range(3), mutable=True)
    m.fee = pyo.Param(initialize=0.5, mutable=True)
    m.level = pyo.Constraint(
        range(3), rule=lambda m, t: (0, sum(m.buy[s] - m.sell[s] for s in range(t + 1)), 1)
    )
    m.trade = pyo.Expression(range(3), rule=lambda m, t: m.price[t] * (m.sell[t] - m.buy[t]))
    m.gain = pyo.Objective(expr=sum(m.trade[t] - m.fee * m.buy[t] for t in range(3)), sense=-1)
    return m


@pytest.mark.parametrize(
    "given",
    [
        lambda m: m.buy,
        lambda m: [m.buy],
        lambda m: m.buy[:],
        lambda m: m.buy.values(),
        lambda m: [m.buy[2], "buy[0]", m.buy[1]],
        lambda m: pyo.Reference(m.buy[:]),
        lambda m: "buy[*]",
    ],
)
def test_components_stand_for_their_members(given):
    m = battery()
    known = pyo.ComponentMap([(m.sell, 4), (m.sell[2], m.fee)])
    problem = ConvexProgram.from_pyomo(m, predicted=given(m), known_costs=known)
    assert problem.cost_names == ("buy[0]", "buy[1]", "buy[2]")
    assert_array_equal(-problem.known, [4, 4, 0.5, 0, 0, 0])


def test_a_fixed_member_has_no_cost():
    m = battery()
    m.buy[1].fix(0)
    problem = ConvexProgram.from_pyomo(m, predicted=m.buy, known_costs={m.sell: 1})
    assert problem.cost_names == ("buy[0]", "buy[2]")


@pytest.mark.parametrize("program", [ConvexProgram, IntegerProgram])
def test_prices_as_parameters_give_pyomos_own_objective(program):
    m, prices = battery(), np.array([[1, 5, 2], [3, 3.2, 3.4]])
    problem = program.from_pyomo(m, predicted=m.price)
    assert problem.cost_names == ("price[0]", "price[1]", "price[2]")
    decisions = problem.decide(prices)
    assert_allclose(decisions, [[0, 1, 0, 1, 0, 0], np.zeros(6)], atol=1e-9)
    m.price.store_values(dict(enumerate(prices[0])))
    for name, value in zip(problem.variable_names, decisions[0], strict=True):
        m.find_component(name).value = value
    assert problem.objective(decisions, prices)[0] == pytest.approx(pyo.value(m.gain))


def test_a_single_parameter_beside_a_quadratic_term():
    m = pyo.ConcreteModel()
    m.x, m.price = pyo.Var(), pyo.Param(mutable=True, initialize=99)
    m.gain = pyo.Objective(expr=(3 * m.price - 1) * m.x - m.x**2, sense=-1)
    assert_allclose(ConvexProgram.from_pyomo(m, predicted=m.price).decide([[3]]), [[4]])


def with_part(m, part):
    m.extra = part
    return m.price


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (lambda m: with_part(m, pyo.Constraint(expr=m.buy[0] <= m.price[1])), "restricts 'extra'"),
        (lambda m: with_part(m, pyo.Var(bounds=(0, m.fee))) and m.fee, "restricts 'extra'"),
        (lambda m: with_part(m, pyo.Param(initialize=1)) and m.extra, "mutable=True"),
        (lambda m: with_part(m, pyo.Param(mutable=True)) and m.extra, "multiply no variable"),
        (lambda m: m.gain.set_value(m.price[0] ** 2 * m.buy[0]) or m.price, "times a linear"),
        (lambda m: m.fee, "not predicted and has no value"),
        (lambda m: [m.price, m.buy], "not both"),
        (lambda m: m.level, "neither a Var nor a Param"),
        (lambda m: battery().buy, "another model"),
    ],
)
def test_what_cannot_be_predicted_is_refused(given, cause):
    m = battery()
    with pytest.raises(ValueError, match=cause):
        ConvexProgram.from_pyomo(m, predicted=given(m))
