"""Who: the top customers. static/customers.js fills the charts with the chosen one's rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import polars as pl

from churncast.report import figure as f
from churncast.report import words
from churncast.report.figure import Figure
from churncast.report.forecast.nouns import Nouns
from churncast.report.table import Table
from churncast.run.forecast import ForecastRun
from churncast.run.summary import Summary
from churncast.run.summary.customers import Customers
from churncast.run.trained import REASONS

MOST_LANES = 10  # of the timeline, before its channels are squeezed


def table(run: ForecastRun, scores: pl.DataFrame) -> Table:
    columns = _columns(run, scores)
    frame = scores.select(pl.col(name).alias(title) for name, (title, _) in columns.items())
    return Table.of("Most at risk", frame, formats=dict(columns.values()), most=len(scores))


def _columns(run: ForecastRun, scores: pl.DataFrame) -> dict[str, tuple[str, Callable[[Any], str]]]:
    """The title and the format of each column that these scores have values in."""
    when = "cover_end" if run.data.task.name == "renewal" else "last_seen"
    columns = {
        "customer_id": ("Customer", str),
        "policy_id": ("Policy", str),
        "churn_probability": ("Risk", words.percent),
        "value_at_risk": (f"{Nouns.of(run).worth or 'value'} at risk", words.amount),
        when: (when, words.day),
        "reason_1": ("Main reason", lambda reason: reason or words.DASH),
    }
    return {name: column for name, column in columns.items() if name in scores.columns and scores[name].count()}


def context(summary: Summary) -> dict[str, Any]:
    customers, run = summary.customers, summary.run
    parts = {name: getattr(customers, name) for name in ("events", "terms", "curves", "attention")}
    reasons = customers.scores.select(pl.concat_list(REASONS).list.drop_nulls()).to_series().to_list()
    order = [customers.scores[name].arg_sort().to_list() for name in _columns(run, customers.scores)]
    histories = {name: _by_rank(part) for name, part in parts.items() if len(part)}
    return {
        "table": table(run, customers.scores),
        "figures": f.drawn(
            timeline=_timeline(customers), curve=_curve(run, customers), attention=_attention(customers)
        ),
        "data": {"reasons": reasons, "order": order, **histories},
    }


def _by_rank(rows: pl.DataFrame) -> dict[int, Any]:
    """Each customer's rows as columns, which is far shorter as JSON."""
    lists = f.shortened(rows, digits=4).group_by("rank", maintain_order=True).agg(pl.all())
    return lists.rows_by_key("rank", named=True, unique=True)


def _timeline(customers: Customers) -> Figure | None:
    x, y = (
        f.number("day", "Days from the as-of date", ",d", zero=True),
        f.category("channel", "") | {"sort": "ascending"},
    )
    layers = []
    if len(customers.terms):
        cover = {"datum": "cover", "type": "nominal"}
        style = {"height": 12, "cornerRadius": 3, "color": f.SKY, "stroke": "white"}
        layers.append(f.layer("bar", "terms", style, x=x | {"field": "start"}, x2=f.end("stop"), y=cover))
    if len(customers.events):
        size = f.number("amount", "Amount", range=[25, 240], domainMin=0, clamp=True)
        layers.append(f.layer("circle", "events", {"opacity": 0.55}, x=x, y=y, size=size))
    if not layers:
        return None
    today = f.layer("rule", pl.DataFrame({"day": [0]}), {"color": f.ORANGE, "strokeDash": f.DASHED}, x=x)
    lanes = customers.events["channel"].n_unique() if len(customers.events) else 0
    height = 60 + 20 * (min(lanes, MOST_LANES) + bool(len(customers.terms)))
    return Figure("Timeline", "", [*layers, today], height=height)


def _curve(run: ForecastRun, customers: Customers) -> Figure | None:
    if customers.curves.is_empty():
        return None
    returns = run.data.task.event == "return"
    x = f.number("day", "Days ahead" if returns else "Duration", nice=False)
    y = f.share("survival", "Not back yet" if returns else "Still a customer", domain=[0, 1])
    title = "The chance that they have not come back" if returns else "The chance that they stay"
    return Figure(
        title, "", [f.layer("area", "curves", {"opacity": 0.1}, x=x, y=y), *f.line("curves", x=x, y=y)], height=150
    )


def _attention(customers: Customers) -> Figure | None:
    if customers.attention.is_empty():
        return None
    x, y = f.number("day", "Days from the as-of date", nice=False), f.share("weight", "Attention")
    layers = [f.layer("area", "attention", {"interpolate": "step-after", "color": f.PINK}, x=x, y=y)]
    return Figure("The days that the model weighed", "", layers, height=120)
