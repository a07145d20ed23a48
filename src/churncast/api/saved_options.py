"""How a fresh export is read for a saved model."""

from __future__ import annotations

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

from churncast.api.job import inputs_of, is_spark, make_options
from churncast.core.errors import InputError
from churncast.core.reading import Reading
from churncast.options import Options
from churncast.read.attributes import is_among
from churncast.read.sources import open_table
from churncast.run.trained import Trained


def options_for(trained: Trained, source: Any, given: dict[str, Any]) -> Options:
    """The saved options, but for those given again."""
    given = {name: value for name, value in given.items() if value is not None}
    saved, options = make_options(trained.options), make_options(trained.options | given)
    if changed := [name for name, value in _meaning(options).items() if value != _meaning(saved)[name]]:
        raise InputError(f"{changed[0]} would change what the model forecasts. Leave it out, or fit again with it.")
    if saved.cover_start and trained.base.span and options.activity is None:
        raise InputError("The model was fitted with an activity log. Give today's with --activity.")
    if options.drop and "drop" not in given:
        options = replace(options, drop=_still_there(source, options))
    return options


def check_columns(trained: Trained, reading: Reading) -> None:
    """A column that is new since the fit must not take a role, since every figure would change its meaning."""
    is_log = not (reading.options.label or reading.options.cover_start)
    for role in ("amount", "channel", "quantity") if is_log else ():
        if (column := getattr(reading.options, role)) and not trained.options.get(role):
            raise InputError(
                f"{reading.source} has the {role} column {column!r}, and the model was fitted without one. "
                f"Add --drop {shlex.quote(','.join([*reading.options.drop, column]))}, or run `forecast` again."
            )


def _meaning(options: Options) -> dict[str, object]:
    """What decides the meaning of churn, by option."""
    return {
        "--label": bool(options.label),
        "--cover-start": bool(options.cover_start),
        "--policy": bool(options.policy),
        "--grace": options.grace,
        "--activity-channels": set(options.activity_channels),
    }


def _still_there(source: Any, options: Options) -> tuple[str, ...]:
    """The names in --drop, less those that the export has since lost. A pipe or a query is not read twice to see."""
    columns = []
    for each in (source, options.customers, options.activity):
        if is_spark(each):
            columns += each.columns
        elif isinstance(each, str | Path) and (is_spark(source) or not any(map(Path.is_file, inputs_of(each)))):
            return options.drop
        elif each is not None:
            own = options if each is source else replace(options, sheet=None, query=None)
            columns += open_table(each, replace(own, drop=(), where=None)).columns
    return tuple(name for name in options.drop if is_among(name, columns))
