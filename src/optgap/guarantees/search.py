"""Branch and bound for a minimiser of the expected loss that allows a worse decision."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from optgap.arguments import Array
from optgap.errors import SolverError
from optgap.guarantees.linear_program import FEASIBILITY, LinearProgram
from optgap.guarantees.minimisers import Minimisers
from optgap.guarantees.objective import TIE, Objective

# A decision is worse if it departs from the best ones by this much, which no tie can explain.
HARM = 4 * TIE


class Search:
    """Pairs of a minimiser and a point that is optimal for it.

    The KKT conditions of such a pair are linear, except that each face has no slack or no
    multiplier. The search branches on that choice, so it needs no big-M, and it misses nothing.
    Its variables are the point, the faces' multipliers, and those of the minimisers.
    """

    def __init__(self, minimisers: Minimisers, truth: Objective) -> None:
        self.minimisers, self.truth = minimisers, truth
        objective = minimisers.objective
        self.n_faces, self.size = objective.faces.shape
        faces, shift = sparse.csr_array(objective.faces), sparse.csr_array(objective.coupling.T)
        shift.resize(self.size, minimisers.matrix.shape[1])
        matrix = sparse.block_array(
            [
                [faces, None, None],
                [sparse.csr_array(objective.curvature), faces.T, shift],
                [None, None, minimisers.matrix],
            ]
        )
        ones, free = np.ones(self.n_faces), np.full(self.size, np.inf)
        levels = np.r_[-objective.slope, minimisers.levels]
        lower, upper = minimisers.bounds
        self.pairs = LinearProgram(
            matrix,
            (np.r_[-np.inf * ones, levels], np.r_[ones, levels]),
            (np.r_[-free, 0 * ones, lower], np.r_[free, np.inf * ones, upper]),
        )
        self.alone = LinearProgram(minimisers.matrix, (minimisers.levels,) * 2, minimisers.bounds)

    def any_minimiser(self) -> Array:
        return self.minimisers.prediction(self.alone.best(np.zeros(0)))

    def keenest_on(self, point: Array) -> Array:
        """The minimiser that most prefers this point to the best one."""
        gains = self.minimisers.objective.coupling @ (self.truth.best - point)
        return self.minimisers.prediction(self.alone.best(gains))

    def has_one_minimiser(self) -> bool:
        """Whether all minimisers give the problem the same objective."""
        try:
            return all(
                tilt @ (self.alone.best(tilt) - self.alone.best(-tilt))[: len(tilt)] <= FEASIBILITY
                for tilt in self.minimisers.objective.coupling.T
            )
        except SolverError:  # as when they are unbounded
            return False

    def suspects(self, work_limit: int) -> Iterator[Array]:
        """Minimisers that allow a worse decision. If there are none, none is given.

        Some minimiser must be known to allow a best decision. The pairs form a connected set, so
        if any is worse, then one is worse while still close to the best decisions. That one has no
        multiplier on a face that they do not touch, which makes the tree small.
        """
        far = self._untouched_faces()
        work = 0
        for departure in self.truth.departures():
            if np.abs(departure).max() <= FEASIBILITY:
                continue
            nodes = [(np.zeros(self.n_faces, dtype=bool), far)]
            while nodes:
                if (work := work + 1) > work_limit:
                    raise SolverError(
                        f"the search passed its work_limit of {work_limit:,} programs"
                    )
                pinned, released = nodes.pop()
                found = self._solve(departure, pinned, released)
                if found is None or departure @ (found[0] - self.truth.best) <= HARM:
                    continue
                point, multipliers, rest = found
                clash = np.minimum(self.truth.slack(point), multipliers) * ~(pinned | released)
                if clash.max(initial=0) <= FEASIBILITY:
                    yield self.minimisers.prediction(rest)
                    continue
                face = np.arange(self.n_faces) == clash.argmax()
                nodes += [(pinned | face, released), (pinned, released | face)]

    def _solve(self, gains: Array, pinned: Array, released: Array) -> list[Array] | None:
        faces = np.arange(self.n_faces)
        self.pairs.limit_rows(faces, np.where(pinned, 1, -np.inf), 1)
        self.pairs.limit_variables(self.size + faces, 0, np.where(released, 0, np.inf))
        found = self.pairs.maximise(gains)
        return None if found is None else np.split(found, [self.size, self.size + self.n_faces])

    def _untouched_faces(self) -> Array:
        best_points = self.truth.minimisers()
        far = self.truth.slack(self.truth.best) > 1e-4
        for face in np.flatnonzero(far):
            if far[face]:
                far &= self.truth.slack(best_points.best(self.truth.faces[face])) > 1e-4
        return far
