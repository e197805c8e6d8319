"""The model of battery.lp in Pyomo, with the prices as a parameter."""

import pyomo.environ as pyo

SLOTS = 48
MWH_PER_SLOT = 0.5  # 1 MW for half an hour
CAPACITY = 2.0
EFFICIENCY = 0.95  # each way


def model():
    m = pyo.ConcreteModel()
    m.slots = pyo.RangeSet(0, SLOTS - 1)
    m.price = pyo.Param(m.slots, mutable=True, initialize=1)
    m.charge = pyo.Var(m.slots, bounds=(0, MWH_PER_SLOT))
    m.discharge = pyo.Var(m.slots, bounds=(0, MWH_PER_SLOT))
    m.level = pyo.Var(m.slots, bounds=(0, CAPACITY))

    @m.Constraint(m.slots)
    def store(m, t):
        before = m.level[t - 1] if t else 0
        return m.level[t] == before + EFFICIENCY * m.charge[t] - m.discharge[t] / EFFICIENCY

    profit = sum(m.price[t] * (m.discharge[t] - m.charge[t]) for t in m.slots)
    m.profit = pyo.Objective(expr=profit, sense=pyo.maximize)
    return m
