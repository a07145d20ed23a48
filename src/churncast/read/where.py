"""The --where condition."""

from __future__ import annotations

from dataclasses import dataclass, replace

import polars as pl

from churncast.core.errors import InputError
from churncast.options import Options
from churncast.read.columns import named
from churncast.read.fields import Field, field_like
from churncast.read.table import Table


@dataclass(frozen=True)
class Where:
    """Tests parsed values, so that `amount > 10` means the same in a CSV file as in Parquet."""

    condition: str
    fields: dict[str, Field]  # by column
    spellings: dict[str, str]  # the column for each name in the condition

    @staticmethod
    def of(table: Table, condition: str, options: Options) -> Where:
        try:
            names = pl.sql_expr(condition).meta.root_names()
            spellings = {name: named(table, name, "--where (text goes in 'single quotes')") for name in names}
            columns = set(spellings.values())
            typed = {column: replace(field_like(table, table.sample[column], options), words=()) for column in columns}
            where = Where(condition, typed, spellings)
            try:
                where._test(table.sample)
            except pl.exceptions.PolarsError:  # digits or dates compared with text, as in shop = '12'
                where = replace(where, fields={column: Field(column, "text") for column in columns})
                where._test(table.sample)
        except pl.exceptions.PolarsError as error:
            raise _refusal(condition, error) from None
        return where

    def __call__(self, frame: pl.DataFrame) -> pl.Series:
        try:
            return self._test(frame)
        except pl.exceptions.PolarsError as error:
            raise _refusal(self.condition, error) from None

    def _test(self, frame: pl.DataFrame) -> pl.Series:
        values = {name: self.fields[column].parse(frame[column]) for name, column in self.spellings.items()}
        rows = pl.DataFrame({"(row)": pl.int_range(len(frame), eager=True), **values})
        met = rows.sql(f'SELECT "(row)" FROM self WHERE {self.condition}').to_series()
        return pl.repeat(False, len(frame), eager=True).scatter(met, True)


def _refusal(condition: str, error: Exception) -> InputError:
    cause = str(error).partition("\n")[0]
    return InputError(f"""--where {condition} fails: {cause}. Write SQL, such as "Order Status" = 'paid'.""")
