"""What the three models share: their view of a customer, their fit and their forecast.

A customer is `repeats` (activity days after the first), `last` (days from the first to the last) and `age` (days
from the first to the end of history). Buying rates vary between customers as Gamma(shape r, rate alpha).
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from churncast.core.arrays import Floats
from churncast.core.examples import Pairs
from churncast.core.features import Features
from churncast.core.forecast import Forecast
from churncast.core.model import Fitted, Model, Training
from churncast.core.saveable import Saveable
from churncast.features.rfm import Rfm
from churncast.models.newton import Slopes, maximise

RIDGE = 0.01  # a normal prior with an SD of 10 on each log-parameter


@dataclass(frozen=True)
class Buying(Saveable, ABC):
    """The parameters of one model. Results have the precision of the arrays given."""

    r: float
    alpha: float

    @abstractmethod
    def p_alive(self, repeats: Floats, last: Floats, age: Floats) -> Floats: ...

    @abstractmethod
    def silence(self, repeats: Floats, last: Floats, age: Floats, days: Floats) -> Floats:
        """The chance of no purchase in the next `days`, which broadcast against the customers."""

    @abstractmethod
    def purchases_if_alive(self, repeats: Floats, age: Floats, days: float) -> Floats:
        """The number expected in the next `days`."""

    def curves(self, repeats: Floats, last: Floats, age: Floats, days: Sequence[float]) -> Floats:
        """`silence` as customers × days."""
        return self.silence(repeats, last, age, np.asarray(days, age.dtype)[:, None]).T


class Customers(NamedTuple):
    """Distinct histories, with the number of customers who have each."""

    repeats: Floats
    last: Floats
    age: Floats
    weight: Floats
    beyond: Floats  # for j = 0, 1, ..., how many customers have more than j repeats

    @staticmethod
    def of(repeats: Floats, last: Floats, age: Floats) -> Customers:
        rows = pl.DataFrame({"repeats": repeats, "last": last, "age": age})
        distinct = rows.group_by(pl.all(), maintain_order=True).len().cast(pl.Float64)
        beyond = len(rows) - np.bincount(repeats.astype(np.int64)).cumsum()[:-1]
        return Customers._make([*(column.to_numpy() for column in distinct), beyond.astype(np.float64)])

    def rows(self, rows: slice) -> tuple[Floats, Floats, Floats, Floats]:
        return self.repeats[rows], self.last[rows], self.age[rows], self.weight[rows]

    def usual_gap(self) -> float:
        return float((self.weight @ self.last + 1) / (self.weight @ self.repeats + 1))


def rising_product(value: float, beyond: Floats) -> tuple[float, float, float]:
    """ln Γ(value + n) − ln Γ(value) summed over customers, and two derivatives. `beyond[j]` of them have n > j."""
    terms = value + np.arange(len(beyond))
    return float(beyond @ np.log(terms)), float(beyond @ (1 / terms)), float(-beyond @ terms**-2.0)


def with_buying(rest: Slopes, customers: Customers, r: float, alpha: float) -> Slopes:
    """Adds the terms that every model has: ln Γ(r + repeats) − ln Γ(r) + r ln alpha."""
    bought, everyone = rising_product(r, customers.beyond), customers.weight.sum()
    gradient = [bought[1] + everyone * np.log(alpha), everyone * r / alpha, 0, 0]
    hessian = np.zeros((4, 4))
    hessian[:2, :2] = [[bought[2], everyone / alpha], [everyone / alpha, -everyone * r / alpha**2]]
    return rest[0] + bought[0] + everyone * r * np.log(alpha), rest[1] + gradient, rest[2] + hessian


def fit_positive(likelihood: Callable[[Floats], Slopes], start: Sequence[float]) -> list[float]:
    """The positive parameters that maximise a log-likelihood, searched for by their logarithms."""

    def of_logs(logs: Floats) -> Slopes:
        point = np.exp(logs)
        value, gradient, hessian = likelihood(point)
        return value, point * gradient, np.outer(point, point) * hessian + np.diag(point * gradient)

    return np.exp(maximise(of_logs, np.log(start), RIDGE).point).tolist()


def histories(rfm: Floats) -> tuple[Floats, Floats, Floats]:
    """Repeats, last and age, from the columns of `Rfm`."""
    repeats, last, silent = np.ascontiguousarray(rfm[:, :3].T)
    return repeats, last, last + silent


@dataclass(frozen=True)
class FittedNbd(Fitted):
    buying: Buying
    days: tuple[int, ...]
    horizon: int

    def forecast(self, x: Floats) -> Forecast:
        repeats, last, age = histories(x)
        alive = self.buying.p_alive(repeats, last, age)
        return Forecast.of_waits(
            self.buying.curves(repeats, last, age, self.days),
            self.days,
            self.horizon,
            p_alive=alive,
            expected_purchases=alive * self.buying.purchases_if_alive(repeats, age, self.horizon),
            survival_at_silence=self.buying.silence(repeats, last, last, age - last),
        )

    def churn(self, x: Floats) -> Floats:
        return np.minimum(self.buying.curves(*histories(x), (self.horizon,))[:, 0], 1)

    def represent(self, x: Floats) -> Floats:
        return np.log1p(x)

    def tables(self) -> dict[str, pl.DataFrame]:
        values = {name: value for name, value in asdict(self.buying).items() if isinstance(value, float)}
        return {"Parameters": pl.DataFrame({"parameter": list(values), "value": list(values.values())})}


class Nbd(Model):
    @abstractmethod
    def estimate(self, repeats: Floats, last: Floats, age: Floats) -> Buying: ...

    def fit(self, data: Training) -> FittedNbd:
        features, task, day = Features((Rfm(),)), data.task, data.records.as_of
        rfm = data.matrix(features, Pairs.on(task.at_risk(data.records, day), day))
        return FittedNbd(features, self.estimate(*histories(rfm)), task.curve_days, task.period)
