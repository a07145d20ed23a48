"""Turns waits into the outcomes of consecutive intervals, which is how hazard models learn from censored ones."""

from __future__ import annotations

import numpy as np

from churncast.core.arrays import Bools
from churncast.core.examples import Examples


def interval_outcomes(examples: Examples, days: tuple[int, ...], as_of: int) -> tuple[Bools, Bools]:
    """Examples × intervals, each ending on one of `days`: whether it began with the wait still on, and ended it.

    An interval that reaches the as-of date does not count, even if its event was seen: keeping the events and
    dropping the silences would inflate the hazard.
    """
    ends = np.array(days)
    time = examples.time[:, None]
    waiting = (time > np.append(0, ends[:-1])) & (ends <= as_of - examples.day[:, None])
    return waiting, waiting & examples.event[:, None] & (time <= ends)
