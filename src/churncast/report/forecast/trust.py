"""Can I trust it: the backtest's forecasts against what happened."""

from __future__ import annotations

import polars as pl

from churncast.report import figure as f
from churncast.report import words
from churncast.report.figure import Figure, Spec
from churncast.report.forecast.nouns import Nouns
from churncast.report.table import Table
from churncast.run.summary import Summary
from churncast.run.summary.trust import Trust

RATES = {"forecast_rate": "Forecast", "actual_rate": "Actual"}
RATE_KEY = {"Forecast": f.BLUE, "Actual": f.INK}
MOST_SEGMENTS = 10
SHOWN_SHARE = 0.2  # the point of the gains curve that its title quotes


def figures(summary: Summary) -> dict[str, Figure]:
    if (trust := summary.trust) is None:
        return {}
    nouns = Nouns.of(summary.run)
    return f.drawn(
        backtest=_backtest(trust, nouns),
        segments=_segments(trust),
        calibration=_calibration(trust),
        gains=_gains(trust, nouns),
    )


def grades(trust: Trust) -> Table:
    means = pl.DataFrame([trust.ours, trust.simple]).unique("model", maintain_order=True).drop("customers", *RATES)
    low, high = (words.decimal(end, 4) for end in trust.saving[1:])
    note = (
        "Log loss is the error of the probabilities, so lower is better. AUC and lift grade the ranking. "
        f"The rule’s log loss minus the model’s is {low} to {high} (95% interval)."
    )
    return Table.of("The model beside the simple rule", means, note)


def _backtest(trust: Trust, nouns: Nouns) -> Figure:
    title = f"The forecast churn rate was off by {words.points(trust.miss)} on average"
    note = f"For each {nouns.trial}, the model was fitted again without the outcomes that it was graded on."
    return Figure(title, note, _paired(trust.trials, f.category("trial", words.sentence(nouns.trial))), RATE_KEY)


def _segments(trust: Trust) -> Figure | None:
    if len(trust.segments) < 2:
        return None
    largest = pl.col("customers").rank("ordinal", descending=True) <= MOST_SEGMENTS
    segments = trust.segments.filter(largest)
    miss = (segments["forecast_rate"] - segments["actual_rate"]).abs()
    title = f"By {trust.segment}, no segment was off by more than {words.points(miss.max())}"
    note = "The same tests, by segment." + (
        f" The {MOST_SEGMENTS} largest." if len(trust.segments) > len(segments) else ""
    )
    layers = _paired(segments, f.category("segment", "Segment"))
    return Figure(title, note, layers, RATE_KEY, max(250, 50 + 32 * len(segments)))


def _paired(rates: pl.DataFrame, y: Spec) -> list[Spec]:
    """A forecast bar above an actual one, for each row."""
    long = rates.rename(RATES).unpivot(list(RATE_KEY), index=y["field"], variable_name="kind")
    place = {"x": f.share("value", "Churn rate"), "y": y, "yOffset": {"field": "kind", "sort": None}}
    return f.bars(long, ".1%", f.series("kind", RATE_KEY), **place)


def _calibration(trust: Trust) -> Figure | None:
    groups = trust.calibration
    if len(groups) < 2:
        return None
    x, y = f.share("forecast_rate", "Forecast chance of churning"), f.share("actual_rate", "Share who churned")
    forecast, actual = (words.percent(groups[rate][-1]) for rate in RATES)
    reach = [0, min(1, 1.1 * groups.select(*RATES).to_numpy().max())]
    title = f"Of those given a risk of about {forecast}, {actual} churned"
    note = "Calibration: each dot is a group with similar forecasts. On the dashed line, a risk means what it says."
    return Figure(title, note, [f.guide(x, reach, y, reach), *f.line(groups, dots=True, x=x, y=y)])


def _gains(trust: Trust, nouns: Nouns) -> Figure | None:
    if trust.gains.is_empty():
        return None
    names = {"ours": trust.ours["model"], "simple": "Simple rule"}
    key = dict(zip(names.values(), (f.BLUE, f.ORANGE), strict=True))
    x, y = f.share("share", f"{words.sentence(nouns.many)}, riskiest first"), f.share("value", "Churners found")
    long = trust.gains.rename(names).unpivot(index="share", variable_name="model")
    _, ours, simple = trust.gains.row(by_predicate=pl.col("share") == SHOWN_SHARE)
    title = (
        f"The riskiest {words.percent(SHOWN_SHARE)} held {words.percent(ours)} of churners, "
        f"against the rule’s {words.percent(simple)}"
    )
    layers = [f.guide(x, [0, 1], y, [0, 1]), *f.line(long, x=x, y=y, color=f.series("model", key, "Model"))]
    return Figure(title, f"The simple rule {nouns.simple}. The dashed line is chance.", layers, key)
