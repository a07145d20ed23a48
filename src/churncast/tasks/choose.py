"""Picks the task that the records and the options describe."""

from __future__ import annotations

import numpy as np

from churncast.core.errors import InputError
from churncast.core.records import Records
from churncast.core.task import Task
from churncast.core.terms import NEVER
from churncast.core.whole import whole
from churncast.options import Options
from churncast.tasks.horizon import natural_horizon
from churncast.tasks.inactivity import Inactivity
from churncast.tasks.labelled import Labelled
from churncast.tasks.renewal import Renewal

MOST_DAYS = 3650


def choose_task(records: Records, options: Options, horizon: int | None) -> tuple[Task, tuple[str, ...]]:
    """The task, and sentences about any choice that was made for the user."""
    if horizon is not None:
        horizon = whole(horizon, "--horizon", 1, MOST_DAYS)
    if records.labels is not None:
        if horizon is not None:
            raise InputError("A labelled table has no horizon: its label says what churn is. Leave out --horizon.")
        if np.isnan(records.labels.churned).all():
            others = ", ".join(records.attribute_names[:40])
            raise InputError(f"The column {options.label!r} is missing or blank. Choose --label from: {others}.")
        return Labelled(options.label or "label"), ()
    if records.terms is not None:
        return _renewal(records, options.grace, horizon)
    if horizon is not None:
        return Inactivity(horizon), ()
    horizon, reason = natural_horizon(records)
    return Inactivity(horizon), (reason,)


def _renewal(records: Records, grace: int, horizon: int | None) -> tuple[Task, tuple[str, ...]]:
    grace = whole(grace, "--grace", 0, MOST_DAYS)
    task = Renewal(grace) if horizon is None else Renewal(grace, horizon)
    if (records.policies.end == NEVER).any():
        return task, (f"An open-ended term churns if it stops within {task.horizon} days (--horizon) for good.",)
    return task, () if horizon is None else ("Each term is forecast to its own end; --horizon only scales features.",)
