"""The plain facts about each customer that reasons quote. They come from the records, whatever the model."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl

from churncast.core.arrays import Floats, Ints, offsets_of
from churncast.core.examples import Pairs
from churncast.core.history import REFUND_CHANNEL, Events, History
from churncast.core.records import Records
from churncast.core.task import Task

Figures = dict[str, pl.DataFrame]  # by idea, one row a pair
COMPARED = ("visits", "pace", "age", "spend")  # the figures that a sentence sets beside a loyal customer's


def customer_figures(records: Records, pairs: Pairs, task: Task, ideas: Sequence[str]) -> Figures:
    """The figures of each idea for which the records have any."""
    figures: Figures = {}
    if records.history is not None:
        figures |= _log_figures(records.history, pairs, task.period, ideas)
    return figures


def typical_figures(figures: Figures) -> dict[str, float]:
    """Medians that are some customer's own figure, so that counts stay whole."""
    columns = {name: frame[name] for frame in figures.values() for name in COMPARED if name in frame.columns}
    medians = {name: column.quantile(0.5, "lower") for name, column in columns.items()}
    return {name: median for name, median in medians.items() if isinstance(median, float)}


def _log_figures(history: History, pairs: Pairs, period: int, ideas: Sequence[str]) -> Figures:
    visits = _visit_figures(history, pairs, period)
    figures = dict.fromkeys(("silence", "frequency", "trend", "tenure", "spend", "season"), visits)
    for idea in ideas:
        kind, _, name = idea.partition(":")
        if kind in ("channel", "refunds"):
            figures[idea] = _channel_figures(history, pairs, period, name or REFUND_CHANNEL)
    return figures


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
    return frame if count.all() else frame.select(pl.when(pl.col("visits") > 0).then(pl.col(c)) for c in figures)


def _channel_figures(history: History, pairs: Pairs, period: int, name: str) -> pl.DataFrame:
    code = history.channels.index(name) if name in history.channels else len(history.channels)
    events = history.events.where(history.events.channel == code)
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
