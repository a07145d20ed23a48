"""The steps shared by every model that learns one probability from a row of features."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import polars as pl

from churncast.core.arrays import Floats, Ints
from churncast.core.errors import InputError
from churncast.core.examples import Examples
from churncast.core.features import Block, Features
from churncast.core.forecast import Forecast
from churncast.core.model import Fitted, Model, Training
from churncast.features.daily import Daily
from churncast.features.daily_series import daily_channels
from churncast.features.standard import standard_blocks
from churncast.features.static import static_blocks
from churncast.models.tabular.bgeo import select_columns
from churncast.models.tabular.lesson import Lesson

LIMITS = {
    "examples": (1, 1_000_000),
    "window": (3, 366),
    "units": (1, 4096),
    "trees": (1, 5000),
    "c": (1e-9, 1_000_000),
    "rate": (1e-9, 1),
}
LIGHTER_EXAMPLES = 10_000


@dataclass(frozen=True)
class Classifier(Model):
    examples: int = 40_000
    select: Literal["none", "bgeo"] = "none"

    def __post_init__(self) -> None:
        for name, (least, most) in LIMITS.items():
            value = getattr(self, name, None)
            if value is not None and not least <= value <= most:
                raise InputError(f"The setting {name!r} cannot be {value}. Give {least} to {most}.")

    def blocks(self, data: Training) -> tuple[Block, ...]:
        return standard_blocks(data)

    @abstractmethod
    def learn(self, features: Features, lesson: Lesson) -> Fitted: ...

    def choices(self, features: Features) -> Ints:
        """For each column, the group with which feature selection keeps or drops it."""
        return np.arange(len(features.columns))

    def fit(self, data: Training) -> Fitted:
        return self.fit_on(data, Features(self.blocks(data)), data.examples(self.examples))

    def fit_on(self, data: Training, features: Features, examples: Examples) -> Fitted:
        if not features.columns:
            raise InputError("No column is left to learn from. Give more columns, or use --model base-rate.")
        lesson = Lesson(data.matrix(features, examples), examples.churned, data.held_out(examples), data.seed)
        if self.select == "none":
            return self.learn(features, lesson)
        kept = np.flatnonzero(select_columns(lesson, self.choices(features)))
        fitted = self.learn(replace(features, keep=tuple(kept.tolist())), replace(lesson, x=lesson.x[:, kept]))
        return Selected(fitted.features, fitted)

    def lighter(self) -> Self:
        return replace(self, examples=min(self.examples, LIGHTER_EXAMPLES))


@dataclass(frozen=True)
class DailyClassifier(Classifier):
    """Sees the last `window` days of each channel, and the static features."""

    window: int = 30

    @abstractmethod
    def views(self) -> tuple[type[Daily], ...]: ...

    def blocks(self, data: Training) -> tuple[Block, ...]:
        views = () if data.records.history is None else self.views()
        return *(view(daily_channels(data.base), self.window) for view in views), *static_blocks(data.records)


@dataclass(frozen=True)
class Selected(Fitted):
    """A model fitted on the features that selection kept, which says what they were."""

    model: Fitted

    def forecast(self, x: Floats) -> Forecast:
        return self.model.forecast(x)

    def represent(self, x: Floats) -> Floats:
        return self.model.represent(x)

    def notes(self) -> tuple[str, ...]:
        kept, offered = self.features.names, Features(self.features.blocks).names
        return f"Feature selection (BGEO) kept {len(kept)} of {len(offered)} features.", *self.model.notes()

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"Features kept": pl.DataFrame({"feature": self.features.names}), **self.model.tables()}
