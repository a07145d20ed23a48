"""Judges a fresh export by its daily totals, beside those that the model saw."""

from __future__ import annotations

import numpy as np

from churncast.core.arrays import Floats, offsets_of
from churncast.core.base import Base
from churncast.core.days import to_date
from churncast.core.errors import InputError

SUBSET_SHARE = 0.9  # of the visits that the model saw on the same days
LATEST_DAYS = 28
USUAL_DAYS = 56  # a quiet stretch is compared with the quietest one as long in the weeks before it
QUIET_SHARE = 0.25
LEAST_MISSING = 5  # events; fewer could be chance
SHORTER_BY = 30  # days


def is_subset(fresh: Base, saved: Base) -> bool:
    """Whether the export plainly holds only some of the customers, judged on the days that both cover."""
    start, stop = max(fresh.start, saved.start), min(fresh.as_of, saved.as_of)
    if start >= stop:  # with no day in common, only a far smaller business is plain
        return bool(fresh.span and saved.span and 2 * fresh.visits.mean() < saved.visits[-LATEST_DAYS:].mean())
    ours, theirs = (base.visits[start - base.start : stop - base.start].sum() for base in (fresh, saved))
    return bool(ours < SUBSET_SHARE * theirs)


def from_start(fresh: Base, saved: Base) -> Base:
    """The summary of some customers, begun when the whole log began, since features count from that day."""
    start = min(saved.start, fresh.as_of)
    nobody = np.zeros(fresh.as_of - start)
    return Base.merge([fresh, Base(start, fresh.as_of, nobody, {})])


def refuse_lost_days(fresh: Base, saved: Base) -> None:
    """Everyone would look more silent than they are. A quiet end that the model was fitted with is no news."""
    days = _quiet_days(fresh.visits)
    if days and not (fresh.as_of <= saved.as_of and _quiet_days(saved.until(fresh.as_of).visits) >= days):
        first = to_date(fresh.as_of - days)
        raise InputError(
            f"The export has next to no activity in its last {days} days, from {first} on, so it seems to have lost "
            f"them. Export again, or give --as-of {first}. If business really stopped, add --allow-quiet."
        )


def refuse_early_end(as_of: int, reached: int, what: str) -> None:
    """For an export that sets its own as-of date, when `what` has already seen days up to `reached`."""
    if as_of < reached:
        raise InputError(
            f"The export ends on {to_date(as_of - 1)}, but {what} runs to {to_date(reached - 1)}, so it seems "
            "to have lost its latest days. Export again, or say which day to score with --as-of."
        )


def export_notes(fresh: Base, saved: Base) -> list[str]:
    """What else is odd about an export of the whole base."""
    notes = []
    if fresh.span and saved.span and fresh.start > saved.start + SHORTER_BY:
        notes.append(
            f"This export starts on {to_date(fresh.start)}, but the model's started on {to_date(saved.start)}. "
            "Long-standing customers look newer than they are: export the whole history, or refit on this one."
        )
    if not _quiet_days(fresh.visits):
        quiet = {name: days for name, counts in fresh.channels.items() if (days := _quiet_days(counts))}
        notes += [f"The channel {name!r} has gone quiet for the last {days} days." for name, days in quiet.items()]
    if new := sorted(fresh.channels.keys() - saved.channels.keys()):
        notes.append(f"The model has never seen these channels: {', '.join(new[:10])}.")
    return notes


def _quiet_days(counts: Floats) -> int:
    """How many of the last days are far quieter than any such stretch just before. One day could be a holiday."""
    total = offsets_of(counts.astype(np.int64))
    missing = {0: float(LEAST_MISSING)}
    for days in range(2, min(USUAL_DAYS, len(counts) // 2) + 1):
        before = total[:-days][-USUAL_DAYS - 1 :]
        missing[days] = QUIET_SHARE * (before[days:] - before[:-days]).min() - counts[-days:].sum()
    return max(missing, key=missing.__getitem__)
