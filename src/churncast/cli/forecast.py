"""`churncast forecast`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from churncast.cli import options as opt
from churncast.cli import scoring, terminal

if TYPE_CHECKING:
    from churncast.api.result import ForecastResult
    from churncast.evaluate.self_check import Backtest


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
    spark: scoring.Spark = None,
    out: opt.Out = opt.DEFAULT_OUT,
    history: scoring.History = None,
    no_report: opt.NoReport = False,
    write_to: opt.WriteTo = None,
    write_table: opt.WriteTable = "churn_scores",
    **options: Any,
) -> None:
    """Fit a model, check it on the past, and score every customer."""
    chosen = opt.parse_settings(settings, window=window, select=select)
    scoring.check_database(write_to, write_table)
    forecast_to(
        out, source, not no_report, spark,
        horizon=horizon, as_of=as_of, by=by, model=model, settings=chosen, tune=tune, seed=seed, history=history,
        **options,
    )  # fmt: skip
    scoring.write_to_database(out, write_to, write_table)


def forecast_to(out: Path, source: Any, report: bool = True, spark: str | None = None, **keywords: Any) -> None:
    """Run `churncast.forecast` with progress shown, save the result, and print what it found."""
    with terminal.progress() as progress:
        from churncast.api.forecast import forecast

        scoring.check_out(out, source, "model/model.json", *(["report.html"] if report else []))
        with scoring.opened(source, spark) as records:
            result = forecast(records, progress=progress, **keywords)
            progress("Writing")
            result.save(out, report=report)
    _show(result)
    terminal.show_files(out, scoring.FILES)


def _show(result: ForecastResult) -> None:
    run = result.run
    terminal.show_reading(run.job.reading, run.leaks)
    scoring.show_totals("Forecast", run)
    terminal.show_notes(result.notes)
    _show_backtest(run.backtest, run.job.task.out_of_fold)
    for title, table in run.tables.items():
        terminal.heading(title)
        terminal.show_frame(table)
    scoring.show_top(run)
    scoring.show_changes(result.changes)


def _show_backtest(backtest: Backtest, folds: bool) -> None:
    if not backtest.replays:
        terminal.heading("Self-check")
        terminal.show_notes(["There are too few known outcomes to replay, so this forecast is unchecked."])
        return
    names = [each.name for each in backtest.replays]
    who, trials = ("labelled", f"{len(names)} folds") if folds else ("active", ", ".join(names))
    terminal.heading(f"Self-check on {who} customers: mean of {trials}")
    rows = backtest.means.drop("customers").iter_rows()
    terminal.show_rows(
        ["model", "log loss", "AUC", "top-decile lift", "forecast churn", "actual churn"],
        [(*row[:4], f"{row[4]:.1%}", f"{row[5]:.1%}") for row in rows],
    )
