"""What was read and how, for the last section of every report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields

from churncast.core.reading import Reading
from churncast.report import words
from churncast.report.table import Table


@dataclass(frozen=True)
class Account:
    lists: dict[str, dict[str, str]]  # names and values, by title
    left_out: Table
    notes: list[str]

    @staticmethod
    def of(
        reading: Reading, left_out: Mapping[str, str], settings: Mapping[str, object], notes: Sequence[str] = ()
    ) -> Account:
        skipped = {f"Skipped: {reason}": words.count(rows) for reason, rows in reading.skipped.items() if rows}
        chosen = {**settings, **_options(reading)}
        lists = {
            "Rows": {
                "Source": reading.source,
                "Rows read": words.count(reading.rows),
                **(skipped or {"Skipped": "none"}),
            },
            "Columns": {words.label(role): column for role, column in reading.columns.items()},
            "Settings": {words.label(name): _written(value) for name, value in chosen.items() if value is not None},
        }
        rows = [[column, words.sentence(why)] for column, why in left_out.items()]
        table = Table("Columns left out", "No model saw these.", ["Column", "Why"], ["text", "text"], rows)
        return Account(lists, table, list(dict.fromkeys([*reading.notes, *notes])))


def _options(reading: Reading) -> dict[str, object]:
    """The saved ones, which hold no password, that differ from their defaults and do not name a column."""
    values = {each: getattr(reading.options, each.name) for each in fields(reading.options) if each.metadata["saved"]}
    return {
        each.name: value
        for each, value in values.items()
        if value != each.default and value not in reading.columns.values()
    }


def _written(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
