"""Harrell's C in n log n time."""

from __future__ import annotations

import numpy as np

from churncast.core.arrays import Bools, Floats, Ints
from churncast.core.parallel import kernel
from churncast.metrics.binary import ratio


def c_index(time: Floats, event: Bools, survival: Floats) -> float:
    """Of the pairs where one event is known to come first, the share where it had the lower forecast survival.

    A tied forecast counts as a half. An event comes before a censoring at the same time.
    """
    scores, rank = np.unique(survival, return_inverse=True)
    turn = 2 * np.unique(time, return_inverse=True)[1] + ~event
    order = np.argsort(-turn)
    return ratio(*_count_pairs(turn[order], rank[order], len(scores)))


@kernel
def _count_pairs(turn: Ints, rank: Ints, ranks: int) -> tuple[float, int]:
    """Rows come latest first, and an even turn is an event. A Fenwick tree counts the later rows by rank."""
    tree, tied = np.zeros(ranks + 1, np.int32), np.zeros(ranks, np.int32)
    right, pairs, later = 0.0, 0, 0
    for row in range(len(turn)):
        if turn[row] % 2:
            continue
        while turn[later] > turn[row]:
            tied[rank[later]] += 1
            node = rank[later] + 1
            while node <= ranks:
                tree[node] += 1
                node += node & -node
            later += 1
        not_higher, node = 0, rank[row] + 1
        while node:
            not_higher += tree[node]
            node &= node - 1
        right += later - not_higher + 0.5 * tied[rank[row]]
        pairs += later
    return right, pairs
