"""What a randomised campaign showed, as plain tables."""

from __future__ import annotations

from dataclasses import dataclass

import polars as pl

from churncast.core.reading import Reading
from churncast.decide.interval import Interval


@dataclass(frozen=True)
class Findings:
    """Every effect is a change in the outcome's chance in the direction of the goal, so more is better."""

    outcome: str
    goal: str  # raise or lower
    scores: pl.DataFrame  # customer_id, uplift, treatment (the best), risk (of failing the goal, untreated), outcome
    arms: pl.DataFrame  # arm, customers, rate, effect, low, high; the control comes first and has no effect
    curve: pl.DataFrame  # share treated (0 to 1, best first), gain for each customer of the whole table, low, high
    qini: Interval  # the area between the curve and the straight line of random targeting
    qini_by_treatment: dict[str, Interval]  # the same, if only that treatment were on offer
    deciles: pl.DataFrame  # decile (1 is the best), customers, predicted, observed, low, high
    unbalanced: tuple[str, ...]  # columns that differ between the groups by more than chance allows
    left_out: dict[str, str]  # why each unused column is so
    reading: Reading
    seed: int

    @property
    def randomised(self) -> bool:
        return not self.unbalanced

    @property
    def beats_random(self) -> bool:
        return self.qini.low > 0

    @property
    def verdict(self) -> str:
        if self.beats_random:
            return "Choosing customers by uplift does better than choosing them at random."
        if clear := [name for name, area in self.qini_by_treatment.items() if area.low > 0]:
            return (
                "With each customer given their best treatment, ranking them is not shown to beat chance. "
                f"It does for {' and for '.join(clear)} alone."
            )
        return "Choosing customers by uplift is no better than random: these data do not show who responds more."

    @property
    def randomisation(self) -> str:
        if self.randomised:
            return "The groups look randomised: no earlier fact about the customers tells them apart."
        return (
            f"The groups do not look randomised: they differ in {', '.join(self.unbalanced)}. If that was recorded"
            " after the treatment, leave it out with --drop. If it decided who was treated, the effects are biased"
            " unless --keep names it, and may be even then."
        )
