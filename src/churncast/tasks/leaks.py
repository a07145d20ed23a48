"""Finds the attributes that give the outcome away, or that were written after the days they would be used for."""

from __future__ import annotations

from collections.abc import Collection, Iterator

import numpy as np
import polars as pl

from churncast.core.arrays import Bools, Floats, Ints
from churncast.core.examples import Examples, Pairs
from churncast.core.names import mentions
from churncast.core.records import Records
from churncast.core.task import Task
from churncast.metrics.binary import log_loss
from churncast.tasks.snapshots import snapshot_leaks

EXAMPLES = 100_000
TOO_GOOD = 0.6  # the share of the log loss that no honest column removes by itself
TOO_GOOD_IF_NAMED = {  # the same, for a column whose name has one of these words; the first match decides
    "prior previous past earlier": TOO_GOOD,
    "churn* lapse* cancel* terminat* surrender* exit* attrit* renewed retained": 0.03,
    "status reason cause closed active": 0.15,
}


def guard(records: Records, task: Task, keep: Collection[str] = ()) -> tuple[Records, dict[str, str]]:
    """The records without their leaking columns, and why each was left out. Only known outcomes are looked at."""
    if not records.attribute_names:
        return records, {}
    examples = task.sample(records, EXAMPLES, seed=0)
    latest = _one_each(records, task, examples)
    half = records.ids.uniform(0, "leaks")[latest.who] < 0.5
    found = snapshot_leaks(records, examples)
    for column in _undated(records, latest):
        if why := _gives_away(column, latest.churned, half):
            found[column.name] = why
    leaks = {name: found[name] for name in records.attribute_names if name in found and name not in keep}
    return records.without(leaks), leaks


def _one_each(records: Records, task: Task, examples: Examples) -> Examples:
    """One example for each term or customer, as late as can be: that is when a leak shows most."""
    if records.terms is not None:
        cover = records.terms.cover(examples)
        covered = np.flatnonzero(cover.end >= examples.day)[::-1]
        return examples[covered[np.unique(cover.term[covered], return_index=True)[1]]]
    if records.labels is not None:
        return examples
    day = records.as_of - task.period
    last = task.label(records, Pairs.on(task.at_risk(records, day), day))
    return last[last.active]


def _undated(records: Records, pairs: Pairs) -> Iterator[pl.Series]:
    """The columns that may have been written at any time. A customer's dated history is taken at its word."""
    if records.terms is not None:
        yield from records.terms.known(pairs)
    if records.attributes is not None and records.attributes.is_snapshot:
        yield from records.attributes.known(pairs)


def _gives_away(column: pl.Series, churned: Floats, half: Bools) -> str | None:
    if not 0 < churned.sum() < len(churned):
        return None
    for which, group in _groups(column):
        size, leavers = int(group.sum()), int(churned[group].sum())
        if _is_one_sided(group, churned):
            return f"it gives the outcome away: of the {size:,} rows where it is {which}, {leavers:,} churned"
    explained = _explained(_bins(column), churned, half)
    bar = next((bar for words, bar in TOO_GOOD_IF_NAMED.items() if mentions(column.name, words)), TOO_GOOD)
    cause = "it gives the outcome away" if explained >= TOO_GOOD else "it is named for the outcome and follows it"
    return f"{cause}: by itself it removes {explained:.0%} of the log loss" if explained >= bar else None


def _groups(column: pl.Series) -> Iterator[tuple[str, Bools]]:
    """The sets of rows that a clerk's entry would mark. Ranges are not among them: an honest scale has safe ends."""
    yield "filled in", column.is_not_null().to_numpy()
    yield "blank", column.is_null().to_numpy()
    counts = column.drop_nulls().rename("value").value_counts().sort("count", "value", descending=[True, False])
    for rank, value in enumerate(counts["value"].head(20 if column.dtype == pl.String else 1)):
        shown = f"{value:g}" if isinstance(value, float) else str(value)
        yield shown, (column == value).fill_null(False).to_numpy()
        if rank == 0:
            yield f"not {shown}", (column != value).fill_null(False).to_numpy()


def _is_one_sided(group: Bools, churned: Floats) -> bool:
    """Whether a group holds a twentieth of one outcome, and next to none of the other where many were due."""
    size, rate = group.sum(), churned.mean()
    leavers = churned[group].sum()
    due_to_leave, due_to_stay = size * rate, size * (1 - rate)
    all_leave = due_to_stay >= 15 and size - leavers <= 0.02 * due_to_stay and leavers >= 0.05 * churned.sum()
    all_stay = due_to_leave >= 30 and leavers <= 0.01 * due_to_leave and size >= 0.05 * (1 - churned).sum()
    return bool(all_leave or all_stay)


def _bins(column: pl.Series) -> Ints:
    """A code for each category, or each narrow range of a number or date; 0 for a blank."""
    ranges = min(64, max(2, len(column) // 25))
    if column.dtype == pl.String or column.n_unique() <= ranges:
        return column.rank("dense").fill_null(0).to_numpy()
    return (column.rank("min").cast(pl.Int64) * ranges // len(column) + 1).fill_null(0).to_numpy()


def _explained(bins: Ints, churned: Floats, half: Bools) -> float:
    """The share of the log loss that goes when each half is forecast by the other half's rate in its bin."""
    rate, forecast = churned.mean(), np.empty(len(churned))
    for test in half, ~half:
        leavers = np.bincount(bins[~test], churned[~test], minlength=bins.max() + 1)
        forecast[test] = ((leavers + rate) / (np.bincount(bins[~test], minlength=len(leavers)) + 1))[bins[test]]
    return 1 - log_loss(churned, forecast) / log_loss(churned, np.full(len(churned), rate))
