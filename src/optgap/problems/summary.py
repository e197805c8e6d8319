"""Say in plain words how a problem was understood, so that its user can check."""

import numpy as np

from optgap.labels import listed
from optgap.problems.problem import Problem


def summarise(problem: Problem) -> str:
    """The sense, the counts, which costs are predicted, and what reading the model settled."""
    origin = getattr(problem, "origin", None)
    helpers = origin.helpers if origin else ()
    text = "Minimises" if problem.sign > 0 else "Maximises"
    if origin and origin.sense_assumed:
        text += " (the file states no sense: set `sense` if it should maximise)"
    text += f" a {'linear' if problem.hessian is None else 'quadratic'} objective over "
    text += _counted(problem.n_variables - len(helpers), "variable")
    if origin and origin.relaxed:
        text += f" ({origin.relaxed:,} relaxed from integer, so decisions may be fractional)"
    elif hasattr(problem, "integrality"):
        kinds = np.bincount(problem.integrality, minlength=4)
        semi = f", {kinds[2]:,} semi-continuous" if kinds[2] else ""
        text += f" ({kinds[1] + kinds[3]:,} integer{semi})"
    region = problem.region if problem.is_convex else getattr(problem, "constraints", None)
    if region is not None:
        text += f" and {_counted(origin.n_rows if origin else len(region.row_upper), 'row')}"
    text += f". Predicts {_counted(problem.n_costs, 'cost')}"
    if names := problem.cost_names:
        text += (
            f" ({listed(names) if len(names) < 7 else f'{listed(names[:3])}, ..., {names[-1]!r}'})"
        )
    priced = len(problem.predicted)
    if not problem.cost_map.is_selection:
        text += f" for {_counted(priced, 'variable')}"
    if (fixed := problem.n_variables - len(helpers) - priced) > 0:
        text += f", and keeps the known cost of {_counted(fixed, 'variable')}"
    if helpers:
        text += f"; sets aside {listed(helpers)}, which the file's writer added"
    return text + "."


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
