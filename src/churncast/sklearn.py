"""ELM, CELM and golden eagle feature selection as scikit-learn estimators, for any numeric table with two classes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags, Tags, check_random_state, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from churncast.core.arrays import Bools, Floats, sigmoid
from churncast.models.tabular.bgeo import EAGLES, ITERATIONS, select_columns
from churncast.models.tabular.lesson import Lesson
from churncast.models.tabular.machine import ACTIVATIONS, C_CHOICES, Activation, Machine

__all__ = ["BGEOSelector", "CELMClassifier", "ELMClassifier"]

HELD_OUT_EVERY = 5  # rows of each class
FLOATS = [np.float64, np.float32]


class _TwoClasses(BaseEstimator):
    random_state: Any

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags, tags.target_tags.required = ClassifierTags(multi_class=False), True
        return tags

    def _lesson(self, X: Any, y: Any) -> tuple[Lesson, np.ndarray]:
        """The checked data with a fifth of each class held out, and the two classes."""
        x, y = validate_data(self, X, y, dtype=FLOATS)
        check_classification_targets(y)
        classes, y = np.unique(y, return_inverse=True)
        if len(classes) != 2:
            raise ValueError(f"Only binary classification is supported, but y has {len(classes)} class(es).")
        rng, held_out = check_random_state(self.random_state), np.zeros(len(y), bool)
        for kind in (0, 1):
            held_out[rng.permutation(np.flatnonzero(y == kind))[1::HELD_OUT_EVERY]] = True
        return Lesson(x, y.astype(np.float32), held_out, rng.randint(1 << 30)), classes


class ELMClassifier(ClassifierMixin, _TwoClasses):
    """An extreme learning machine with `units` random hidden units. A fifth of the rows calibrate its probabilities."""

    def __init__(self, units: int = 500, activation: Activation = "sigmoid", random_state: Any = None) -> None:
        self.units, self.activation, self.random_state = units, activation, random_state

    def fit(self, X: Any, y: Any) -> Self:
        check_scalar(self.units, "units", Integral, min_val=1)
        if self.activation not in ACTIVATIONS:
            raise ValueError(f"activation must be one of {', '.join(ACTIVATIONS)}, not {self.activation!r}.")
        lesson, self.classes_ = self._lesson(X, y)
        self.machine_ = Machine.fit(lesson, self.units, self.activation, self._choices_of_c())
        return self

    def decision_function(self, X: Any) -> Floats:
        """The calibrated log odds of the second class."""
        check_is_fitted(self)
        return self.machine_.log_odds(validate_data(self, X, dtype=FLOATS, reset=False))

    def predict_proba(self, X: Any) -> Floats:
        p = sigmoid(self.decision_function(X))
        return np.column_stack([1 - p, p])

    def predict(self, X: Any) -> np.ndarray:
        second = self.decision_function(X) > 0
        return self.classes_[second.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        return replace(super().__sklearn_tags__(), classifier_tags=ClassifierTags(multi_class=False))

    def _choices_of_c(self) -> Sequence[float]:
        return ()


class CELMClassifier(ELMClassifier):
    """The same with a ridge penalty of 1/C. With no `C`, the held-out rows choose it, and `C_` tells their choice."""

    def __init__(
        self, units: int = 500, activation: Activation = "sigmoid", C: float | None = None, random_state: Any = None
    ) -> None:
        super().__init__(units, activation, random_state)
        self.C = C

    @property
    def C_(self) -> float | None:
        return self.machine_.c

    def _choices_of_c(self) -> Sequence[float]:
        if self.C is None:
            return C_CHOICES
        return (check_scalar(self.C, "C", Real, min_val=0, include_boundaries="neither"),)


class BGEOSelector(SelectorMixin, _TwoClasses):
    """Keeps the columns with which a small CELM best ranks held-out rows, trying eagles × (iterations + 1) subsets."""

    def __init__(self, eagles: int = EAGLES, iterations: int = ITERATIONS, random_state: Any = None) -> None:
        self.eagles, self.iterations, self.random_state = eagles, iterations, random_state

    def fit(self, X: Any, y: Any) -> Self:
        check_scalar(self.eagles, "eagles", Integral, min_val=1)
        check_scalar(self.iterations, "iterations", Integral, min_val=1)
        lesson, _ = self._lesson(X, y)
        self.support_ = select_columns(lesson, np.arange(lesson.x.shape[1]), self.eagles, self.iterations)
        return self

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self.support_
