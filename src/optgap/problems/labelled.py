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
    labels = row_labels(table)
    if labels is None and names and hasattr(table, "iloc"):
        numbered = tuple(map(str, range(len(table))))
        labels = numbered if set(numbered) == set(names) else None
    return positions(argument, labels, names, "row") if labels and names else slice(None)


def rows_like(argument: str, values: Any, table: Any) -> Any:
    """The index that lines `values` up with the rows of `table`, as levels with their rows."""
    labels, names = row_labels(values), row_labels(table)
    if labels == names:  # repeated labels do no harm then
        return slice(None)
    if names is None and hasattr(table, "iloc") and labels:
        numbered = tuple(map(str, range(len(table))))
        names = numbered if set(numbered) == set(labels) else None
    return row_order(argument, values, names)


def square_labels(table: Any) -> Names | None:
    """The variables of a matrix that has them on both axes, though one may lack its labels."""
    return column_labels(table) or row_labels(table)


def square_named(argument: str, table: Any, names: Names | None) -> Array:
    """Such a matrix, with both axes in the order of `names`."""
    matrix, labels = finite_array(argument, table, 2), square_labels(table)
    if len(matrix) != matrix.shape[1]:
        raise ValueError(f"{argument} must be square, but has shape {matrix.shape}")
    numbered = tuple(map(str, range(len(matrix))))
    if hasattr(table, "columns") and not column_labels(table):
        labels = numbered if set(labels or names or ()) == set(numbered) else labels
    matrix = matrix[row_order(argument, table, labels)]
    if not labels or not names:
        return matrix
    order = positions(argument, labels, names)
    return matrix[np.ix_(order, order)]
