"""A random model, and its files as PuLP, Gurobi, GLPK and Pyomo write them."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp

INF = np.inf
BOUNDS = [(0, INF), (0, 1), (-INF, INF), (-INF, 3), (-2, INF), (-4, -1), (2, 2), (0, 5)]


@dataclass
class Model:
    """The last rows bound every variable, so that any costs have an optimum."""

    cost: list
    rows: list  # (coefficients, low, high)
    bounds: list
    integer: list
    maximise: bool

    @classmethod
    def random(cls, rng, integers, size=6):
        bounds = [BOUNDS[k] for k in rng.permutation(len(BOUNDS))[:size]]
        inside = np.clip(0, *np.transpose(bounds))
        rows = []
        for below, above in [(INF, 1.5), (2.5, INF), (0, 0), (1.25, 2)]:
            row = rng.integers(-8, 9, size) / 4 + np.eye(size)[len(rows)] / 8
            rows.append((row.tolist(), float(row @ inside - below), float(row @ inside + above)))
        rows += [(row, -9.0, 9.0) for row in np.eye(size).tolist()]
        integer = (integers & (np.arange(size) % 2 == 0)).tolist()
        return cls(rng.integers(1, 9, size).tolist(), rows, bounds, integer, rng.random() < 0.6)

    def optimum(self, cost):
        sign = -1 if self.maximise else 1
        rows = LinearConstraint(*map(np.array, zip(*self.rows, strict=True)))
        arguments = {"bounds": Bounds(*np.transpose(self.bounds)), "integrality": self.integer}
        options = {"mip_rel_gap": 0}
        return sign * milp(sign * cost, constraints=rows, **arguments, options=options).fun


def dot(factors, variables):
    return sum(a * x for a, x in zip(factors, variables, strict=True) if a)


def finite(limit):
    return limit if np.isfinite(limit) else None


def by_pulp(model, path):
    pulp = pytest.importorskip("pulp")
    lp = pulp.LpProblem("random", pulp.LpMaximize if model.maximise else pulp.LpMinimize)
    x = [
        lp.add_variable(f"x_{j}", *map(finite, bounds), "Integer" if integer else "Continuous")
        for j, (bounds, integer) in enumerate(zip(model.bounds, model.integer, strict=True))
    ]
    lp += dot(model.cost, x) + 7
    for row, low, high in model.rows:
        if low > -INF:
            lp += dot(row, x) >= low
        if high < INF:
            lp += dot(row, x) <= high
    (lp.writeLP if path.suffix == ".lp" else lp.writeMPS)(str(path))


def by_gurobi(model, path):
    gurobipy = pytest.importorskip("gurobipy")
    with gurobipy.Env(params={"OutputFlag": 0}) as env, gurobipy.Model(env=env) as lp:
        lower, upper = np.transpose(model.bounds).tolist()
        kinds = ["I" if integer else "C" for integer in model.integer]
        x = lp.addVars(len(kinds), lb=lower, ub=upper, vtype=kinds, name="x").values()
        lp.setObjective(dot(model.cost, x) + 7, -1 if model.maximise else 1)
        for laziness, (row, low, high) in zip([2, -1, 1], model.rows, strict=False):
            sense, level = ("<", high) if low == -INF else (">" if high == INF else "=", low)
            lp.addLConstr(dot(row, x), sense, level).Lazy = laziness
        for row, low, high in model.rows[3:]:
            lp.addRange(dot(row, x), low, high)
        lp.write(str(path))


def by_glpk(model, path):
    glpk = pytest.importorskip("swiglpk")

    def limits(low, high):
        sides = [[glpk.GLP_FR, glpk.GLP_UP], [glpk.GLP_LO, glpk.GLP_DB]]
        return glpk.GLP_FX if low == high else sides[low > -INF][high < INF], low, high

    lp, size = glpk.glp_create_prob(), len(model.cost)
    glpk.glp_term_out(glpk.GLP_OFF)
    glpk.glp_set_obj_dir(lp, glpk.GLP_MAX if model.maximise else glpk.GLP_MIN)
    glpk.glp_add_cols(lp, size)
    glpk.glp_add_rows(lp, len(model.rows))
    glpk.glp_set_obj_coef(lp, 0, 7)
    for j in range(size):
        glpk.glp_set_col_name(lp, j + 1, f"x[{j}]")
        glpk.glp_set_col_bnds(lp, j + 1, *limits(*model.bounds[j]))
        glpk.glp_set_col_kind(lp, j + 1, glpk.GLP_IV if model.integer[j] else glpk.GLP_CV)
        glpk.glp_set_obj_coef(lp, j + 1, model.cost[j])
    for i, (row, low, high) in enumerate(model.rows, 1):
        columns, factors = glpk.intArray(size + 1), glpk.doubleArray(size + 1)
        for j, factor in enumerate(row, 1):
            columns[j], factors[j] = j, factor
        glpk.glp_set_mat_row(lp, i, size, columns, factors)
        glpk.glp_set_row_bnds(lp, i, *limits(low, high))
    if path.suffix == ".lp":
        glpk.glp_write_lp(lp, None, str(path))
    else:
        layout = glpk.GLP_MPS_DECK if any(model.integer) else glpk.GLP_MPS_FILE
        glpk.glp_write_mps(lp, layout, None, str(path))
    glpk.glp_delete_prob(lp)


def by_pyomo(model, path):
    import pyomo.environ as pyo

    lp = pyo.ConcreteModel()
    lp.x = pyo.Var(
        range(len(model.cost)),
        bounds=lambda _, j: tuple(map(finite, model.bounds[j])),
        domain=lambda _, j: pyo.Integers if model.integer[j] else pyo.Reals,
    )
    sense = pyo.maximize if model.maximise else pyo.minimize
    lp.goal = pyo.Objective(expr=dot(model.cost, lp.x.values()) + 7, sense=sense)
    lp.rows = pyo.ConstraintList()
    for row, low, high in model.rows:
        lp.rows.add((finite(low), dot(row, lp.x.values()), finite(high)))
    lp.write(str(path), io_options={"symbolic_solver_labels": True})


WRITERS = [by_pulp, by_gurobi, by_glpk, by_pyomo]
