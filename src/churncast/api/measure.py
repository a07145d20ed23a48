"""`churncast.measure`."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from churncast.api.job import make_options
from churncast.core.days import to_date, to_day
from churncast.core.errors import InputError
from churncast.core.reading import Reading
from churncast.decide.effect import Effect, measure_effect
from churncast.decide.follow_up import follow_up
from churncast.read.records import read_records
from churncast.store.campaigns import Outcome, load_outcome, load_table, saved_lists
from churncast.tasks.choose import choose_task


@dataclass(frozen=True, repr=False)
class MeasureResult(Effect):
    dates: tuple[date, ...]  # of the lists that were measured
    notes: tuple[str, ...]
    reading: Reading

    def __repr__(self) -> str:
        return f"<Churn prevented: {self.churn_prevented.text('.1%')}>"


def measure(
    folder: str | Path,
    source: Any,
    *,
    as_of: date | str | None = None,
    since: date | str | None = None,
    until: date | str | None = None,
    **options: Any,
) -> MeasureResult:
    """Compare the contacted customers of the lists in a folder with their control group.

    `source` is a later export, read as the scored one was unless `options` say otherwise. `since` and `until` choose
    lists by their dates.
    """
    listed, outcome = _first_listings(Path(folder), since, until)
    chosen = make_options(outcome.options | {name: value for name, value in options.items() if value is not None})
    records, reading = read_records(source, chosen, None if as_of is None else to_day(as_of))
    task, _ = choose_task(records, reading.options, outcome.horizon)
    known, notes = follow_up(listed, records, task)
    if outcome.label_is_wanted:
        known = known.with_columns(churned=1 - pl.col("churned"))
    dates = tuple(known["date"].unique().sort())
    return MeasureResult(**vars(measure_effect(known)), dates=dates, notes=(*reading.notes, *notes), reading=reading)


def _first_listings(folder: Path, since: date | str | None, until: date | str | None) -> tuple[pl.DataFrame, Outcome]:
    """A customer counts once. Whether they were listed again depends on the first contact, and would bias the test."""
    lists = saved_lists(folder)
    if not lists:
        raise InputError(f"There are no contact lists in {folder}. Give the folder that `churncast target` wrote to.")
    first, last = to_date(to_day(since or min(lists))), to_date(to_day(until or max(lists)))
    tables = [load_table(path).with_columns(date=day) for day, path in lists.items()]
    listed = pl.concat(tables, how="diagonal_relaxed").filter(pl.col("customer_id").is_first_distinct())
    listed = listed.filter(pl.col("date").is_between(first, last))
    if listed.is_empty():
        raise InputError(
            f"Nobody was first listed from {first} to {last}. The lists run from {min(lists)} to {max(lists)}; "
            "check --since and --until."
        )
    outcomes = {day: load_outcome(lists[day]) for day in listed["date"].unique().sort()}
    latest = outcomes[max(outcomes)]
    if others := [day for day, outcome in outcomes.items() if outcome.horizon != latest.horizon]:
        raise InputError(
            f"The list of {others[-1]} has another horizon than later ones. Choose with --since or --until."
        )
    return listed, latest
