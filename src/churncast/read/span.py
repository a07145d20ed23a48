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
STRAY_ROWS, STRAY_SHARE = 3, 0.001  # as few rows as either of these, after a long gap, are typing mistakes
BUSY_DAYS = 10  # with fewer days than this, nothing stands out as stray
PARTIAL = 0.75  # a last day is partial below this share of the same weekday's recent low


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
        notes = []
        if as_of is None:
            partial = _is_partial(day, rows)
            as_of = int(day[-1]) + (not partial)
            notes += [f"The last day, {to_date(day[-1])}, looks partial ({rows[-1]:,} rows) and is left out."] * partial
        if as_of <= day[0]:
            raise InputError(f"The log has no rows before {to_date(day[0])}. Give a later --as-of.")
        if as_of - day[0] > MAX_YEARS * YEAR:
            raise InputError(f"The log starts on {to_date(day[0])}, over {MAX_YEARS} years back. Cut it with --where.")
        _check_silence(day[: _body(day, rows)[1]], day, as_of)
        past = day < as_of
        if first := _body(day[past], rows[past])[0]:
            notes.append(f"Only {rows[:first].sum():,} rows, from {to_date(day[0])} on, precede {to_date(day[first])}.")
        return Span(as_of, tuple(notes))


def believable(days: pl.DataFrame, as_of: int | None) -> tuple[int, int] | None:
    """The first and last believable day, if a stray date would set the as-of date or add over a year to the span."""
    day, rows = _arrays(days)
    last = int(day[-1])
    if as_of is not None:
        day, rows = day[day < as_of], rows[day < as_of]
    if not len(day):
        return None
    start, stop = _body(day, rows)
    start = start if day[start] - day[0] > YEAR else 0
    if as_of is None:
        return (int(day[start]), int(day[stop - 1])) if start or stop < len(day) else None
    return (int(day[start]), last) if start else None


def _arrays(days: pl.DataFrame) -> tuple[Ints, Ints]:
    days = days.group_by("day").agg(pl.col("rows").cast(pl.Int64).sum()).sort("day")
    return days["day"].to_physical().to_numpy().astype(np.int64), days["rows"].to_numpy()


def _body(day: Ints, rows: Ints) -> tuple[int, int]:
    """The positions [start, stop) of the days that are left without a few far-off rows at either end."""
    few = max(STRAY_ROWS, STRAY_SHARE * rows.sum())
    start = int(np.searchsorted(rows.cumsum(), few, side="right"))
    stop = len(day) - int(np.searchsorted(rows[::-1].cumsum(), few, side="right"))
    if stop - start < BUSY_DAYS:
        return 0, len(day)
    gaps = np.diff(day)
    breaks = np.flatnonzero(gaps > _longest_silence(day[start:stop])) + 1
    return int(breaks[breaks <= start].max(initial=0)), int(breaks[breaks >= stop].min(initial=len(day)))


def _longest_silence(day: Ints) -> int:
    """The most days without a row that are no surprise in this log."""
    return max(QUIET_DAYS, 3 * int(np.diff(day).max(initial=0)))


def _check_silence(body: Ints, day: Ints, as_of: int) -> None:
    last = int(day[day < as_of][-1])
    if body[-1] < as_of and as_of - body[-1] > _longest_silence(body):
        last = min(last, int(body[-1]))
        raise InputError(
            f"The log ends on {to_date(last)}, long before the as-of date {to_date(as_of)}, so everyone would look "
            f"lapsed. Export the later rows, or use --as-of {to_date(last + 1)}."
        )


def _is_partial(day: Ints, rows: Ints) -> bool:
    """Whether the last day falls short of the four same weekdays before it, by more than chance."""
    earlier = rows[np.isin(day, day[-1] - 7 * np.arange(1, 5))]
    low = earlier.min() if len(earlier) == 4 else 0
    return bool(rows[-1] < PARTIAL * low and low - rows[-1] > 4 * np.sqrt(low))
