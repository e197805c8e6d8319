"""Turn the estimator that a method trained into a predictor that can be saved."""

from collections.abc import Sequence
from copy import copy

from optgap.arguments import Array
from optgap.methods.linear import Linear
from optgap.methods.train import Trained
from optgap.predictors.base import Predictor
from optgap.predictors.frozen import FrozenPredictor, whole_predictor
from optgap.predictors.inputs import Inputs
from optgap.predictors.linear import LinearPredictor
from optgap.predictors.models.model import Model


def saveable(
    trained: Trained, features: Array, *, feature_names: Sequence[str] | None = None
) -> Predictor | None:
    """A predictor with the same predictions, for features shaped like those it was trained on.

    It is None for a user's own regressor, which only a pickle could hold. Any estimator whose
    `model_` is a `Model` can be saved. Features per item have no labels, so they drop the names.
    """
    problem, estimator = trained.problem, trained.estimator
    per_item = features.ndim == 3
    names = None if feature_names is None or per_item else tuple(feature_names)
    inputs = Inputs(features.shape[-1], per_item, names, names, problem.cost_names)
    if isinstance(estimator, Linear):
        linear = LinearPredictor(problem, **estimator.settings)
        linear._keep(estimator.fit_)
        return linear._expect(inputs)
    if not isinstance(estimator, Predictor) and isinstance(
        getattr(estimator, "model_", None), Model
    ):
        return FrozenPredictor.of(problem, estimator.model_, inputs)
    try:
        return copy(whole_predictor(estimator))._expect(inputs)
    except ValueError:
        return None
