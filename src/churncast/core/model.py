"""The contract of a forecasting method: frozen settings, and a separate fitted object."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import polars as pl

from churncast.core.arrays import Bools, Floats
from churncast.core.base import Base
from churncast.core.errors import InputError
from churncast.core.examples import Examples, Pairs
from churncast.core.features import PAIRS_A_BLOCK, Features
from churncast.core.forecast import Forecast
from churncast.core.parallel import blocks, parallel_map
from churncast.core.records import Records
from churncast.core.saveable import Saveable
from churncast.core.task import Task


@dataclass(frozen=True)
class Training:
    """All that a model may learn from: a bounded sample of customers, and the summary of the whole base."""

    records: Records
    task: Task
    base: Base
    seed: int = 0

    def examples(self, size: int, *, partial: bool = False) -> Examples:
        return _some(self.task.sample(self.records, size, self.seed, partial=partial))

    def examples_on(self, days: Iterable[int]) -> Examples:
        """Everyone who was at risk on each of some days, whether or not their outcome is known."""
        pairs = [Pairs.on(self.task.at_risk(self.records, day), day) for day in days]
        return _some(self.task.label(self.records, Pairs.join(pairs)))

    def matrix(self, features: Features, pairs: Pairs) -> Floats:
        return features.compute(self.records, pairs, self.base)

    def held_out(self, pairs: Pairs, share: float = 0.2) -> Bools:
        """Marks the pairs of a share of whole customers, for early stopping and calibration."""
        return self.records.ids.uniform(self.seed, "held out")[pairs.who] < share


def _some(examples: Examples) -> Examples:
    if not len(examples):
        raise InputError("No outcome is known yet, so there is nothing to learn from. Give a longer history.")
    return examples


@dataclass(frozen=True)
class Fitted(Saveable, ABC):
    """Features, and a function of their rows. So a forecast depends on one customer and the base summary alone."""

    features: Features

    @abstractmethod
    def forecast(self, x: Floats) -> Forecast:
        """Must accept no rows, rows that mix the columns of several customers, and calls from several threads."""

    def churn(self, x: Floats) -> Floats:
        """The probabilities alone. Reasons call this several times a customer, so skip the curve if that is cheaper."""
        return self.forecast(x).churn

    def represent(self, x: Floats) -> Floats:
        """How the model sees each customer: its features, a hidden layer or a last state."""
        return x

    def notes(self) -> tuple[str, ...]:
        """Sentences that the user should read about this fit."""
        return ()

    def tables(self) -> dict[str, pl.DataFrame]:
        """What the fit found, by title: parameters, hazard ratios, the features kept."""
        return {}

    def predict(self, records: Records, pairs: Pairs, base: Base) -> Forecast:
        def one(rows: slice) -> Forecast:
            return self.forecast(self.features.compute(records, pairs[rows], base))

        return Forecast.join(parallel_map(one, blocks(len(pairs), PAIRS_A_BLOCK)))


class Model(ABC):
    """A frozen dataclass whose fields are the settings that `--set` changes."""

    grid: ClassVar[dict[str, tuple[Any, ...]]] = {}  # the values that `--tune` tries

    @abstractmethod
    def fit(self, data: Training) -> Fitted: ...

    def lighter(self) -> Self:
        """Cheaper settings that forecast about the same level, for replaying many dates."""
        return self
