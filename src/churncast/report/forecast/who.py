"""Who: the top customers. static/customers.js fills the charts with the chosen one's rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import polars as pl

from churncast.core.days import to_date
from churncast.report import figure as f
from churncast.report import words
from churncast.report.figure import Figure, Spec
from churncast.report.forecast.nouns import Nouns
from churncast.report.table import Table
from churncast.run.forecast import ForecastRun
from churncast.run.summary import Summary
from churncast.run.summary.customers import Customers
from churncast.run.trained import REASONS

DOT_SIZES = {"range": [25, 240], "domainMin": 0, "clamp": True}
MOST_LANES = 10  # of the timeline, before its channels are squeezed

Columns = dict[str, tuple[str, Callable[[Any], str]]]


def table(run: ForecastRun, scores: pl.DataFrame) -> Table:
    columns = _columns(run, scores)
    frame = scores.select(pl.col(name).alias(title) for name, (title, _) in columns.items())
    return Table.of("Most at risk", frame, formats=dict(columns.values()), most=len(scores))


def _columns(run: ForecastRun, scores: pl.DataFrame) -> Columns:
    """The title and the format of each column that these scores have values in."""
    when = "cover_end" if run.data.task.name == "renewal" else "last_seen"
    columns: Columns = {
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
            timeline=_timeline(run, customers), curve=_curve(run, customers), attention=_attention(customers)
        ),
        "data": {"reasons": reasons, "order": order, **histories},
    }


def _by_rank(rows: pl.DataFrame) -> dict[int, Any]:
    """Each customer's rows as columns, which is far shorter as JSON."""
    lists = f.shortened(rows, digits=4).group_by("rank", maintain_order=True).agg(pl.all())
    return lists.rows_by_key("rank", named=True, unique=True)


def _timeline(run: ForecastRun, customers: Customers) -> Figure | None:
    """A lane for the terms and one for each channel, over at least the last period."""
    as_of, x = run.data.records.as_of, f.dates("day", "Date") | {"scale": {"padding": 10}}
    layers = []
    if len(customers.terms):
        layers.append(_cover(x, as_of))
    if len(customers.events):
        layers.append(_events(x, as_of, customers.channels))
    if not layers:
        return None
    today, earlier = (pl.DataFrame({"day": [to_date(day)]}) for day in (as_of, as_of - run.data.task.period))
    layers.append(f.layer("rule", today, {"color": f.ORANGE, "strokeDash": f.DASHED}, x=x))
    layers.append(f.layer("rule", earlier, {"opacity": 0, "aria": False}, x=x))
    lanes = min(len(customers.channels), MOST_LANES) + bool(len(customers.terms))
    return Figure("Timeline", "The latest events. The dashed line is the as-of date.", layers, height=70 + 20 * lanes)


def _cover(x: Spec, as_of: int) -> Spec:
    style = {"height": 12, "cornerRadius": 3, "color": f.SKY, "stroke": "white"}
    bars = f.layer("bar", "terms", style, x=x | {"field": "start"}, x2=f.end("stop"), y={"datum": "cover"})
    return bars | {"transform": [_dated("start", as_of), _dated("stop", as_of)]}


def _events(x: Spec, as_of: int, channels: tuple[str, ...]) -> Spec:
    names = [{"code": code, "channel": name} for code, name in enumerate(channels)]
    named = {"lookup": "code", "from": {"data": {"values": names}, "key": "code", "fields": ["channel"]}}
    y = f.category("channel", "") | {"sort": "ascending"}
    size = {"field": "amount", "type": "quantitative", "title": "Amount", "scale": DOT_SIZES}
    dots = f.layer("circle", "events", {"opacity": 0.55}, x=x, y=y, size=size)
    return dots | {"transform": [_dated("day", as_of), named]}


def _dated(name: str, as_of: int) -> Spec:
    """Turns a field that counts days from the as-of date into a date."""
    return {"calculate": f"datetime(1970, 0, {as_of + 1} + datum.{name})", "as": name}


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
