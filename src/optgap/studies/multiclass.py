"""Section 6.3 and Figure 4: multiclass classification, where SPO+ is not consistent."""

from collections.abc import Mapping
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from optgap.arguments import Array
from optgap.data import multinomial
from optgap.problems.region import check_size
from optgap.problems.simplex import Simplex
from optgap.solvers.fit import Fit, fit
from optgap.studies.settings import Count, Grid, Several
from optgap.studies.study import Case, Method, Outcome, Row, Study, check_numbers, program_sizes

# SPO+ often predicts equal costs, and rounding must not choose among them.
TIE = 1e-7


class MulticlassStudy(Study):
    methods: Several[Literal["ls", "spo_plus", "absolute", "huber"]] = ["ls", "spo_plus"]
    """The losses to compare."""
    m: Grid[Annotated[Count, Field(ge=2)]] = [4]
    """Classes."""
    k: Grid[Count] = [4]
    """Features."""
    intercept: Grid[bool] = [False]
    """Whether the predictors have an intercept. The paper states none."""
    n: Grid[Count] = [100, 200, 300, 400, 500, 600, 700, 800, 900, 1000]
    """Training samples."""
    instances: Count = 100
    """Random models per cell."""
    test_size: Grid[Count] = [100_000]
    """Test samples."""

    def check(self) -> None:
        check_size("m", max(self.m))
        width = max(self.m) + max(self.k)
        check_numbers("n times (m + k)", max(self.n) * width)
        check_numbers("test_size times (m + k)", max(self.test_size) * width)

    def program_sizes(self) -> list[tuple[int, bool]]:
        return program_sizes(self.methods, max(self.n), max(self.m), quadratic=False)

    def figures(self) -> list[str]:
        return ["figure4"]

    @staticmethod
    def draw(case: Case) -> dict[str, Array]:
        m, k, n = (case.cell[key] for key in ("m", "k", "n"))
        truth = case.streams("truth", m=m, k=k).standard_normal((m, k))
        rng = case.streams("training", m=m, k=k, n=n)
        features, costs = multinomial.draw_samples(rng, truth, n)
        return {"truth": truth, "features": features, "costs": costs}

    @staticmethod
    def run(case: Case, drawn: Mapping[str, Array], method: Method) -> Outcome:
        m, k, size = (case.cell[key] for key in ("m", "k", "test_size"))
        settings = {"solver": method.solver, "fit_intercept": case.cell["intercept"]}
        fitted = fit(Simplex(m), drawn["features"], drawn["costs"], loss=method.name, **settings)
        features = case.streams("test", k=k).random((size, k))
        return Outcome.of(fitted, "multiclass", [score(fitted, drawn["truth"], features)])


def score(fitted: Fit, truth: Array, features: Array) -> Row:
    """The expected 0-1 loss under the true probabilities, choosing at random among tied classes."""
    probabilities = multinomial.class_probabilities(truth, features).T
    predicted = fitted.coef @ features.T + fitted.intercept[:, None]
    chosen = predicted <= predicted.min(axis=0) + TIE
    n_chosen = chosen.sum(axis=0)
    loss = 1 - ((chosen * probabilities).sum(axis=0) / n_chosen).mean()
    bayes_loss = 1 - probabilities.max(axis=0).mean()
    return {
        "relative_gap": (loss - bayes_loss) / bayes_loss,
        "expected_loss": loss,
        "bayes_loss": bayes_loss,
        "tied_classes": n_chosen.mean(),
        "all_tied": bool(np.all(chosen)),
    }


STUDY = MulticlassStudy
