"""What is happening: the spread of risk, churn over time and by cohort, and who never returns."""

from __future__ import annotations

import numpy as np
import polars as pl

from churncast.core.days import to_date
from churncast.report import figure as f
from churncast.report import words
from churncast.report.figure import Figure
from churncast.report.forecast.nouns import Nouns
from churncast.run.forecast import ForecastRun
from churncast.run.summary import Summary
from churncast.run.summary.past import Past

WINDOWS_SHOWN = 3
STEADY = 0.02  # a churn rate that moves less than this is called steady


def figures(summary: Summary) -> dict[str, Figure]:
    run, past, nouns = summary.run, summary.past, Nouns.of(summary.run)
    sampled = (
        f" From a sample of {words.count(past.customers)}." if past.customers < run.scored.totals.customers else ""
    )
    return f.drawn(
        risk=_risk(run, nouns),
        over_time=_over_time(run, past.over_time, sampled),
        cohorts=_cohorts(past.cohorts, nouns, sampled),
        never_return=_never_return(past, sampled),
    )


def _risk(run: ForecastRun, nouns: Nouns) -> Figure | None:
    counts, active = run.scored.totals.risk_counts, run.scored.totals.active
    if not active:
        return None
    edges, key = np.linspace(0, 1, len(counts) + 1), {"Likelier to stay": f.BLUE, "Likelier to churn": f.ORANGE}
    likely = edges[:-1] >= 0.5
    side = np.array(list(key))[likely.astype(int)]
    bins = pl.DataFrame({"from": edges[:-1], "to": edges[1:], "customers": counts, "side": side})
    x, y = (
        f.share("from", "Chance of churning") | {"bin": "binned"},
        f.number("customers", words.sentence(nouns.many), ",d"),
    )
    x["axis"] = {"values": [0, 0.25, 0.5, 0.75, 1], "grid": False}
    layers = [f.layer("bar", bins, {"binSpacing": 2}, x=x, x2=f.end("to"), y=y, color=f.series("side", key, "Outlook"))]
    title = (
        f"{words.percent(counts[likely].sum() / active)} of active {nouns.many} are more likely to churn than to stay"
    )
    return Figure(title, f"All {words.plural(active, 'active ' + nouns.one)}, by their own risk.", layers, key)


def _over_time(run: ForecastRun, rates: pl.DataFrame, sampled: str) -> Figure | None:
    if len(rates) < 2:
        return None
    totals, task, third = run.scored.totals, run.data.task, max(1, len(rates) // 3)
    early, late = (
        np.average(part["churn_rate"], weights=part["customers"]) for part in (rates[:third], rates[-third:])
    )
    title = f"Churn has {'risen' if late > early else 'fallen'} from {words.percent(early)} to {words.percent(late)}"
    if abs(late - early) < STEADY:
        title = f"Churn is about where it began, at {words.percent(late)}"
    renewal = task.name == "renewal"
    x = f.dates("date", "Month in which cover ended" if renewal else "Date")
    y, key = f.share("churn_rate", "Churn rate"), {"Actual": f.INK}
    layers = f.line(rates, {"color": f.INK}, x=x, y=y)
    if totals.active and not renewal:
        low, high = (end / totals.active for end in run.interval)
        now = {"date": to_date(run.data.records.as_of), "churn_rate": totals.expected / totals.active}
        forecast = pl.DataFrame([now | {"low": low, "high": high}])
        layers += [
            f.layer("rule", forecast, {"strokeWidth": 2}, x=x, y=y | {"field": "low"}, y2=f.end("high")),
            f.layer("circle", forecast, {"size": 90}, x=x, y=y),
        ]
        key["Forecast, with its 90% interval"] = f.BLUE
    what = "terms that were not renewed" if renewal else f"active customers who then fell silent for {task.period} days"
    return Figure(title, f"The share of {what}: the first third of the dates against the last.{sampled}", layers, key)


def _cohorts(cohorts: pl.DataFrame, nouns: Nouns, sampled: str) -> Figure | None:
    if len(cohorts) < 2:
        return None
    names = {"staying": "Expected to stay", "churning": "Expected to churn", "lapsed": "Already lapsed"}
    key = dict(zip(names.values(), (f.BLUE, f.ORANGE, f.MIST), strict=True))
    parts = cohorts.rename(names).unpivot(list(key), index="cohort", variable_name="part").with_row_index("order")
    encoding = {
        "x": f.share("value", f"Share of the cohort’s {nouns.many}", domain=[0, 1]),
        "y": f.category("cohort", "First seen"),
        "color": f.series("part", key, "Outlook"),
        "order": {"field": "order"},
    }
    ranked = cohorts.sort("staying", maintain_order=True)
    worst, best = ranked.row(0, named=True), ranked.row(-1, named=True)
    title = (
        f"{words.percent(best['staying'])} of the {best['cohort']} cohort should stay, "
        f"against {words.percent(worst['staying'])} of {worst['cohort']}"
    )
    layers = [f.layer("bar", parts, {"cornerRadiusEnd": 0, "height": {"band": 0.75}}, **encoding)]
    return Figure(
        title, f"Older cohorts have had longer to lapse.{sampled}", layers, key, max(250, 50 + 20 * len(cohorts))
    )


def _never_return(past: Past, sampled: str) -> Figure | None:
    if (end := past.never_return) is None or not end["days_followed"]:
        return None
    windows = past.waits["window"].unique().sort()
    shown = sorted(
        {end["window"], *windows.gather(np.linspace(0, len(windows) - 1, WINDOWS_SHOWN, endpoint=False).astype(int))}
    )
    waits = past.waits.filter(pl.col("window").is_in(shown)).with_columns(pl.col("window").dt.strftime("From %b %Y"))
    key = f.colours(waits["window"].unique(maintain_order=True))
    x, y = f.number("day", "Days since the visit"), f.share("survival", "Not back yet", domain=[0, 1])
    share, since = words.percent(end["share"]), f"{end['window']:%b %Y}"
    if end["levelled"]:
        title = f"After about {share} of visits, the customer never returns"
        note = f"Where a curve levels off, as that from {since} does, the rest are gone for good."
    else:
        title = f"After at most {share} of visits, the customer never returns"
        note = f"The curve from {since} has not levelled off, so more may yet come back."
    layers = f.line(waits, x=x, y=y, color=f.series("window", key, "Visits"))
    return Figure(title, f"Each line follows three months of visits. {note}{sampled}", layers, key)
