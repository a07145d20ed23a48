"""The chance of a return in each interval: MBG/NBD's, moved by the calendar and corrected by a network."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np

from churncast.core.arrays import Floats, logit, sigmoid
from churncast.core.examples import Examples, Pairs
from churncast.core.features import Features
from churncast.core.forecast import Forecast
from churncast.core.model import Fitted, Model, Training
from churncast.core.saveable import Saveable
from churncast.features.rfm import Rfm
from churncast.features.scaling import Scaler
from churncast.features.standard import standard_blocks
from churncast.models.auto.ensemble import BATCH, student, teachers
from churncast.models.auto.lesson import Lesson, choose_examples
from churncast.models.auto.level import Level
from churncast.models.auto.network import Network
from churncast.models.nbd.beta_geometric import BetaGeometric, fit_mbg
from churncast.models.nbd.buying import histories

PRIOR_SHARE = 0.3  # of the prior's log odds that the networks start from
ENOUGH_SPELLS, ENOUGH_HORIZONS, ENOUGH_WAITS = 5000, 6, 300  # with fewer, the forecast leans towards the prior's
LARGEST_INPUT = 5  # in standard deviations


@dataclass(frozen=True)
class Prior(Saveable):
    """MBG/NBD's opinion. A row of features is `Rfm`, then `Level`, then all that the networks read."""

    buying: BetaGeometric
    days: tuple[int, ...]
    horizon: int

    def split(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """The networks' inputs; then, as intervals × rows, the prior's log odds of a return and the level."""
        customers, first = histories(x), 3 + len(self.days)
        curves = self.buying.curves(*customers, (0, *self.days)).T
        opinion = logit(np.array([curves[1 + self.days.index(self.horizon)], self.buying.p_alive(*customers)]), 1e-3)
        return np.hstack([x[:, first:], opinion.T]), logit(1 - curves[1:] / curves[:-1], 1e-3), x[:, 3:first].T


@dataclass(frozen=True)
class FittedAuto(Fitted):
    prior: Prior
    scaler: Scaler
    bounds: Floats  # the least and the greatest of each input in training
    network: Network
    share: float  # of the prior's log odds that the network adds to
    trust: Floats  # for each interval, from 0 for the prior alone to 1

    def forecast(self, x: Floats) -> Forecast:
        inputs, prior, level = self.prior.split(x)
        learned = np.add(self.network(self._scaled(inputs)).T, level, order="C") + self.share * prior
        survival = sigmoid(self.trust[:, None] * (prior - learned) - prior)
        for before, interval in pairwise(survival):
            interval *= before
        return Forecast.of_waits(survival.T, self.prior.days, self.prior.horizon)

    def represent(self, x: Floats) -> Floats:
        return self.network.activations(self._scaled(self.prior.split(x)[0]))[-2]

    def notes(self) -> tuple[str, ...]:
        if self.trust[self.prior.days.index(self.prior.horizon)] >= 0.7:
            return ()
        return ("There is too little history to learn much from, so the forecast leans on the MBG/NBD model.",)

    def _scaled(self, inputs: Floats) -> Floats:
        return self.scaler.within(inputs, *self.bounds)


@dataclass(frozen=True)
class Auto(Model):
    networks: int = 4
    examples: int = 120_000
    units: int = 64
    epochs: int = 4
    level: bool = True
    same_date: bool = True

    grid: ClassVar[dict[str, tuple[Any, ...]]] = {"level": (True, False), "epochs": (4, 10)}

    def lighter(self) -> Self:
        return replace(self, networks=1, examples=max(1, self.examples // 3))

    def fit(self, data: Training) -> FittedAuto:
        days, horizon, as_of = data.task.curve_days, data.task.period, data.records.as_of
        today = Pairs.on(data.task.at_risk(data.records, as_of), as_of)
        examples = choose_examples(data, self.examples, self.same_date)
        prior = Prior(fit_mbg(*histories(data.matrix(Features((Rfm(),)), today))), days, horizon)
        level = Level.of(data) if self.level else Level(days, as_of, 1, np.ones(0, np.float32))
        features = Features((Rfm(), level, *standard_blocks(data)))

        inputs, odds, levels = prior.split(data.matrix(features, examples))
        scaler, usual = Scaler.of(inputs), (1 - PRIOR_SHARE) * odds.mean(axis=1)
        x = np.clip(scaler(inputs), -LARGEST_INPUT, LARGEST_INPUT)
        bounds = np.array([x.min(axis=0), x.max(axis=0)])
        lesson = Lesson.of(data, examples, x, np.add((PRIOR_SHARE * odds + levels).T, usual, order="C"))
        hidden, steps = (self.units, max(1, self.units // 2)), -(-self.epochs * min(len(x), self.examples) // BATCH)
        networks = teachers(lesson, self.networks, hidden, steps, data.seed)

        network = networks[0]
        if len(networks) > 1:
            some = today[np.arange(len(x) // 3) % len(today)]
            x_today = scaler.within(prior.split(data.matrix(features, some))[0], *bounds)
            network = student(networks, np.concatenate([x[::2], x_today]), hidden, steps * 3 // 2, data.seed)
        network.layers[-1][-1] += usual
        return FittedAuto(features, prior, scaler, bounds, network, PRIOR_SHARE, _trust(data, examples, lesson))


def _trust(data: Training, examples: Examples, lesson: Lesson) -> Floats:
    """The cube root of how much there was to learn from, in customer-horizons, horizons and each interval's waits."""
    active, horizon = examples[examples.active], data.task.period
    spells = len(np.unique(active.who.astype(np.int64) << 32 | (data.records.as_of - active.day) // horizon))
    waits = np.array([np.count_nonzero(np.bincount(examples.who, seen)) for seen in lesson.waiting.T])
    overall = min(spells / ENOUGH_SPELLS, 1) * min(data.base.span / horizon / ENOUGH_HORIZONS, 1)
    return np.cbrt(np.minimum(overall, waits / ENOUGH_WAITS), dtype=np.float32)
