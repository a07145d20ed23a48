"""`churncast compare`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

from churncast.cli import options as opt
from churncast.cli import terminal

if TYPE_CHECKING:
    import polars as pl

    from churncast.evaluate.comparison import Comparison

TEST, PROFIT = "The test", "Costs behind EMPC"

# For each table, its headings and the leaderboard's columns.
TABLES = {
    "Leaderboard": {
        "log loss": "log_loss",
        "AUC": "auc",
        "top 10% lift": "top_decile_lift",
        "EMPC": "empc",
        "mean rank": "average_rank",
    },
    "Calling churn from 50%": {
        "accuracy": "accuracy",
        "majority": "majority",
        "F1": "f1",
        **{name.upper(): name for name in ("tp", "fp", "fn", "tn")},
    },
    "Time to the event": {
        "Brier": "brier",
        "integrated": "integrated_brier",
        "C-index": "c_index",
        "AUC(t)": "time_auc",
        "median rule": "median_accuracy",
    },
    "Validation on held-out customers, and speed": {
        "validation log loss": "validation_log_loss",
        "validation AUC": "validation_auc",
        "fit s": "fit_seconds",
        "score s": "score_seconds",
    },
}
WITH_SPREAD = ("log_loss", "auc")


@opt.with_options()
def command(
    source: opt.Source,
    models: Annotated[str | None, opt.flag("NAMES", "With commas, or all. Default: a few that suit the data.")] = None,
    horizon: opt.Horizon = None,
    as_of: opt.AsOf = None,
    trials: Annotated[int | None, opt.flag("N", "How many dates (4), or folds of a table (5).", TEST)] = None,
    unseen: Annotated[bool, opt.flag("", "Test only customers kept out of training.", TEST, "--unseen")] = False,
    gap: Annotated[int, opt.flag("DAYS", "End the training data this long before each date.", TEST)] = 0,
    daily: Annotated[bool, opt.flag("", "Also set daily scores against monthly ones.", TEST, "--daily")] = False,
    settings: opt.Settings = None,
    window: opt.Window = None,
    select: opt.Select = None,
    tune: opt.Tune = False,
    seed: opt.Seed = 0,
    value: Annotated[float | None, opt.flag("AMOUNT", "What a kept customer is worth. Default: 200.", PROFIT)] = None,
    offer_cost: Annotated[float | None, opt.flag("AMOUNT", "What the offer costs. Default: 10.", PROFIT)] = None,
    contact_cost: Annotated[float | None, opt.flag("AMOUNT", "What a contact costs. Default: 1.", PROFIT)] = None,
    out: opt.Out = opt.DEFAULT_OUT,
    no_report: opt.NoReport = False,
    **options: Any,
) -> None:
    """Find the best model for your data: a rolling backtest, or folds for a table."""
    chosen = opt.parse_settings(settings, window=window, select=select)
    costs = {"value": value, "offer_cost": offer_cost, "contact_cost": contact_cost}
    options |= {name: cost for name, cost in costs.items() if cost is not None}
    files = ["leaderboard.csv", *([] if no_report else ["report.html"])]
    with terminal.progress() as progress:
        from churncast.api.compare import compare
        from churncast.api.job import inputs_of
        from churncast.store.output import check

        check(out, inputs_of(source), files)
        result = compare(
            source, models, horizon=horizon, as_of=as_of, trials=trials, unseen=unseen, gap=gap, daily=daily,
            settings=chosen, tune=tune, seed=seed, progress=progress, **options,
        )  # fmt: skip
        progress("Writing")
        result.save(out, report=not no_report)
    _show(result)
    terminal.show_files(out, [*files, "comparison"])


def _show(comparison: Comparison) -> None:
    terminal.show_reading(comparison.reading, comparison.leaks)
    terminal.heading("Comparison")
    terminal.say(comparison.task.definition)
    terminal.say(comparison.design)
    terminal.show_notes([*comparison.reading.notes, *comparison.notes])
    for title, columns in TABLES.items():
        _show_columns(title, comparison.leaderboard, columns)
    if comparison.daily:
        terminal.heading("Daily against monthly")
        terminal.show_frame(comparison.daily.summary.drop("churners").rename({"top_decile_lift": "lift"}))
        terminal.say(comparison.daily.verdict)
    terminal.heading("Verdict")
    terminal.say(comparison.verdict)
    for name, reason in comparison.failures.items():
        terminal.say(f"{name} failed, and is left out: {reason}", "red")


def _show_columns(title: str, board: pl.DataFrame, columns: dict[str, str]) -> None:
    def cell(row: dict[str, Any], name: str) -> object:
        spread = row[f"{name}_sd"] if name in WITH_SPREAD else None
        return row[name] if spread is None else f"{row[name]:.3f} ±{spread:.3f}"

    if set(columns.values()) <= set(board.columns):
        terminal.heading(title)
        graded = [row for row in board.to_dicts() if any(row[name] is not None for name in columns.values())]
        rows = [[cell(row, name) for name in ("model", *columns.values())] for row in graded]
        terminal.show_rows(["model", *columns], rows)
