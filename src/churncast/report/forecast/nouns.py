"""What the things in a forecast are called, which depends on its data."""

from __future__ import annotations

from dataclasses import dataclass

from churncast.run.forecast import ForecastRun

SIMPLE_RULES = {"recency": "goes by days since last seen", "base-rate": "gives everyone the average rate"}


@dataclass(frozen=True)
class Nouns:
    one: str  # what a row of the scores is
    many: str
    worth: str | None  # what value is measured in; None where the data give none
    trial: str
    simple: str  # what the simple rule does

    @staticmethod
    def of(run: ForecastRun) -> Nouns:
        one, many = ("policy", "policies") if "policy_id" in run.scored.top.columns else ("customer", "customers")
        worth = "premium" if run.data.task.name == "renewal" else "revenue"
        if run.data.task.name == "inactivity" and not run.data.records.log.has_amounts:
            worth = "activity"
        trial = "fold" if run.data.task.out_of_fold else "past date"
        return Nouns(one, many, worth if run.scored.totals.value else None, trial, SIMPLE_RULES[run.backtest.baseline])
