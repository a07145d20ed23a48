"""Chooses whom to contact: the most profitable first, until the profit, the budget or the list runs out."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import polars as pl

from churncast.core.errors import InputError
from churncast.core.ids import Ids
from churncast.decide.profit import Costs, chance_kept, expected_profit, usual_value
from churncast.options.campaign import CampaignOptions

CONTACT, CONTROL = "contact", "control"
SHARES = ("margin", "acceptance", "lost_above", "control")
AMOUNTS = ("value", "offer_cost", "contact_cost", "budget", "top", "cool_down")


@dataclass(frozen=True)
class Campaign:
    table: pl.DataFrame  # the listed scores, best first, with `group`, `expected_profit`, `kept` and the `value` used
    costs: Costs
    usual_value: float  # the active customers' median before the margin, which stands in for a blank
    left_out: dict[str, int]  # customers by reason

    @property
    def contacts(self) -> pl.DataFrame:
        return self.table.filter(pl.col("group") == CONTACT)

    @property
    def outlook(self) -> str:
        """What the list should earn, or why it is empty."""
        if self.table.is_empty():
            reasons = "; ".join(f"{count:,} {reason}" for reason, count in self.left_out.items())
            return f"The list is empty. Left out: {reasons}."
        contacts = self.contacts
        profit, kept = contacts["expected_profit"].sum(), contacts["kept"].sum()
        cost = (contacts["kept"] * contacts["value"] - contacts["expected_profit"]).sum()
        return (
            f"Contact {len(contacts):,} customers, and leave {len(self.table) - len(contacts):,} alone as a control "
            f"group. That should keep {kept:,.0f} more customers and earn {profit:,.2f} after costs of {cost:,.2f}."
        )


def check_rules(rules: CampaignOptions) -> None:
    for name in SHARES + AMOUNTS:
        given, most = getattr(rules, name), 1 if name in SHARES else math.inf
        if given is not None and not (isinstance(given, Real) and 0 <= float(given) <= most and math.isfinite(given)):
            remedy = "a share from 0 to 1, such as 0.25" if name in SHARES else "a number of 0 or more"
            raise InputError(f"--{name.replace('_', '-')} cannot be {given!r}. Give {remedy}.")
    if rules.control == 1:
        raise InputError("--control 1 would leave nobody to contact. Give a share below 1, such as 0.1.")


def plan_campaign(scores: pl.DataFrame, rules: CampaignOptions, barred: Mapping[str, pl.Series]) -> Campaign:
    """From `customer_id`, `churn_probability`, `status`, `value` and perhaps `uplift`. `barred` is ids by reason."""
    sieve = _Sieve(scores)
    sieve.drop("not active", pl.col("status") != "active")
    own = pl.col("value").cast(pl.Float64) if rules.value is None else pl.lit(rules.value, pl.Float64)
    values = sieve.table.with_columns(value=own)["value"]
    usual = usual_value(values.to_numpy()) if rules.value is None else rules.value
    sieve.table = sieve.table.with_columns(values.fill_null(usual) * rules.margin)
    costs = _costs(sieve.table["value"], rules)
    for reason, ids in barred.items():
        sieve.drop(reason, pl.col("customer_id").is_in(ids.implode()))
    lost = pl.col("churn_probability").cast(pl.Float32) >= pl.lit(rules.lost_above, pl.Float32)
    sieve.drop(f"as good as lost, with a score of {rules.lost_above:g} or more (--lost-above)", lost)
    if "uplift" in scores.columns:
        sieve.drop("not in the uplift table", pl.col("uplift").is_null())
        sieve.drop("whom contact would drive away", pl.col("uplift") < 0)
    sieve.table = _priced(sieve.table, costs)
    sieve.drop("who would cost more than they bring (--offer-cost, --contact-cost)", pl.col("expected_profit") <= 0)
    sieve.table = sieve.table.sort("expected_profit", descending=True, maintain_order=True)
    if "policy_id" in scores.columns:
        sieve.drop("further policies of a listed customer", ~pl.col("customer_id").is_first_distinct())
    sieve.table = sieve.table.with_columns(group=_groups(sieve.table["customer_id"], rules))
    _cut(sieve, rules, costs.offer + costs.contact)
    return Campaign(sieve.table, costs, usual, sieve.left_out)


def _cut(sieve: _Sieve, rules: CampaignOptions, most_each: float) -> None:
    if rules.top is not None:
        sieve.drop("beyond --top", pl.int_range(pl.len()) >= rules.top)
    if rules.budget is not None:
        spent = (pl.col("group") == CONTACT).cum_sum() * most_each
        sieve.drop("beyond --budget", (spent.round(8) > rules.budget) | (most_each > rules.budget))


class _Sieve:
    """Drops rows, and counts them by reason."""

    def __init__(self, table: pl.DataFrame) -> None:
        self.table = table
        self.left_out: dict[str, int] = {}

    def drop(self, reason: str, unwanted: pl.Expr) -> None:
        kept = self.table.filter(~unwanted)
        if len(kept) < len(self.table):
            self.left_out[reason] = len(self.table) - len(kept)
        self.table = kept


def _costs(values: pl.Series, rules: CampaignOptions) -> Costs:
    given = {"offer": rules.offer_cost, "contact": rules.contact_cost, "acceptance": rules.acceptance}
    return replace(Costs.usual(values.to_numpy()), **{name: cost for name, cost in given.items() if cost is not None})


def _priced(table: pl.DataFrame, costs: Costs) -> pl.DataFrame:
    churn = table["churn_probability"].cast(pl.Float64).to_numpy()
    uplift = table["uplift"].to_numpy() if "uplift" in table.columns else None
    profit = expected_profit(churn, table["value"].to_numpy(), costs, uplift)
    return table.with_columns(kept=chance_kept(churn, costs, uplift), expected_profit=profit.round(4))


def _groups(customers: pl.Series, rules: CampaignOptions) -> pl.Series:
    """A customer's group depends on their id and the seed alone, so it is the same on every list."""
    ids, who = Ids.of(customers)
    is_control = ids.uniform(rules.seed, "control group")[who] < rules.control
    return pl.Series([CONTACT, CONTROL]).gather(is_control.astype(np.uint8))
