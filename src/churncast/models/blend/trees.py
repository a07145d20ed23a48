"""Boosted trees, grown by LightGBM and kept as arrays."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from churncast.core.arrays import Bools, Floats, Ints
from churncast.core.parallel import kernel, parallel_map
from churncast.core.saveable import Saveable

MOST_TREES = 1000
ROWS_AT_ONCE = 512


@dataclass(frozen=True)
class Trees(Saveable):
    """A row for each tree. Splits are numbered from 0, parents first; a child of -1 - k is leaf k."""

    column: Ints
    threshold: Floats
    left: Ints
    right: Ints
    leaves: Floats

    def __post_init__(self) -> None:
        """The compiled walk checks no bounds, so a damaged file must stop here."""
        trees, splits = self.column.shape
        shapes = {self.threshold.shape, self.left.shape, self.right.shape}
        if shapes != {(trees, splits)} or self.leaves.shape != (trees, splits + 1) or self.column.min() < 0:
            raise ValueError("these arrays are not boosted trees")

    @staticmethod
    def of(booster: Any, size: int) -> Trees:
        """From LightGBM's text form, which has a line `name=values` for each array of each tree of `size` leaves."""
        lines = [line.partition("=") for line in booster.model_to_string().splitlines()]

        def table(name: str, width: int, kind: type) -> np.ndarray:
            rows: list[np.ndarray] = [np.array(values.split(), kind) for key, _, values in lines if key == name]
            return np.stack([np.pad(row, (0, width - len(row))) for row in rows])

        names = "split_feature", "left_child", "right_child"
        column, left, right = (table(name, size - 1, np.int32) for name in names)
        left[left == 0], right[right == 0] = -1, -1  # padding, which only a tree without splits reaches
        threshold = table("threshold", size - 1, np.float64)
        single = threshold.astype(np.float32)
        single = np.where(single > threshold, np.nextafter(single, -np.inf), single)
        return Trees(column, single, left, right, table("leaf_value", size, np.float32))

    def ranking(self, columns: int) -> Ints:
        """The columns, most used first. Early trees count most, since late ones mostly fit noise."""
        weights = (self.left != self.right) / np.arange(10, 10 + len(self.left))[:, None]
        return np.argsort(-np.bincount(self.column.ravel(), weights.ravel(), columns), kind="stable")

    def __call__(self, x: Floats) -> Floats:
        if self.column.max() >= x.shape[1]:
            raise ValueError("these trees were grown on other columns")
        return _add_up(
            np.ascontiguousarray(x, np.float32), self.column, self.threshold, self.left, self.right, self.leaves
        )


@dataclass(frozen=True)
class Boosting:
    """How to grow trees. The `poisson` objective takes rates as its targets and exposures as its weights."""

    rate: float
    leaves: int
    seed: int
    objective: str = "binary"

    def fit(self, x: Floats, y: Floats, folds: list[Bools], weights: Floats | None = None) -> tuple[Trees, Floats]:
        """Trees on all rows, as many as suited the folds, and each fold's rows' scores from the others' trees."""
        import lightgbm

        settings = self._settings(len(y))

        def dataset(rows: Bools | slice, **more: Any) -> Any:
            return lightgbm.Dataset(x[rows], y[rows], weight=None if weights is None else weights[rows], **more)

        def try_fold(test: Bools) -> int:
            train, stop = dataset(~test), lightgbm.early_stopping(round(1.5 / self.rate), verbose=False)
            booster = lightgbm.train(settings, train, MOST_TREES, [dataset(test, reference=train)], callbacks=[stop])
            scores[test] = Trees.of(booster, self.leaves)(x[test])
            return booster.best_iteration

        scores = np.zeros(len(y))
        rounds = max(1, round(1.1 * np.mean(parallel_map(try_fold, folds))))  # all the rows bear a few more
        return Trees.of(lightgbm.train(settings, dataset(slice(None)), rounds), self.leaves), scores

    def _settings(self, rows: int) -> dict[str, Any]:
        return {
            "objective": self.objective,
            "learning_rate": self.rate,
            "num_leaves": self.leaves,
            "min_data_in_leaf": int(np.clip(rows // 20, 2, 40)),
            "feature_fraction": 0.65,
            "bagging_fraction": 0.7,
            "bagging_freq": 1,
            "lambda_l2": 10,
            "max_bin": 127,
            "seed": self.seed % (1 << 31),
            "deterministic": True,
            "force_row_wise": True,
            "num_threads": 1,
            "verbose": -1,
        }


@kernel
def _add_up(x: Floats, column: Ints, threshold: Floats, left: Ints, right: Ints, leaves: Floats) -> Floats:
    """Each split in turn moves the rows that stand at it. That has no branches, so it runs on vectors of rows."""
    total, at = np.zeros(len(x)), np.empty(ROWS_AT_ONCE, np.int32)
    block = np.zeros((x.shape[1], ROWS_AT_ONCE), np.float32)
    for start in range(0, len(x), ROWS_AT_ONCE):
        count = min(ROWS_AT_ONCE, len(x) - start)
        for i in range(count):
            for j in range(x.shape[1]):
                block[j, i] = x[start + i, j]
        for tree in range(len(column)):
            at[:] = 0
            for split in range(column.shape[1]):
                values, limit, here = block[column[tree, split]], threshold[tree, split], np.int32(split)
                low, high = left[tree, split], right[tree, split]
                for i in range(ROWS_AT_ONCE):
                    child = high if values[i] > limit else low
                    at[i] = child if at[i] == here else at[i]
            for i in range(count):
                total[start + i] += leaves[tree, min(np.uint32(-1 - at[i]), np.uint32(column.shape[1]))]
    return total
