"""Parses rows under settled fields, and accounts for each one that is left out."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import polars as pl

from churncast.core.errors import InputError
from churncast.core.reading import Reading
from churncast.options import Options
from churncast.read.cells import as_text
from churncast.read.fields import Field
from churncast.read.table import LINE, SURPLUS, Batch, Table

BATCHES_AHEAD = 2  # parsed on other threads while the next one is read


@dataclass(frozen=True)
class Rows:
    frame: pl.DataFrame
    skipped: Counter[str]  # rows by reason
    bad: pl.DataFrame | None  # the unreadable rows: source, line, problem, and their cells

    @property
    def total(self) -> int:
        return len(self.frame) + self.skipped.total()

    @staticmethod
    def concat(pieces: Iterable[Rows]) -> Rows:
        pieces = list(pieces)
        bad = [piece.bad for piece in pieces if piece.bad is not None]
        skipped = sum((piece.skipped for piece in pieces), Counter[str]())
        frame = pl.concat([piece.frame for piece in pieces], rechunk=False)
        return Rows(frame, skipped, pl.concat(bad, how="diagonal") if bad else None)

    def reading(self, table: Table, options: Options, columns: dict[str, str], notes: Iterable[str] = ()) -> Reading:
        return Reading(table.name, self.total, options, columns, dict(self.skipped), (*table.notes, *notes), self.bad)

    def refuse_if_empty(self, table: Table) -> Rows:
        if self.frame.is_empty():
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.skipped.items())
            raise InputError(f"{table.name} has no rows that can be used: {reasons}. Check the columns taken.")
        return self


@dataclass(frozen=True)
class RowParser:
    """Rows that are blank in the field "id" are skipped. A blank in a required field makes the row unreadable."""

    fields: Mapping[str, Field]
    required: Collection[str]
    skip_bad_rows: bool

    def batches(self, table: Table) -> Iterator[Rows]:
        pending: deque[Future[Rows]] = deque()
        with ThreadPoolExecutor(BATCHES_AHEAD) as pool:
            for batch in table.batches([field.column for field in self.fields.values()]):
                pending.append(pool.submit(self.parse, batch))
                if len(pending) > BATCHES_AHEAD:
                    yield pending.popleft().result()
            yield from (rows.result() for rows in pending)

    def parse(self, batch: Batch) -> Rows:
        cells = batch.frame
        parsed = pl.DataFrame({name: field.parse(cells[field.column]) for name, field in self.fields.items()})
        faults = {name: rows for name in parsed.columns if (rows := self._faults(name, cells, parsed)) is not None}
        if SURPLUS in cells.columns and cells[SURPLUS].count():
            faults = {SURPLUS: cells[SURPLUS].str.strip_chars().fill_null("") != ""} | faults
        none = pl.repeat(False, len(cells), eager=True)
        guests = parsed["id"].is_null() & ~faults.get("id", none) if "id" in self.fields else none
        guests &= ~faults.get(SURPLUS, none)
        bad = pl.DataFrame([none, *(rows.alias(f"in {name}") for name, rows in faults.items())])
        unreadable = bad.select(pl.any_horizontal(pl.all())).to_series() & ~guests
        skipped = batch.skipped + Counter({"without an id": int(guests.sum()), "unreadable": int(unreadable.sum())})
        report = self._report(batch, faults, unreadable) if unreadable.any() else None
        left_out = guests | unreadable
        return Rows(parsed.filter(~left_out) if left_out.any() else parsed, skipped, report)

    def _faults(self, name: str, cells: pl.DataFrame, parsed: pl.DataFrame) -> pl.Series | None:
        field = self.fields[name]
        if name in self.required and name != "id":
            return parsed[name].is_null() if parsed[name].has_nulls() else None
        lost = parsed[name].null_count() > cells[field.column].null_count()
        return field.unreadable(cells[field.column], parsed[name]) if lost else None

    def _report(self, batch: Batch, faults: dict[str, pl.Series], unreadable: pl.Series) -> pl.DataFrame:
        """The bad rows with the column at fault, if the user has allowed them."""
        rows = batch.frame.filter(unreadable)
        blamed = pl.DataFrame(faults).filter(unreadable)
        if not self.skip_bad_rows:
            name = next(name for name in faults if blamed[name][0])
            raise InputError(
                f"{batch.source}, {batch.unit} {rows[LINE][0]}: {self._problem(name, rows[:1])}. "
                "Correct it, or add --skip-bad-rows to leave such rows out."
            )
        problems = {name: f"cannot read {field.column}" for name, field in self.fields.items()}
        problems[SURPLUS] = "more cells than the header"
        problem = blamed.select(pl.coalesce(pl.when(name).then(pl.lit(problems[name])) for name in faults))
        text = (cells if cells.dtype == pl.String else as_text(cells) for cells in rows.drop(LINE))
        kept = [cells for cells in text if cells.name != SURPLUS or cells.count()]
        place = {"(source)": pl.repeat(batch.source, len(rows), eager=True), LINE: rows[LINE].cast(pl.Int64)}
        return pl.DataFrame({**place, "(problem)": problem.to_series()}).hstack(kept)

    def _problem(self, name: str, row: pl.DataFrame) -> str:
        if name == SURPLUS:
            return f"the row has more cells than the header, from {row[SURPLUS][0][:80]!r} on"
        field = self.fields[name]
        value = as_text(row[field.column])[0]
        if value is None:
            return f"{field.column!r} is blank"
        return f"{value[:80]!r} in {field.column!r} {field.fault(row[field.column])}"


def read_rows(table: Table, fields: Mapping[str, Field], options: Options, *, required: Collection[str] = ()) -> Rows:
    """The whole table, with a column for each field."""
    return Rows.concat(RowParser(fields, required, options.skip_bad_rows).batches(table)).refuse_if_empty(table)
