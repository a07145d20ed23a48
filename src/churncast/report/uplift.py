"""The report of `churncast uplift`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import polars as pl

from churncast.decide.interval import Interval
from churncast.decide.uplift.findings import Findings
from churncast.report import figure as f
from churncast.report import words
from churncast.report.account import Account
from churncast.report.figure import Figure
from churncast.report.page import Fact, Verdict, render
from churncast.report.table import Table

if TYPE_CHECKING:
    import altair as alt

SECTIONS = {"campaign": "What the campaign did", "responders": "Who responds", "read": "What was read"}
SHOWN_SHARE = 0.3  # the point of the Qini curve that its title quotes


def page(findings: Findings) -> str:
    settings = {"goal": findings.goal, "seed": findings.seed}
    return render(
        "uplift.html",
        **_overview(findings),
        findings=findings,
        source=findings.reading.source,
        sections=SECTIONS,
        figures=_figures(findings),
        account=Account.of(findings.reading, findings.left_out, settings),
    )


def charts(findings: Findings) -> dict[str, alt.Chart]:
    return f.as_charts(_figures(findings))


def snippet(findings: Findings) -> str:
    return render("snippet.html", **_overview(findings))


def _overview(findings: Findings) -> dict[str, Any]:
    best = findings.arms[1:].sort("effect", nulls_last=True, descending=True).row(0, named=True)
    top, qini = findings.deciles.row(0, named=True), findings.qini
    if best["low"] > 0:
        moved = "raised" if findings.goal == "raise" else "lowered"
        headline = f"“{best['arm']}” {moved} the chance of “{findings.outcome}” by {words.points(best['effect'])}"
    else:
        headline = f"No treatment clearly {findings.goal}s the chance of “{findings.outcome}”"
    facts = [
        Fact("Customers in the test", words.count(findings.arms["customers"].sum()), f"in {len(findings.arms)} groups"),
        Fact("Average effect", words.points(best["effect"]), _between(best["low"], best["high"])),
        Fact("Effect on the best tenth", words.points(top["observed"]), _between(top["low"], top["high"])),
        Fact("Qini", words.points(qini.estimate, 2), _between(qini.low, qini.high, 2)),
    ]
    return {"headline": headline, "facts": facts, "verdict": _verdict(findings), "table": _arms(findings)}


def _between(low: float | None, high: float | None, places: int = 1) -> str:
    if low is None or high is None:
        return ""
    return f"95% interval {words.decimal(100 * low, places)} to {words.decimal(100 * high, places)}"


def _verdict(findings: Findings) -> Verdict:
    if not findings.randomised:
        return Verdict("bad", "These effects may be biased.", findings.randomisation)
    return Verdict("good" if findings.beats_random else "warn", findings.verdict, findings.randomisation)


def _arms(findings: Findings) -> Table:
    rows = []
    for arm in findings.arms.to_dicts():
        effect = Interval(arm["effect"], arm["low"], arm["high"])
        qini = findings.qini_by_treatment.get(arm["arm"])
        figures = [words.DASH] * 2 if qini is None else [_ranged(effect, 1), _ranged(qini, 2)]
        rows.append([arm["arm"], words.count(arm["customers"]), words.percent(arm["rate"], 1), *figures])
    note = (
        "The control comes first. An effect is the change towards the goal. Qini is what ranking customers adds, "
        "were this the only treatment. Both are in points, with 95% intervals."
    )
    names = ["Group", "Customers", "Outcome rate", "Effect", "Qini"]
    return Table("Each group’s outcome", note, names, ["text"] + ["number"] * 4, rows)


def _ranged(interval: Interval, places: int) -> str:
    return "{} ({} to {})".format(*(words.decimal(100 * each, places) for each in interval))


def _figures(findings: Findings) -> dict[str, Figure]:
    return {"qini": _qini(findings), "deciles": _deciles(findings)}


def _qini(findings: Findings) -> Figure:
    curve = findings.curve.with_columns(pl.col("gain", "low", "high") * 1000)
    whole = curve["gain"][-1]
    at = curve.row(int((curve["share"] - SHOWN_SHARE).abs().arg_min() or 0), named=True)
    title = "Choosing by uplift is not shown to gain more than choosing at random"
    if findings.beats_random:
        title = (
            f"Treating the best {words.percent(at['share'])} gains {words.count(at['gain'])} good outcomes for each "
            f"1,000 customers, against {words.count(at['share'] * whole)} at random"
        )
    x, y = f.share("share", "Customers treated, best first"), f.number("gain", "Gain for each 1,000 customers", ",.1~f")
    layers = [
        f.layer("area", curve, {"opacity": 0.14}, x=x, y=y | {"field": "low"}, y2=f.end("high")),
        f.guide(x, [0, 1], y, [0, whole]),
        *f.line(curve, x=x, y=y),
    ]
    note = "The Qini curve, on customers whom the model had not seen, with its 95% band."
    return Figure(title, note, layers, {"By uplift": f.BLUE, "At random": f.GREY}, 300)


def _deciles(findings: Findings) -> Figure:
    deciles = findings.deciles.with_columns(pl.col("predicted", "observed", "low", "high") * 100)
    first, last = (words.points(findings.deciles["observed"][row]) for row in (0, -1))
    x, y = f.category("decile", "Tenth of customers, best first"), f.number("observed", "Effect (points)", ".1~f")
    layers = [
        f.layer("bar", deciles, {"color": f.SKY, "width": {"band": 0.7}}, x=x, y=y),
        f.layer("rule", deciles, {"color": f.INK, "opacity": 0.6}, x=x, y=y | {"field": "low"}, y2=f.end("high")),
        f.layer("circle", deciles, {"color": f.ORANGE}, x=x, y=y | {"field": "predicted"}),
    ]
    title = f"The effect was {first} in the best tenth, and {last} in the worst"
    note = "Uplift by decile. The thin lines are 95% intervals: where they overlap, a difference may be chance."
    return Figure(title, note, layers, {"Observed": f.SKY, "Predicted": f.ORANGE}, 300)
