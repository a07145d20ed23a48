"""Options for opening a source and choosing its columns and rows."""

from __future__ import annotations

from dataclasses import dataclass

from churncast.options.fields import option

COLUMNS, SOURCE = "Columns", "Source and rows"


@dataclass(frozen=True)
class SourceOptions:
    id: str | None = option(COLUMNS, "COL", "The customer's id.")
    time: str | None = option(COLUMNS, "COL", "The date or time of an event.")
    amount: str | None = option(COLUMNS, "COL", "The amount of an event, or the premium of a term.")
    quantity: str | None = option(COLUMNS, "COL", "Multiplies the amount of an event, where that is a unit price.")
    channel: str | None = option(COLUMNS, "COL", "The kind of event.")
    drop: tuple[str, ...] = option(COLUMNS, "COLS", "Columns to ignore.", ())
    date_format: str | None = option(SOURCE, "FORMAT", "How dates are written, such as %d/%m/%Y.")
    decimal: str | None = option(SOURCE, "MARK", "The decimal mark, point or comma, where 1,234 reads both ways.")
    encoding: str | None = option(SOURCE, "NAME", "For text that is not Unicode or Windows-1252.", saved=False)
    timezone: str | None = option(SOURCE, "ZONE", "Convert times to this zone before taking their day.")
    where: str | None = option(SOURCE, "CONDITION", "Keep only the rows of INPUT that meet this SQL condition.")
    activity_channels: tuple[str, ...] = option(SOURCE, "NAMES", "The channels that count as activity.", ())
    sheet: str | None = option(SOURCE, "NAME", "The sheet of a workbook.")
    query: str | None = option(SOURCE, "SQL", "The query to run when the input is a database.")
    skip_bad_rows: bool = option(SOURCE, "", "Go on past unreadable rows, and write them out.", False, saved=False)
