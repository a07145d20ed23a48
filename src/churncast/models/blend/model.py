"""Puts the learners together."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from churncast.core.arrays import Bools, Floats, sigmoid
from churncast.core.errors import InputError
from churncast.core.examples import Examples
from churncast.core.features import Features
from churncast.core.forecast import Forecast
from churncast.core.model import Fitted, Model, Training
from churncast.features.standard import standard_blocks
from churncast.metrics.binary import log_loss
from churncast.models.blend.additive import Additive, fit_additive
from churncast.models.blend.hazards import Hazards
from churncast.models.blend.ratios import Ratios
from churncast.models.blend.trees import Boosting, Trees

FOLDS = 5
SHARES = np.linspace(0.1, 0.9, 9)  # of the trees in the blend; neither learner is ever dropped
CELLS = 6_000_000  # examples × features, which bounds the cost of a fit


@dataclass(frozen=True)
class FittedBlend(Fitted):
    ratios: Ratios
    trees: Trees
    additive: Additive
    share: float  # of the trees, in log odds
    hazards: Hazards | None = None

    def forecast(self, x: Floats) -> Forecast:
        if self.hazards is None:
            return Forecast(self.churn(x))
        return Forecast(self.churn(x), self.hazards.times, self.hazards.survival(self.ratios(x)))

    def churn(self, x: Floats) -> Floats:
        x = self.ratios(x)
        return sigmoid(self.share * self.trees(x) + (1 - self.share) * self.additive(x)).astype(np.float32)


@dataclass(frozen=True)
class Blend(Model):
    examples: int = 100_000
    checked: int = 25_000  # folds are tried until they hold this many examples
    rate: float = 0.03
    leaves: int = 16
    curve: bool = True  # whether to fit survival curves too, where the table has durations

    grid: ClassVar[dict[str, tuple[Any, ...]]] = {"leaves": (6, 16, 40)}

    def lighter(self) -> Self:
        return replace(self, checked=min(self.checked, 5000), rate=max(self.rate, 0.07), curve=False)

    def fit(self, data: Training) -> FittedBlend:
        if not (0 < self.rate <= 1 and 2 <= self.leaves <= 256):
            raise InputError("auto needs a rate above 0 and up to 1, and from 2 to 256 leaves.")
        features = Features(standard_blocks(data))
        examples = data.examples(min(self.examples, max(CELLS // max(1, len(features.columns)), 20_000)))
        x, y, folds = data.matrix(features, examples), examples.churned, self._folds(data, examples)
        if not x.shape[1]:
            raise InputError("No column is left to learn from: each is constant, unique, dropped or a leak. Add some.")
        attributes = [k for k, column in enumerate(features.columns) if column.idea.startswith("attribute:")]
        ratios = Ratios.of(x, np.array(attributes))
        x, boosting = ratios(x), Boosting(self.rate, self.leaves, data.seed)
        trees, by_trees = boosting.fit(x, y, folds)
        additive, by_additive = fit_additive(x, y, folds, trees.ranking(x.shape[1]))
        tested = np.any(folds, axis=0)
        losses = [
            log_loss(y[tested], sigmoid(share * by_trees + (1 - share) * by_additive)[tested]) for share in SHARES
        ]
        times = data.task.curve_days if self.curve else ()
        hazards = Hazards.fit(x, examples, times, folds[0], boosting) if times else None
        return FittedBlend(features, ratios, trees, additive, float(SHARES[np.argmin(losses)]), hazards)

    def _folds(self, data: Training, examples: Examples) -> list[Bools]:
        """Masks of whole customers, a fifth of them each."""
        _, customer = np.unique(data.records.ids.uniform(data.seed, "blend")[examples.who], return_inverse=True)
        if customer.max() + 1 < 2 * FOLDS or np.ptp(examples.churned) == 0:
            raise InputError(
                f"Of the {len(examples):,} known outcomes, {int(examples.churned.sum()):,} are churn. auto needs both "
                f"outcomes and at least {2 * FOLDS} customers: give more history, or use --model base-rate."
            )
        wanted = -(-self.checked * FOLDS // len(examples))
        return [customer % FOLDS == k for k in range(min(FOLDS, wanted))]
