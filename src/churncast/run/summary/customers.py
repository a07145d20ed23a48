"""The customers at the top of the list, each with their own past and curve."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from churncast.core.arrays import Floats, Ints
from churncast.core.records import Records
from churncast.core.terms import NEVER
from churncast.run.forecast import ForecastRun
from churncast.run.trained import CURVE_PREFIX, EXTRA_PREFIX

MOST_EVENTS = 150  # the latest of each customer
MOST_TERMS = 40
MOST_STEPS = 120  # of attention; longer windows are summed into this many
ATTENTION = EXTRA_PREFIX + "attention"


@dataclass(frozen=True)
class Customers:
    """In every table, `rank` is a row of `scores`, and days count from the as-of date."""

    scores: pl.DataFrame  # the most valuable active risks
    channels: tuple[str, ...]
    events: pl.DataFrame  # rank, day, code (a position in `channels`), amount
    terms: pl.DataFrame  # rank, start, stop
    curves: pl.DataFrame  # rank, day, survival
    attention: pl.DataFrame  # rank, day, weight

    @staticmethod
    def of(run: ForecastRun) -> Customers:
        scores = run.scored.top.filter(pl.col("status") == "active")
        records = run.top_records
        ranks = _ranks(records, scores)
        return Customers(scores, *_events(records, ranks), _terms(records, ranks), _curves(scores), _attention(scores))


def _ranks(records: Records, scores: pl.DataFrame) -> pl.Series:
    """Each record's row in the scores, or null."""
    keys = pl.DataFrame({"customer_id": records.ids.text})
    if records.terms is not None and records.terms.policy is not None:
        keys = keys.with_columns(policy_id=records.terms.policy)
    ranked = scores.select(keys.columns).with_row_index("rank")
    return keys.join(ranked, on=keys.columns, how="left", maintain_order="left")["rank"]


def _events(records: Records, ranks: pl.Series) -> tuple[tuple[str, ...], pl.DataFrame]:
    """The channels that these customers used, and their events."""
    if records.history is None:
        return (), pl.DataFrame()
    events = records.log.events
    table = {"day": events.day - records.as_of, "code": events.channel, "amount": events.amount}
    latest = _latest(pl.DataFrame(table).with_columns(ranks[events.owners()]), MOST_EVENTS)
    used, codes = np.unique(latest["code"].to_numpy(), return_inverse=True)
    return tuple(records.log.channels[code] for code in used), latest.with_columns(code=codes)


def _terms(records: Records, ranks: pl.Series) -> pl.DataFrame:
    if (terms := records.terms) is None:
        return pl.DataFrame()
    stop = np.where(terms.stop == NEVER, records.as_of, terms.stop)
    table = {"rank": ranks[terms.owners], "start": terms.start - records.as_of, "stop": stop - records.as_of}
    return _latest(pl.DataFrame(table), MOST_TERMS)


def _latest(rows: pl.DataFrame, most: int) -> pl.DataFrame:
    return rows.drop_nulls("rank").group_by("rank", maintain_order=True).tail(most)


def _curves(scores: pl.DataFrame) -> pl.DataFrame:
    names = [name for name in scores.columns if name.startswith(CURVE_PREFIX)]
    if not names:
        return pl.DataFrame()
    survival = np.pad(scores.select(names).to_numpy(), ((0, 0), (1, 0)), constant_values=1)
    return _long("survival", survival, np.array([0, *(int(name.removeprefix(CURVE_PREFIX)) for name in names)]))


def _attention(scores: pl.DataFrame) -> pl.DataFrame:
    """A model's attention has a weight for each day of its window, oldest first."""
    if ATTENTION not in scores.columns or scores.is_empty():
        return pl.DataFrame()
    weights = scores[ATTENTION].to_numpy()
    window = weights.shape[1]
    starts = np.arange(0, window, -(-window // MOST_STEPS))
    return _long("weight", np.add.reduceat(weights, starts, axis=1), starts - window)


def _long(name: str, values: Floats, days: Ints) -> pl.DataFrame:
    """From customers × days."""
    rank = np.repeat(np.arange(len(values)), len(days))
    return pl.DataFrame({"rank": rank, "day": np.tile(days, len(values)), name: values.ravel()})
