"""The contract of a definition of churn."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import polars as pl

from churncast.core.arrays import Bools, Floats, Ints
from churncast.core.examples import Examples, Pairs
from churncast.core.records import Records
from churncast.core.saveable import Saveable

Setting = Literal["activity", "renewal", "renewal+activity", "table", "table+duration"]


@dataclass(frozen=True)
class Trial:
    """One honest test: all that a model may see, and the outcomes that it is then graded on."""

    name: str  # a date, or a fold
    past: Records
    test: Examples  # every outcome is known; positions refer to `past`


@dataclass(frozen=True)
class Standing:
    """Where each customer stands on the as-of date, before any model is asked."""

    active: Bools
    value: Floats  # what they would spend in a horizon if they stayed; NaN where there is no telling
    settled: Floats  # a churn probability that needs no model, else NaN
    columns: pl.DataFrame  # `last_seen`, and whatever else the task adds to the scores


class Task(Saveable, ABC):
    """The only code that makes a label: who is at risk, how long until their event, and whether that is known."""

    name: ClassVar[str]
    event: ClassVar[Literal["return", "departure"]]  # what a survival curve waits for
    out_of_fold: ClassVar[bool] = False  # whether customers with a known outcome are scored by the trials' models

    @property
    @abstractmethod
    def definition(self) -> str:
        """What churn means here, in one sentence."""

    @property
    @abstractmethod
    def period(self) -> int:
        """The natural length of time, in days: it scales feature windows and spaces test dates."""

    @property
    def curve_days(self) -> tuple[int, ...]:
        """The rising times at which a model gives a survival curve; none if the task has no clock."""
        return ()

    def learn(self, records: Records) -> Self:
        """This task with whatever it must estimate from the training sample."""
        return self

    def summaries(self, scores: pl.DataFrame | pl.LazyFrame) -> dict[str, pl.DataFrame]:
        """Further tables to write beside the scores, by file name without its ending."""
        return {}

    @abstractmethod
    def setting(self, records: Records) -> Setting:
        """The kind of data, which decides the models that apply."""

    @abstractmethod
    def at_risk(self, records: Records, day: int) -> Ints:
        """Positions of the customers whom a model can be asked about on a day."""

    @abstractmethod
    def label(self, records: Records, pairs: Pairs) -> Examples:
        """What the records show of each pair's outcome."""

    @abstractmethod
    def sample(self, records: Records, size: int, seed: int, *, partial: bool = False) -> Examples:
        """Up to `size` examples to learn from, all with a known outcome unless `partial` allows censored ones."""

    @abstractmethod
    def trials(self, records: Records, count: int, seed: int) -> list[Trial]:
        """Up to `count` rolling dates, oldest first, or folds. Empty where the records are too few or too short."""

    @abstractmethod
    def standing(self, records: Records) -> Standing: ...
