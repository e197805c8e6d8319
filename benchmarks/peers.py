"""Other ways to train on SPO+. Each builds its model from the data and returns the objective."""

import time

import cvxpy as cp
import gurobipy
import numpy as np
import pyepo
import torch
from scipy import sparse

from optgap.problems.program import Program

gurobipy.setParam("OutputFlag", 0)  # this prints its licence now, and not inside the table


def with_constant(features):
    return np.column_stack([features, np.ones(len(features))])


def textbook_lp(knapsack, features, values, method):
    """Elmachtoub and Grigas's LP, where each sample's inner maximum is replaced by its dual.

    The variables are the coefficients, then a price of capacity and of each item per sample.
    """
    (n, m), columns, best = values.shape, with_constant(features), knapsack.decide(values)
    predict = sparse.kron(2 * columns, sparse.eye_array(m))
    prices = sparse.kron(sparse.eye_array(n), knapsack.weights[:, None])
    free, n_prices = np.full(predict.shape[1], np.inf), n + n * m
    cost = [-predict.T @ best.ravel(), np.full(n, knapsack.capacity), np.ones(n * m)]
    highs = Program(
        cost=np.concatenate(cost),
        matrix=sparse.hstack([predict, -prices, -sparse.eye_array(n * m)]),
        row_lower=np.full(n * m, -np.inf),
        row_upper=values.ravel(),
        lower=np.concatenate([-free, np.zeros(n_prices)]),
        upper=np.concatenate([free, np.full(n_prices, np.inf)]),
        offset=np.vdot(values, best),
    ).to_highs(solver=method)
    highs.run()
    return highs.getObjectiveValue() / n


def clarabel(portfolio, features, returns):
    """The same reformulation for the portfolio's QP, in CVXPY."""
    (n, m), columns, best = returns.shape, with_constant(features), portfolio.decide(returns)
    whiten = np.linalg.inv(np.linalg.cholesky(portfolio.covariance))
    coefficients = cp.Variable((m, columns.shape[1]))
    of_signs, of_budget = cp.Variable((n, m), nonneg=True), cp.Variable((n, 1))
    reflected = 2 * columns @ coefficients.T - returns
    net = reflected + of_signs - of_budget @ np.ones((1, m))
    most = cp.sum_squares(net @ whiten.T) / 2 + cp.sum(of_budget)
    at_best = cp.sum(cp.multiply(reflected, best)) - np.vdot(best @ portfolio.covariance, best) / 2
    return cp.Problem(cp.Minimize((most - at_best) / n)).solve(cp.CLARABEL, max_threads=1)


def pyepo_descent(knapsack, features, values, rate, goal, most_seconds):
    """Adam on PyEPO's SPO+, with Gurobi as its oracle. Return its seconds and its best loss.

    It stops at a loss of `goal`. Measuring the loss after each epoch is off the clock.
    """
    torch.manual_seed(0)
    torch.set_num_threads(1)
    began, unit = time.process_time(), np.abs(values).mean()
    oracle = pyepo.model.grb.knapsackModel(knapsack.weights[None], [knapsack.capacity]).relax()
    dataset = pyepo.data.dataset.optDataset(oracle, features, values / unit)
    batches = torch.utils.data.DataLoader(dataset, batch_size=32, shuffle=True)
    model, loss = torch.nn.Linear(features.shape[1], values.shape[1]), pyepo.func.SPOPlus(oracle)
    adam = torch.optim.Adam(model.parameters(), lr=rate)
    seconds, best = 0.0, np.inf
    while best > goal and seconds < most_seconds:
        for inputs, *targets in batches:
            adam.zero_grad()
            loss(model(inputs), *targets).backward()
            adam.step()
        seconds += time.process_time() - began
        predicted = unit * model(torch.tensor(features, dtype=torch.float32)).detach().numpy()
        best = min(best, knapsack.gap(values, 2 * predicted - values).mean())
        began = time.process_time()
    return seconds, best
