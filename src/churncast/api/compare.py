"""`churncast.compare`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from churncast.api.job import inputs_of, make_options, open_job
from churncast.core.progress import Progress, quiet
from churncast.evaluate.compare import Contest, run_contest
from churncast.evaluate.comparison import Comparison
from churncast.evaluate.entrants import entrants
from churncast.evaluate.rounds import Design
from churncast.metrics.empc import Campaign
from churncast.run.job import SAMPLE_CUSTOMERS
from churncast.store.output import publish
from churncast.store.tables import write_csv


@dataclass(frozen=True, repr=False)
class ComparisonResult(Comparison):
    inputs: Sequence[Path]  # what saving must never overwrite

    def charts(self) -> dict[str, Any]:
        """The report's charts, as Altair objects."""
        from churncast.report.compare import charts

        return charts(self)

    def save(self, out: str | Path = "churncast-out", *, report: bool = True) -> Path:
        """Write the leaderboard, the tables behind it and the report: all of them, or nothing."""
        from churncast.report.compare import page

        html = page(self) if report else None
        with publish(Path(out), self.inputs) as folder:
            write_csv(self.leaderboard, folder / "leaderboard.csv")
            (folder / "comparison").mkdir()
            for title, table in self._details().items():
                write_csv(table, folder / "comparison" / f"{re.sub('[^a-z0-9]+', '-', title.lower()).strip('-')}.csv")
            if html:
                (folder / "report.html").write_text(html, encoding="utf-8")
        return Path(out)

    def _details(self) -> dict[str, pl.DataFrame]:
        tables = {"by trial": self.by_trial, "over time": self.over_time, "bad rows": self.reading.bad_rows}
        if self.daily:
            tables |= {"daily against monthly": self.daily.summary, "daily against monthly by day": self.daily.by_day}
        return {title: table for title, table in tables.items() if table is not None} | self.tables

    def __repr__(self) -> str:
        return f"<Comparison: {self.verdict}>"

    def _repr_html_(self) -> str:
        from churncast.report.compare import snippet

        return snippet(self)


def compare(
    source: Any,
    models: str | Sequence[str] | None = None,
    *,
    horizon: int | None = None,
    as_of: date | str | None = None,
    trials: int | None = None,
    unseen: bool = False,
    gap: int = 0,
    daily: bool = False,
    settings: Mapping[str, object] | None = None,
    tune: bool = False,
    value: float = Campaign.value,
    offer_cost: float = Campaign.offer,
    contact_cost: float = Campaign.contact,
    seed: int = 0,
    progress: Progress = quiet,
    **options: Any,
) -> ComparisonResult:
    """Test models on past dates, or on folds of a table, and say which is best and whether its lead is real.

    `models` is a list of names, text with commas, or "all". `source` and `options` are those of `forecast`.
    """
    design, campaign = Design(trials, unseen, gap), Campaign(value, offer_cost, contact_cost)
    progress("Reading")
    job = open_job(source, make_options(options), as_of, horizon)
    data, leaks = job.training(seed)
    chosen = entrants(models, data.task.setting(data.records), settings or {})
    notes = (*job.reading.notes, *job.notes)
    if len(data.records) >= SAMPLE_CUSTOMERS:
        notes += (f"The models were compared on a sample of {len(data.records):,} customers.",)
    reading = replace(job.reading, notes=notes)
    found = run_contest(Contest(chosen, design, campaign, tune, daily), data, reading, leaks, progress)
    return ComparisonResult(**vars(found), inputs=inputs_of(source, options.get("customers"), options.get("activity")))
