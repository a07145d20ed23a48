"""Opens a file by what it holds, whatever its name."""

from __future__ import annotations

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from typing import IO
from urllib.parse import unquote

import polars as pl

from churncast.core.errors import InputError
from churncast.options import Options
from churncast.read.database import sqlite_part
from churncast.read.delimited import Opener, delimited_part, encoding_of
from churncast.read.table import Batch, Part

SUFFIXES = {".csv", ".tsv", ".txt", ".gz", ".zip", ".parquet", ".xlsx", ".xls", ".ods", ".jsonl", ".ndjson", ".json"}
DAMAGE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, csv.Error, pl.exceptions.PolarsError)


def file_parts(path: Path, options: Options) -> list[Part]:
    with _refusing_damage(str(path)):
        if not path.is_file():  # a pipe, which can be read only once
            return byte_parts(str(path), path.read_bytes(), options)
        return _guarded(_parts(str(path), lambda: path.open("rb"), options, path))


def byte_parts(name: str, content: bytes, options: Options) -> list[Part]:
    with _refusing_damage(name):
        return _guarded(_parts(name, partial(io.BytesIO, content), options))


def is_data(path: PurePath) -> bool:
    """Whether a file inside a folder or an archive is a part of the table, rather than a marker or a note."""
    hidden = any(step.startswith((".", "_", "~$")) for step in path.parts)
    return not hidden and path.suffix.lower() in SUFFIXES and path.stem.lower() not in ("readme", "license", "licence")


def _parts(name: str, opener: Opener, options: Options, path: Path | None = None, depth: int = 0) -> list[Part]:
    with opener() as stream:
        start = stream.read(16)
    if depth > 2:
        raise InputError(f"{name} is an archive inside archives. Unpack it first.")
    if start.startswith(b"\x1f\x8b"):
        return _parts(name, partial(_gunzipped, opener), options, depth=depth + 1)
    if start.startswith(b"PK\x03\x04") and (members := _members(opener)) is not None:
        inside = {f"{name}/{member}": partial(_unzipped, opener, member) for member in members}
        return [part for title, member in inside.items() for part in _parts(title, member, options, depth=depth + 1)]
    part: Part | None
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from churncast.read.workbook import workbook_part

        part = workbook_part(name, _content(opener), options.sheet)
    elif start.startswith(b"PAR1"):
        part = Part.of(name, _parquet(path or _content(opener)))
    elif start.startswith(b"SQLite format 3") and path:
        part = sqlite_part(path, options.query)
    else:
        part = _text_part(name, opener, options.encoding or encoding_of(name, opener))
    return [part] if part else []


def _text_part(name: str, opener: Opener, encoding: str) -> Part | None:
    with opener() as stream, io.TextIOWrapper(stream, encoding) as text:
        start = text.read(256).lstrip("\ufeff \t\n")
        if not re.match(r'(\[\s*)?\{\s*"', start):
            return delimited_part(name, opener, encoding)
        content = (start + text.read()).encode()
    try:
        frame = (pl.read_json if start[0] == "[" else pl.read_ndjson)(content, infer_schema_length=None)
    except pl.exceptions.ComputeError as error:
        raise InputError(f"{name} is not valid JSON: {str(error)[:200]}. Correct it; NaN must be null.") from None
    while nested := [column for column, dtype in frame.schema.items() if dtype == pl.Struct]:
        frame = frame.unnest(nested, separator=".")
    return Part.of(name, frame)


def _parquet(source: Path | bytes) -> pl.LazyFrame:
    """With the columns that a partitioned export keeps in its folder names, as in day=2024-03-01/."""
    frame = pl.scan_parquet(source, glob=False, hive_partitioning=False)
    folders = source.parent.parts if isinstance(source, Path) else ()
    keys = dict(folder.split("=", 1) for folder in folders if "=" in folder[1:])
    stored = frame.collect_schema()
    return frame.with_columns(pl.lit(unquote(value)).alias(key) for key, value in keys.items() if key not in stored)


def _members(opener: Opener) -> list[str] | None:
    """The data files in a zip archive, or None if the archive is a workbook."""
    with opener() as stream, zipfile.ZipFile(stream) as archive:
        names = sorted(archive.namelist())
    is_workbook = "[Content_Types].xml" in names or "mimetype" in names
    return None if is_workbook else [name for name in names if is_data(PurePath(name))]


def _content(opener: Opener) -> bytes:
    with opener() as stream:
        return stream.read()


@contextmanager
def _gunzipped(opener: Opener) -> Iterator[IO[bytes]]:
    with opener() as stream, io.BufferedReader(gzip.GzipFile(fileobj=stream)) as inner:
        yield inner


@contextmanager
def _unzipped(opener: Opener, member: str) -> Iterator[IO[bytes]]:
    with opener() as stream, zipfile.ZipFile(stream) as archive:
        try:
            inner = archive.open(member)
        except RuntimeError as error:  # a password, or a rare kind of compression
            raise zipfile.BadZipFile(error) from None
        with inner:
            yield inner


def _guarded(parts: list[Part]) -> list[Part]:
    """Damage may lie deep in a file, and show only when its rows are read."""

    def read(part: Part, columns: Sequence[str]) -> Iterator[Batch]:
        with _refusing_damage(part.name):
            yield from part.read(columns)

    return [replace(part, read=partial(read, part)) for part in parts]


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"{name} is not text in one encoding: {error}. Give --encoding, or save it as UTF-8."
        ) from None
    except (*DAMAGE, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0][:200] or type(error).__name__
        raise InputError(f"{name} cannot be read: {cause}. Check the file, or export it again.") from None
