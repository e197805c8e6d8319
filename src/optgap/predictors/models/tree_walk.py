"""The compiled loop of `Trees.predict`."""

from optgap.arguments import Array
from optgap.compiling import jit

BLOCK = 256  # rows that go down each tree together, so that both stay in the processor's cache


@jit(nogil=True)
def add_leaves(
    rows: Array,
    roots: Array,
    firsts: Array,
    split_features: Array,
    thresholds: Array,
    children: Array,
    leaves: Array,
    totals: Array,
) -> None:
    for start in range(0, len(rows), BLOCK):
        for tree in range(len(roots)):
            for i in range(start, min(start + BLOCK, len(rows))):
                node = roots[tree]
                while node >= 0:
                    node = children[node, int(rows[i, split_features[node]] > thresholds[node])]
                for j in range(leaves.shape[1]):
                    totals[i, firsts[tree] + j] += leaves[-1 - node, j]
