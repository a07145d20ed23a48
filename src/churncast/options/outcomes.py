"""Options for policy terms, labelled tables and customer attributes."""

from __future__ import annotations

from dataclasses import dataclass

from churncast.options.fields import option

RENEWAL, TABLE = "Renewals", "Labelled tables"


@dataclass(frozen=True)
class OutcomeOptions:
    cover_start: str | None = option(RENEWAL, "COL", "The first day of a term.")
    cover_end: str | None = option(RENEWAL, "COL", "The last day of a term.")
    label: str | None = option(TABLE, "COL", "Whether the customer churned. Blank labels are forecast.")
