"""Sums over all the scores. Those of buckets add up, so nothing needs every score in one place."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import polars as pl

from churncast.core.arrays import Floats

RISK_BINS = 20


@dataclass(frozen=True)
class Totals:
    """All but `customers` cover active customers only."""

    customers: int
    active: int
    undecided: int  # those whose outcome is not known: all but the rows of a table that have a label
    expected: float  # churners among the undecided: the sum of p
    variance: float  # their sum of p(1 - p)
    value: float
    value_at_risk: float
    risk_counts: Floats  # customers in each of RISK_BINS equal bins of p

    @property
    def likely(self) -> int:
        """How many have a probability of a half or more."""
        return int(self.risk_counts[RISK_BINS // 2 :].sum())

    @staticmethod
    def of(scores: pl.DataFrame) -> Totals:
        blank = pl.col("label").is_null() if "label" in scores.columns else True
        active = scores.select("churn_probability", "value", blank=blank).filter(scores["status"] == "active")
        p, value, undecided = (column.cast(pl.Float64).fill_null(0).to_numpy() for column in active)
        counts = np.bincount(np.minimum(p * RISK_BINS, RISK_BINS - 1).astype(int), minlength=RISK_BINS)
        sums = (float(terms.sum()) for terms in (undecided * p, undecided * p * (1 - p), value, p * value))
        return Totals(len(scores), len(active), int(undecided.sum()), *sums, counts)  # type: ignore[arg-type,call-arg]

    @staticmethod
    def merge(parts: Sequence[Totals]) -> Totals:
        return Totals(*(sum(getattr(part, field.name) for part in parts) for field in fields(Totals)))  # type: ignore[arg-type]
