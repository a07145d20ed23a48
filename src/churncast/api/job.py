"""Opens a source as buckets of customers, and chooses the task."""

from __future__ import annotations

from dataclasses import fields
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from churncast.core.days import to_day
from churncast.core.errors import InputError
from churncast.core.reading import Reading
from churncast.options import Options
from churncast.read.records import read_records
from churncast.read.sources import files_of
from churncast.run.buckets import Buckets, MemoryBuckets
from churncast.run.job import SAMPLE_CUSTOMERS, Job
from churncast.tasks.choose import choose_task

ROWS_IN_MEMORY = 40_000_000


def make_options(keywords: dict[str, Any]) -> Options:
    """From the API's keywords. A list of names may be a list, or text with commas."""
    known = {each.name: each for each in fields(Options)}
    values = {}
    for name, value in keywords.items():
        if name not in known:
            raise InputError(f"There is no option called {name!r}. The options are: {', '.join(known)}.")
        if value is not None and known[name].default == ():
            value = tuple(filter(None, map(str.strip, value.split(","))) if isinstance(value, str) else value)
        if value is not None:
            values[name] = value
    return Options(**values)


def open_job(source: Any, options: Options, as_of: date | str | None, horizon: int | None) -> Job:
    buckets, reading = open_buckets(source, options, as_of)
    task, notes = choose_task(buckets.sample(SAMPLE_CUSTOMERS), reading.options, horizon)
    return Job(buckets, task, reading, notes)


def open_buckets(source: Any, options: Options, as_of: date | str | None) -> tuple[Buckets, Reading]:
    """On Spark for a Spark DataFrame, in temporary files for a huge Parquet log, and else in memory."""
    day = None if as_of is None else to_day(as_of)
    if is_spark(source):
        from churncast.spark.read import read_frame

        return read_frame(source, options, day)
    if not options.label and (rows := _parquet_rows(source, options.activity)) > ROWS_IN_MEMORY:
        from churncast.run.buckets_disk import DiskSplitter
        from churncast.run.buckets_read import read_split

        return read_split(DiskSplitter(rows), source, options, day)
    records, reading = read_records(source, options, day)
    return MemoryBuckets(records), reading


def is_spark(source: Any) -> bool:
    return type(source).__module__.startswith("pyspark.")


def inputs_of(*sources: Any) -> list[Path]:
    """The files and folders that a run reads, which its output must never replace."""
    folders = [Path(source) for source in sources if isinstance(source, str | Path) and Path(source).is_dir()]
    return [*folders, *(file for source in sources for file in files_of(source))]


def _parquet_rows(*sources: Any) -> int:
    files = [file for file in inputs_of(*sources) if file.suffix.lower() == ".parquet" and file.is_file()]
    try:
        return sum(pl.scan_parquet(file, glob=False).select(pl.len()).collect().item() for file in files)
    except (OSError, pl.exceptions.PolarsError):
        return 0  # the reader will say what is wrong
