"""Awkward linear programs, and a comparison of their decisions with SciPy's `linprog`."""

import numpy as np
from scipy.optimize import linprog

from optgap import ConvexProgram
from optgap.errors import UnboundedError

TIGHT = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}


def entries(rng, shape, decades, density):
    sizes = 10 ** rng.uniform(-decades / 2, decades / 2, shape)
    return sizes * rng.choice([-1, 1], shape) * (rng.random(shape) < density)


def cone_in_a_box(rng):
    """Every row passes through the origin."""
    size = rng.integers(3, 25)
    rows = entries(rng, (rng.integers(2, size + 2), size), 4, rng.uniform(1.5, 4) / size)
    bounds = np.c_[np.zeros(size), rng.integers(1, 100, size)]
    return {"A_ub": rows, "b_ub": np.zeros(len(rows)), "bounds": bounds}


def around_a_point(rng, decades=1, free=0.0, boxed=1.0):
    size = rng.integers(2, 20)
    point = rng.integers(0, 4, size) * rng.random(size)
    rows = entries(rng, (rng.integers(1, 2 * size), size), decades, 0.4)
    equations = entries(rng, (rng.integers(0, size // 2 + 1), size), decades, 0.4)
    lower = np.where(rng.random(size) < free, -np.inf, 0)
    upper = np.where(rng.random(size) < boxed, point + rng.integers(0, 20, size), np.inf)
    slack = rng.integers(0, 3, len(rows)) * np.abs(rows).max(axis=1)
    lp = {"A_ub": rows, "b_ub": rows @ point + slack, "bounds": np.c_[lower, upper]}
    return lp | {"A_eq": equations, "b_eq": equations @ point}


def six_decades(rng):
    return around_a_point(rng, decades=6)


def free_variables(rng):
    return around_a_point(rng, decades=2, free=0.4, boxed=0.7)


def unbounded_set(rng):
    return around_a_point(rng, decades=3, boxed=0.2)


def balanced_transport(rng):
    """Supply equals demand, so its inequalities are equations in disguise."""
    a, b = rng.integers(2, 6, 2)
    flows = rng.integers(0, 5, (a, b))
    rows = np.vstack([np.kron(np.eye(a), np.ones(b)), -np.kron(np.ones(a), np.eye(b))])
    bounds = np.tile([0, np.inf], (a * b, 1))
    return {"A_ub": rows, "b_ub": rows @ flows.ravel(), "bounds": bounds}


KINDS = [cone_in_a_box, six_decades, free_variables, unbounded_set, balanced_transport]


def disagreements(lp, rng, rows=4):
    """Each program is feasible. A decision must be so too, and no worse than SciPy's."""
    problem, found = ConvexProgram(**lp), []
    for i, costs in enumerate(rng.normal(size=(rows, problem.n_costs))):
        costs = np.abs(costs) if i == 1 else costs.round() if i == 2 else costs
        try:
            (decision,) = problem.decide([costs])
        except UnboundedError:
            decision = None
        if decision is not None and violation(lp, decision) > 1e-7:
            found.append(f"infeasible by {violation(lp, decision)}")
        # SciPy is itself wrong on about one of 2,000 of these, so it is asked in two ways.
        peers = (linprog(costs, **lp, options=one) for one in (TIGHT | {"presolve": False}, {}))
        if not any(agrees(peer, costs, decision) for peer in peers):
            found.append(f"{decision} for the costs {costs}")
    return found


def agrees(peer, costs, decision):
    if decision is None or peer.status != 0:
        return decision is None and peer.status == 3
    return costs @ decision <= peer.fun + 1e-7 * (np.abs(costs) @ np.abs(decision) + 1)


def violation(lp, x):
    outside = [lp["bounds"][:, 0] - x, x - lp["bounds"][:, 1]]
    for kind, worse in (("ub", np.positive), ("eq", np.abs)):
        if (rows := lp.get(f"A_{kind}")) is not None:
            outside.append(worse(rows @ x - lp[f"b_{kind}"]) / (np.abs(rows) @ np.abs(x) + 1))
    return np.concatenate(outside).max()
