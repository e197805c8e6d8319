"""The part of the `custom` study's config that states the problem."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from optgap.problems.problem import Problem
from optgap.studies.settings import Positive, Settings

# YAML takes a column called 2024 for a number.
Name = Annotated[str, Field(coerce_numbers_to_str=True)]
File = Annotated[Path, AfterValidator(Path.expanduser)]

# For each way to state a problem: the keys that it needs, and those that it may have.
KEYS = {
    None: ({"file"}, {"predicted", "known_costs", "relax"}),
    "knapsack": ({"kind", "names", "weights", "capacity"}, set()),
    "portfolio": ({"kind", "names", "covariance"}, {"long_only"}),
    "simplex": ({"kind", "names"}, set()),
}


class ProblemSettings(Settings):
    file: File | None = None
    """An LP or MPS file. Give this or `kind`."""
    predicted: list[Name] | None = None
    """The file's variables whose costs are in the table, if not all. The rest keep the file's."""
    known_costs: dict[Name, float] = {}
    """Fixed costs, by variable, in place of the file's."""
    relax: bool = False
    """Take the file's integer variables as continuous."""
    kind: Literal["knapsack", "portfolio", "simplex"] | None = None
    """A built-in problem. The first two maximise, and `simplex` picks the cheapest option."""
    names: list[Name] | None = None
    """A built-in problem's variables, in the order of its numbers."""
    weights: list[Positive] | None = None
    """The knapsack's weights."""
    capacity: Positive | None = None
    """The knapsack's capacity."""
    covariance: list[list[float]] | None = None
    """The portfolio's covariance matrix, row by row."""
    long_only: bool = True
    """Whether the portfolio forbids short sales."""

    @model_validator(mode="after")
    def _keys_fit_the_kind(self) -> Self:
        if (self.file is None) == (self.kind is None):
            raise ValueError("give one of file (LP or MPS) and kind (a built-in problem)")
        given, (needed, optional) = set(self.model_dump(exclude_defaults=True)), KEYS[self.kind]
        if missing := needed - given:
            raise ValueError(f"a {self.kind} needs {', '.join(sorted(missing))}")
        if unused := given - needed - optional:
            raise ValueError(f"a {self.kind or 'file'} has no use for {', '.join(sorted(unused))}")
        return self

    def build(self) -> tuple[Problem, list[str]]:
        """The problem, and the names of all its variables."""
        from optgap.problems import description  # SciPy and HiGHS are slow to import
        from optgap.problems.convex_program import ConvexProgram

        if self.file:
            program = ConvexProgram.from_file(
                self.file, predicted=self.predicted, known_costs=self.known_costs, relax=self.relax
            )
            return program, list(program.variable_names or ())
        names = self.names or []
        numbers = self.model_dump() | {"n_classes": len(names)}
        _, keys = description.BUILT_IN[str(self.kind)]
        problem = description.build({key: numbers[key] for key in ["kind", *keys]})
        if not len(names) == len(set(names)) == problem.n_costs:
            raise ValueError(
                f"problem.names must name each of the {problem.n_costs} variables once, "
                f"but it is {names}"
            )
        return problem, names
