"""What `forecast` and `score` return."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from churncast.core.curves import survival_at
from churncast.core.errors import InputError
from churncast.run.forecast import ForecastRun
from churncast.run.trained import CURVE_PREFIX
from churncast.store.model import save_model
from churncast.store.output import publish
from churncast.store.tables import write_csv, write_scores


def curve_of(scores: pl.DataFrame, days: Sequence[float]) -> pl.DataFrame:
    """`customer_id`, and for each of `days` the chance that the customer's event has not come by then."""
    names = [name for name in scores.columns if name.startswith(CURVE_PREFIX)]
    if not names:
        raise InputError(
            "This model forecasts one horizon only, so it has no curve. `churncast models` shows which do."
        )
    known = tuple(int(name.removeprefix(CURVE_PREFIX)) for name in names)
    if not all(0 <= day <= known[-1] for day in days):
        raise InputError(f"The curve runs from 0 to {known[-1]} days. For later days, forecast a longer horizon.")
    survival = survival_at(known, scores.select(names).to_numpy(), days)
    columns = [pl.Series(f"{CURVE_PREFIX}{day}", survival[:, k], nan_to_null=True) for k, day in enumerate(days)]
    return scores.select("customer_id", *columns)


@dataclass(frozen=True, repr=False)
class ForecastResult:
    run: ForecastRun
    inputs: tuple[Any, ...] = ()  # what saving must never overwrite

    @property
    def scores(self) -> Any:
        """A row a customer, the most valuable active risk first. A Polars frame, or Spark's for Spark input."""
        return self.run.scored.table

    @property
    def backtest(self) -> pl.DataFrame:
        """How the model and the simple rule did on active customers, on each replayed date or fold."""
        return self.run.backtest.table

    @property
    def expected_churners(self) -> tuple[float, float, float]:
        """How many active customers will churn: the forecast, and the ends of its 90% interval."""
        return self.run.scored.totals.expected, *self.run.interval

    @property
    def drivers(self) -> pl.DataFrame:
        return self.run.trained.explainer.drivers()

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """What the fit found, by title."""
        return self.run.tables

    @property
    def notes(self) -> tuple[str, ...]:
        return self.run.notes

    def curve(self, days: Sequence[float]) -> pl.DataFrame:
        """For each customer and each of `days`, the chance that their event has not come by then."""
        return curve_of(self.scores, days)

    def charts(self) -> dict[str, Any]:
        """The report's charts, as Altair objects."""
        from churncast.report.forecast import charts

        return charts(self.run)

    def save(self, out: str | Path = "churncast-out", *, report: bool = True) -> Path:
        """Write the scores, the model and the report: all of them, or nothing."""
        run, out = self.run, Path(out)
        tables = run.job.task.summaries(self.scores)
        if run.job.reading.bad_rows is not None:
            tables["bad_rows"] = run.job.reading.bad_rows
        with publish(out, [Path(each) for each in self.inputs if isinstance(each, str | Path)]) as folder:
            write_scores(self.scores, folder)
            save_model(run.trained, folder / "model")
            for name, table in tables.items():
                write_csv(table, folder / f"{name}.csv")
            if report:
                from churncast.report.forecast import page

                (folder / "report.html").write_text(page(run), encoding="utf-8")
        return out

    def __repr__(self) -> str:
        totals = self.run.scored.totals
        return f"<Forecast by {self.run.trained.model}: {totals.expected:,.0f} of {totals.active:,} active will churn>"

    def _repr_html_(self) -> str:
        from churncast.report.forecast import snippet

        return snippet(self.run)
