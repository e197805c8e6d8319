"""Building blocks of the config. Its checks, schema and reference all come from these classes."""

import itertools
from contextlib import suppress
from datetime import date
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
)

T = TypeVar("T")
Cell = dict[str, Any]


def _as_list(values: Any) -> Any:
    return values if isinstance(values, list | tuple) else [values]


def _not_a_truth_value(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"must be a number, not {str(value).lower()}")
    return value


def _as_meant(value: Any) -> Any:
    """Another reading of what was typed. YAML makes 1e5 a string, and `--config` makes null one."""
    if isinstance(value, list):
        return [_as_meant(one) for one in value]
    if isinstance(value, date):
        return str(value)
    if not isinstance(value, str):
        return value
    with suppress(ValueError):
        return float(value)
    return None if value.lower() in ("null", "~") else value.lower()


class _OneOrList:
    """Tells the JSON schema that a single value will do."""

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        as_list = handler(schema)
        return {"anyOf": [as_list["items"], as_list]}


# One value or a list. Order and repeats carry no meaning, so they cannot change a result.
Several = Annotated[
    list[T],
    Field(min_length=1),
    BeforeValidator(_as_list),
    AfterValidator(lambda values: sorted(set(values))),
    _OneOrList(),
]
# A key to sweep: the study runs on every combination of such keys' values.
Grid = Annotated[Several[T], "grid"]

Count = Annotated[int, Field(ge=1), BeforeValidator(_not_a_truth_value)]
Natural = Annotated[int, Field(ge=0), BeforeValidator(_not_a_truth_value)]
Positive = Annotated[float, Field(gt=0), BeforeValidator(_not_a_truth_value)]
Solver = Literal["auto", "highs", "pyomo-highs", "pyomo-gurobi"]


class Settings(BaseModel):
    """A section of the config. The docstring under a field is its line in the reference."""

    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        validate_default=True,
        defer_build=True,  # jobs import the studies, but validate nothing
    )

    @field_validator("*", mode="wrap")
    @classmethod
    def _as_written_or_as_meant(cls, value: Any, validate: Any) -> Any:
        try:
            return validate(value)
        except ValidationError:
            with suppress(ValidationError):
                return validate(_as_meant(value))
            raise

    def grid(self) -> dict[str, list[Any]]:
        """The keys to sweep, with their values."""
        fields = type(self).model_fields
        return {key: getattr(self, key) for key in fields if "grid" in fields[key].metadata}

    def cells(self) -> list[Cell]:
        """Every combination of one value per grid key."""
        grid = self.grid()
        return [dict(zip(grid, one, strict=True)) for one in itertools.product(*grid.values())]
