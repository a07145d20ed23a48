"""Churn as a column of a table."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from churncast.core.arrays import Ints
from churncast.core.examples import Examples, Pairs
from churncast.core.labels import Labels
from churncast.core.records import Records
from churncast.core.task import Setting, Standing, Task, Trial
from churncast.metrics.kaplan_meier import Steps

CURVE_POINTS = 12


@dataclass(frozen=True)
class Labelled(Task):
    """With durations, a label is true if the customer left before the table stopped following them.

    So a survival curve at `curve_days` gives the label's probability as 1 − survival @ follow_up.
    """

    label_name: str = "label"
    times: tuple[int, ...] = ()  # in the unit of the durations
    follow_up: tuple[float, ...] = ()  # the share of customers who can be followed for about each of those times

    name = "labelled"
    event = "departure"
    out_of_fold = True

    @property
    def definition(self) -> str:
        return f"A customer churns if the column {self.label_name} is true."

    @property
    def period(self) -> int:
        """The median follow-up, where there are durations."""
        return self.times[np.searchsorted(np.cumsum(self.follow_up), 0.5)] if self.times else 1

    @property
    def curve_days(self) -> tuple[int, ...]:
        return self.times

    def learn(self, records: Records) -> Self:
        known = self.sample(records, len(records), 0)
        if _labels(records).duration is None or not len(known):
            return self
        quantiles = np.quantile(known.time, np.arange(1, CURVE_POINTS + 1) / CURVE_POINTS)
        times = np.unique(np.ceil(quantiles).clip(min=1))
        followed = Steps.of_censoring(known.time, known.event).at((times[:-1] + times[1:]) / 2)
        follow_up = -np.diff([1, *followed, 0])
        return replace(self, times=tuple(map(int, times)), follow_up=tuple(map(float, follow_up)))

    def setting(self, records: Records) -> Setting:
        return "table" if _labels(records).duration is None else "table+duration"

    def at_risk(self, records: Records, day: int) -> Ints:
        return np.arange(len(records))

    def label(self, records: Records, pairs: Pairs) -> Examples:
        labels = _labels(records).take(pairs.who)
        time = np.ones(len(pairs), np.float32) if labels.duration is None else labels.duration
        return Examples(pairs.who, pairs.day, labels.churned, time, labels.churned == 1, np.ones(len(pairs), bool))

    def sample(self, records: Records, size: int, seed: int, *, partial: bool = False) -> Examples:
        known = np.flatnonzero(~np.isnan(_labels(records).churned))
        return self.label(records, Pairs.on(known[:size], records.as_of))

    def trials(self, records: Records, count: int, seed: int) -> list[Trial]:
        """Stratified folds. A fold's past is the table with that fold's labels blank."""
        labels, known = _labels(records), self.sample(records, len(records), seed)
        folds = max(count, 2)
        if len(known) < folds:
            return []
        fold = np.empty(len(known), np.int64)
        fold[np.lexsort((records.ids.uniform(seed, "fold")[known.who], known.churned))] = np.arange(len(known)) % folds
        trials = []
        for k in range(count):
            test, hidden = known[fold == k], labels.churned.copy()
            hidden[test.who] = np.nan
            trials.append(Trial(f"fold {k + 1}", replace(records, labels=replace(labels, churned=hidden)), test))
        return trials

    def standing(self, records: Records) -> Standing:
        """Those labelled true have already left."""
        labels = _labels(records)
        columns = pl.select(last_seen=pl.repeat(None, len(records), dtype=pl.Date))
        columns = columns.with_columns(label=pl.Series(labels.churned, nan_to_null=True).cast(pl.Int8))
        return Standing(labels.churned != 1, labels.value, np.full(len(records), np.nan), columns)


def _labels(records: Records) -> Labels:
    if records.labels is None:
        raise ValueError("these records have no labels")
    return records.labels
