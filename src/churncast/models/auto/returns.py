"""How many customers came back on each day, beside how many would have on an ordinary day."""

from __future__ import annotations

import numpy as np

from churncast.core.arrays import Floats, Ints
from churncast.core.history import History
from churncast.core.parallel import kernel

PACES = 8  # classes of the mean of a customer's last gaps; the last is for those with no gap yet
GAPS = 3


def returns_by_day(history: History, start: int, horizon: int) -> tuple[Floats, Floats]:
    """Actual and expected returns on each day from `start`, by a life table of silence and pace.

    A return counts by how likely such a customer is to churn: those who come anyway say little about churn.
    """
    span, visits = history.as_of - start, history.visits
    waiting, back = (np.zeros((PACES * span.bit_length(), span + 1)) for _ in range(2))
    _life_table(visits.offsets, visits.day - start, horizon, waiting, back)
    waiting, back = waiting.cumsum(axis=1)[:, :-1], back[:, :-1]
    rate = back.sum(axis=1) / np.maximum(waiting.sum(axis=1), 1)
    weight = np.exp(-rate * horizon)
    return weight @ back, (weight * rate) @ waiting


@kernel
def _life_table(offsets: Ints, days: Ints, horizon: int, waiting: Floats, back: Floats) -> None:
    """Cells × days: the returns, and the change in the number who wait. Bands of silence double in length."""
    span = waiting.shape[1] - 1
    for i in range(len(offsets) - 1):
        for row in range(offsets[i], offsets[i + 1]):
            gaps, cell = min(GAPS, row - offsets[i]), PACES - 1
            if gaps:
                pace = (days[row] - days[row - gaps]) / gaps / horizon
                cell = int(min(max(np.log2(pace) + PACES - 3, 0), PACES - 2))
            returns = row + 1 < offsets[i + 1]
            stop, silence = days[row + 1] + 1 if returns else span, 1
            while days[row] + silence < stop:
                waiting[cell, days[row] + silence] += 1
                waiting[cell, min(days[row] + 2 * silence, stop)] -= 1
                silence, cell = 2 * silence, cell + PACES
            if returns:
                back[cell - PACES, stop - 1] += 1
