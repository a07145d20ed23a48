"""The `history` keyword of `forecast` and `score`."""

from __future__ import annotations

from datetime import date
from pathlib import Path

from churncast.core.days import to_day
from churncast.decide.monitor_export import refuse_early_end
from churncast.run.job import Job, Run
from churncast.store.history import Changes, ScoreHistory


def check_history(folder: str | Path | None, job: Job, as_of: date | str | None) -> None:
    """Refuse, before the work, a job that does not follow on from the history."""
    if folder is None:
        return
    history = ScoreHistory(Path(folder))
    history.check(job)
    if as_of is None and not job.task.out_of_fold and history.days():
        refuse_early_end(job.buckets.sample(0).as_of, history.days()[-1], "the history")


def record_history(folder: str | Path | None, run: Run, as_of: date | str | None) -> Changes | None:
    if folder is None:
        return None
    is_undated = run.trained.task.out_of_fold  # a table
    day = to_day(as_of or date.today()) if is_undated else run.data.records.as_of
    return ScoreHistory(Path(folder)).record(run, day)
