"""What `forecast` and `score` return."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
import polars as pl

from churncast.core import curves
from churncast.core.arrays import Floats
from churncast.core.days import to_date
from churncast.core.errors import InputError
from churncast.run.forecast import ForecastRun
from churncast.run.job import Run
from churncast.run.score import ScoreRun
from churncast.run.trained import CURVE_PREFIX
from churncast.store.model import save_as_of, save_model
from churncast.store.output import publish
from churncast.store.tables import write_csv, write_scores

if TYPE_CHECKING:
    from churncast.store.history import Changes

AnyRun = TypeVar("AnyRun", bound=Run)


@dataclass(frozen=True, repr=False)
class Result(Generic[AnyRun]):
    """Tables of customers are Polars frames: lazy ones for a log too large for memory, and Spark's on Spark."""

    run: AnyRun
    inputs: Sequence[Path] = ()  # what saving must never overwrite
    changes: Changes | None = None  # with a history: whose risk rose most, and the accuracy of earlier days

    @property
    def scores(self) -> Any:
        """A row a customer, the most valuable active risk first."""
        return self.run.scored.table

    @property
    def expected_churners(self) -> tuple[float, float, float]:
        """How many active customers will churn: the forecast, and the ends of its 90% interval.

        In a table, only those with a blank label count.
        """
        return self.run.scored.totals.expected, *self.run.interval

    @property
    def drivers(self) -> pl.DataFrame:
        return self.run.trained.explainer.drivers()

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.run.notes, *(self.changes.notes if self.changes else ()))

    def curve(self, days: Sequence[float]) -> Any:
        """For each customer and each of `days`, the chance that their event has not come by then."""
        return self._read_curves(days, [f"{CURVE_PREFIX}{day}" for day in days], lambda survival: survival)

    def cumulative_hazard(self, days: Sequence[float]) -> Any:
        return self._read_curves(days, [f"cumulative_hazard_{day}" for day in days], curves.cumulative_hazard)

    def hazard(self, days: Sequence[float]) -> Any:
        """Each customer's events a day, over the stretch that ends on each of `days`."""
        if not (np.diff(days, prepend=0) > 0).all():
            raise InputError("The days of a hazard must be above 0, and rise.")
        return self._read_curves(days, [f"hazard_{day}" for day in days], lambda at: curves.hazard(days, at))

    def between(self, start: float, stop: float) -> Any:
        """The chance that each customer's event comes after day `start` and by day `stop`."""
        if start > stop:
            raise InputError("The start must not come after the stop.")
        return self._read_curves((start, stop), ["probability"], curves.between)

    def _read_curves(self, days: Sequence[float], names: list[str], read: Callable[[Floats], Floats]) -> Any:
        columns = self.run.scored.top.columns
        curve, known = [name for name in columns if name.startswith(CURVE_PREFIX)], self.run.trained.task.curve_days
        if not curve:
            raise InputError("This model forecasts one horizon only. `churncast models` shows which have a curve.")
        if not all(0 <= day <= known[-1] for day in days):
            raise InputError(f"The curve runs from 0 to {known[-1]} days. For later days, forecast a longer horizon.")

        def from_scores(scores: pl.DataFrame) -> pl.DataFrame:
            found = read(curves.survival_at(known, scores.select(curve).to_numpy(), days))
            values = {name: pl.Series(found[:, k], nan_to_null=True) for k, name in enumerate(names)}
            return scores.select("^(customer|policy)_id$", **values)

        return self.run.scored.map(from_scores)

    @contextmanager
    def _publish(self, out: Path) -> Iterator[Path]:
        """Write the scores and the tables that go with them, then whatever the caller adds."""
        run, changes = self.run, self.changes
        tables = {"bad_rows": run.job.reading.bad_rows}
        if changes is not None:
            tables |= {"rising": changes.rising, "accuracy": changes.accuracy if len(changes.accuracy) else None}
        with publish(out, self.inputs) as folder:
            with run.scored.readable(folder) as scores:
                write_scores(scores, folder)
                for name, table in (tables | run.trained.task.summaries(scores)).items():
                    if table is not None:
                        write_csv(table, folder / f"{name}.csv")
            yield folder

    def __repr__(self) -> str:
        totals, as_of = self.run.scored.totals, to_date(self.run.data.records.as_of)
        if totals.active and not totals.undecided:
            return f"<{self.run.trained.model}: scores for {totals.customers:,} labelled customers>"
        dated = "" if self.run.trained.task.out_of_fold else f" as of {as_of}"
        return f"<{self.run.trained.model}{dated}: {totals.expected:,.0f} of {totals.undecided:,} will churn>"


class ForecastResult(Result[ForecastRun]):
    @property
    def backtest(self) -> pl.DataFrame:
        """How the model and the simple rule did on active customers, on each replayed date or fold."""
        return self.run.backtest.table

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """What the fit found, by title."""
        return self.run.tables

    def charts(self) -> dict[str, Any]:
        """The report's charts, as Altair objects."""
        from churncast.report.forecast import charts

        return charts(self.run)

    def save(self, out: str | Path = "churncast-out", *, report: bool = True) -> Path:
        """Write the scores, the model and the report: all of them, or nothing."""
        with self._publish(Path(out)) as folder:
            save_model(self.run.trained, folder / "model")
            if report:
                from churncast.report.forecast import page

                (folder / "report.html").write_text(page(self.run), encoding="utf-8")
        return Path(out)

    def _repr_html_(self) -> str:
        from churncast.report.forecast import snippet

        return snippet(self.run)


class ScoreResult(Result[ScoreRun]):
    @property
    def drift(self) -> pl.DataFrame:
        """For each idea, how far today's active customers have moved from those of the fit."""
        return self.run.drift

    def save(self, out: str | Path = "churncast-out") -> Path:
        """Write the scores, with their date and a copy of their model: all of them, or nothing."""
        with self._publish(Path(out)) as folder:
            save_as_of(self.run.data.records.as_of, folder)
            if (Path(out) / "model").resolve() not in (path.resolve() for path in self.inputs):
                save_model(self.run.trained, folder / "model")
        return Path(out)
