"""Any source, seen as one table that is read in batches."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import polars as pl

LINE = "(line)"  # a column of every batch: where each row stands in its file
SURPLUS = "(surplus)"  # a column of some batches: the first cell beyond the header's last
ROWS_A_BATCH = 1 << 19
SAMPLE_ROWS = 20_000


class Condition(Protocol):
    """Says which rows to keep."""

    @property
    def option(self) -> str: ...

    def __call__(self, frame: pl.DataFrame) -> pl.Series: ...


@dataclass(frozen=True)
class Batch:
    frame: pl.DataFrame
    source: str
    unit: str = "row"  # what LINE counts
    skipped: Counter[str] = field(default_factory=Counter)

    def keep(self, rows: pl.Series, reason: str) -> Batch:
        """Some of the rows. The others are counted under a reason."""
        if rows.all():
            return self
        frame = self.frame.filter(rows)
        return replace(self, frame=frame, skipped=self.skipped + Counter({reason: len(self.frame) - len(frame)}))

    def where(self, condition: Condition | None) -> Batch:
        return self.keep(condition(self.frame), f"left out by {condition.option}") if condition else self


@dataclass(frozen=True)
class Part:
    """One file, sheet, query result or frame."""

    name: str
    columns: list[str]
    read: Callable[[Sequence[str]], Iterator[Batch]]  # batches with at least the given columns
    notes: tuple[str, ...] = ()
    has_header: bool = True
    separator: str | None = None

    @staticmethod
    def of(name: str, frame: pl.DataFrame | pl.LazyFrame) -> Part:
        frame = frame.rename(usable_name)

        def read(columns: Sequence[str]) -> Iterator[Batch]:
            chosen, first = frame.select(pl.selectors.by_name(columns)), 1
            for rows in _slices(chosen):
                yield Batch(rows.with_row_index(LINE, first), name)
                first += len(rows)

        return Part(name, frame.collect_schema().names(), read)


@dataclass(frozen=True)
class Table:
    name: str  # fit to show: never holds a password
    columns: list[str]
    parts: Sequence[Part]
    condition: Condition | None = None
    tested: tuple[str, ...] = ()  # the columns that the condition reads

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(note for part in self.parts for note in part.notes))

    def batches(self, columns: Sequence[str]) -> Iterator[Batch]:
        """The rows that meet the condition. Each call reads the source again."""
        wanted = list(dict.fromkeys([*columns, *self.tested]))
        return (batch.where(self.condition) for part in self.parts for batch in part.read(wanted))

    @cached_property
    def sample(self) -> pl.DataFrame:
        """The first rows, as they are in the source."""
        frames, rows = [pl.DataFrame(schema=dict.fromkeys(self.columns, pl.Null))], 0
        for batch in self.batches(self.columns):
            frames.append(batch.frame[self.columns].head(SAMPLE_ROWS - rows))
            if (rows := rows + len(frames[-1])) == SAMPLE_ROWS:
                break
        return pl.concat(frames, how="vertical_relaxed")

    def distinct(self, *columns: str) -> pl.DataFrame:
        """The distinct rows of some columns, from the whole table."""
        names = list(columns)
        if len(self.sample) < SAMPLE_ROWS:
            return self.sample[names].unique()
        frames = [batch.frame[names].unique() for batch in self.batches(names)]
        return pl.concat(frames, how="vertical_relaxed").unique()

    @cached_property
    def whole(self) -> pl.DataFrame:
        """Every row, kept in memory. For tables whose every column is used, never for logs."""
        return pl.concat([batch.frame[self.columns] for batch in self.batches(self.columns)], how="vertical_relaxed")


def usable_name(column: str) -> str:
    """In brackets if Polars would take it for a pattern, or if it is one of ours."""
    return f"[{column}]" if column in ("*", LINE, SURPLUS) or (column[:1], column[-1:]) == ("^", "$") else column


def _slices(frame: pl.DataFrame | pl.LazyFrame) -> Iterator[pl.DataFrame]:
    if isinstance(frame, pl.DataFrame):
        return frame.iter_slices(ROWS_A_BATCH)
    return frame.collect_batches(chunk_size=ROWS_A_BATCH)
