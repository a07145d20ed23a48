"""The tests that every model in a comparison sits: what it learns from, and whom it is graded on."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from churncast.core.arrays import Bools
from churncast.core.base import Base
from churncast.core.errors import InputError
from churncast.core.examples import Examples
from churncast.core.model import Training
from churncast.core.records import Records
from churncast.core.task import Trial
from churncast.evaluate.self_check import DATES, FOLDS

UNSEEN_SHARE = 1 / 3
MOST_TRIALS = 50


@dataclass(frozen=True)
class Round:
    name: str
    training: Training
    past: Records  # what the forecasts read; a gap, or unseen customers, make the training data smaller than this
    base: Base
    test: Examples  # active customers only


@dataclass(frozen=True)
class Design:
    trials: int | None = None  # dates, or folds
    unseen: bool = False  # test only customers who were kept out of training
    gap: int = 0  # days between the end of the training data and the tested date

    def __post_init__(self) -> None:
        if self.trials is not None and not 1 <= self.trials <= MOST_TRIALS:
            raise InputError(f"Give --trials from 1 to {MOST_TRIALS}.")
        if not 0 <= self.gap <= 36_500:
            raise InputError("Give --gap from 0 to 36,500 days.")

    def rounds(self, data: Training) -> list[Round]:
        """Oldest first, without those that leave nothing to learn from or nobody to test."""
        folds = data.task.out_of_fold
        if folds and (self.gap or self.unseen or self.trials == 1):
            raise InputError("A table is tested in folds. Give 2 or more --trials, and no --gap or --unseen.")
        trials = data.task.trials(data.records, self.trials or (FOLDS if folds else DATES), data.seed)
        rounds = [self._round(trial, data) for trial in trials]
        usable = [each for each in rounds if len(each.test) and _can_teach(each.training)]
        if not usable:
            remedy = "more labelled rows" if folds else "a longer history, or a shorter --horizon or --gap"
            raise InputError(f"Too few outcomes are known to learn from some and test on others. Give {remedy}.")
        return usable

    def describe(self, rounds: list[Round]) -> str:
        size = f"{sum(len(each.test) for each in rounds) / len(rounds):,.0f}"
        if rounds[0].training.task.out_of_fold:
            return f"Figures are means over {len(rounds)} stratified folds of about {size} labelled customers each."
        whom = " who were kept out of training" if self.unseen else ""
        until = f"{self.gap} days before it" if self.gap else "the day before"
        return (
            f"Figures are for active customers{whom}, about {size} a date, and are means over "
            f"{', '.join(each.name for each in rounds)}. For each date, the models learnt from records up to {until}."
        )

    def training(self, past: Records, data: Training) -> Training:
        """What a model that is tested from the end of `past` may learn from."""
        taught = past.until(past.as_of - self.gap) if self.gap else past
        if self.unseen:
            taught = taught.take(np.flatnonzero(~self.tested(data)))
        return replace(data, records=taught, base=data.base.until(taught.as_of))

    def tested(self, data: Training) -> Bools:
        return data.records.ids.uniform(data.seed, "unseen") < (UNSEEN_SHARE if self.unseen else 1)

    def _round(self, trial: Trial, data: Training) -> Round:
        test = trial.test[trial.test.active & self.tested(data)[trial.test.who]]
        return Round(trial.name, self.training(trial.past, data), trial.past, data.base.until(trial.past.as_of), test)


def _can_teach(data: Training) -> bool:
    return len(data.records) > 0 and len(data.task.sample(data.records, 100, data.seed)) > 0
