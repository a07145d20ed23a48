"""Churn as silence: no activity for a whole horizon."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from churncast.core.arrays import Floats, Ints, offsets_of
from churncast.core.days import to_date
from churncast.core.errors import InputError
from churncast.core.examples import Examples, Pairs
from churncast.core.history import Events
from churncast.core.records import Records
from churncast.core.task import Setting, Standing, Task, Trial

CURVE_POINTS = (1 / 30, 1 / 12, 1 / 6, 1 / 3, 1 / 2, 2 / 3, 1, 3 / 2, 2, 3)  # in horizons
ACTIVE_SHARE = 0.7  # of a training sample, where there are that many: active customers are the ones who matter


@dataclass(frozen=True)
class Inactivity(Task):
    horizon: int
    never_active_churn: float = 1.0  # for customers known only from refunds or from messages sent to them

    name = "inactivity"
    event = "return"

    @property
    def definition(self) -> str:
        return f"A customer churns if they have no activity for {self.horizon} days, counted from the as-of date."

    @property
    def period(self) -> int:
        return self.horizon

    @property
    def curve_days(self) -> tuple[int, ...]:
        return tuple(sorted({max(1, round(share * self.horizon)) for share in CURVE_POINTS}))

    def learn(self, records: Records) -> Self:
        """Count how many never-active customers of one horizon ago stayed so, with one imagined who nearly did."""
        day = records.as_of - self.horizon
        self._refuse_if_too_long(records)
        everyone, events = Pairs.on(np.arange(len(records)), day), records.log.events
        known = events.ends(everyone.who, everyone.day) > events.offsets[:-1]
        known[self.at_risk(records, day)] = False
        churned = self.label(records, everyone[known]).churned
        return replace(self, never_active_churn=float((int(churned.sum()) + 0.9) / (len(churned) + 1)))

    def setting(self, records: Records) -> Setting:
        return "activity"

    def at_risk(self, records: Records, day: int) -> Ints:
        visits = records.log.visits
        seen = np.flatnonzero(np.diff(visits.offsets))
        return seen[visits.day[visits.offsets[seen]] < day]

    def label(self, records: Records, pairs: Pairs) -> Examples:
        visits = records.log.visits
        following = visits.ends(pairs.who, pairs.day)
        days = np.append(visits.day, 0)  # a spare row for customers with nothing before or after
        event = following < visits.offsets[pairs.who + 1]
        time = np.where(event, days[following] + 1, records.as_of) - pairs.day
        churned = np.where(event & (time <= self.horizon), 0, np.where(time >= self.horizon, 1, np.nan))
        active = (following > visits.offsets[pairs.who]) & (days[following - 1] >= pairs.day - self.horizon)
        return Examples(pairs.who, pairs.day, churned.astype(np.float32), time.astype(np.float32), event, active)

    def sample(self, records: Records, size: int, seed: int, *, partial: bool = False) -> Examples:
        """Random dates. Whether a pair is drawn depends on its past alone, so the sample is not biased."""
        rng, visits = np.random.default_rng(seed), records.log.visits
        stop = records.as_of - (0 if partial else self.horizon - 1)  # the first date that is too late
        until = np.append(visits.day[1:] + 1, stop)[: len(visits.day)]
        until[visits.offsets[1:][np.diff(visits.offsets) > 0] - 1] = stop
        until = np.minimum(until, stop)
        lapses = np.minimum(visits.day + 1 + self.horizon, until)
        active = _draw_days(visits.day + 1, lapses, round(ACTIVE_SHARE * size), rng)
        drawn = len(active[0])
        lapsed = _draw_days(lapses, until, min(size, round(drawn / ACTIVE_SHARE)) - drawn, rng)
        row, day = (np.concatenate(parts) for parts in zip(active, lapsed, strict=True))
        order = np.lexsort((day, row))
        return self.label(records, Pairs.on(visits.owners()[row[order]], day[order]))

    def trials(self, records: Records, count: int, seed: int) -> list[Trial]:
        """Dates a horizon apart, or closer in a short log, with at least half of the usable history before each."""
        visits, last = records.log.visits, records.as_of - self.horizon
        room = last - int(visits.day.min(initial=last))
        step = min(self.horizon, room // 2 // max(1, count - 1))
        days = [last - back * step for back in range(count if step else 1)]
        tests = {day: self.label(records, Pairs.on(self.at_risk(records, day), day)) for day in reversed(days)}
        return [Trial(str(to_date(day)), records.until(day), test) for day, test in tests.items() if test.active.any()]

    def standing(self, records: Records) -> Standing:
        visits = records.log.visits
        seen = np.diff(visits.offsets) > 0
        days = np.append(visits.day, np.int32(0))
        first, last = days[visits.offsets[:-1]], days[visits.offsets[1:] - 1]
        last_seen = pl.Series(last).cast(pl.Date).scatter(np.flatnonzero(~seen), None)
        return Standing(
            active=seen & (last >= records.as_of - self.horizon),
            value=self._spend_if_staying(records, np.where(seen, last - first, 0)),
            settled=np.where(seen, np.nan, self.never_active_churn),
            columns=pl.DataFrame({"last_seen": last_seen}),
        )

    def _refuse_if_too_long(self, records: Records) -> None:
        span = records.as_of - int(records.log.visits.day.min(initial=records.as_of))
        if not span:
            raise InputError("No row counts as activity: each is a refund or in a channel that was left out.")
        if self.horizon > span:
            raise InputError(
                f"The horizon of {self.horizon} days is longer than the {span}-day history, so nobody can have "
                "been seen to churn. Give a shorter --horizon or a longer log."
            )

    def _spend_if_staying(self, records: Records, lifetime: Ints) -> Floats:
        """Spend a visit, net of refunds, times the visits of a horizon that has at least one."""
        visits, events = records.log.visits, records.log.events
        spent = _totals(visits, visits.amount)
        if events is not visits:
            spent += _totals(events, np.minimum(events.amount, 0))
        count = np.maximum(np.diff(visits.offsets), 1)
        rate = count * (self.horizon / (lifetime + self.horizon))
        return np.maximum(spent, 0) / count * rate / -np.expm1(-rate)


def _totals(events: Events, values: Floats) -> Floats:
    return np.bincount(events.owners(), values, minlength=len(events.offsets) - 1).astype(np.float64)


def _draw_days(start: Ints, stop: Ints, size: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Up to `size` distinct days, spread evenly over all the ranges [start, stop): which range, and which day."""
    offsets = offsets_of(np.maximum(stop - start, 0))
    size = min(size, int(offsets[-1]))
    edges = np.arange(size + 1) * offsets[-1] // max(size, 1)
    drawn = rng.integers(edges[:-1], edges[1:])
    row = np.searchsorted(offsets, drawn, side="right") - 1
    return row, start[row] + (drawn - offsets[row])
