"""Why: what moves the forecast, and how soon each kind of customer comes back."""

from __future__ import annotations

import polars as pl

from churncast.report import figure as f
from churncast.report import words
from churncast.report.figure import Figure
from churncast.run.summary import Summary

MOST_DRIVERS = 10
IDEAS = {
    "silence": "Time since last seen",
    "frequency": "How often they come",
    "trend": "Change in pace",
    "season": "Time of year",
    "renewal": "Renewal history",
}
GROUPINGS = {"frequency": "how often they had come", "trend": "whether their pace was rising or falling"}


def figures(summary: Summary) -> dict[str, Figure]:
    curves = pl.DataFrame() if summary.trust is None else summary.trust.curves
    by_grouping = {f"curves_by_{name}": _curves(curves, name) for name in GROUPINGS}
    return f.drawn(drivers=_drivers(summary.run.trained.explainer.drivers()), **by_grouping)


def _drivers(drivers: pl.DataFrame) -> Figure | None:
    if drivers.is_empty():
        return None
    shown = drivers.head(MOST_DRIVERS)
    shown = shown.with_columns(pl.Series("idea", [_label(idea) for idea in shown["idea"]]))
    idea, share = shown.row(0)
    layers = f.bars(shown, ".0%", x=f.share("share", "Share of all movement in risk"), y=f.category("idea", "Driver"))
    note = "How far each driver moves the forecasts, up or down. It shows what goes with churn, not what causes it."
    return Figure(
        f"“{idea}” matters most, with {words.percent(share)} of the movement in risk",
        note,
        layers,
        height=f.height_for(len(shown)),
    )


def _label(idea: str) -> str:
    kind, _, name = idea.partition(":")
    return {"channel": f"Activity: {name}", "attribute": name}.get(kind) or IDEAS.get(kind, words.sentence(kind))


def _curves(curves: pl.DataFrame, grouping: str) -> Figure | None:
    if curves.is_empty() or (own := curves.filter(pl.col("grouping") == grouping)).is_empty():
        return None
    key = f.colours(own["group"].unique(maintain_order=True))
    x, y = f.number("day", "Days after the forecast"), f.share("model", "Not back yet", domain=[0, 1])
    colour = f.series("group", key, "Group")
    layers = [
        f.layer("line", own, x=x, y=y, color=colour),
        f.layer("circle", own, {"size": 36}, x=x, y=y | {"field": "kaplan_meier"}, color=colour),
    ]
    ends = own.filter(pl.col("day") == pl.col("day").max()).sort("kaplan_meier", maintain_order=True)
    best, worst = (f"{words.percent(1 - end['kaplan_meier'])} of “{end['group']}”" for end in ends[[0, -1]].to_dicts())
    title = f"Back within {words.plural(ends['day'][0], 'day')}: {best}" + (f", but {worst}" if len(ends) > 1 else "")
    note = (
        f"Active customers by {GROUPINGS[grouping]}. "
        "Lines are the latest test’s forecast; dots are what happened (Kaplan-Meier)."
    )
    return Figure(title, note, layers, key)
