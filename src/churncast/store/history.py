"""A folder of each day's scores, one Parquet file a day, with the grades of those whose horizon has passed."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from churncast.core.days import to_date, to_day
from churncast.core.errors import InputError
from churncast.run.hindsight import Grade, grade, risers
from churncast.run.job import Job, Run
from churncast.run.score import ScoreRun
from churncast.store.output import check, publish
from churncast.store.tables import write_parquet

INDEX = "history.json"
LONGEST_WAIT = 800  # days; an outcome that is pending after two yearly terms will never be known
DAY_FILES = "[0-9][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9].parquet"


@dataclass(frozen=True)
class Changes:
    """What the history shows on one day."""

    rising: pl.DataFrame | None  # against the nearest earlier day, if there is one
    accuracy: pl.DataFrame  # a row for each day whose horizon has passed, oldest first
    notes: tuple[str, ...]


@dataclass(frozen=True)
class ScoreHistory:
    folder: Path

    def days(self) -> list[int]:
        return sorted(to_day(path.stem) for path in self.folder.glob(DAY_FILES))

    def check(self, job: Job) -> None:
        """Refuse scores that answer another question than those already here."""
        check(self.folder, names=[INDEX], add=True)
        kept, asked = self._index().get("question"), _question(job)
        if kept not in (None, asked):
            raise InputError(
                f"{self.folder} holds scores for {kept}; these are for {asked}. Choose another --history folder."
            )

    def record(self, run: Run, day: int) -> Changes:
        """Add or replace one day's scores, and grade the earlier days that can now be graded."""
        task, notes = run.trained.task, []
        fitted_on = day if task.out_of_fold else run.trained.base.as_of
        with publish(self.folder, add=True) as new:  # holds the folder's lock
            self.check(run.job)
            days = self.days()
            if day in days:
                notes.append(f"The history already had scores as of {to_date(day)}; these replace them.")
            with run.scored.readable(new) as scores:
                dated = scores.with_columns(as_of=to_date(day), fitted_on=to_date(fitted_on))
                write_parquet(dated, new / _name(day))
            try:
                previous = max((other for other in days if other < day), default=None)
                rising = None if previous is None else risers(_scan(new, day), _scan(self.folder, previous))
                grades = self._grades(run, day)
            except pl.exceptions.PolarsError as error:
                raise InputError(f"A file in {self.folder} is damaged: {error}. Restore it or delete it.") from None
            index = {"question": _question(run.job), "grades": {when: each._asdict() for when, each in grades.items()}}
            (new / INDEX).write_text(json.dumps(index, indent=1) + "\n", "utf-8")
        return Changes(rising, _accuracy(grades), (*notes, *_accuracy_notes(grades)))

    def _grades(self, run: Run, day: int) -> dict[str, Grade]:
        """A day is graded once, or again while outcomes are pending. Part of the base would grade it unfairly."""
        grades = {when: Grade(**each) for when, each in self._index().get("grades", {}).items()}
        grades.pop(str(to_date(day)), None)
        if run.trained.task.out_of_fold or (isinstance(run, ScoreRun) and run.subset):
            return grades
        base = run.data.base
        for earlier in self.days():
            when = str(to_date(earlier))
            is_due = earlier + run.trained.task.period <= day and (not base.span or base.start < earlier)
            is_final = when in grades and (not grades[when].pending or day - earlier > LONGEST_WAIT)
            if is_due and not is_final:
                found = grade(_scan(self.folder, earlier), earlier, run.data, run.trained.period_sd)
                grades |= {when: found} if found else {}
        return dict(sorted(grades.items()))

    def _index(self) -> dict[str, Any]:
        path = self.folder / INDEX
        return json.loads(path.read_bytes()) if path.exists() else {}


def _name(day: int) -> str:
    return f"{to_date(day)}.parquet"


def _scan(folder: Path, day: int) -> pl.LazyFrame:
    return pl.scan_parquet(folder / _name(day), glob=False)


def _question(job: Job) -> str:
    """Kept in the folder, so its wording must not change."""
    task, options = job.task, job.reading.options
    parts = [f"{name} {getattr(task, name)} days" for name in ("horizon", "grace") if hasattr(task, name)]
    parts += ["by policy"] if options.policy else []
    parts += [f"activity in {' or '.join(sorted(options.activity_channels))}"] if options.activity_channels else []
    return ", ".join([f"the {task.name} task", *parts])


def _accuracy(grades: dict[str, Grade]) -> pl.DataFrame:
    schema = {"as_of": pl.String} | dict.fromkeys(Grade._fields, pl.Float64)
    table = pl.DataFrame([(when, *each) for when, each in grades.items()], schema, orient="row").fill_nan(None)
    return table.with_columns(pl.col("as_of").str.to_date("%F"), pl.col("customers", "pending").cast(pl.Int64))


def _accuracy_notes(grades: dict[str, Grade]) -> list[str]:
    when, last = max(grades.items(), default=("", None))
    if last is None or last.low <= last.actual_rate <= last.high:
        return []
    return [
        f"The scores of {when} forecast {last.forecast_rate:.1%} churn, but it was {last.actual_rate:.1%}, outside "
        "their 90% interval. If that goes on, refit with `churncast forecast`."
    ]
