"""Many small Cholesky factors at once, compiled.

The samples lie along the last axis, so every inner loop runs over them and is vectorised. A
symmetric matrix is packed as its lower triangle, row by row.
"""

import numpy as np
from numba import njit

from optgap.arguments import Array

compiled = njit(cache=True, error_model="numpy", fastmath={"contract"})


@njit(cache=True, inline="always")
def _at(row: int, column: int) -> int:
    return row * (row + 1) // 2 + column


@compiled
def factorise(hessian: Array, faces: Array, stiffness: Array, factor: Array) -> None:
    """Write L with LL' = hessian + faces' diag(stiffness_i) faces. Its diagonal is inverted."""
    size, n = len(hessian), factor.shape[1]
    diagonal = np.empty(n)
    for a in range(size):
        for b in range(a + 1):
            ab = _at(a, b)
            for i in range(n):
                factor[ab, i] = hessian[a, b]
            for f in range(len(faces)):
                weight = faces[f, a] * faces[f, b]
                if weight != 0:
                    for i in range(n):
                        factor[ab, i] += weight * stiffness[f, i]
            if a == b:
                for i in range(n):
                    diagonal[i] = factor[ab, i]
            for c in range(b):
                ac, bc = _at(a, c), _at(b, c)
                for i in range(n):
                    factor[ab, i] -= factor[ac, i] * factor[bc, i]
            bb = _at(b, b)
            if a == b:
                # Near the optimum, rounding swamps the pivot of a direction along an edge.
                for i in range(n):
                    factor[ab, i] = 1 / np.sqrt(max(factor[ab, i], 1e-14 * diagonal[i]))
            else:
                for i in range(n):
                    factor[ab, i] *= factor[bb, i]


@compiled
def solve(factor: Array, vectors: Array) -> Array:
    """Solve LL'x = v for each sample, in place."""
    size, n = vectors.shape
    for a in range(size):
        for b in range(a):
            ab = _at(a, b)
            for i in range(n):
                vectors[a, i] -= factor[ab, i] * vectors[b, i]
        aa = _at(a, a)
        for i in range(n):
            vectors[a, i] *= factor[aa, i]
    for a in range(size - 1, -1, -1):
        for b in range(a + 1, size):
            ba = _at(b, a)
            for i in range(n):
                vectors[a, i] -= factor[ba, i] * vectors[b, i]
        aa = _at(a, a)
        for i in range(n):
            vectors[a, i] *= factor[aa, i]
    return vectors


@compiled
def invert(factor: Array, size: int) -> Array:
    """The packed inverse of LL', from the last row up (Takahashi's recurrence)."""
    n = factor.shape[1]
    inverse = np.empty_like(factor)
    total = np.empty(n)
    for b in range(size - 1, -1, -1):
        bb = _at(b, b)
        for a in range(size - 1, b - 1, -1):
            for i in range(n):
                total[i] = factor[bb, i] if a == b else 0.0
            for c in range(b + 1, size):
                cb, ac = _at(c, b), _at(max(a, c), min(a, c))
                for i in range(n):
                    total[i] -= factor[cb, i] * inverse[ac, i]
            ab = _at(a, b)
            for i in range(n):
                inverse[ab, i] = total[i] * factor[bb, i]
    return inverse
