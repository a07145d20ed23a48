"""The recurrent survival model of Equihua et al. (2023), with a cure fraction and a Weibull shape."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from churncast.core.arrays import Bools, Floats, Ints, sigmoid
from churncast.core.examples import Pairs
from churncast.core.features import Features
from churncast.core.forecast import Forecast
from churncast.core.model import Fitted, Model, Training
from churncast.features.gaps import Gaps, gaps_after_visits, visit_numbers
from churncast.models.sequence.cells import Kind
from churncast.models.sequence.training import Weights, apply, train
from churncast.models.survival.clock import Clock
from churncast.models.survival.gap_network import Asymmetric, GapNetwork, Likelihood, Link, NextGap, RowLoss

BATCH = 128


class Windows(NamedTuple):
    """Runs of consecutive gaps, rows × (steps + 1), padded on the left. Only the last of a row can be censored."""

    days: Floats
    complete: Bools
    counted: Bools  # the gaps that are targets


def windows(data: Training, steps: int, most: int) -> tuple[Windows, Pairs]:
    """Makes every gap a target once, with up to `steps` gaps before it, unless that takes more than `most` rows.

    A customer's first steps + 1 gaps share a row, since each has all its past there. Every later gap needs its own.
    """
    visits, number = data.records.log.visits, visit_numbers(data.records)
    days, complete = gaps_after_visits(data.records)
    opening = np.flatnonzero((number == steps) | ((number < steps) & ~complete))
    room = max(most // 3, most - len(opening))  # so that a few heavy users cannot fill the sample
    rng = np.random.default_rng(data.seed)
    later = _some(np.flatnonzero(number > steps), room, rng)
    rows = np.append(_some(opening, most - len(later), rng), later)
    pairs = Pairs.on(visits.owners()[rows], visits.day[rows] + 1)
    run = data.matrix(Features((Gaps(steps),)), pairs)
    ended, counted = run > 0, (run > 0) & (number[rows, None] <= steps)
    run[:, -1], ended[:, -1], counted[:, -1] = days[rows], complete[rows], True
    return Windows(run, ended, counted), pairs


def _some(rows: Ints, most: int, rng: np.random.Generator) -> Ints:
    return rng.choice(rows, min(most, len(rows)), replace=False)


def forecast_after_silence(gap: NextGap, silent: Floats, clock: Clock) -> Forecast:
    """The curve S(e + t) / S(e) after e silent days. Written as a mixture, since S(e) itself can underflow."""
    rate, shape, cure_odds = (np.asarray(part, np.float64)[:, None] for part in gap)
    hazard = (rate * (silent[:, None] + np.append(0, clock.days))) ** shape
    cure, gone = sigmoid(cure_odds), sigmoid(cure_odds + hazard[:, :1])
    return clock.forecast(
        gone + (1 - gone) * np.exp(hazard[:, :1] - hazard[:, 1:]),
        rate=rate[:, 0],
        shape=shape[:, 0],
        cure_fraction=cure[:, 0],
        p_alive=1 - gone[:, 0],
        survival_at_silence=(cure + (1 - cure) * np.exp(-hazard[:, :1]))[:, 0],
    )


@dataclass(frozen=True)
class FittedRecurrentSurvival(Fitted):
    network: GapNetwork
    weights: Weights
    clock: Clock

    def forecast(self, x: Floats) -> Forecast:
        gap, _ = apply(self.network, self.weights, x[:, :-1])
        return forecast_after_silence(gap, x[:, -1], self.clock)

    def represent(self, x: Floats) -> Floats:
        _, state = apply(self.network, self.weights, x[:, :-1])
        return np.column_stack([state, np.log1p(x[:, -1])])


@dataclass(frozen=True)
class RecurrentSurvival(Model):
    """The paper's own form is cure=false, weibull=false, link=sigmoid and loss=density."""

    cell: Kind = "lstm"
    units: int = 32
    steps: int = 20  # how many past gaps the network reads
    cure: bool = True
    weibull: bool = True
    link: Link = "softplus"  # what makes the rate positive
    loss: Literal["whole-days", "density", "asymmetric"] = "whole-days"  # the last one has no cure or shape
    rows: int = 40_000  # the most runs of gaps to learn from
    updates: int = 1_200  # about the most batches to learn from
    learning_rate: float = 0.01

    grid: ClassVar[dict[str, tuple[Any, ...]]] = {"cell": ("lstm", "gru"), "weibull": (True, False)}

    def fit(self, data: Training) -> FittedRecurrentSurvival:
        runs, pairs = windows(data, self.steps, self.rows)
        days, complete = runs.days[runs.counted], runs.complete[runs.counted]
        likely = self.loss != "asymmetric"
        network = GapNetwork(self.cell, self.link, self.cure and likely, self.weibull and likely)
        loss = RowLoss(network, Likelihood(self.loss == "whole-days") if likely else Asymmetric.of(days, complete))
        usual_rate = (complete.sum() + 1) / (days[complete].sum() + 2)
        weights = network.new_weights(self.units, usual_rate, np.random.default_rng(data.seed))
        held_out, epochs = data.held_out(pairs), self.updates * BATCH / len(pairs)
        for share, rate in (0.75, self.learning_rate), (0.25, self.learning_rate / 10):  # small steps settle the level
            passes = min(max(1, round(share * epochs)), 40)
            weights = train(
                loss, weights, runs, held_out, epochs=passes, seed=data.seed, rate=rate, batch=BATCH, patience=5
            )
        return FittedRecurrentSurvival(Features((Gaps(self.steps),)), network, weights, Clock.of(data.task))

    def lighter(self) -> Self:
        return replace(self, rows=max(1, self.rows // 2), updates=max(1, self.updates // 2))
