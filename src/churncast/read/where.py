"""The --where condition."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import islice, product

import polars as pl

from churncast.core.errors import InputError
from churncast.options import Options
from churncast.read.columns import named
from churncast.read.fields import Field, field_like
from churncast.read.table import Table

MOST_READINGS = 64


@dataclass(frozen=True)
class Where:
    """Tests parsed values, so that `amount > 10` means the same in a CSV file as in Parquet."""

    condition: str
    fields: dict[str, Field]  # by column
    spellings: dict[str, str]  # the column for each name in the condition
    skip_bad_rows: bool
    option: str  # the one that gave the condition

    @staticmethod
    def of(table: Table, condition: str, options: Options, option: str) -> Where:
        """Digits or dates that the condition compares with text, as in shop = '12', are read as text."""
        try:
            names = pl.sql_expr(condition).meta.root_names()
        except pl.exceptions.PolarsError as error:
            raise _refusal(option, condition, error) from None
        spellings = {name: named(table, name, f"{option} (text goes in 'single quotes')") for name in names}
        readings = [
            dict.fromkeys([replace(field_like(table, table.sample[column], options), words=()), Field(column, "text")])
            for column in spellings.values()
        ]
        refusals = []
        for fields in islice(product(*readings), MOST_READINGS):
            by_column = {field.column: field for field in fields}
            where = Where(condition, by_column, spellings, options.skip_bad_rows, option)
            try:
                where(table.sample)
            except InputError as refusal:
                refusals.append(refusal)
            else:
                return where
        raise refusals[0]

    def __call__(self, frame: pl.DataFrame) -> pl.Series:
        values = {name: self._parse(frame[column]) for name, column in self.spellings.items()}
        rows = pl.DataFrame({"(row)": pl.int_range(len(frame), eager=True), **values})
        try:
            met = rows.sql(f'SELECT "(row)" FROM self WHERE {self.condition}').to_series()
        except pl.exceptions.PolarsError as error:
            raise _refusal(self.option, self.condition, error) from None
        return pl.repeat(False, len(frame), eager=True).scatter(met, True)

    def _parse(self, cells: pl.Series) -> pl.Series:
        """An unreadable cell would fail any test, and its row would vanish unseen."""
        field = self.fields[cells.name]
        parsed = field.parse(cells)
        lost = cells.filter(field.unreadable(cells, parsed)) if parsed.has_nulls() else cells.clear()
        if len(lost) and not self.skip_bad_rows:
            raise InputError(
                f"{self.option} cannot test {lost[0]!r} in {cells.name!r}, which {field.fault(lost[:1])}. "
                "Correct it, or add --skip-bad-rows to leave such rows out."
            )
        return parsed


def _refusal(option: str, condition: str, error: Exception) -> InputError:
    cause = str(error).partition("\n")[0]
    return InputError(f"""{option} {condition} fails: {cause}. Write SQL, such as "Order Status" = 'paid'.""")
