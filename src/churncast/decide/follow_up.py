"""Finds in later records what became of the customers on contact lists."""

from __future__ import annotations

import numpy as np
import polars as pl

from churncast.core.days import to_date
from churncast.core.errors import InputError
from churncast.core.examples import Pairs
from churncast.core.records import Records
from churncast.core.task import Task

LATE_START = 0.1  # of a horizon: a quiet shop's log may begin a few days after a list


def follow_up(listed: pl.DataFrame, records: Records, task: Task) -> tuple[pl.DataFrame, list[str]]:
    """The listed rows whose outcome is known, with `churned`, and sentences about the others."""
    keys = {"customer_id": records.ids.text}
    if "policy_id" in listed.columns and records.terms is not None and records.terms.policy is not None:
        keys["policy_id"] = records.terms.policy
    listed = listed.join(pl.DataFrame(keys).with_row_index("who"), list(keys), "left", maintain_order="left")
    found = listed["who"].is_not_null().to_numpy()
    if not found.any():
        raise InputError("None of the listed customers is in the later export. Check the file, and --id.")
    day = listed["date"].to_physical().to_numpy()
    churned = np.full(len(listed), np.nan)
    churned[found] = task.label(records, Pairs.on(listed["who"].drop_nulls().to_numpy(), day[found])).churned
    if task.event == "return":
        _check_span(records, int(day.min()), task.period)
        churned[~found] = 1  # the export may hold only the days since the list
        churned[day + task.period > records.as_of] = np.nan  # else only those who came back would count
    unknown = int(np.isnan(churned).sum())
    if unknown == len(listed):
        raise InputError("No listed customer's outcome is known yet. Measure again with a later export.")
    notes = [f"Left out {unknown:,} listed customers whose outcome is not known yet."] if unknown else []
    return listed.with_columns(churned=churned).filter(pl.col("churned").is_not_nan()), notes


def _check_span(records: Records, first_list: int, horizon: int) -> None:
    start = int(records.log.events.day.min())
    if first_list + horizon > records.as_of:
        raise InputError(
            f"The list of {to_date(first_list)} needs a log that runs to {to_date(first_list + horizon - 1)}, but this "
            f"one ends on {to_date(records.as_of - 1)}. Measure again with a later export."
        )
    if start > first_list + LATE_START * horizon:
        raise InputError(
            f"The log starts on {to_date(start)}, so it misses returns after the list of {to_date(first_list)}. "
            "Export from that day on, or choose later lists with --since."
        )
