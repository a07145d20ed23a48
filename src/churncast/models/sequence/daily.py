"""Recurrent networks over the daily series: cell, pooling, the static features, a dense layer, and one logit."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self, cast

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from churncast.core.arrays import Floats, Ints, logit, sigmoid
from churncast.core.features import Features
from churncast.core.forecast import Forecast
from churncast.core.model import Fitted
from churncast.core.saveable import Saveable
from churncast.features.daily import Daily, DailySeries
from churncast.features.scaling import Scaler
from churncast.models.sequence.cells import Kind, attend, dense, new_cell, new_dense, run_cell
from churncast.models.sequence.training import Weights, apply, train
from churncast.models.tabular.classifier import DailyClassifier
from churncast.models.tabular.lesson import Lesson

DENSE_UNITS = 128
ATTENTION_UNITS = 32


class Outputs(NamedTuple):
    log_odds: Any
    pooled: Any
    attention: Any  # rows × steps, or None


@dataclass(frozen=True)
class DailyNetwork(Saveable):
    """A row holds `channels` runs of `steps` values, and then the static features."""

    kind: Kind
    channels: int
    steps: int

    def __call__(self, weights: Weights, x: Array) -> Outputs:
        series, static = jnp.split(x, [self.channels * self.steps], axis=1)
        states = run_cell(self.kind, weights["cell"], series.reshape(len(x), self.channels, self.steps).swapaxes(1, 2))
        pooled, attention = states[-1], None
        if "keys" in weights:
            pooled, attention = attend(jnp.tanh(dense(weights["keys"], states)) @ weights["query"], states)
        hidden = jax.nn.relu(dense(weights["hidden"], jnp.concatenate([pooled, static], axis=1)))
        return Outputs(dense(weights["output"], hidden)[:, 0], pooled, attention)

    def scaler(self, x: Floats) -> Scaler:
        """One mean and SD for all the days of a channel, and one for each static feature."""
        series, static = np.hsplit(x, [self.channels * self.steps])
        by_day = series.reshape(len(x), self.channels, self.steps).swapaxes(1, 2)
        daily, rest = Scaler.of(by_day.reshape(len(x) * self.steps, self.channels)), Scaler.of(static)
        return Scaler(
            np.append(daily.mean.repeat(self.steps), rest.mean), np.append(daily.factor.repeat(self.steps), rest.factor)
        )


@dataclass(frozen=True)
class CrossEntropy:
    network: DailyNetwork

    def __call__(self, weights: Weights, x: Array, y: Array) -> Array:
        return optax.sigmoid_binary_cross_entropy(self.network(weights, x).log_odds, y)


@dataclass(frozen=True)
class FittedDailyNetwork(Fitted):
    scaler: Scaler
    network: DailyNetwork
    weights: Weights

    def forecast(self, x: Floats) -> Forecast:
        found = apply(self.network, self.weights, self.scaler(x))
        return Forecast(
            sigmoid(found.log_odds), extras={} if found.attention is None else {"attention": found.attention}
        )

    def represent(self, x: Floats) -> Floats:
        return apply(self.network, self.weights, self.scaler(x)).pooled


@dataclass(frozen=True)
class Recurrent(DailyClassifier):
    units: int = 64
    epochs: int = 12  # at most; training stops when held-out customers no longer gain
    rate: float = 1e-3

    kind: ClassVar[Kind]
    attention: ClassVar[bool] = False
    grid: ClassVar[dict[str, tuple[Any, ...]]] = {"units": (32, 64), "rate": (1e-3, 3e-3)}

    def views(self) -> tuple[type[Daily], ...]:
        return (DailySeries,)

    def choices(self, features: Features) -> Ints:
        """A channel is kept or dropped with all its days."""
        series, position = cast(Daily, features.blocks[0]), np.arange(len(features.columns))
        return np.where(position < len(series.columns), position // series.window, position)

    def learn(self, features: Features, lesson: Lesson) -> FittedDailyNetwork:
        series, kept = cast(Daily, features.blocks[0]), features.keep or range(len(features.columns))
        width = int(np.searchsorted(kept, len(series.columns)))
        network = DailyNetwork(self.kind, width // series.window, series.window)
        scaler, start = network.scaler(lesson.x), self._start(network.channels, len(kept) - width, lesson)
        arrays = scaler(lesson.x), lesson.y
        weights = train(
            CrossEntropy(network), start, arrays, lesson.held_out, epochs=self.epochs, seed=lesson.seed, rate=self.rate
        )
        return FittedDailyNetwork(features, scaler, network, weights)

    def lighter(self) -> Self:
        return replace(super().lighter(), epochs=min(self.epochs, 6))

    def _start(self, channels: int, statics: int, lesson: Lesson) -> Weights:
        rng = np.random.default_rng(lesson.seed)
        weights: Weights = {
            "cell": new_cell(self.kind, channels, self.units, rng),
            "hidden": new_dense(self.units + statics, DENSE_UNITS, rng),
            "output": new_dense(DENSE_UNITS, 1, rng),
        }
        weights["output"]["b"] += logit(np.array(lesson.rate))
        if self.attention:
            weights["keys"] = new_dense(self.units, ATTENTION_UNITS, rng)
            weights["query"] = new_dense(ATTENTION_UNITS, 1, rng)["w"][:, 0]
        return weights


class Rnn(Recurrent):
    kind = "rnn"


class Lstm(Recurrent):
    kind = "lstm"


class Gru(Recurrent):
    kind = "gru"


class AttentionLstm(Lstm):
    attention = True
