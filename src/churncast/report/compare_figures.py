"""The charts of a comparison."""

from __future__ import annotations

from typing import Any

import polars as pl

from churncast.evaluate.comparison import Comparison, DailyStudy
from churncast.evaluate.summary import neighbours_alike
from churncast.metrics.binary import Confusion
from churncast.report import figure as f
from churncast.report import words
from churncast.report.figure import Figure, Spec

MOST_LINES = 6  # more cannot be told apart


def log_loss(comparison: Comparison) -> Figure:
    loss, sd = pl.col("log_loss"), pl.col("log_loss_sd")
    board = comparison.leaderboard.with_columns(low=loss - sd, high=loss + sd)
    x, y = f.number("log_loss", "Log loss (lower is better)", zero=False), f.category("model", "Model")
    layers = [
        f.layer("rule", board, {"color": f.SKY, "strokeWidth": 3}, x=x | {"field": "low"}, x2=f.end("high"), y=y),
        f.layer("circle", board, {"size": 90}, x=x, y=y),
    ]
    title = f"{board['model'][0]} has the lowest log loss, {words.decimal(board['log_loss'][0])}"
    note = "The spread is mostly the trials’ own difficulty, which all models share."
    return Figure(title, note, layers, {"Mean": f.BLUE, "± one standard deviation": f.SKY}, f.height_for(len(board)))


def ranks(comparison: Comparison) -> Figure:
    board = comparison.leaderboard.sort("average_rank", maintain_order=True)
    x = f.number("average_rank", "Average rank (1 is best)")
    title = f"{board['model'][0]} has the best average rank, {words.decimal(board['average_rank'][0], 1)}"
    layers = f.bars(board, ".1f", x=x, y=f.category("model", "Model"))
    return Figure(
        title,
        "Each model’s mean place by log loss, AUC, accuracy, F1, lift and EMPC.",
        layers,
        height=f.height_for(len(board)),
    )


def roc(comparison: Comparison) -> Figure | None:
    x, y = f.share("false_positive_rate", "Stayers flagged"), f.share("true_positive_rate", "Churners found")
    if not (best := _best(comparison.leaderboard, "auc")):
        return None
    lines, key, note = _leaders(comparison, comparison.roc, x, y)
    title = f"{best['model']} ranks a churner above a stayer {words.percent(best['auc'])} of the time"
    note = f"ROC curves: higher is better, and the dashed line is chance.{note}"
    return Figure(title, note, [f.guide(x, [0, 1], y, [0, 1]), *lines], key, 300)


def lift(comparison: Comparison) -> Figure | None:
    x, y = f.share("share", "Customers flagged, riskiest first"), f.number("lift", "Lift", ".2~f", zero=False)
    if not (best := _best(comparison.leaderboard, "top_decile_lift")):
        return None
    lines, key, note = _leaders(comparison, comparison.lift, x, y)
    title = f"The riskiest tenth by {best['model']} churns at {best['top_decile_lift']:.1f} times the average rate"
    note = f"The churn rate among those flagged, over that of everyone.{note}"
    return Figure(title, note, [f.guide(x, [0, 1], y, [1, 1]), *lines], key, 300)


def confusion(model: str, matrix: Confusion) -> Figure:
    cells = pl.DataFrame(
        {
            "called": ["Churn", "Stay", "Churn", "Stay"],
            "actual": ["Churned", "Churned", "Stayed", "Stayed"],
            "customers": [matrix.tp, matrix.fn, matrix.fp, matrix.tn],
            "right": ["Right", "Wrong", "Wrong", "Right"],
        }
    )
    x, y, text = f.category("called", "Forecast"), f.category("actual", "Actual"), f.label("customers", ",d")
    colour = f.series("right", {"Right": "#d3e8f5", "Wrong": "#fae5d6"}, "Call")
    layers = [
        f.layer("rect", cells, {"stroke": "white", "strokeWidth": 3, "cornerRadius": 6}, x=x, y=y, color=colour),
        f.layer("text", cells, {"fontSize": 15, "fontWeight": 600}, x=x, y=y, text=text),
    ]
    title = f"{model} is right {words.percent(matrix.accuracy)} of the time"
    note = f"Always calling the commoner outcome gives {words.percent(matrix.majority)}."
    return Figure(title, note, layers, height=160)


def over_time(comparison: Comparison, scores: pl.DataFrame) -> dict[str, Figure]:
    means = scores.group_by("model", maintain_order=True).agg(pl.col("brier", "auc").fill_nan(None).mean())
    x, figures = f.number("day", "Days ahead" if comparison.task.event == "return" else "Duration"), {}
    for name, label, lowest in (("brier", "Brier score", True), ("auc", "AUC", False)):
        if best := _best(means, name, lowest):
            lines, key, note = _leaders(comparison, scores, x, f.number(name, label, zero=False))
            title = f"{best['model']} has the best {label} along the curve, {best[name]:.3f} on average"
            note = f"{'Lower' if lowest else 'Higher'} is better. Weighted for outcomes that are not known yet.{note}"
            figures[f"{name}_over_time"] = Figure(title, note, lines, key)
    return figures


def daily(study: DailyStudy) -> dict[str, Figure]:
    model = pl.col("model")
    name = (
        pl.when(model == "monthly")
        .then(pl.lit("the monthly model"))
        .otherwise(pl.format("{} scored {}", model, "refreshed"))
    )
    summary = study.summary.with_columns(line=name)
    key = f.colours(summary["line"])

    def lines(frame: pl.DataFrame, x: Spec, y: Spec) -> list[Spec]:
        shown = frame.with_columns(line=name).filter(pl.col("line").is_in(list(key)))
        return f.line(shown, x=x, y=y, color=f.series("line", key))

    figures = {}
    if best := _best(summary, "auc"):
        figures["daily_auc"] = Figure(
            f"The best AUC, {best['auc']:.3f}, is that of {best['line']}",
            "A monthly score stands until the next month begins.",
            lines(study.by_day, f.dates("date", "Day scored"), f.number("auc", "AUC", zero=False)),
            key,
        )
    if best := _best(summary, "flagged"):
        figures["daily_warning"] = Figure(
            f"The most churners, {words.percent(best['flagged'])}, are flagged by {best['line']}",
            "The share of churners who were flagged at least this early.",
            lines(study.warning, f.number("days", "Days of warning"), f.share("flagged", "Churners flagged")),
            key,
        )
    return figures


def map_of(model: str, points: pl.DataFrame) -> Figure:
    key, bare = {"Churned": f.ORANGE, "Stayed": f.BLUE}, {"axis": {"labels": False, "grid": False}}
    points = points.with_columns(outcome=pl.when("churned").then(pl.lit("Churned")).otherwise(pl.lit("Stayed")))
    x, y = f.number("x", "t-SNE 1", nice=False) | bare, f.number("y", "t-SNE 2", nice=False) | bare
    style = {"size": 22, "opacity": 0.65, "aria": False}
    layers = [f.layer("circle", points, style, x=x, y=y, color=f.series("outcome", key, "Outcome"))]
    alike, by_chance = (words.percent(share) for share in neighbours_alike(points))
    title = f"{model}: {alike} share their nearest neighbour’s outcome"
    return Figure(title, f"By chance, {by_chance} would.", layers, key)


def _best(frame: pl.DataFrame, column: str, lowest: bool = False) -> dict[str, Any] | None:
    known = frame.filter(pl.col(column).is_finite()).sort(column, descending=not lowest, maintain_order=True)
    return known.row(0, named=True) if len(known) else None


def _leaders(comparison: Comparison, frame: pl.DataFrame, x: Spec, y: Spec) -> tuple[list[Spec], dict[str, str], str]:
    """A line for each of the leading models, their colours, and a note if others are left out."""
    models = comparison.leaderboard["model"].to_list()
    present = [name for name in models if name in frame["model"]]
    everywhere = f.colours(models if len(models) <= MOST_LINES else present)  # few models keep one colour each
    key = {name: everywhere[name] for name in present[:MOST_LINES]}
    lines = f.line(frame.filter(pl.col("model").is_in(list(key))), x=x, y=y, color=f.series("model", key, "Model"))
    return lines, key, f" The {MOST_LINES} leading models are shown." if len(present) > MOST_LINES else ""
