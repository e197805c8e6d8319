"""Models as plain data, fit for JSON: a kind, and the fields of that class."""

from dataclasses import fields
from typing import Any

import numpy as np

from optgap.arguments import finite_array, one_of
from optgap.predictors.models.features import Scaling, WithItems
from optgap.predictors.models.model import Affine, Blend, Chain, Constant, Model
from optgap.predictors.models.trees import Trees

KINDS: dict[str, Any] = {
    kind.__name__: kind for kind in (Affine, Blend, Chain, Constant, Scaling, Trees, WithItems)
}


def describe_model(model: Any) -> dict[str, Any]:
    description: dict[str, Any] = {"kind": type(model).__name__}
    for key in fields(model):
        value = getattr(model, key.name)
        description[key.name] = list(map(describe_model, value)) if type(value) is tuple else value
    return description


def build_model(description: dict[str, Any]) -> Model:
    arguments = dict(description)
    kind = KINDS[one_of("a model's kind", arguments.pop("kind"), KINDS)]
    return kind(**{key: _field(key, value) for key, value in arguments.items()})


def _field(key: str, value: Any) -> Any:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return tuple(map(build_model, value))
    array = np.array(value)
    return array if array.dtype.kind == "i" else finite_array(key, value, array.ndim)
