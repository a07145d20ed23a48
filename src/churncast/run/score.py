"""The nightly job: score fresh records with a model that was fitted earlier."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from churncast.core.base import Base
from churncast.core.days import to_date
from churncast.core.model import Training
from churncast.core.progress import Progress, quiet
from churncast.decide.monitor_export import export_notes, from_start, is_subset, refuse_early_end, refuse_lost_days
from churncast.run.job import SAMPLE_CUSTOMERS, Job, Run
from churncast.run.trained import Trained

LEAST_OLD_AGE = 90  # days; a model is old once this and one period have passed


@dataclass(frozen=True)
class ScoreRun(Run):
    subset: bool  # whether the records hold only some of the customers
    drift: pl.DataFrame


def run_score(
    job: Job, trained: Trained, *, dated: bool, allow_quiet: bool = False, progress: Progress = quiet
) -> ScoreRun:
    """`dated` is whether the user chose the as-of date."""
    progress("Summarising the customer base")
    fresh, saved = job.buckets.summarise(), trained.base
    subset = is_subset(fresh, saved)
    if not allow_quiet:
        refuse_lost_days(fresh, saved)
    if not dated and saved.span:
        last_active = saved.start + int(np.flatnonzero(saved.visits).max(initial=0))  # it may have been partial
        refuse_early_end(fresh.as_of, last_active, "the model's data")
    base = from_start(fresh, saved) if subset else fresh
    data = Training(job.buckets.sample(SAMPLE_CUSTOMERS), trained.task, base, trained.seed)
    progress("Scoring every customer")
    scored = job.buckets.score(partial(trained.score, base=base))
    drift = trained.profile.drift(trained.fitted, data)
    if subset:
        drift = drift.clear()
    notes = (*_base_notes(fresh, saved, subset), *_age_notes(trained, fresh), *_drift_notes(drift))
    return ScoreRun(replace(job, notes=notes), data, trained, scored, subset, drift)


def _base_notes(fresh: Base, saved: Base, subset: bool) -> list[str]:
    if subset:
        return ["This file holds only some of the customers, so it was not checked for drift."]
    return export_notes(fresh, saved)


def _age_notes(trained: Trained, fresh: Base) -> list[str]:
    if trained.task.out_of_fold:  # a table has no dates
        return []
    age, fitted_on = fresh.as_of - trained.base.as_of, to_date(trained.base.as_of)
    if age < 0:
        return [f"The model was fitted as of {fitted_on}, so it has seen what followed this as-of date."]
    if age > max(LEAST_OLD_AGE, trained.task.period):
        return [f"The model is {age} days old, fitted as of {fitted_on}. Refit it with `churncast forecast`."]
    return []


def _drift_notes(drift: pl.DataFrame) -> list[str]:
    ideas = drift.filter("drifted")["idea"].to_list()
    if not ideas:
        return []
    return [f"Drift since the fit, in: {', '.join(ideas)}. Check the export, then refit with `churncast forecast`."]
