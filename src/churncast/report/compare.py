"""The report of `churncast compare`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import polars as pl

from churncast.evaluate.comparison import Comparison, DailyStudy
from churncast.metrics.binary import Confusion
from churncast.report import compare_figures as figures
from churncast.report import words
from churncast.report.account import Account
from churncast.report.figure import Figure, as_charts, drawn
from churncast.report.page import Fact, Verdict, render
from churncast.report.table import Table

if TYPE_CHECKING:
    import altair as alt

SECTIONS = {
    "leaderboard": "Leaderboard",
    "ranking": "Finding churners",
    "time": "Over time",
    "daily": "Daily against monthly",
    "maps": "What each model sees",
    "read": "What was read",
}
METRICS = {
    "log_loss": "Log loss",
    "auc": "AUC",
    "top_decile_lift": "Top-decile lift",
    "accuracy": "Accuracy",
    "f1": "F1",
    "empc": "EMPC",
    "integrated_brier": "Integrated Brier",
    "c_index": "C-index",
}


def page(comparison: Comparison) -> str:
    groups = _figures(comparison)
    settings = {"models": comparison.leaderboard["model"].to_list(), "seed": comparison.seed}
    return render(
        "compare.html",
        **_overview(comparison),
        comparison=comparison,
        source=comparison.reading.source,
        sections=SECTIONS,
        figures=groups,
        daily=comparison.daily and _daily(comparison.daily),
        tables=[Table.of(title, table) for title, table in comparison.tables.items()],
        account=Account.of(comparison.reading, comparison.leaks, settings, comparison.notes),
    )


def charts(comparison: Comparison) -> dict[str, alt.Chart]:
    return as_charts({name: figure for group in _figures(comparison).values() for name, figure in group.items()})


def snippet(comparison: Comparison) -> str:
    return render("snippet.html", **_overview(comparison))


def _figures(comparison: Comparison) -> dict[str, dict[str, Figure]]:
    over_time, daily = comparison.over_time, comparison.daily
    matrices = {model: Confusion(*counts) for model, *counts in comparison.confusion.rows()}
    maps = {points["model"][0]: points for points in comparison.maps.partition_by("model")}
    return {
        "leaderboard": drawn(log_loss=figures.log_loss(comparison), ranks=figures.ranks(comparison)),
        "ranking": drawn(roc=figures.roc(comparison), lift=figures.lift(comparison)),
        "confusion": {f"confusion_{model}": figures.confusion(model, matrix) for model, matrix in matrices.items()},
        "time": {} if over_time is None else figures.over_time(comparison, over_time),
        "daily": {} if daily is None else figures.daily(daily),
        "maps": {f"map_{model}": figures.map_of(model, points) for model, points in maps.items()},
    }


def _daily(study: DailyStudy) -> Table:
    formats = {"flagged": words.percent, "lead_days": words.count}
    return Table.of("Each model, by how often it scores", study.summary, formats=formats)


def _overview(comparison: Comparison) -> dict[str, Any]:
    board = comparison.leaderboard
    best, trials = board.row(0, named=True), comparison.by_trial.unique("trial")
    rivals = board[1:].filter((pl.col("behind_low") > 0).fill_null(False).not_())["model"].to_list()
    if len(board) == 1:
        headline = f"How {best['model']} did on known outcomes"
    elif rivals:
        headline = f"{best['model']} leads, but not clearly ahead of {words.listed(rivals[:3])}"
    else:
        headline = f"{best['model']} is the most accurate of {len(board)} models"
    facts = [
        Fact("Best log loss", words.decimal(best["log_loss"]), f"by {best['model']}; lower is better"),
        Fact("Its AUC", words.decimal(best["auc"]), "0.5 is chance, 1 is perfect"),
        Fact("Its top-decile lift", f"{words.decimal(best['top_decile_lift'], 2)}×", "the average churn rate"),
        Fact("Forecasts graded", words.count(trials["customers"].sum()), f"in {words.plural(len(trials), 'trial')}"),
    ]
    clear = len(board) > 1 and not rivals
    verdict = Verdict(
        "good" if clear else "warn", "A clear winner." if clear else "No clear winner.", comparison.verdict
    )
    return {"headline": headline, "facts": facts, "verdict": verdict, "table": _leaderboard(board)}


def _leaderboard(board: pl.DataFrame) -> Table:
    shown = {name: title for name, title in METRICS.items() if name in board.columns and board[name].count()}
    rows = [
        [
            row["model"],
            words.decimal(row["average_rank"], 1),
            *(_spread(row[name], row[f"{name}_sd"]) for name in shown),
        ]
        for row in board.to_dicts()
    ]
    note = "Means ± standard deviations over the trials, on active customers. leaderboard.csv has every column."
    names = ["Model", "Average rank", *shown.values()]
    return Table("All models, lowest log loss first", note, names, ["text"] + ["number"] * (len(names) - 1), rows)


def _spread(mean: float | None, sd: float | None) -> str:
    places = 2 if mean is not None and abs(mean) >= 1 else 3
    return words.decimal(mean, places) + ("" if sd is None else f" ± {words.decimal(sd, places)}")
