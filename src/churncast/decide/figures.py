"""The plain facts about each customer that reasons quote. They come from the records, whatever the model."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from churncast.core.arrays import Floats, Ints, offsets_of
from churncast.core.examples import Pairs
from churncast.core.history import PLAIN_CHANNEL, REFUND_CHANNEL, Events, History
from churncast.core.records import Records
from churncast.core.terms import NEVER, Terms

FROM_VISITS = ("silence", "frequency", "trend", "tenure", "spend", "season")
FROM_TERMS = {"tenure": "cover", "renewal": "renewal", "price": "price"}
# The figures that sentences set beside those of loyal customers.
COMPARED = ("visits", "recent", "pace", "age", "spend", "terms", "others", "left", "premium", "number")


class Figures(NamedTuple):
    topic: str  # which sentences suit them
    frame: pl.DataFrame  # a row a pair

    def medians(self) -> dict[str, float]:
        """Each is some customer's own figure, so that counts stay whole."""
        medians = {name: self.frame[name].quantile(0.5, "lower") for name in COMPARED if name in self.frame.columns}
        return {name: median for name, median in medians.items() if isinstance(median, float)}


def customer_figures(records: Records, pairs: Pairs, period: int, ideas: Sequence[str]) -> dict[str, Figures]:
    """For each idea of which the records say anything."""
    visits = cache(lambda: _visit_figures(records.log, pairs, period))
    terms = cache(lambda: _term_figures(records.policies, pairs))
    attributes = cache(lambda: records.known(pairs))
    figures = {}
    for idea in ideas:
        topic, _, name = idea.partition(":")
        if topic == "attribute":
            figures[idea] = _attribute_figures(attributes()[name])
        elif topic in FROM_TERMS and records.terms is not None:
            figures[idea] = Figures(FROM_TERMS[topic], terms())
        elif topic in FROM_VISITS and records.history is not None:
            figures[idea] = Figures(topic, visits())
        elif topic in ("channel", "refunds") and name != PLAIN_CHANNEL:
            figures[idea] = Figures(topic, _channel_figures(records.log, pairs, period, name or REFUND_CHANNEL))
    return figures


def _attribute_figures(column: pl.Series) -> Figures:
    topic = "number" if column.dtype == pl.Float64 else "label"
    return Figures(topic, column.to_frame(topic).with_columns(name=pl.lit(column.name)))


def _term_figures(terms: Terms, pairs: Pairs) -> pl.DataFrame:
    term, end, _ = terms.cover(pairs)
    first = terms.offsets[pairs.who]
    figures = {
        "terms": term - first + 1,
        "age": pairs.day - terms.start[np.minimum(first, term)],
        "others": terms.others[term],
        "open": end == NEVER,
        "cancelled": terms.cancelled[term] < pairs.day,
        "left": end - pairs.day + 1,
        "overdue": pairs.day - end,
        "premium": terms.premium[term],
        "previous": np.where(term > first, terms.premium[term - 1], np.nan),
        "offer": terms.table[terms.offer].gather(term) if terms.offer else np.full(len(term), np.nan),
    }
    return pl.DataFrame(figures, nan_to_null=True).with_columns(
        rise=100 * (pl.col("premium") / pl.col("previous") - 1),
        offered_rise=100 * (pl.col("offer") / pl.col("premium") - 1),
    )


def _visit_figures(history: History, pairs: Pairs, period: int) -> pl.DataFrame:
    visits = history.visits

    def before(days: int) -> Ints:
        return visits.ends(pairs.who, pairs.day - days)

    start, end, earlier = visits.offsets[pairs.who], before(0), before(period)
    days, count = np.append(visits.day, np.int32(0)), end - start
    age = pairs.day - days[start]
    figures = {
        "visits": count,
        "silent": pairs.day - 1 - days[end - 1],
        "gap": _median_gaps(visits, start, end),
        "last_gap": days[end - 1] - days[np.maximum(end - 2, start)],
        "age": age,
        "pace": age // np.maximum(count, 1),
        "period": np.full(len(pairs), period, np.int32),
        "recent": end - earlier,
        "previous": earlier - before(2 * period),
        "usual": (earlier - start) * period / np.maximum(age - period, period),
        "last_year": before(max(365 - period, 0)) - before(365),
        "spend": _sums(visits.amount, start, end) / np.maximum(count, 1),
    }
    frame = pl.DataFrame(figures)
    if not history.has_amounts:
        frame = frame.with_columns(spend=pl.lit(None, pl.Float64))
    if count.all():
        return frame
    return frame.with_columns(pl.when(pl.col("visits") > 0).then(pl.exclude("visits")).name.keep())


def _channel_figures(history: History, pairs: Pairs, period: int, name: str) -> pl.DataFrame:
    code = history.channels.index(name) if name in history.channels else len(history.channels)
    every, own = history.events, np.flatnonzero(history.events.channel == code)
    events = Events(
        own.searchsorted(every.offsets), every.day[own], every.channel[own], every.amount[own], every.rows[own]
    )
    start, end = events.offsets[pairs.who], events.ends(pairs.who, pairs.day)
    figures = {
        "events": _sums(events.rows, start, end).astype(np.int64),
        "recent": _sums(events.rows, events.ends(pairs.who, pairs.day - period), end).astype(np.int64),
        "total": np.abs(_sums(events.amount, start, end)),
        "since": pairs.day - np.append(events.day, np.int32(0))[end - 1],
    }
    return pl.DataFrame(figures).with_columns(period=period, name=pl.lit(name))


def _sums(values: Floats, start: Ints, end: Ints) -> Floats:
    """Each slice is added up alone, so that a customer's figure does not depend on their neighbours."""
    sums = np.add.reduceat(np.append(values, 0.0), np.column_stack([start, end]).ravel())[::2]
    return np.where(end > start, sums, 0)


def _median_gaps(visits: Events, start: Ints, end: Ints) -> Ints:
    """A number of days within which more than half of each customer's returns came; 0 without any."""
    lengths = np.maximum(end - start - 1, 0)
    offsets = offsets_of(lengths)
    rows = np.repeat(start - offsets[:-1], lengths) + np.arange(offsets[-1])
    packed = np.repeat(np.arange(len(start)) << 32, lengths) | (visits.day[rows + 1] - visits.day[rows])
    packed.sort()
    return np.where(lengths > 0, np.append(packed, 0)[offsets[:-1] + lengths // 2] & 0xFFFFFFFF, 0)
