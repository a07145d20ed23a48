"""What was read and how, for the last section of every report."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields

from churncast.core.reading import Reading
from churncast.report import words


def account(reading: Reading, left_out: Mapping[str, str], settings: Mapping[str, object]) -> dict[str, dict[str, str]]:
    """Lists of names and values, by title."""
    skipped = {f"Skipped: {reason}": words.count(rows) for reason, rows in reading.skipped.items() if rows}
    options = {
        "--" + each.name.replace("_", "-"): value
        for each in fields(reading.options)
        if each.name not in reading.columns and (value := getattr(reading.options, each.name)) != each.default
    }
    return {
        "Rows": {"Source": reading.source, "Rows read": words.count(reading.rows), **(skipped or {"Skipped": "none"})},
        "Columns": {_label(role): column for role, column in reading.columns.items()},
        "Columns left out": dict(left_out),
        "Settings": {_label(name): _written(value) for name, value in {**settings, **options}.items()},
    }


def _label(name: str) -> str:
    return words.sentence(name.replace("_", " "))


def _written(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
