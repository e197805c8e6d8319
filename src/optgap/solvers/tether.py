"""Springs from the weights to a guess. They keep flat directions from drifting off."""

import numpy as np

from optgap.arguments import Array
from optgap.compiling import jit
from optgap.problems.chart import independent_columns


class Tether:
    """Equations make some shifts of the costs change no decision, so only `moving` weights move.

    The others are held at the guess. Both methods take a strength, which should fade with the gap.
    """

    def __init__(self, guess: Array, matters: Array, free: Array, stiffness: float) -> None:
        moves = np.tile(~free, (len(guess), 1))
        moves[independent_columns(matters)[0]] = True
        cost, column = np.nonzero(moves)
        self.guess, self.moving = guess, np.flatnonzero(moves)
        self.springs = stiffness * matters[cost][:, cost] * np.diag(free)[column][:, column]

    def stiffen(self, schur: Array, strength: float) -> None:
        _stiffen(schur, strength, self.springs)

    def tug(self, gradient: Array, weights: Array, strength: float) -> None:
        _tug(gradient, weights, self.guess, self.moving, strength, self.springs)


@jit()
def _stiffen(schur: Array, strength: float, springs: Array) -> None:
    for u in range(len(schur)):
        for v in range(len(schur)):
            schur[u, v] += strength * springs[u, v]


@jit()
def _tug(
    gradient: Array, weights: Array, guess: Array, moving: Array, strength: float, springs: Array
) -> None:
    force = np.zeros(len(moving))
    for u in range(len(moving)):
        stretch = strength * (weights.flat[moving[u]] - guess.flat[moving[u]])
        for v in range(len(moving)):
            force[v] += stretch * springs[u, v]
    for u in range(len(moving)):
        gradient.flat[moving[u]] += force[u]
