"""What the accuracy benchmarks share: logs named on the command line, and their rolling dates."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl
from timing import show

from churncast.core.base import Base
from churncast.core.examples import Examples
from churncast.core.model import Training
from churncast.core.records import Records
from churncast.options import Options
from churncast.read.log import read_log
from churncast.tasks.inactivity import Inactivity


class Log(NamedTuple):
    name: str
    records: Records
    horizon: int


def logs(arguments: list[str]) -> Iterator[Log]:
    """Each argument is a file and its horizon, such as cdnow.parquet:90."""
    for path, _, horizon in (argument.rpartition(":") for argument in arguments):
        yield Log(Path(path).stem, read_log(path, Options(), None)[0], int(horizon))


def trials(records: Records, horizon: int, dates: int) -> Iterator[tuple[Training, Examples]]:
    task = Inactivity(horizon)
    for trial in task.trials(records, dates, seed=0):
        yield Training(trial.past, task, Base.of(trial.past)), trial.test


def show_by_log(results: pl.DataFrame, metric: str) -> pl.DataFrame:
    """Models × logs, averaged over the dates."""
    table = results.pivot("log", index="model", values=metric, aggregate_function="mean")
    show(table.with_columns(mean=pl.mean_horizontal(pl.exclude("model"))).rename({"model": metric}).to_dicts())
    return table
