"""A fitted model with all that it needs to score any bucket of customers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from churncast.core.arrays import Floats, Ints
from churncast.core.base import Base
from churncast.core.curves import median_wait
from churncast.core.examples import Pairs
from churncast.core.forecast import Forecast
from churncast.core.model import Fitted
from churncast.core.parallel import parallel_map
from churncast.core.records import Records
from churncast.core.saveable import Saveable
from churncast.core.task import Task
from churncast.decide.monitor import Profile
from churncast.decide.reasons import REASONS, Explainer

STATUS = pl.Enum(["active", "lapsed"])
RANKED_BY = ("status", "value_at_risk", "churn_probability")
CURVE_PREFIX, EXTRA_PREFIX = "survival_", "model_"
CSV_LEAVES_OUT = f"^(value|{CURVE_PREFIX}.*|{EXTRA_PREFIX}.*)$"  # the columns that only scores.parquet has


@dataclass(frozen=True)
class Trained(Saveable):
    task: Task
    model: str
    settings: dict[str, Any]
    fitted: Fitted
    explainer: Explainer
    profile: Profile  # of the features at the fit, to measure drift against
    base: Base  # as it was at the fit
    period_sd: float  # in log odds: how far a whole period strays from its forecast
    options: dict[str, Any]  # how the input was read
    seed: int

    def score(
        self, records: Records, base: Base, out_of_fold: pl.DataFrame | None = None, explain: bool = True
    ) -> pl.DataFrame:
        """A row a customer, in the records' order. `out_of_fold` has ids and the probabilities that replace theirs."""
        standing = self.task.standing(records)
        asked = np.flatnonzero(np.isnan(standing.settled))
        forecast = self.fitted.predict(records, Pairs.on(asked, records.as_of), base)
        churn = standing.settled.astype(np.float32)
        churn[asked] = forecast.churn
        if out_of_fold is not None:
            rows = records.ids.find(out_of_fold["customer_id"])
            churn[rows[rows >= 0]] = out_of_fold["churn_probability"].to_numpy()[rows >= 0]
        wanted = standing.active[asked] & explain
        explained = Pairs.on(asked[wanted], records.as_of)
        reasons = self.explainer.reasons(self.fitted, self.task, records, explained, base, forecast.churn[wanted])
        modelled = _spread(_model_columns(forecast), asked, len(records))
        return pl.DataFrame(
            [
                records.ids.text.alias("customer_id"),
                pl.Series("churn_probability", churn),
                pl.Series("status", STATUS.categories, STATUS).gather((~standing.active).view(np.uint8)),
                standing.columns["last_seen"],
                modelled["median_days_to_next"],
                _numbers("value_at_risk", np.round(churn * standing.value, 2)),
                *_spread(reasons.select(REASONS), explained.who, len(records)),
                *standing.columns.drop("last_seen"),
                _numbers("value", standing.value),
                *modelled.drop("median_days_to_next"),
            ]
        )


def ranked(scores: pl.DataFrame) -> pl.DataFrame:
    """The most valuable active risk first. Ties keep their order, which is that of the ids' hashes."""
    by_rank = pl.arg_sort_by(RANKED_BY, descending=[False, True, True], nulls_last=True, maintain_order=True)
    order, columns = scores.select(by_rank).to_series(), dict(zip(scores.columns, scores, strict=True))
    del scores  # so that each column can be freed as soon as it is copied
    return pl.DataFrame(parallel_map(lambda name: columns.pop(name).rechunk().gather(order), list(columns)))


def _model_columns(forecast: Forecast) -> pl.DataFrame:
    median, curve = np.full(len(forecast.churn), np.nan), []
    if forecast.survival is not None:
        median = np.ceil(median_wait(forecast.days, forecast.survival))
        curve = [pl.Series(f"{CURVE_PREFIX}{day}", forecast.survival[:, k]) for k, day in enumerate(forecast.days)]
    extras = [pl.Series(EXTRA_PREFIX + name, values.astype(np.float32)) for name, values in forecast.extras.items()]
    return pl.DataFrame([_numbers("median_days_to_next", median).cast(pl.Int32), *curve, *extras])


def _numbers(name: str, values: Floats) -> pl.Series:
    return pl.Series(name, values, nan_to_null=True)


def _spread(table: pl.DataFrame, rows: Ints, size: int) -> pl.DataFrame:
    """Put a table's rows at these rising positions, with nulls between."""
    if len(rows) == size:
        return table
    source = pl.repeat(None, size, dtype=pl.UInt32, eager=True).scatter(rows, np.arange(len(rows), dtype=np.uint32))
    return table.select(pl.all().gather(source))
