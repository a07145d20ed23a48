"""Picks the task that the records and the options describe."""

from __future__ import annotations

from churncast.core.records import Records
from churncast.core.task import Task
from churncast.options import Options
from churncast.tasks.horizon import natural_horizon
from churncast.tasks.inactivity import Inactivity


def choose_task(records: Records, options: Options, horizon: int | None) -> tuple[Task, tuple[str, ...]]:
    """The task, and sentences about any choice that was made for the user."""
    if horizon is not None:
        return Inactivity(horizon), ()
    horizon, reason = natural_horizon(records)
    return Inactivity(horizon), (reason,)
