"""What a campaign really did: the contacted customers against the control group."""

from __future__ import annotations

from dataclasses import dataclass

import polars as pl

from churncast.core.arrays import Floats
from churncast.core.errors import InputError
from churncast.decide.campaign import CONTACT, CONTROL
from churncast.decide.interval import Interval

FEWEST = 2  # in each group, for an interval


@dataclass(frozen=True)
class Effect:
    groups: pl.DataFrame  # group, customers, forecast_churn, actual_churn
    churn_prevented: Interval  # the control group's churn rate less that of the contacted
    customers_kept: Interval
    profit: Interval  # at the values and costs that the lists assumed
    expected_profit: float  # what the lists promised for the same customers

    @property
    def acceptance(self) -> float:
        """The share of would-be churners who were kept; NaN if there were none."""
        churn = self.groups["actual_churn"][1]
        return self.churn_prevented.estimate / churn if churn else float("nan")

    @property
    def verdict(self) -> str:
        if self.churn_prevented.low > 0:
            return "The campaign reduced churn."
        if self.churn_prevented.high < 0:
            return "The campaign raised churn: contact drove customers away."
        return "The campaign's effect cannot be told from chance. More lists, or a larger --control, would narrow it."


def measure_effect(listed: pl.DataFrame) -> Effect:
    """From a row a customer: the columns of a saved list, and `churned`.

    Rows weigh the inverse of the chance of their group, so lists with different control shares can be pooled.
    """
    share = pl.col("control_share")
    listed = listed.with_columns(weight=1 / pl.when(pl.col("group") == CONTROL).then(share).otherwise(1 - share))
    contact, control = (_Group(listed.filter(pl.col("group") == name)) for name in (CONTACT, CONTROL))
    contacts = len(contact.rows)
    if min(contacts, len(control.rows)) < FEWEST:
        raise InputError(
            f"Only {contacts} contacted and {len(control.rows)} control customers have a known outcome, which is too "
            "few to compare. Measure more lists, or make them with a larger --control."
        )
    prevented = control.churn() - contact.churn()
    # Less the loss that was forecast, which is alike in both groups and would only add noise.
    loss = pl.col("value") * (pl.col("churned") - pl.col("churn_probability"))
    cost = pl.col("contact_cost") + pl.col("offer_cost") * (1 - pl.col("churned"))
    spread = listed.select(loss.var()).item()  # a small control group seldom holds the largest customers
    profit = control.mean(loss, spread) - contact.mean(loss + cost, spread)
    groups = [
        (name, len(group.rows), group.mean(pl.col("churn_probability")).estimate, group.churn().estimate)
        for name, group in ((CONTACT, contact), (CONTROL, control))
    ]
    return Effect(
        pl.DataFrame(groups, schema=["group", "customers", "forecast_churn", "actual_churn"], orient="row"),
        prevented,
        prevented.times(contacts),
        profit.times(contacts),
        float(contact.rows["expected_profit"].sum()),
    )


@dataclass(frozen=True)
class _Group:
    rows: pl.DataFrame

    @property
    def weights(self) -> Floats:
        weights = self.rows["weight"].to_numpy()
        return weights / weights.sum()

    def churn(self) -> Interval:
        return Interval.of_rate(self.weights @ self.rows["churned"].to_numpy(), 1 / (self.weights**2).sum())

    def mean(self, what: pl.Expr, least_variance: float = 0) -> Interval:
        values, weights = self.rows.select(what).to_series().to_numpy(), self.weights
        mean = weights @ values
        variance = weights @ (values - mean) ** 2 / (1 - weights @ weights)
        return Interval.around(mean, float(max(variance, least_variance) * weights @ weights) ** 0.5)
