"""An outside check: Elmachtoub and Grigas's shortest paths, on the general `ConvexProgram`."""

from collections.abc import Mapping
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from optgap.arguments import Array
from optgap.data import shortest_path as simulator
from optgap.problems.region import check_size
from optgap.solvers.fit import fit
from optgap.studies.settings import Count, Grid, Several
from optgap.studies.study import Case, Method, Outcome, Study, check_samples, program_sizes

LASSO_WEIGHTS = np.geomspace(1e-6, 100, 10)
# Their squared error is halved and ours is not, so the same weight is twice the alpha.
ALPHA_PER_WEIGHT = {"ls": 2.0, "spo_plus": 1.0, "absolute": 1.0}


class ShortestPathStudy(Study):
    methods: Several[Literal["ls", "spo_plus", "absolute"]] = ["ls", "spo_plus", "absolute"]
    """The losses to compare."""
    side: Grid[Annotated[Count, Field(ge=2)]] = [5]
    """Nodes along each side of the grid."""
    k: Grid[Count] = [5]
    """Features, apart from the intercept."""
    n: Grid[Count] = [100, 1000]
    """Training samples."""
    degree: Grid[Annotated[Count, Field(le=20)]] = [1, 4, 8]
    """The power in the costs' model. At 1, a linear predictor is well specified."""
    noise: Grid[Annotated[float, Field(ge=0, le=1)]] = [0.5]
    """The half-width of the multiplicative noise."""
    lasso: Grid[bool] = [True]
    """Choose a lasso weight by the gap on n/4 further samples, as they do up to n = 1,000."""
    instances: Count = 10
    """Trials per cell."""
    test_size: Grid[Count] = [10_000]
    """Test samples."""

    def check(self) -> None:
        edges = simulator.count_edges(max(self.side))
        check_size("side", edges)
        check_samples(edges, max(self.k), n=max(self.n), test_size=max(self.test_size))

    def program_sizes(self) -> list[tuple[int, bool]]:
        edges = simulator.count_edges(max(self.side))
        sizes = program_sizes(self.methods, max(self.n), edges, quadratic=False)
        return sizes + ([(max(self.n), True)] if "ls" in self.methods and any(self.lasso) else [])

    def figures(self) -> list[str]:
        return ["shortest_path"]

    @staticmethod
    def draw(case: Case) -> dict[str, Array]:
        side, k = case.cell["side"], case.cell["k"]
        rng = case.streams("truth", side=side, k=k)
        truth = rng.integers(0, 2, size=(simulator.count_edges(side), k))
        features, costs = _samples(case, truth, "training", case.cell["n"])
        return {"truth": truth, "features": features, "costs": costs}

    @staticmethod
    def run(case: Case, drawn: Mapping[str, Array], method: Method) -> Outcome:
        from optgap.problems.convex_program import ConvexProgram  # SciPy is slow to import

        balance, supply = simulator.flow_balance(case.cell["side"])
        paths = ConvexProgram(A_eq=balance, b_eq=supply)
        weights = LASSO_WEIGHTS if case.cell["lasso"] else np.zeros(1)
        training = (paths, drawn["features"], drawn["costs"])
        fits = [
            fit(*training, loss=method.name, solver=method.solver, alpha=alpha)
            for alpha in ALPHA_PER_WEIGHT[method.name] * weights
        ]
        features, costs = _samples(case, drawn["truth"], "validation", max(case.cell["n"] // 4, 1))
        chosen = np.argmin([paths.gap(one.predict(features), costs).sum() for one in fits])

        features, costs = _samples(case, drawn["truth"], "test", case.cell["test_size"])
        best = paths.decide(costs)
        gaps = paths.excess(paths.decide(fits[chosen].predict(features)), best, costs)
        metrics = {
            "normalized_gap": gaps.sum() / paths.objective(best, costs).sum(),
            "lasso_weight": weights[chosen],
            "all_seconds": sum(one.certificate.seconds for one in fits),
            "all_fallbacks": sum(one.certificate.fallback is not None for one in fits),
        }
        return Outcome.of(fits[chosen], "shortest_path", [metrics])


def _samples(case: Case, truth: Array, purpose: str, size: int) -> tuple[Array, Array]:
    rng = case.streams(purpose, side=case.cell["side"], k=case.cell["k"])
    return simulator.draw_samples(rng, truth, size, case.cell["degree"], case.cell["noise"])


STUDY = ShortestPathStudy
