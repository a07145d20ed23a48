"""Chooses a horizon when the user gives none."""

from __future__ import annotations

import numpy as np

from churncast.core.records import Records

ROUND_HORIZONS = (1, 3, 7, 14, 30, 60, 90, 120, 180, 270, 365, 540, 730)
CUSTOMERS = 100_000


def natural_horizon(records: Records) -> tuple[int, str]:
    """A round number of days within which most customers come back, and the sentence that says why.

    It is at most a quarter of the history, which leaves room to learn and to check.
    """
    visits = records.log.take(slice(CUSTOMERS)).visits
    span = records.as_of - int(visits.day.min(initial=records.as_of))
    longest = max(days for days in ROUND_HORIZONS if days <= max(1, span / 4))
    repeats = np.diff(visits.offsets) - 1
    start, end, repeats = visits.offsets[:-1][repeats > 0], visits.offsets[1:][repeats > 0], repeats[repeats > 0]
    if not len(repeats):
        return longest, f"The horizon is {longest} days, about a quarter of the history, since nobody has come back."
    usual = round(float(np.quantile((visits.day[end - 1] - visits.day[start]) / repeats, 0.75)))
    horizon = next((days for days in ROUND_HORIZONS if days >= max(usual, 7)), ROUND_HORIZONS[-1])
    habit = f"three in four repeat customers average at most {usual} days between visits"
    if horizon > longest:
        return (
            longest,
            f"The horizon is {longest} days, the most that {span} days of history can check, though {habit}.",
        )
    return horizon, f"The horizon is {horizon} days, since {habit}."
