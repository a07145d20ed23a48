"""Opens a source as buckets of customers, and chooses the task."""

from __future__ import annotations

from dataclasses import fields
from datetime import date
from pathlib import Path
from typing import Any

from churncast.core.days import to_day
from churncast.core.errors import InputError
from churncast.core.reading import Reading
from churncast.options import Options
from churncast.read.records import read_records
from churncast.run.buckets import Buckets, MemoryBuckets
from churncast.run.forecast import SAMPLE_CUSTOMERS, Job
from churncast.tasks.choose import choose_task


def make_options(keywords: dict[str, Any]) -> Options:
    """From the API's keywords. A list of names may be a list, or text with commas."""
    known = {each.name: each for each in fields(Options)}
    values = {}
    for name, value in keywords.items():
        if name not in known:
            raise InputError(f"There is no option called {name!r}. The options are: {', '.join(known)}.")
        if value is not None and known[name].default == ():
            value = tuple(part.strip() for part in value.split(",")) if isinstance(value, str) else tuple(value)
        if value is not None:
            values[name] = value
    return Options(**values)


def open_job(source: Any, options: Options, as_of: date | str | None, horizon: int | None) -> Job:
    buckets, reading = open_buckets(source, options, as_of)
    task, notes = choose_task(buckets.sample(SAMPLE_CUSTOMERS), reading.options, horizon)
    return Job(buckets, task, reading, notes)


def open_buckets(source: Any, options: Options, as_of: date | str | None) -> tuple[Buckets, Reading]:
    records, reading = read_records(source, options, None if as_of is None else to_day(as_of))
    return MemoryBuckets(records), reading


def inputs_of(*sources: Any) -> list[Path]:
    """The files and folders that a run reads, which its output must never replace."""
    return [Path(each) for each in sources if isinstance(each, str | Path)]
