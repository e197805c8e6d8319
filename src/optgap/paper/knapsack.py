"""Section 6.2 and Figure 3: fractional knapsacks whose values are not linear in the features."""

import time
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from optgap.arguments import Array
from optgap.data import knapsack as simulator
from optgap.methods.contender import Contender
from optgap.problems.knapsack import FractionalKnapsack
from optgap.problems.region import check_size
from optgap.studies.settings import Cell, Count, Grid, Positive, Settings, Several
from optgap.studies.study import Case, Outcome, Row, Study, check_samples


class Milp(Settings):
    lam: Grid[Positive] = [0.01]
    """The weight of the regularizer."""
    time_limit: Grid[Positive] = [2]
    """Seconds for each MILP, apart from making its start. The paper's is 300."""
    work_limit: Several[Count] | None = None
    """Branch-and-bound nodes for each MILP. It replaces `time_limit`, and makes runs repeatable."""
    start: Grid[Literal["descent", "ls", "none"]] = ["descent"]
    """The MILP's first incumbent. The paper states none."""

    def grid(self) -> dict[str, list[Any]]:
        grid = super().grid()
        if self.work_limit:
            return grid | {"time_limit": [None], "work_limit": self.work_limit}
        return grid | {"work_limit": [None]}


class KnapsackStudy(Study):
    methods: Several[str] = ["ls", "spo_plus", "reg"]
    """The methods to compare."""
    m: Grid[Count] = [10]
    """Items."""
    k: Grid[Count] = [5]
    """Features, the constant one included."""
    n: Grid[Count] = [100, 200, 300, 400, 500]
    """Training samples."""
    degree: Grid[Positive] = [1, 3, 5]
    """The power in the values' model. At 1, a linear predictor is well specified."""
    noise: Grid[Annotated[float, Field(ge=0, le=1)]] = [0.1]
    """The half-width of the multiplicative noise. The paper's text has 0.1, its caption 0.2."""
    truth: Grid[Literal["positive", "normal", "bernoulli"]] = ["positive"]
    """The law of the true coefficients, which the paper leaves open."""
    instances: Count = 30
    """Random knapsacks per cell."""
    test_size: Grid[Count] = [10_000]
    """Test samples."""
    milp: Milp = Field(default_factory=Milp)
    """Settings of the method `reg`."""
    milp_also: list[Milp] = []
    """More grids like `milp`, for a sweep that is not every combination of its values."""

    def check(self) -> None:
        fractional = [degree for degree in self.degree if degree % 1]
        signed = [law for law in self.truth if law != "positive"]
        if fractional and signed:
            raise ValueError(
                f"degree {fractional[0]} is fractional, but under truth: {signed[0]} its base "
                "can be negative. Use whole degrees, or truth: positive"
            )
        if max(self.degree) * np.log10(2 * max(self.k)) > 100:
            raise ValueError(f"degree {max(self.degree):g} gives values too large to compute with")
        check_size("m", max(self.m))
        check_samples(max(self.m), max(self.k), n=max(self.n), test_size=max(self.test_size))

    def options(self, method: str) -> list[Cell]:
        if method != "reg":
            return [{}]
        cells = [cell for grid in (self.milp, *self.milp_also) for cell in grid.cells()]
        return [cell for i, cell in enumerate(cells) if cell not in cells[:i]]

    def problem_class(self) -> type[FractionalKnapsack]:
        return FractionalKnapsack

    def largest_training(self) -> tuple[int, int, bool]:
        return max(self.n), max(self.m), False

    def figures(self) -> list[str]:
        budgets = {(o["start"], o["time_limit"], o["work_limit"]) for o in self.options("reg")}
        return (
            ["figure3", "milp_budget"]
            if "reg" in self.methods and len(budgets) > 1
            else ["figure3"]
        )

    @staticmethod
    def draw(case: Case) -> dict[str, Array]:
        m, k, law = (case.cell[key] for key in ("m", "k", "truth"))
        weights, capacity = simulator.draw_items(case.streams("items", m=m), m)
        truth = simulator.draw_truth(case.streams("truth", m=m, k=k, law=law), m, k, law)
        features, values = samples(case, truth, "training", case.cell["n"])
        items = {"weights": weights, "capacity": np.array(capacity), "truth": truth}
        return items | {"features": features, "costs": values}

    @staticmethod
    def run(case: Case, drawn: Mapping[str, Array], method: Contender) -> Outcome:
        knapsack = FractionalKnapsack(drawn["weights"], float(drawn["capacity"]))
        began = time.process_time()
        fitted = case.train(method, knapsack, drawn["features"], drawn["costs"])
        # Far below `seconds`, this shows that a MILP had to share its core.
        cpu_seconds = time.process_time() - began
        features, values = samples(case, drawn["truth"], "test", case.cell["test_size"])
        metrics = _test_gaps(knapsack, fitted.predict(features), values)
        training_gaps = knapsack.gap(fitted.predict(drawn["features"]), drawn["costs"])
        metrics["training_gap"] = training_gaps.mean()
        certificate = fitted.certificate
        if certificate and (start := certificate.start_objective) is not None:
            improved = certificate.objective < start * (1 - 1e-6)
            metrics |= {"start_objective": start, "milp_improved": improved}
            metrics["cpu_seconds"] = cpu_seconds
        return Outcome.of(fitted, "knapsack", [metrics])


def samples(case: Case, truth: Array, purpose: str, size: int) -> tuple[Array, Array]:
    rng = case.streams(purpose, m=case.cell["m"], k=case.cell["k"])
    return simulator.draw_samples(rng, truth, size, case.cell["degree"], case.cell["noise"])


def _test_gaps(knapsack: FractionalKnapsack, predicted: Array, values: Array) -> Row:
    best = knapsack.decide(values)
    gaps = knapsack.excess(knapsack.decide(predicted), best, values)
    optima = knapsack.objective(best, values)
    # Where nothing is worth packing, the paper's relative gap divides by zero.
    defined = optima > 0
    return {
        "relative_gap": (gaps[defined] / optima[defined]).mean() if defined.any() else None,
        "normalized_gap": gaps.sum() / optima.sum() if defined.any() else None,
        "left_out": int((~defined).sum()),
    }


STUDY = KnapsackStudy
