"""The file that holds a fitted predictor. docs/own-problem.md describes its format."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from optgap.arguments import count, finite_array
from optgap.files import whole
from optgap.losses.catalogue import LOSSES, loss_class
from optgap.problems.description import build, describe
from optgap.problems.problem import Problem
from optgap.solvers.certificate import Certificate, Fit

FORMAT = "optgap.LinearPredictor"
# Raise it with any change that an older release would misread, and keep reading the old versions.
FORMAT_VERSION = 1


@dataclass(frozen=True)
class SavedPredictor:
    """`settings` are the estimator's parameters. `flat` says that its costs were a vector."""

    settings: dict[str, Any]
    fit: Fit
    feature_names: list[str] | None
    flat: bool

    def write(self, path: Path) -> None:
        settings = self.settings | {"loss": _describe_loss(self.settings["loss"])}
        problem = settings.pop("problem")
        document = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "feature_names": self.feature_names,
            "cost_names": problem.cost_names,
            "coef": self.fit.coef,
            "intercept": self.fit.intercept,
            "flat": self.flat,
            "settings": settings,
            "certificate": asdict(self.fit.certificate),
            "problem": describe(problem),
        }
        # JSON has no infinity, which is the bound of a MILP that was stopped early.
        if np.isinf(self.fit.certificate.bound):
            document["certificate"]["bound"] = None
        lines = [f'  "{key}": {_json(value)}' for key, value in document.items()]
        with whole(path) as draft:
            draft.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")

    @classmethod
    def read(cls, path: Path, problem: Problem | None) -> Self:
        try:
            return cls._from_document(_document(path), problem)
        except KeyError as error:
            raise ValueError(f"{path} is damaged: it lacks {error}") from None
        except (TypeError, AttributeError) as error:
            raise ValueError(f"{path} is damaged: {error}") from None
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    @classmethod
    def _from_document(cls, document: dict[str, Any], problem: Problem | None) -> Self:
        if problem is None:
            if document["problem"] is None:
                raise ValueError("its problem is of a class of your own, so pass it as `problem`")
            problem = build(document["problem"])
        coef = finite_array("coef", document["coef"], 2)
        intercept = finite_array("intercept", document["intercept"], 1)
        features, costs = document["feature_names"], document["cost_names"]
        if not len(coef) == len(intercept) == problem.n_costs:
            raise ValueError(f"coef and intercept must have a row for each cost of {problem!r}")
        if costs and problem.cost_names and tuple(costs) != problem.cost_names:
            raise ValueError(f"its costs are {costs}, but the problem's are {problem.cost_names}")
        if features is not None and len(features) != coef.shape[1]:
            raise ValueError("coef must have a column for each of feature_names")
        proved = document["certificate"]
        certificate = Certificate(
            **proved | ({"bound": -np.inf} if proved["bound"] is None else {})
        )
        settings = document["settings"]
        settings |= {"problem": problem, "loss": _build_loss(settings["loss"])}
        return cls(settings, Fit(coef, intercept, certificate), features, document["flat"])


def _document(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"it is not a saved predictor, which is JSON: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError("it is not a saved predictor")
    if (version := count("format_version", document["format_version"])) > FORMAT_VERSION:
        raise ValueError(
            f"it has format version {version}, and this release reads up to version "
            f"{FORMAT_VERSION}. Upgrade optgap to a newer release"
        )
    return document


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, default=lambda x: x.tolist())


def _describe_loss(loss: Any) -> Any:
    """A loss outside the catalogue leaves only its class's name. Deciding does not need it."""
    if isinstance(loss, str):
        return loss
    names = [name for name, module in LOSSES.items() if type(loss).__module__ == module]
    return {"name": names[0]} | vars(loss) if names else type(loss).__name__


def _build_loss(description: Any) -> Any:
    if isinstance(description, str):
        return description
    arguments = dict(description)
    return loss_class(arguments.pop("name"))(**arguments)
