"""Read a Pyomo model."""

from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.common.collections import ComponentMap, ComponentSet
from pyomo.core.base.block import BlockData
from pyomo.core.expr import identify_variables
from pyomo.repn import generate_standard_repn

from optgap.problems.imported import ImportedModel, from_triplets
from optgap.problems.program import Program

# Any other component, such as an SOS constraint or a disjunction, may restrict the decisions.
UNDERSTOOD = {pyo.Var, pyo.Constraint, pyo.Objective, pyo.Block, pyo.Expression, pyo.Suffix}
UNDERSTOOD |= {pyo.Param, pyo.Set, pyo.RangeSet, pyo.SetOf, pyo.BuildAction, pyo.BuildCheck}


def read_pyomo(model: Any) -> ImportedModel:
    objective = _only_objective(model)
    constraints = list(model.component_data_objects(pyo.Constraint, active=True))
    variables = _variables(model, [objective.expr, *(row.body for row in constraints)])
    column = ComponentMap((variable, j) for j, variable in enumerate(variables))
    cost, hessian = _objective_terms(objective, column)
    entries, limits = [], []
    for i, row in enumerate(constraints):
        terms = generate_standard_repn(row.body, quadratic=False)
        if not terms.is_linear():
            raise ValueError(f"the constraint {row.name!r} is not linear")
        pairs = zip(terms.linear_vars, terms.linear_coefs, strict=True)
        entries += [(i, column[variable], factor) for variable, factor in pairs]
        limits.append(np.subtract(_limits(row), terms.constant))
    matrix = from_triplets(entries, (len(constraints), len(variables)))
    row_lower, row_upper = np.reshape(limits, (-1, 2)).T
    lower, upper = np.reshape([_limits(variable) for variable in variables], (-1, 2)).T
    integer = np.array([not variable.is_continuous() for variable in variables])
    program = Program(cost, matrix, row_lower, row_upper, lower, upper, hessian, integer)
    names = [variable.name for variable in variables]
    return ImportedModel(program, names, maximise=objective.sense == pyo.maximize)


def _only_objective(model: Any) -> Any:
    if not isinstance(model, BlockData) or not model.is_constructed():
        raise ValueError("model must be a ConcreteModel, or an AbstractModel's create_instance()")
    for part in model.component_objects(active=True):
        if part.ctype not in UNDERSTOOD:
            raise ValueError(f"{part.name!r} is a {part.ctype.__name__}, which is not supported")
    objectives = list(model.component_data_objects(pyo.Objective, active=True))
    if len(objectives) != 1:
        raise ValueError(f"model must have one active objective, but has {len(objectives)}")
    return objectives[0]


def _variables(model: Any, expressions: list[Any]) -> list[Any]:
    """All that are not fixed, but for those that are both unused and unbounded."""
    used = ComponentSet(
        variable for expression in expressions for variable in identify_variables(expression)
    )
    declared = ComponentSet(model.component_data_objects(pyo.Var, active=True))
    declared.update(used)
    return [
        variable
        for variable in declared
        if not variable.fixed and (variable in used or None not in variable.bounds)
    ]


def _objective_terms(objective: Any, column: Any) -> tuple[Any, Any]:
    """The linear coefficients, with NaN for a parameter that has no value yet, and the Hessian."""
    terms = generate_standard_repn(objective.expr, compute_values=False)
    if terms.nonlinear_expr is not None:
        raise ValueError(f"the objective {objective.name!r} is neither linear nor quadratic")
    cost = np.zeros(len(column))
    for variable, factor in zip(terms.linear_vars, terms.linear_coefs, strict=True):
        cost[column[variable]] = pyo.value(factor, exception=False)
    products = zip(terms.quadratic_vars, terms.quadratic_coefs, strict=True)
    entries = [(column[x], column[y], pyo.value(factor)) for (x, y), factor in products]
    half = from_triplets(entries, (len(column), len(column)))
    return cost, half + half.T


def _limits(part: Any) -> tuple[float, float]:
    return -np.inf if part.lb is None else part.lb, np.inf if part.ub is None else part.ub
