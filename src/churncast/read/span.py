"""The days that a log covers: its as-of date, and the dates that stray from it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from churncast.core.arrays import Ints
from churncast.core.days import YEAR, to_date
from churncast.core.errors import InputError

MAX_YEARS = 100
QUIET_DAYS = 21  # any business may close for this long
STRAY_GAP = 7  # days; only a longer gap can part stray dates from the rest
THIN_ROWS, THIN_GAP = 1000, 60  # the same for a log with fewer rows than this
STRAY_ROWS, STRAY_SHARE = 3, 0.001  # as few rows as either of these, beyond such a gap, are typing mistakes
STRAY_DAYS = 3  # as few days as this, beyond a gap of over a year, are placeholders however many rows they have
BUSY_DAYS = 10  # with fewer other days than this, nothing stands out as stray
PARTIAL = 0.5  # a last day is partial below this share of the same weekday's recent low


@dataclass(frozen=True)
class Span:
    as_of: int
    notes: tuple[str, ...] = ()

    @staticmethod
    def of(days: pl.DataFrame, as_of: int | None) -> Span:
        """From the number of `rows` on each `day`. Without an as-of date, it is the day after the last whole day."""
        if strays := believable(days, as_of):
            raise InputError(
                f"The log runs from {to_date(strays[0])} to {to_date(strays[1])}, but a few rows are dated far outside "
                "that. Correct them, or leave them out with --where."
            )
        day, rows = _arrays(days)
        as_of, notes = _default_as_of(day, rows) if as_of is None else (as_of, [])
        if as_of <= day[0]:
            raise InputError(f"The log has no rows before {to_date(day[0])}. Give a later --as-of.")
        day, rows = day[day < as_of], rows[day < as_of]
        _check_silence(day[: _body(day, rows, STRAY_GAP)[1]], as_of)
        if as_of - day[0] > MAX_YEARS * YEAR:
            raise InputError(f"The log starts on {to_date(day[0])}, over {MAX_YEARS} years back. Cut it with --where.")
        if first := _body(day, rows, QUIET_DAYS)[0]:
            notes.append(f"Only {rows[:first].sum():,} rows, from {to_date(day[0])} on, precede {to_date(day[first])}.")
        return Span(as_of, tuple(notes))


def believable(days: pl.DataFrame, as_of: int | None) -> tuple[int, int] | None:
    """The first and last believable day, if a stray date would set the as-of date or add over a year to the span."""
    day, rows = _arrays(days)
    past = len(day) if as_of is None else int(np.searchsorted(day, as_of))
    start = _body(day[:past], rows[:past], YEAR)[0]
    stop = _body(day, rows, STRAY_GAP)[1] if as_of is None else len(day)
    return (int(day[start]), int(day[stop - 1])) if start or stop < len(day) else None


def _arrays(days: pl.DataFrame) -> tuple[Ints, Ints]:
    days = days.group_by("day").agg(pl.col("rows").cast(pl.Int64).sum()).sort("day")
    return days["day"].to_physical().to_numpy().astype(np.int64), days["rows"].to_numpy()


def _body(day: Ints, rows: Ints, least_gap: float) -> tuple[int, int]:
    """The positions [start, stop) of the days that remain without the stray ones at either end."""
    few = max(STRAY_ROWS, STRAY_SHARE * rows.sum())
    early, late = (int(np.searchsorted(ordered.cumsum(), few, side="right")) for ordered in (rows, rows[::-1]))
    least_gap = max(least_gap, THIN_GAP if rows.sum() < THIN_ROWS else 0)
    by_rows = _between_gaps(day, early, len(day) - late, least_gap)
    by_days = _between_gaps(day, STRAY_DAYS, len(day) - STRAY_DAYS, YEAR)
    return max(by_rows[0], by_days[0]), min(by_rows[1], by_days[1])


def _between_gaps(day: Ints, start: int, stop: int, least_gap: float) -> tuple[int, int]:
    """Widen [start, stop) up to the first gap on each side that would be out of place inside it."""
    if stop - start < BUSY_DAYS:
        return 0, len(day)
    unusual = max(least_gap, _unusual_gap(day[start:stop]))
    breaks = np.flatnonzero(np.diff(day) > unusual) + 1
    return int(breaks[breaks <= start].max(initial=0)), int(breaks[breaks >= stop].min(initial=len(day)))


def _unusual_gap(day: Ints) -> int:
    return 3 * int(np.diff(day).max(initial=0))


def _check_silence(day: Ints, as_of: int) -> None:
    if as_of - day[-1] > max(QUIET_DAYS, _unusual_gap(day)):
        raise InputError(
            f"The log ends on {to_date(day[-1])}, long before the as-of date {to_date(as_of)}, so everyone would look "
            f"lapsed. Export the later rows, or use --as-of {to_date(day[-1] + 1)}."
        )


def _default_as_of(day: Ints, rows: Ints) -> tuple[int, list[str]]:
    last = int(day[-1])
    if _is_partial(day, rows):
        return last, [f"The last day, {to_date(last)}, has only {rows[-1]:,} rows. It looks partial and is left out."]
    if len(day) > BUSY_DAYS and last - day[-2] > max(STRAY_GAP, _unusual_gap(day[:-1])):
        return last + 1, [f"No row falls between {to_date(day[-2])} and the last day, {to_date(last)}. Check its date."]
    return last + 1, []


def _is_partial(day: Ints, rows: Ints) -> bool:
    """Whether the last day falls short of the four same weekdays before it, by more than chance."""
    earlier = rows[np.isin(day, day[-1] - 7 * np.arange(1, 5))]
    low = earlier.min() if len(earlier) == 4 else 0
    return bool(rows[-1] < PARTIAL * low and low - rows[-1] > 4 * np.sqrt(low))
