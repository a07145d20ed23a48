"""`churncast forecast`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from churncast.cli import options as opt
from churncast.cli import terminal

if TYPE_CHECKING:
    import polars as pl

    from churncast.evaluate.self_check import Backtest
    from churncast.run.forecast import ForecastRun

FILES = ("scores.csv", "scores.parquet", "customers.csv", "bad_rows.csv", "report.html", "model")
TOP_SHOWN = 8


@opt.with_options()
def command(
    source: opt.Source,
    horizon: opt.Horizon = None,
    as_of: opt.AsOf = None,
    by: Annotated[str | None, opt.flag("COL", "Show actual against expected churn by this column, or tenure.")] = None,
    model: Annotated[str, opt.flag("NAME", "See `churncast models`.", opt.MODEL)] = "auto",
    settings: opt.Settings = None,
    window: opt.Window = None,
    select: opt.Select = None,
    tune: opt.Tune = False,
    seed: opt.Seed = 0,
    out: opt.Out = opt.DEFAULT_OUT,
    no_report: opt.NoReport = False,
    write_to: opt.WriteTo = None,
    write_table: opt.WriteTable = "churn_scores",
    **options: Any,
) -> None:
    """Fit a model, check it on the past, and score every customer."""
    chosen = opt.parse_settings(settings, window=window, select=select)
    run = forecast_to(
        out, source, not no_report,
        horizon=horizon, as_of=as_of, by=by, model=model, settings=chosen, tune=tune, seed=seed, **options,
    )  # fmt: skip
    if write_to:
        from churncast.store.database import write_scores

        write_scores(run.scored.table, write_to, write_table)
        terminal.say(f"Wrote the scores to the table {write_table}.")


def forecast_to(out: Path, source: Any, report: bool = True, **keywords: Any) -> ForecastRun:
    """Run `churncast.forecast` with progress shown, save the result, and print what it found."""
    with terminal.progress() as progress:
        from churncast.api.forecast import forecast
        from churncast.store.output import check

        check(out, [Path(source)] if isinstance(source, str | Path) else [])
        result = forecast(source, progress=progress, **keywords)
        progress("Writing")
        result.save(out, report=report)
    _show(result.run)
    terminal.show_files(out, FILES)
    return result.run


def show_top(top: pl.DataFrame) -> None:
    active = top.filter(top["status"] == "active").head(TOP_SHOWN)
    rows = active.select("customer_id", "churn_probability", "value_at_risk", "reason_1").iter_rows()
    terminal.heading("Most at risk, by value")
    terminal.show_rows(
        ["customer", "churn", "value at risk", "why"],
        [(who, f"{p:.0%}", None if value is None else f"{value:,.2f}", why) for who, p, value, why in rows],
    )


def _show(run: ForecastRun) -> None:
    from churncast.core.days import to_date

    terminal.show_reading(run.job.reading, run.leaks)
    task, totals, (low, high) = run.job.task, run.scored.totals, run.interval
    terminal.heading("Forecast" if task.out_of_fold else f"Forecast as of {to_date(run.data.records.as_of)}")
    terminal.say(task.definition)
    terminal.say(
        f"Of {totals.active:,} active customers ({totals.customers:,} in all), {totals.expected:,.0f} are expected to "
        f"churn (90% interval {low:,.0f} to {high:,.0f})."
    )
    terminal.show_notes(run.notes)
    _show_backtest(run.backtest)
    for title, table in run.tables.items():
        terminal.heading(title)
        terminal.show_frame(table)
    show_top(run.scored.top)


def _show_backtest(backtest: Backtest) -> None:
    if not backtest.replays:
        terminal.heading("Self-check")
        terminal.show_notes(["There are too few known outcomes to replay, so this forecast is unchecked."])
        return
    terminal.heading(f"Self-check on active customers: mean of {', '.join(each.name for each in backtest.replays)}")
    rows = backtest.means.drop("customers").iter_rows()
    terminal.show_rows(
        ["model", "log loss", "AUC", "top-decile lift", "forecast churn", "actual churn"],
        [(*row[:4], f"{row[4]:.1%}", f"{row[5]:.1%}") for row in rows],
    )
