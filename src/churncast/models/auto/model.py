"""Networks that correct MBG/NBD's hazards, learned from many (customer, date) pairs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from churncast.core.arrays import Floats, Ints, logit, sigmoid
from churncast.core.examples import Pairs
from churncast.core.features import Features
from churncast.core.forecast import Forecast
from churncast.core.intervals import interval_outcomes
from churncast.core.model import Fitted, Model, Training
from churncast.core.parallel import parallel_map
from churncast.features.rfm import Rfm
from churncast.features.scaling import Scaler
from churncast.features.standard import standard_blocks
from churncast.models.auto.network import Network, train
from churncast.models.nbd.beta_geometric import BetaGeometric, fit_mbg
from churncast.models.nbd.buying import histories


def _start(prior: BetaGeometric, x: Floats, days: tuple[int, ...], horizon: int) -> tuple[Floats, Floats]:
    """The networks' inputs, and the log odds of a return in each interval that they correct."""
    customers = histories(x[:, :3])
    curves = prior.curves(*customers, days)
    before = np.column_stack([np.ones(len(x), np.float32), curves[:, :-1]])
    opinion = logit(np.column_stack([curves[:, days.index(horizon)], prior.p_alive(*customers)]), 1e-3)
    return np.hstack([x[:, 3:], opinion]), logit(1 - curves / before, 1e-3)


@dataclass(frozen=True)
class FittedAuto(Fitted):
    prior: BetaGeometric
    scaler: Scaler
    networks: tuple[Network, ...]
    days: tuple[int, ...]
    horizon: int

    def forecast(self, x: Floats) -> Forecast:
        inputs, odds = _start(self.prior, x, self.days, self.horizon)
        inputs = np.clip(self.scaler(inputs), -5, 5)
        odds += sum(network(inputs) for network in self.networks) / len(self.networks)
        return Forecast.of_waits(np.cumprod(sigmoid(-odds), axis=1), self.days, self.horizon)


@dataclass(frozen=True)
class Auto(Model):
    networks: int = 4
    examples: int = 150_000
    units: int = 64
    epochs: int = 3

    def lighter(self) -> Self:
        return replace(self, networks=1, examples=self.examples // 2)

    def fit(self, data: Training) -> FittedAuto:
        days, horizon = data.task.curve_days, data.task.period
        now = Pairs.on(data.task.at_risk(data.records, data.records.as_of), data.records.as_of)
        prior = fit_mbg(*histories(data.matrix(Features((Rfm(),)), now)))
        features = Features((Rfm(), *standard_blocks(data)))
        examples = data.examples(self.examples, partial=True)
        inputs, start = _start(prior, data.matrix(features, examples), days, horizon)
        scaler = Scaler.of(inputs)
        inputs = np.clip(scaler(inputs), -5, 5)
        waiting, returned = (a.astype(np.float32) for a in interval_outcomes(examples, days, data.records.as_of))
        fold = (data.records.ids.uniform(data.seed, "held out")[examples.who] * 8).astype(int)

        def member(k: int) -> Network:
            rng = np.random.default_rng([data.seed, k])
            held, rows = np.flatnonzero(fold == k % 8), np.flatnonzero(fold != k % 8)

            def slope(batch: Ints, outputs: Floats) -> Floats:
                return waiting[batch] * sigmoid(start[batch] + outputs) - returned[batch]

            def loss(network: Network) -> float:
                z = start[held] + network(inputs[held])
                return float(np.sum(waiting[held] * np.log1p(np.exp(z)) - returned[held] * z))

            network = Network.new((inputs.shape[1], self.units, self.units // 2, len(days)), rng)
            return train(
                network, inputs, np.concatenate([rng.permutation(rows) for _ in range(self.epochs)]), slope, loss, rng
            )

        return FittedAuto(features, prior, scaler, tuple(parallel_map(member, range(self.networks))), days, horizon)
