"""Boosted trees."""

from typing import Any

from optgap.methods.method import Look, Method, Params, Task


def make(task: Task, **params: Any) -> Any:
    from optgap.predictors.boosted import FOLDS, BoostedPredictor  # slow to import
    from optgap.predictors.folds import StudyFolds

    defaults: Params = {"cv": StudyFolds(FOLDS, task.in_time, task.seed), "random_state": task.seed}
    return BoostedPredictor(task.problem, **defaults | params)


METHOD = Method(
    make, Look("Boosted trees", "#117733", "H"), phrase="the boosted model", complexity=70
)
