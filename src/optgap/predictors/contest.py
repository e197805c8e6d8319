"""Cross-validate candidates by the gap, and weight them by their chances of being the best."""

import time
from dataclasses import dataclass, field

import numpy as np

from optgap import progress
from optgap.arguments import Array
from optgap.errors import SolverError, UnboundedError
from optgap.predictors.candidates import Candidate, Job, OutOfTime, Setting
from optgap.predictors.folds import Fold
from optgap.predictors.models.model import Model
from optgap.predictors.samples import Samples
from optgap.problems.problem import Problem

# Of a time limit, for deciding once on the held-out samples. Every candidate has to do that too.
DECIDING_SHARE = 0.05
RESAMPLES, BLOCKS = 2000, 60
LEAST_WEIGHT = 0.01
LATE = "it does not fit in time_limit"


@dataclass
class Entry:
    """How a candidate did. `gaps` has one for each judged sample, unless it was `dropped`."""

    candidate: Candidate
    dropped: str | None = None
    model: Model | None = None
    setting: Setting = field(default_factory=dict)
    gaps: Array | None = None
    seconds: float = 0.0


class Contest:
    def __init__(
        self,
        problem: Problem,
        samples: Samples,
        folds: list[Fold],
        time_limit: float | None,
        rng: np.random.Generator,
    ) -> None:
        self.problem, self.samples, self.rng = problem, samples, rng
        self.deadline = time.perf_counter() + (time_limit or np.inf)
        self.seconds_per_solve = 0.0
        self.judged = self._affordable(folds, DECIDING_SHARE * (time_limit or np.inf))
        folds = [Fold(seen, out[np.isin(out, self.judged)]) for seen, out in folds]
        self.folds = [fold for fold in folds if len(fold.held_out)]

    def run(self, candidate: Candidate, rng: np.random.Generator, *, must: bool) -> Entry:
        """Tune, judge and fit on all samples. A candidate that `must` finish ignores the clock."""
        began, deadline = time.perf_counter(), np.inf if must else self.deadline
        if reason := None if must else self._reason_to_skip(candidate):
            return Entry(candidate, reason)
        try:
            setting, gaps = self._judge(candidate, rng, deadline)
            [model] = candidate.fit(Job(self.problem, self.samples, rng, deadline), [setting])
            entry = Entry(candidate, None, model, setting, gaps)
        except OutOfTime:
            entry = Entry(candidate, LATE)
        except UnboundedError:
            entry = Entry(candidate, "it predicts costs for which the problem has no optimum")
        except SolverError as error:
            if must:
                raise
            late = time.perf_counter() > deadline
            entry = Entry(candidate, LATE if late else str(error))
        entry.seconds = time.perf_counter() - began
        return entry

    def resampled_gaps(self, gaps: Array) -> Array:
        """Bootstrap mean gaps: (candidates, judged samples) -> (candidates, resamples).

        Runs of consecutive samples are drawn together, since rows in time order are alike.
        """
        shares, n_blocks = self.samples.shares[self.judged], min(BLOCKS, len(self.judged))
        starts = np.arange(n_blocks) * len(shares) // n_blocks
        uses = self.rng.multinomial(n_blocks, np.full(n_blocks, 1 / n_blocks), RESAMPLES).T
        totals = np.add.reduceat(gaps * shares, starts, axis=1) @ uses
        return totals / (np.add.reduceat(shares, starts) @ uses)

    def _affordable(self, folds: list[Fold], seconds: float) -> Array:
        """The held-out samples, or as many random ones as the problem solves in this time."""
        if not folds:
            return np.arange(0)
        rows = np.unique(np.concatenate([fold.held_out for fold in folds]))
        # Its own generator, so that a limit which cuts nothing changes nothing.
        rows, done, began = np.random.default_rng(0).permutation(rows), 0, 0.0
        while done < len(rows) and done * self.seconds_per_solve < seconds:
            batch = rows[done : done + done // 4 + 1] if seconds < np.inf else rows
            try:
                self.problem.best(self.samples.costs[batch])
            except UnboundedError as error:
                error.row = int(batch[error.row])
                raise
            # The first decision may include compiling, so the clock starts after it.
            began, done = began if done else time.perf_counter(), done + len(batch)
            self.seconds_per_solve = (time.perf_counter() - began) / max(done - 1, 1)
        return np.sort(rows[:done])

    def _reason_to_skip(self, candidate: Candidate) -> str | None:
        if not self.folds:
            return "one sample leaves none to hold out"
        if reason := candidate.obstacle(self.problem, self.samples):
            return reason
        if self.deadline == np.inf and (reason := candidate.slowness(self.problem, self.samples)):
            return f"{reason}, so it is tried only under a time_limit"
        solves = len(self.judged) + candidate.solves_per_sample * len(self.samples)
        return (
            LATE if solves * self.seconds_per_solve > self.deadline - time.perf_counter() else None
        )

    def _judge(
        self, candidate: Candidate, rng: np.random.Generator, deadline: float
    ) -> tuple[Setting, Array | None]:
        if not self.folds:
            return candidate.settings[0], None
        samples, losses, models = self.samples, 0.0, []
        for number, (seen, held_out) in enumerate(self.folds, start=1):
            progress.step(note=f"{candidate.name}, fold {number}")
            job = Job(self.problem, samples.rows(seen), rng, deadline)
            began, _ = time.perf_counter(), job.seconds_left()
            models.append(candidate.fit(job, candidate.settings))
            each = [self._losses(candidate, model, held_out) for model in models[-1]]
            losses = losses + np.array(each) @ samples.shares[held_out]
            # Give up early, to leave the time to others. The first fold may include compiling.
            fits_left = len(self.folds) - number + 1
            if number > 1 and fits_left * (time.perf_counter() - began) > job.seconds_left():
                raise OutOfTime
        chosen = int(np.argmin(losses))
        totals, uses = np.zeros(len(samples)), np.zeros(len(samples))
        for fitted, (_, held_out) in zip(models, self.folds, strict=True):
            np.add.at(totals, held_out, self._gaps(fitted[chosen], held_out))
            np.add.at(uses, held_out, 1)
        return candidate.settings[chosen], totals[self.judged] / uses[self.judged]

    def _losses(self, candidate: Candidate, model: Model, rows: Array) -> Array:
        """The error's length bounds the gap. It is less noisy than the gap, and needs no solve."""
        if not candidate.solves_per_sample:
            errors = model.predict(self.samples.features[rows]) - self.samples.costs[rows]
            return np.nan_to_num(np.linalg.norm(errors, axis=1), nan=np.inf)
        try:
            return self._gaps(model, rows)
        except UnboundedError:
            return np.full(len(rows), np.inf)

    def _gaps(self, model: Model, rows: Array) -> Array:
        predicted = model.predict(self.samples.features[rows])
        if not np.isfinite(predicted).all():
            raise SolverError("it predicts costs that are not finite")
        return self.problem.gap(predicted, self.samples.costs[rows])


def chances(resampled: Array) -> Array:
    """How often each candidate has the least gap. Ties share, and tiny chances count as none."""
    least = resampled.min(axis=0)
    wins = resampled <= least + 1e-9 * resampled.mean(axis=0)
    weights = (wins / wins.sum(axis=0)).mean(axis=1)
    weights[weights < LEAST_WEIGHT] = 0
    return weights / weights.sum()
