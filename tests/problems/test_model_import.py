"""LP, MPS and Pyomo models, against closed forms and SciPy."""

import codecs
import gzip

import numpy as np
import pyomo.environ as pyo
import pytest
from scipy.optimize import linprog

from optgap import ConvexProgram

LP = """Maximize
 obj: 3 tea + 2 coffee - 5 overtime + 7
Subject To
 hours: tea + 2 coffee - overtime <= 4
 least: tea + coffee >= 1
Bounds
 tea <= 3
 coffee <= 3
 overtime <= 1
End
"""
MPS = """NAME ranged
ROWS
 N cost
 L band
COLUMNS
 a cost 1 band 1
 b cost 1 band 1
RHS
 rhs band 3
RANGES
 rng band 2
ENDATA
"""


@pytest.fixture
def read(tmp_path):
    def read(text, name="model.lp", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return ConvexProgram.from_file(tmp_path / name, **options)

    return read


def cafe():
    model = pyo.ConcreteModel()
    model.x = pyo.Var(["tea", "coffee"], bounds=(0, 3))
    model.overtime = pyo.Var(bounds=(0, 1))
    tea, coffee = model.x.values()
    model.hours = pyo.Constraint(expr=tea + 2 * coffee - 1 <= 3 + model.overtime)
    model.least = pyo.Constraint(expr=tea + coffee >= 1)
    model.gain = pyo.Objective(expr=3 * tea + 2 * coffee - 5 * model.overtime + 7, sense="maximize")
    return model


def test_file_and_pyomo_agree_with_scipy(read):
    costs = np.random.default_rng(0).normal(size=(20, 3))
    rows = {"A_ub": [[1, 2, -1], [-1, -1, 0]], "b_ub": [4, -1], "bounds": [(0, 3), (0, 3), (0, 1)]}
    expected = [linprog(-cost, **rows).x for cost in costs]
    from_file, from_pyomo = read(LP), ConvexProgram.from_pyomo(cafe())
    assert from_file.cost_names == ("tea", "coffee", "overtime")
    assert from_pyomo.cost_names == ("x[tea]", "x[coffee]", "overtime")
    np.testing.assert_allclose(from_file.decide(costs), expected, atol=1e-9)
    np.testing.assert_allclose(from_pyomo.decide(costs), expected, atol=1e-9)


def test_variables_that_are_not_predicted_keep_the_models_cost(read):
    model = cafe()
    for problem in (
        read(LP, predicted=["coffee", "tea"]),
        ConvexProgram.from_pyomo(model, predicted=model.x.values()),
    ):
        # An hour of overtime costs 5, and makes half a coffee.
        np.testing.assert_allclose(problem.decide([[0, 9], [0, 11]]), [[0, 2, 0], [0, 2.5, 1]])
    cheaper = read(LP, known_costs={"overtime": -4})
    np.testing.assert_allclose(cheaper.decide([[0, 9]]), [[0, 2.5, 1]])


@pytest.mark.parametrize("suffix", ["lp", "mps"])
def test_files_that_pyomo_writes(tmp_path, suffix):
    path = tmp_path / f"cafe.{suffix}"
    cafe().write(str(path), io_options={"symbolic_solver_labels": True})
    problem = ConvexProgram.from_file(path)
    assert set(problem.cost_names) == {"x(tea)", "x(coffee)", "overtime"}
    assert problem.sign == -1


def test_ranged_rows_keep_both_sides(read):
    model = pyo.ConcreteModel()
    model.x = pyo.Var([0, 1], within=pyo.NonNegativeReals)
    model.band = pyo.Constraint(expr=(2, model.x[0] + model.x[1] + 1, 4))
    model.cost = pyo.Objective(expr=0)
    for problem in (read(MPS, "model.mps"), ConvexProgram.from_pyomo(model)):
        np.testing.assert_allclose(problem.decide([[1, 2], [1, -2]]), [[1, 0], [0, 3]])


@pytest.mark.parametrize(("sense", "sign"), [("minimize", 1), ("maximize", -1)])
def test_quadratic_objective(read, sense, sign):
    s = "+" if sign > 0 else "-"
    text = f"{sense}\n x + y + [ {s} 2 x^2 {s} 2 x * y {s} 4 y^2 ]/2\nbounds\n"
    model = pyo.ConcreteModel()
    model.x, model.y = pyo.Var(bounds=(-9, 9)), pyo.Var(bounds=(-9, 9))
    curvature = model.x**2 + model.x * model.y + 2 * model.y**2
    model.cost = pyo.Objective(expr=sign * curvature, sense=sense)
    expected = -sign * np.linalg.solve([[2, 1], [1, 4]], [1, -3])
    for problem in (read(text + "-9<=x<=9\n-9<=y<=9\nend"), ConvexProgram.from_pyomo(model)):
        np.testing.assert_allclose(problem.decide([[1, -3]]), [expected])


def test_integers_are_refused_by_name_unless_relaxed(read):
    text, model = LP.replace("End", "General\n coffee\nEnd"), cafe()
    model.x["coffee"].domain = pyo.Integers
    with pytest.raises(ValueError, match=r"model\.lp.*'coffee' are integer.*relax"):
        read(text)
    with pytest.raises(ValueError, match=r"'x\[coffee\]' are integer"):
        ConvexProgram.from_pyomo(model)
    for problem in (read(text, relax=True), ConvexProgram.from_pyomo(model, relax=True)):
        np.testing.assert_allclose(problem.decide([[0, 1, 0]]), [[0, 2.5, 1]])


def test_a_relaxed_semi_continuous_variable_can_be_zero(read):
    text = "min\n x\nbounds\n 2 <= x <= 5\nsemi-continuous\n x\nend"
    np.testing.assert_allclose(read(text, relax=True).decide([[1], [-1]]), [[0], [5]])


def test_files_as_people_save_them(read):
    windows = codecs.BOM_UTF8 + LP.replace("\n", "\r\n").encode()
    for problem in (read(windows, "Café 1.LP"), read(gzip.compress(LP.encode()), "a.lp.gz")):
        np.testing.assert_array_equal(problem.region.dense, read(LP).region.dense)


@pytest.mark.parametrize(
    ("text", "name", "options", "message"),
    [
        (LP.replace("<= 4", "<= four"), "a.lp", {}, r"a\.lp:4"),
        (LP, "a.txt", {}, "must end in"),
        ("", "a.lp", {}, "a.lp"),
        (MPS.replace("b cost 1 band", "b cost 1 bnad"), "a.mps", {}, "bnad"),
        (LP.replace(">= 1", ">= 9"), "a.lp", {}, "infeasible"),
        (LP.replace("+ 7", "+ [ tea^2 ]/2"), "a.lp", {}, "not convex"),
        (LP, "a.lp", {"predicted": ["cofee"]}, "Did you mean 'coffee'"),
        (LP, "a.lp", {"predicted": "tea", "known_costs": {"tea": 1}}, "both have 'tea'"),
    ],
)
def test_bad_files(read, text, name, options, message):
    with pytest.raises(ValueError, match=message):
        read(text, name, **options)


def test_pyomo_parameters_without_values_fixed_and_unused_variables():
    model = cafe()
    model.price = pyo.Param(mutable=True)
    model.unused = pyo.Var()
    model.gain.expr = model.price * model.x["tea"]
    model.overtime.fix(1)
    problem = ConvexProgram.from_pyomo(model)
    assert problem.variable_names == ("x[tea]", "x[coffee]")
    np.testing.assert_allclose(problem.decide([[0, 1]]), [[0, 2.5]])
    with pytest.raises(ValueError, match=r"'x\[tea\]' are not predicted, and have no value"):
        ConvexProgram.from_pyomo(model, predicted=["x[coffee]"])


@pytest.mark.parametrize(
    ("part", "message"),
    [
        (lambda m: pyo.Constraint(expr=m.overtime**2 <= 1), "'extra' is not linear"),
        (lambda m: pyo.SOSConstraint(var=m.x, sos=1), "'extra' is a SOSConstraint"),
        (lambda m: pyo.Objective(expr=m.overtime), "one active objective"),
    ],
)
def test_bad_pyomo_models(part, message):
    model = cafe()
    model.extra = part(model)
    with pytest.raises(ValueError, match=message):
        ConvexProgram.from_pyomo(model)
