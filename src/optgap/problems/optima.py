"""The decisions for true costs that a problem has already solved."""

from collections.abc import Callable

import numpy as np

from optgap.arguments import Array
from optgap.errors import UnboundedError

MAX_NUMBERS = 25_000_000
Decide = Callable[[Array], Array]


class Optima:
    """Remembers the last batch whole, and with `by_row`, each row once batches begin to differ.

    Both are replaced and never emptied, since another thread may be reading them.
    """

    def __init__(self, *, by_row: bool) -> None:
        self.by_row = by_row
        self.last: tuple[Array, Array] = np.zeros(0), np.zeros(0)
        self.rows: dict[bytes, Array] = {}

    def of(self, costs: Array, decide: Decide) -> Array:
        asked, best = self.last
        if not np.array_equal(asked[: len(costs)], costs):
            by_row = self.by_row and len(asked) and len(costs)
            best = self._row_by_row(costs, decide) if by_row else decide(costs)
            self.last = costs, best
        return best[: len(costs)].copy()

    def _row_by_row(self, costs: Array, decide: Decide) -> Array:
        (asked, best), known = self.last, self.rows
        if not known or len(known) * (asked.shape[1] + best.shape[1] + 30) > MAX_NUMBERS:
            known = self.rows = dict(zip(map(np.ndarray.tobytes, asked), best, strict=True))
        keys = list(map(np.ndarray.tobytes, costs))
        if rows := sorted({key: row for row, key in enumerate(keys) if key not in known}.values()):
            try:
                solved = decide(costs[rows])
            except UnboundedError as error:
                error.row = rows[error.row]
                raise
            known.update(zip((keys[row] for row in rows), solved, strict=True))
        return np.array([known[key] for key in keys])
