"""How many days before a churn becomes a known fact the customer was first on a contact list."""

from __future__ import annotations

import polars as pl

LISTED_ONE_IN = 10


def on_the_list(score: pl.Expr) -> pl.Expr:
    """Whether a row is in its day's top tenth. Every model's list is equally long, so ties go by row order."""
    return (LISTED_ONE_IN * (score.rank("ordinal", descending=True) - 1) < pl.len()).over("day")


def lead_times(rows: pl.DataFrame, days: range, reach: int) -> pl.Series:
    """The days of warning for each churner, up to `reach`, and 0 for one who was never flagged.

    `rows` has `who`, `day`, `churned` and `flagged` for every customer on each of `days` that they were active.
    A churn is known on the day that the customer stops being active. It counts if `days` hold that day and the
    `reach` before it. A flag counts once the customer is bound to churn.
    """
    day, bound = pl.col("day"), (pl.col("churned") == 1).cum_sum() > 0
    spell = pl.struct("who", day - pl.int_range(pl.len())).rle_id().alias("spell")  # unbroken days of being active
    by_spell = rows.sort("who", "day").group_by(spell, maintain_order=True)
    spells = by_spell.agg(
        known=day.max() + 1,
        churned=bound.any(),
        first_flag=day.filter(pl.col("flagged") & bound & (day > day.max() - reach)).min(),
    )
    churners = spells.filter("churned", pl.col("known").is_between(days[0] + reach, days[-1]))
    return (churners["known"] - churners["first_flag"]).fill_null(0)
