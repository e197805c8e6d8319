"""A blend of several models, weighted by their held-out gaps."""

from typing import Any

from optgap.methods.method import Look, Method, Params, Task


def make(task: Task, **params: Any) -> Any:
    from optgap.predictors.auto import FOLDS, AutoPredictor  # slow to import
    from optgap.predictors.folds import StudyFolds

    defaults: Params = {"cv": StudyFolds(FOLDS, task.in_time, task.seed), "random_state": task.seed}
    return AutoPredictor(task.problem, **defaults | params)


METHOD = Method(
    make, Look("Automatic blend", "#332288", "*"), phrase="the automatic blend", complexity=80
)
