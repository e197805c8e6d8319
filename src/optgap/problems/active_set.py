"""Beale's method, compiled: minimise cost'y + y'Qy/2 over (faces)y <= 1, for many costs.

It keeps one direction per coordinate. A *tied* direction leaves one face and stays on the others
that hold the point; the rest are free to go either way. With Q = 0 this is the simplex method.
"""

import numpy as np
from numba import njit

from optgap.arguments import Array


def minimise(costs: Array, hessian: Array, faces: Array) -> Array:
    """The minimiser for each row of `costs`, or NaN where the method stalls.

    All rows start from one vertex, so that no row's answer depends on another row.
    """
    n_faces, size = faces.shape
    shape = (np.ascontiguousarray(faces), np.ascontiguousarray(faces.T))
    start = (np.zeros(size), np.ones(n_faces), np.eye(size), np.zeros(size, dtype=np.bool_))
    any_slope = np.sin(np.arange(1.0, size + 1))
    _descend(any_slope, np.zeros_like(hessian), False, *shape, *start)
    return _descend_each(np.ascontiguousarray(costs), hessian, hessian.any(), *shape, *start)


def product(rows: Array, matrix: Array) -> Array:
    """rows @ matrix, where each row's rounding is the same in any batch."""
    return _combine_each(np.ascontiguousarray(rows), np.ascontiguousarray(matrix))


@njit(cache=True)
def _combine_each(rows: Array, matrix: Array) -> Array:
    out = np.empty((len(rows), matrix.shape[1]))
    for i in range(len(rows)):
        _combine(rows[i], matrix, out[i])
    return out


@njit(cache=True)
def _descend_each(
    costs: Array,
    hessian: Array,
    curved: bool,
    faces: Array,
    faces_t: Array,
    point: Array,
    slack: Array,
    directions: Array,
    tied: Array,
) -> Array:
    points = np.empty_like(costs)
    for i in range(len(costs)):
        moved = point.copy()
        state = (moved, slack.copy(), directions.copy(), tied.copy())
        solved = _descend(costs[i], hessian, curved, faces, faces_t, *state)
        for a in range(len(point)):
            points[i, a] = moved[a] if solved else np.nan
    return points


@njit(cache=True, error_model="numpy")
def _descend(
    cost: Array,
    hessian: Array,
    curved: bool,
    faces: Array,
    faces_t: Array,
    point: Array,
    slack: Array,
    directions: Array,
    tied: Array,
) -> bool:
    """Move `point` to the minimiser, in place. `directions` holds one direction per column."""
    size = len(point)
    slopes, step, bend = np.empty(size), np.empty(size), np.empty(size)
    overlap, rates = np.empty(size), np.empty(len(slack))
    _combine(point, hessian, bend)
    flat = 0.0
    for a in range(size):
        flat = max(flat, 1e-12 * (abs(cost[a]) + abs(bend[a])))
        bend[a] += cost[a]
    _combine(bend, directions, slopes)

    for _ in range(50 * (size + len(slack))):
        chosen = _steepest(slopes, tied, flat)
        if chosen < 0:
            return True
        sign = -np.sign(slopes[chosen])
        for a in range(size):
            step[a] = sign * directions[a, chosen]
        slope = sign * slopes[chosen]
        _combine(step, faces_t, rates)
        face = _first_face(slack, rates)
        if face < 0:
            return False
        length = max(slack[face], 0.0) / rates[face]

        tied[chosen] = True
        if curved:
            _combine(step, hessian, bend)
            _combine(bend, directions, overlap)
            curvature = sign * overlap[chosen]
            if curvature * length > -slope:
                length, tied[chosen] = -slope / curvature, False
            _add(slopes, length, overlap)
        _add(point, length, step)
        _add(slack, -length, rates)

        # The other directions become parallel to the new face, or else conjugate to the step.
        if tied[chosen]:
            _combine(faces[face], directions, overlap)
        pivot = sign * overlap[chosen]
        # A tied direction is scaled to leave its face at unit rate; a free one stays as it is.
        overlap[chosen] = overlap[chosen] + 1.0 if tied[chosen] else 0.0
        _add(slopes, -sign * slopes[chosen] / pivot, overlap)
        for a in range(size):
            if step[a] != 0:
                for b in range(size):
                    directions[a, b] -= step[a] / pivot * overlap[b]
    return False


@njit(cache=True, inline="always")
def _steepest(slopes: Array, tied: Array, flat: float) -> int:
    """A free direction that descends, or else the steepest tied one, or else -1."""
    chosen, steepest = -1, flat
    for a in range(len(slopes)):
        if not tied[a] and abs(slopes[a]) > flat:
            return a
        if -slopes[a] > steepest:
            chosen, steepest = a, -slopes[a]
    return chosen


@njit(cache=True, inline="always")
def _first_face(slack: Array, rates: Array) -> int:
    """The face that a step meets first. Of several at once, the one met most squarely."""
    face, nearest = -1, np.inf
    for f in range(len(slack)):
        room = max(slack[f], 0.0) + 1e-14
        if rates[f] > 1e-9 and room < nearest * rates[f]:
            face, nearest = f, room / rates[f]
    return face


@njit(cache=True, inline="always")
def _combine(weights: Array, rows: Array, out: Array) -> None:
    """out = weights @ rows, skipping the many weights that are zero."""
    for b in range(len(out)):
        out[b] = 0.0
    for a in range(len(weights)):
        weight = weights[a]
        if weight != 0:
            for b in range(len(out)):
                out[b] += weight * rows[a, b]


@njit(cache=True, inline="always")
def _add(vector: Array, factor: float, other: Array) -> None:
    for a in range(len(vector)):
        vector[a] += factor * other[a]
