"""Random forests, grown by scikit-learn and kept as arrays."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from churncast.core.arrays import Floats, Ints, offsets_of
from churncast.core.features import Features
from churncast.core.forecast import Forecast
from churncast.core.model import Fitted
from churncast.core.parallel import WORKERS, kernel
from churncast.features.daily import Daily, DailyRfm, DailySeries, DailyStatistics
from churncast.models.tabular.classifier import Classifier, DailyClassifier
from churncast.models.tabular.lesson import Lesson

ROWS_A_TREE = 15_000


@dataclass(frozen=True)
class FittedForest(Fitted):
    """The nodes of all trees in one list. A child always follows its parent, and a leaf is its own child."""

    roots: Ints
    column: Ints
    threshold: Floats
    children: Ints  # nodes × 2: where to go up to the threshold, and above it
    rate: Floats

    def __post_init__(self) -> None:
        """The compiled walk checks no bounds, so a damaged file must stop here."""
        nodes = np.arange(len(self.rate))[:, None]
        whole = self.children.shape == (len(nodes), 2) and len(self.column) == len(self.threshold) == len(nodes)
        onward = whole and ((nodes < self.children).all(axis=1) | (nodes == self.children).all(axis=1)).all()
        bounds = (self.roots, len(nodes)), (self.children, len(nodes)), (self.column, len(self.features.columns))
        if not onward or not all(values.min() >= 0 and values.max() < stop for values, stop in bounds):
            raise ValueError("these arrays are not a forest")

    @staticmethod
    def of(features: Features, trees: list[Any], rate: float) -> FittedForest:
        """From scikit-learn's trees. One imagined customer at the overall rate keeps each leaf from 0 and 1."""
        offsets = offsets_of(np.array([tree.node_count for tree in trees]))

        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(tree, name) for tree in trees])

        children = np.column_stack([joined("children_left"), joined("children_right")])
        own_root, nodes = np.repeat(offsets[:-1], np.diff(offsets))[:, None], np.arange(offsets[-1])[:, None]
        children = np.where(children < 0, nodes, children + own_root).astype(np.int32)
        size, column = joined("weighted_n_node_samples"), joined("feature").clip(0).astype(np.int32)
        rates = (joined("value").ravel() * size + rate) / (size + 1)
        return FittedForest(features, offsets[:-1], column, joined("threshold"), children, rates)

    def forecast(self, x: Floats) -> Forecast:
        rates = _mean_leaf(np.ascontiguousarray(x), self.roots, self.column, self.threshold, self.children, self.rate)
        return Forecast(rates.astype(np.float32))


@dataclass(frozen=True)
class Forest(Classifier):
    trees: int = 100
    depth: int = 15
    leaf: int = 10  # the fewest examples in a leaf

    grid: ClassVar[dict[str, tuple[Any, ...]]] = {"depth": (6, 10, 15), "leaf": (5, 30)}

    def learn(self, features: Features, lesson: Lesson) -> FittedForest:
        from sklearn.ensemble import RandomForestRegressor

        # On outcomes of 0 and 1, squared error splits as Gini does, and it also copes with a single class.
        forest = RandomForestRegressor(
            self.trees,
            max_depth=self.depth,
            min_samples_leaf=self.leaf,
            max_features="sqrt",
            max_samples=min(len(lesson.y), ROWS_A_TREE),
            n_jobs=WORKERS,
            random_state=np.random.default_rng(lesson.seed).integers(1 << 31),
        ).fit(np.asfortranarray(lesson.x), lesson.y)
        return FittedForest.of(features, [tree.tree_ for tree in forest.estimators_], lesson.rate)


@dataclass(frozen=True)
class RfmForest(DailyClassifier, Forest):
    depth: int = 10

    def views(self) -> tuple[type[Daily], ...]:
        return (DailyRfm,)


@dataclass(frozen=True)
class StatsForest(DailyClassifier, Forest):
    raw: bool = False  # whether the series itself joins the statistics

    def views(self) -> tuple[type[Daily], ...]:
        return (DailyStatistics, DailySeries) if self.raw else (DailyStatistics,)


@kernel
def _mean_leaf(x: Floats, roots: Ints, column: Ints, threshold: Floats, children: Ints, rate: Floats) -> Floats:
    """Rows go down a tree in groups, a level at a time, so that the processor can follow many paths at once."""
    total, nodes = np.zeros(len(x)), np.empty(64, np.int64)
    for start in range(0, len(x), len(nodes)):
        count = min(len(nodes), len(x) - start)
        for root in roots:
            nodes[:], moving = root, True
            while moving:
                moving = False
                for i in range(count):
                    node = nodes[i]
                    nodes[i] = children[node, int(x[start + i, column[node]] > threshold[node])]
                    moving |= nodes[i] != node
            for i in range(count):
                total[start + i] += rate[nodes[i]]
    return total / len(roots)
