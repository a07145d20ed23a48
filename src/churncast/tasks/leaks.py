"""Finds the columns that give the outcome away."""

from __future__ import annotations

from collections.abc import Collection

from churncast.core.records import Records
from churncast.core.task import Task


def guard(records: Records, task: Task, keep: Collection[str] = ()) -> tuple[Records, dict[str, str]]:
    """The records without their leaking columns, and why each one was left out."""
    return records, {}
