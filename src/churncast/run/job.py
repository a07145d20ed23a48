"""What a run starts from, and what every run ends with."""

from __future__ import annotations

from dataclasses import dataclass

from churncast.core.model import Training
from churncast.core.reading import Reading
from churncast.core.task import Task
from churncast.core.whole import whole_seed
from churncast.evaluate.interval import churner_interval
from churncast.run.buckets import Buckets, Scored
from churncast.run.trained import Trained
from churncast.tasks.leaks import guard

SAMPLE_CUSTOMERS = 100_000


@dataclass(frozen=True)
class Job:
    """An opened source, and the question to ask of it."""

    buckets: Buckets
    task: Task
    reading: Reading
    notes: tuple[str, ...] = ()

    def training(self, seed: int) -> tuple[Training, dict[str, str]]:
        """What a model may learn from, and the columns left out as leaks, each with its reason."""
        sample, leaks = guard(self.buckets.sample(SAMPLE_CUSTOMERS), self.task, self.reading.options.keep)
        return Training(sample, self.task.learn(sample), self.buckets.summarise(), whole_seed(seed)), leaks


@dataclass(frozen=True)
class Run:
    """All but `scored.table` is of bounded size."""

    job: Job
    data: Training  # a sample of the customers, with the summary of the base that the scores used
    trained: Trained
    scored: Scored

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.job.reading.notes, *self.job.notes)

    @property
    def interval(self) -> tuple[float, float]:
        """The range that holds the number of active customers who churn, nine times in ten."""
        totals = self.scored.totals
        return churner_interval(totals.undecided, totals.expected, totals.variance, self.trained.period_sd)
