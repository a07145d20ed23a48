"""Writes scores to a database table, whole or not at all. Only a table that churncast made is ever replaced."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from sqlite3 import Connection
from typing import Any

import polars as pl

from churncast.core.errors import InputError
from churncast.read.database import POSTGRES, SQLITE, postgres, quoted, sqlite, without_password

MARK = "Scores written by churncast"  # a comment on each table that it makes
ROWS_A_WRITE = 1 << 18


def check_target(url: str, table: str) -> None:
    """Refuse, before any work is done, a database that cannot be reached or a table that is someone else's."""
    if url.startswith(POSTGRES):
        with postgres(url) as connection, connection.cursor() as cursor:
            _postgres_columns(cursor, table)
    elif (path := _sqlite_path(url)).exists():
        with sqlite(path, "ro") as connection:
            _check_sqlite(connection, table)


def write_scores(scores: pl.DataFrame | pl.LazyFrame, url: str, table: str) -> None:
    """In one transaction, so that readers see the old scores or the new ones."""
    text = pl.selectors.categorical() | pl.selectors.enum() | pl.selectors.by_dtype(pl.Null)
    plain = scores.lazy().drop(pl.selectors.nested()).cast({text: pl.String})
    plain = plain.cast({pl.selectors.integer(): pl.Int64, pl.selectors.float(): pl.Float64})
    if url.startswith(POSTGRES):
        _write_postgres(plain, url, table)
    else:
        _write_sqlite(plain, _sqlite_path(url), table)


def _write_postgres(scores: pl.LazyFrame, url: str, table: str) -> None:
    """The table is emptied, not dropped, while its columns stay the same: views and grants on it live on."""
    schema, _, name = table.rpartition(".")
    with postgres(url) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext($1))::text", [table])  # one writer at a time
        cursor.fetchall()
        if _postgres_columns(cursor, table) == scores.collect_schema().names():
            cursor.execute(f"DELETE FROM {_qualified(table)}")
        else:
            cursor.execute(f"DROP TABLE IF EXISTS {_qualified(table)}")
            empty = pl.DataFrame(schema=scores.collect_schema()).to_arrow()
            cursor.adbc_ingest(name, empty, "create", db_schema_name=schema or None)
            cursor.execute(f"COMMENT ON TABLE {_qualified(table)} IS '{MARK}'")
        for batch in _batches(scores):
            cursor.adbc_ingest(name, batch.to_arrow(), "append", db_schema_name=schema or None)
        connection.commit()


def _postgres_columns(cursor: Any, table: str) -> list[str]:
    """The columns of an earlier table of scores, if there is one."""
    cursor.execute(
        "SELECT attname::text, obj_description(attrelid, 'pg_class') FROM pg_attribute "
        "WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
        [_qualified(table)],
    )
    found = cursor.fetchall()
    if found and MARK not in (found[0][1] or ""):
        raise _not_ours(table)
    return [column for column, _ in found]


def _write_sqlite(scores: pl.LazyFrame, path: Path, table: str) -> None:
    scores = scores.cast({pl.selectors.temporal(): pl.String})
    schema = scores.collect_schema()
    types = {pl.String: "TEXT", pl.Float64: "REAL"}
    columns = ", ".join(f"{quoted(name)} {types.get(type(dtype), 'INTEGER')}" for name, dtype in schema.items())
    with sqlite(path, "rwc") as connection:
        connection.execute("BEGIN IMMEDIATE")
        _check_sqlite(connection, table)
        connection.execute(f"DROP TABLE IF EXISTS {quoted(table)}")
        connection.execute(f"CREATE TABLE {quoted(table)} (/* {MARK} */ {columns})")
        for batch in _batches(scores):
            connection.executemany(f"INSERT INTO {quoted(table)} VALUES ({', '.join('?' * len(schema))})", batch.rows())
        connection.execute("COMMIT")


def _check_sqlite(connection: Connection, table: str) -> None:
    found = connection.execute("SELECT sql FROM sqlite_master WHERE name = ? COLLATE NOCASE", [table]).fetchone()
    if found and MARK not in found[0]:
        raise _not_ours(table)


def _sqlite_path(url: str) -> Path:
    if not url.startswith(SQLITE):
        raise InputError(f"--write-to takes a postgresql:// or sqlite:/// URL, not {without_password(url)}.")
    return Path(url.removeprefix(SQLITE))


def _batches(scores: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    return scores.collect_batches(chunk_size=ROWS_A_WRITE)


def _qualified(table: str) -> str:
    return ".".join(map(quoted, table.rsplit(".", 1)))


def _not_ours(table: str) -> InputError:
    return InputError(f"The table {table!r} exists, and churncast did not write it. Give another --write-table.")
