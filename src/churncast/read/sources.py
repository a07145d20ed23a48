"""Turns whatever the user gave as input into a table."""

from __future__ import annotations

import glob
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from churncast.core.errors import InputError
from churncast.options import Options
from churncast.read.cells import listed
from churncast.read.columns import named
from churncast.read.database import POSTGRES, SQLITE, URL, postgres_part, without_password
from churncast.read.files import byte_parts, file_parts, is_data
from churncast.read.table import Part, Table
from churncast.read.where import Where

Source: TypeAlias = Any  # a path, folder, pattern or database URL; "-"; or a pandas, Polars or Arrow table


def open_table(source: Source, options: Options, where_option: str = "--where") -> Table:
    """With --where, which messages call `where_option`, and --drop applied. The table has at least one row."""
    _check(options)
    name, parts = _parts(source, options)
    if not parts or not parts[0].columns:
        raise InputError(f"{name} has no rows. Check the export.")
    for part in parts:
        if odd := sorted(set(part.columns) ^ set(parts[0].columns)):
            raise InputError(
                f"{parts[0].name} and {part.name} differ in the columns {listed(odd)}. "
                "Choose files of one kind with a pattern in quotes, such as 'exports/orders-*.csv'."
            )
    table = Table(name, parts[0].columns, parts)
    if table.sample.is_empty():
        raise InputError(f"{name} has no rows. Check the export.")
    if options.where:
        where = Where.of(table, options.where, options, where_option)
        table = replace(table, condition=where, tested=tuple(where.fields))
        if table.sample.is_empty():
            raise InputError(f"No rows of {name} meet {where_option} {options.where}. Check its values and their case.")
    dropped = {named(table, column, "--drop") for column in options.drop}
    if dropped >= set(table.columns):
        raise InputError(f"--drop leaves no column of {name}. Drop fewer.")
    return replace(table, columns=[column for column in table.columns if column not in dropped]) if dropped else table


def files_of(source: Source) -> list[Path]:
    """The files that a source reads, in order."""
    if not isinstance(source, str | os.PathLike):
        return []
    pattern = os.path.expanduser(os.fspath(source).removeprefix(SQLITE))  # noqa: PTH111
    if pattern == "-" or not pattern or URL.match(pattern):
        return []
    found = [pattern] if os.path.exists(pattern) else glob.glob(pattern, recursive=True)  # noqa: PTH110, PTH207
    return sorted({file for path in map(Path, found) for file in (_files_in(path) if path.is_dir() else [path])})


def _files_in(folder: Path) -> list[Path]:
    """Without earlier output that was written inside the folder."""
    outputs = {scores.parent for scores in folder.glob("*/**/scores.parquet")}
    files = (path for path in folder.rglob("*") if path.is_file() and outputs.isdisjoint(path.parents))
    return [path for path in files if is_data(path.relative_to(folder))]


def _parts(source: Source, options: Options) -> tuple[str, list[Part]]:
    if not isinstance(source, str | os.PathLike):
        return "the table", [Part.of("the table", _frame(source))]
    text = os.fspath(source)
    name = without_password(text)
    if text == "-":
        return "standard input", byte_parts("standard input", sys.stdin.buffer.read(), options)
    if text.startswith(POSTGRES):
        return name, [postgres_part(text, options.query)]
    if URL.match(text) and not text.startswith(SQLITE):
        raise InputError(f"{name} cannot be opened: only postgresql:// and sqlite:/// URLs can. Export it to a file.")
    if not (files := files_of(text)):
        raise InputError(f"{name} does not exist, or holds no data file. Check the path.")
    return name, [part for file in files for part in file_parts(file, options)]


def _frame(table: Any) -> pl.DataFrame | pl.LazyFrame:
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return table
    if type(table).__module__.startswith("pandas") and hasattr(table, "columns"):
        table = table.reset_index(drop=not any(table.index.names) or not set(table.index.names).isdisjoint(table))
        if table.columns.has_duplicates:
            raise InputError(f"The table repeats the columns {listed(table.columns[table.columns.duplicated()])}.")
        mixed = {column: "string" for column, dtype in table.dtypes.items() if dtype.kind == "O"}
        return pl.from_pandas(table.astype(mixed).rename(columns=str))
    if hasattr(table, "__arrow_c_stream__"):
        return pl.DataFrame(table)
    raise InputError(f"A {type(table).__name__} cannot be read. Give a path, or a pandas, Polars or Arrow table.")


def _check(options: Options) -> None:
    if options.decimal not in (None, "point", "comma"):
        raise InputError(f"--decimal is point or comma, not {options.decimal!r}.")
    try:
        "a".encode(options.encoding or "utf_8")
        pl.Series([0], dtype=pl.Datetime("ms", "UTC")).dt.convert_time_zone(options.timezone or "UTC")
    except (LookupError, UnicodeError):
        raise InputError(f"--encoding {options.encoding} is unknown. Give a name such as cp1251 or gbk.") from None
    except pl.exceptions.PolarsError:
        raise InputError(f"--timezone {options.timezone} is unknown. Give a name such as Europe/Paris.") from None
