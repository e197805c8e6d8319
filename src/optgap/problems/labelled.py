"""Put the labelled arguments of a problem's constructor in the order of its variables."""

from collections import Counter
from typing import Any

import numpy as np

from optgap.arguments import Array, finite_array
from optgap.labels import Names, column_labels, positions, row_labels


def distinct(argument: str, labels: Any) -> Names | None:
    """Labels as names, of which none may come twice."""
    if labels is None:
        return None
    names = tuple(map(str, labels))
    if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
        raise ValueError(f"{argument} has {repeated[0]!r} more than once")
    return names


def row_order(argument: str, table: Any, names: Names | None) -> Any:
    """The index that puts the rows of a Series or DataFrame in the order of `names`."""
    labels = row_labels(table) or _numbers_among(table, names)
    return positions(argument, labels, names, "row") if labels and names else slice(None)


def rows_like(argument: str, values: Any, table: Any) -> Any:
    """The index that lines `values` up with the rows of `table`, as levels with their rows."""
    labels = row_labels(values)
    names = row_labels(table) or _numbers_among(table, labels)
    # Repeated labels do no harm if they are the same on both sides.
    return slice(None) if labels == names else row_order(argument, values, names)


def square_labels(table: Any) -> Names | None:
    """The variables of a matrix that has them on both axes, though one may lack its labels."""
    rows = row_labels(table)
    return column_labels(table) or (None if _numbers_among(table, rows) else rows)


def square_named(argument: str, table: Any, names: Names | None) -> Array:
    """Such a matrix, with both axes in the order of `names`."""
    matrix = finite_array(argument, table, 2)
    if len(matrix) != matrix.shape[1]:
        raise ValueError(f"{argument} must be square, but has shape {matrix.shape}")
    labels = square_labels(table) or _numbers_among(table, row_labels(table) or names)
    matrix = matrix[row_order(argument, table, labels)]
    if not labels or not names:
        return matrix
    order = positions(argument, labels, names)
    return matrix[np.ix_(order, order)]


def _numbers_among(table: Any, names: Names | None) -> Names | None:
    """Pandas' default labels 0, 1, 2, ... count as labels where `names` are just those."""
    numbers = tuple(map(str, range(len(table)))) if hasattr(table, "iloc") else None
    return numbers if numbers and names and set(numbers) == set(names) else None
