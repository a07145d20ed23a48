"""A recurrent network from past gaps to the distribution of the next one, and the losses that train it.

The next gap outlasts t days with chance S(t) = cure + (1 − cure) exp(−(rate × t)^shape).
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from churncast.core.arrays import Bools, Floats, logit
from churncast.core.saveable import Saveable
from churncast.models.sequence.cells import Kind, dense, new_cell, new_dense, run_cell
from churncast.models.sequence.training import Weights

Link = Literal["softplus", "sigmoid"]

WIDEST_SHAPE = 2.5  # |ln shape| stays below this
HIGHEST_HAZARD = 12.0  # the logarithm of a cumulative hazard stays below this, so that losses are finite


class NextGap(NamedTuple):
    rate: Array
    shape: Array
    cure_odds: Array  # as a logarithm

    def cumulative_hazard(self, days: Array) -> Array:
        """Of a customer who will come back."""
        power = self.shape * jnp.log(self.rate * jnp.where(days > 0, days, 1))
        return jnp.where(days > 0, jnp.exp(jnp.minimum(power, HIGHEST_HAZARD)), 0)

    def log_survival(self, days: Array) -> Array:
        return jnp.logaddexp(self.cure_odds, -self.cumulative_hazard(days)) - jax.nn.softplus(self.cure_odds)


@dataclass(frozen=True)
class GapNetwork(Saveable):
    cell: Kind
    link: Link
    cure: bool
    weibull: bool

    def new_weights(self, units: int, rate: float, rng: np.random.Generator) -> Weights:
        """Weights that give everyone about the same rate."""
        hidden, out = new_dense(units, units, rng), new_dense(units, 3, rng)
        hidden["b"] += 0.1  # keeps the units alive for a customer with no gaps, whose state is 0
        out["w"] *= 0.1
        out["b"][:] = logit(np.array(rate), 1e-4), 0, -2
        return {"cell": new_cell(self.cell, 1, units, rng), "hidden": hidden, "out": out}

    def states(self, weights: Weights, gaps: Array) -> Array:
        """The state before any gap and after each, (steps + 1) × rows × units. A gap of 0 is padding."""
        after = run_cell(self.cell, weights["cell"], jnp.log1p(gaps)[..., None], gaps > 0)
        return jnp.concatenate([jnp.zeros_like(after[:1]), after])

    def next_gap(self, weights: Weights, state: Array) -> NextGap:
        rate, shape, cure = jnp.moveaxis(dense(weights["out"], jax.nn.relu(dense(weights["hidden"], state))), -1, 0)
        return NextGap(
            getattr(jax.nn, self.link)(rate) + 1e-6,
            jnp.exp(WIDEST_SHAPE * jnp.tanh(shape / WIDEST_SHAPE)) if self.weibull else jnp.ones_like(shape),
            cure if self.cure else jnp.full_like(cure, -jnp.inf),
        )

    def __call__(self, weights: Weights, gaps: Array) -> tuple[NextGap, Array]:
        state = self.states(weights, gaps)[-1]
        return self.next_gap(weights, state), state


@dataclass(frozen=True)
class Likelihood:
    """Minus the log-likelihood of each gap. A complete one counts by its whole day, or by its density."""

    whole_days: bool

    def __call__(self, gap: NextGap, days: Array, complete: Array, counted: Array) -> Array:
        ended = jnp.maximum(days, 1)
        hazard = gap.cumulative_hazard(ended)
        if self.whole_days:
            last_day = jnp.where(ended > 1, -jnp.expm1(gap.shape * jnp.log1p(-1 / jnp.maximum(ended, 2))), 1) * hazard
            log_chance = jnp.log(-jnp.expm1(-last_day - 1e-20)) + last_day - hazard
        else:
            log_chance = jnp.log(gap.shape * hazard / ended + 1e-20) - hazard
        return -jnp.where(complete, log_chance - jax.nn.softplus(gap.cure_odds), gap.log_survival(days))


@dataclass(frozen=True)
class Asymmetric:
    """Weighted squared error of the mean gap. A censored gap is pulled towards its expected full length."""

    deciles: tuple[float, ...]  # of the training gaps
    shares: tuple[float, ...]  # of complete gaps, below, between and above the deciles
    mean_gap: float  # for a batch without a complete gap

    @staticmethod
    def of(days: Floats, complete: Bools) -> Asymmetric:
        deciles = np.quantile(days, np.arange(1, 10) / 10)
        decile = np.searchsorted(deciles, days)
        shares = np.bincount(decile, complete, 10) / np.maximum(np.bincount(decile, minlength=10), 1)
        return Asymmetric(tuple(deciles.tolist()), tuple(shares.tolist()), float(days.sum() / max(complete.sum(), 1)))

    def __call__(self, gap: NextGap, days: Array, complete: Array, counted: Array) -> Array:
        events = jnp.sum(complete & counted)
        mean_gap = jnp.where(events > 0, jnp.sum(days * counted) / jnp.maximum(events, 1), self.mean_gap)
        share, miss = jnp.array(self.shares)[jnp.searchsorted(jnp.array(self.deciles), days)], 1 / gap.rate - days
        return jnp.where(complete, share * miss**2, (1 - share) * (miss - mean_gap) ** 2)


@dataclass(frozen=True)
class RowLoss:
    """The summed loss of the counted gaps in each row. Each is forecast from the gaps to its left alone."""

    network: GapNetwork
    loss: Likelihood | Asymmetric

    def __call__(self, weights: Weights, days: Array, complete: Array, counted: Array) -> Array:
        gap = self.network.next_gap(weights, self.network.states(weights, days[:, :-1]))
        return jnp.where(counted.T, self.loss(gap, days.T, complete.T, counted.T), 0).sum(axis=0)
