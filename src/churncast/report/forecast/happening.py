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
ALIKE = 0.02  # shares that differ by less than this are called the same


def figures(summary: Summary) -> dict[str, Figure]:
    run, past, nouns = summary.run, summary.past, Nouns.of(summary.run)
    sampled = f" From a sample of {past.customers:,}." if past.customers < run.scored.totals.customers else ""
    return f.drawn(
        risk=_risk(run, nouns),
        over_time=_over_time(run, past, sampled),
        cohorts=_cohorts(past.cohorts, nouns, sampled),
        never_return=_never_return(past, sampled),
    )


def _risk(run: ForecastRun, nouns: Nouns) -> Figure | None:
    totals = run.scored.totals
    counts, active = totals.risk_counts, totals.active
    if not active:
        return None
    edges, key = np.linspace(0, 1, len(counts) + 1), {"Likelier to stay": f.BLUE, "Likelier to churn": f.ORANGE}
    likely = edges[:-1] >= 0.5
    side = np.array(list(key))[likely.astype(int)]
    bins = pl.DataFrame({"from": edges[:-1], "to": edges[1:], "customers": counts, "side": side})
    axis = {"format": ".0%", "values": [0, 0.25, 0.5, 0.75, 1], "grid": False}
    x = f.share("from", "Chance of churning") | {"bin": "binned", "axis": axis}
    y = f.number("customers", words.sentence(nouns.many)) | {"stack": None}
    layers = [f.layer("bar", bins, {"binSpacing": 2}, x=x, x2=f.end("to"), y=y, color=f.series("side", key, "Outlook"))]
    finding = "are more likely to churn than to stay" if totals.undecided else "look more like leavers than stayers"
    title = f"{words.percent(totals.likely / active)} of active {nouns.many} {finding}"
    return Figure(title, f"All {words.plural(active, 'active ' + nouns.one)}, by their own risk.", layers, key)


def _over_time(run: ForecastRun, past: Past, sampled: str) -> Figure | None:
    rates, totals = past.over_time, run.scored.totals
    if len(rates) < 2:
        return None
    x = f.dates("date", "Month in which the term was due" if past.by_cover_end else "Date")
    y, key = f.share("churn_rate", "Churn rate"), {"Actual": f.INK}
    layers = f.line(rates, {"color": f.INK}, x=x, y=y)
    if totals.active and not past.by_cover_end:
        rate, low, high = (churners / totals.active for churners in (totals.expected, *run.interval))
        now = pl.DataFrame({"date": [to_date(run.data.records.as_of)], "churn_rate": rate, "low": low, "high": high})
        layers += [
            f.layer("rule", now, {"strokeWidth": 2}, x=x, y=y | {"field": "low"}, y2=f.end("high")),
            f.layer("circle", now, {"size": 90}, x=x, y=y),
        ]
        key["Forecast, with its 90% interval"] = f.BLUE
    what = f"those active on each date who churned in the next {words.plural(run.data.task.period, 'day')}"
    what = "terms that were not renewed" if past.by_cover_end else what
    note = f"The share of {what}. The title compares the first third of the line with the last.{sampled}"
    return Figure(_trend(rates), note, layers, key)


def _trend(rates: pl.DataFrame) -> str:
    third = max(1, len(rates) // 3)
    early, late = (
        np.average(ends["churn_rate"], weights=ends["customers"]) for ends in (rates[:third], rates[-third:])
    )
    if abs(late - early) < ALIKE:
        return f"Churn is about where it began, at {words.percent(late)}"
    return f"Churn has {'risen' if late > early else 'fallen'} from {words.percent(early)} to {words.percent(late)}"


def _cohorts(cohorts: pl.DataFrame, nouns: Nouns, sampled: str) -> Figure | None:
    if len(cohorts) < 2:
        return None
    names = {"staying": "Expected to stay", "churning": "Expected to churn", "lapsed": "Already lapsed"}
    key = dict(zip(names.values(), (f.BLUE, f.ORANGE, f.MIST), strict=True))
    parts = cohorts.rename(names).unpivot(list(key), index="cohort", variable_name="part").with_row_index("order")
    x, y = f.share("value", f"Share of the cohort’s {nouns.many}", domain=[0, 1]), f.category("cohort", "First seen")
    style, order = {"cornerRadiusEnd": 0, "height": {"band": 0.75}}, {"field": "order", "type": "quantitative"}
    layers = [f.layer("bar", parts, style, x=x, y=y, color=f.series("part", key, "Outlook"), order=order)]
    (worst, least), *_, (best, most) = cohorts.sort("staying", maintain_order=True).select("cohort", "staying").rows()
    title = f"{words.percent(most)} of the {best} cohort should stay, against {words.percent(least)} of {worst}"
    if most - least < ALIKE:
        title = f"About {words.percent((most + least) / 2)} of every cohort should stay"
    note = f"Older cohorts have had longer to lapse.{sampled}"
    return Figure(title, note, layers, key, max(250, 50 + 20 * len(cohorts)))


def _never_return(past: Past, sampled: str) -> Figure | None:
    if (end := past.never_return) is None or not end["days_followed"]:
        return None
    windows = past.waits["window"].unique().sort()
    shown = windows.gather_every(-(-len(windows) // WINDOWS_SHOWN))
    waits = past.waits.filter(pl.col("window").is_in(shown.implode()))
    waits = waits.with_columns(pl.col("window").dt.strftime("From %b %Y"))
    key = f.colours(waits["window"].unique(maintain_order=True))
    x, y = f.number("day", "Days since the visit"), f.share("survival", "Not back yet", domain=[0, 1])
    bound, state = ("about", "has levelled off") if end["levelled"] else ("at most", "is still falling")
    title = f"After {bound} {words.percent(end['share'])} of visits, the customer never returns"
    note = f"Each line follows three months of visits. The figure is the end of the longest, which {state}.{sampled}"
    return Figure(title, note, f.line(waits, x=x, y=y, color=f.series("window", key, "Visits")), key)
