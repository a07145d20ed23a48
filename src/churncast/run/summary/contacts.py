"""What a campaign should earn as its list grows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from churncast.decide.profit import VALUE, Costs, expected_profit
from churncast.options.campaign import LOST_ABOVE
from churncast.run.forecast import ForecastRun

MOST_CANDIDATES = 20_000
CURVE_POINTS = 120


@dataclass(frozen=True)
class Contacts:
    """The top customers stand for themselves, since a few may hold much of the value. A sample stands for the rest."""

    candidates: pl.DataFrame  # churn, value, weight (how many customers the row stands for)
    costs: Costs  # those that `target` assumes
    sampled: bool

    @staticmethod
    def of(run: ForecastRun) -> Contacts | None:
        key = [name for name in ("customer_id", "policy_id") if name in run.scored.top.columns]
        top, sample = (each.filter(pl.col("status") == "active") for each in (run.scored.top, run.sample_scores))
        rest = sample.join(top, on=key, how="anti", maintain_order="left").head(MOST_CANDIDATES)
        others = run.scored.totals.active - len(top)
        parts = ((top, 1), (rest, others / max(1, len(rest))))
        both = pl.concat(
            part.select(churn="churn_probability", value="value").cast(pl.Float64).with_columns(weight=float(weight))
            for part, weight in parts
        )
        values = sample["value"]
        typical = values.filter(values > 0).median() or VALUE
        candidates = both.filter(pl.col("churn") < LOST_ABOVE).with_columns(pl.col("value").fill_null(typical))
        return Contacts(candidates, Costs.usual(values.to_numpy()), others > len(rest)) if len(candidates) else None

    @property
    def curve(self) -> pl.DataFrame:
        """Profit against the customers contacted, best first, at even steps and at the peak."""
        churn, value, weight = (column.to_numpy() for column in self.candidates)
        each = expected_profit(churn, value, self.costs)
        order = np.argsort(-each, kind="stable")
        contacted, profit = (np.append(0, np.cumsum(terms[order])) for terms in (weight, weight * each))
        shown = np.union1d(np.linspace(0, len(each), CURVE_POINTS).astype(int), [profit.argmax()])
        return pl.DataFrame({"contacted": contacted[shown], "profit": profit[shown]})
