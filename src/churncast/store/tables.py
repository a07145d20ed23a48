"""Writes tables: CSV that is safe to open in a spreadsheet, and Parquet that keeps every value exact."""

from __future__ import annotations

from pathlib import Path

import polars as pl

from churncast.core.parallel import parallel_map
from churncast.run.trained import CSV_LEAVES_OUT

TEXT = pl.selectors.string(include_categorical=True) | pl.selectors.enum()
FORMULA = r"^(?:\s*[=+\-@]|[\t\r])"
NUMBER = r"^-[0-9]+(?:\.[0-9]+)?$"  # starts like a formula, but a spreadsheet only shows it


def write_csv(frame: pl.DataFrame | pl.LazyFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    header = _escaped(pl.Series(frame.collect_schema().names(), dtype=pl.String))
    with path.open("wb") as file:
        pl.DataFrame(schema=header.to_list()).write_csv(file)
        for batch in [frame] if isinstance(frame, pl.DataFrame) else frame.collect_batches():
            batch.with_columns(_escaped(column) for column in batch.select(TEXT)).write_csv(file, include_header=False)


def write_parquet(frame: pl.DataFrame | pl.LazyFrame, path: Path) -> None:
    try:
        frame.lazy().sink_parquet(path, compression="snappy", statistics=False)
    except pl.exceptions.ComputeError as error:  # how Polars reports a full disk
        raise OSError(str(error).rpartition("error: ")[2]) from error


def write_scores(scores: pl.DataFrame | pl.LazyFrame, folder: Path) -> None:
    jobs = [
        lambda: write_csv(scores.select(pl.exclude(CSV_LEAVES_OUT)), folder / "scores.csv"),
        lambda: write_parquet(scores, folder / "scores.parquet"),
    ]
    parallel_map(lambda job: job(), jobs)


def _escaped(column: pl.Series) -> pl.Series:
    values = column if column.dtype == pl.String else column.unique().cast(pl.String)
    plain = values.is_between(pl.lit("A"), pl.lit("z"))  # far quicker than the pattern, and so is the next line
    plain = plain if plain.all() else plain | values.is_between(pl.lit("0"), pl.lit(":"))
    if not values.filter(~plain).str.contains(FORMULA).any():
        return column
    text = column.cast(pl.String)
    return ("'" + text).zip_with(text.str.contains(FORMULA) & ~text.str.contains(NUMBER), text).alias(column.name)
