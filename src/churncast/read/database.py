"""PostgreSQL and SQLite. Every value is fetched as text, so a query reads exactly as its CSV export would."""

from __future__ import annotations

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import polars as pl

from churncast.core.errors import InputError
from churncast.read.cells import listed
from churncast.read.table import ROWS_A_BATCH, Part

POSTGRES = ("postgresql://", "postgres://")
SQLITE = "sqlite:///"
URL = re.compile(r"[\w+:]+://")
SETTINGS = r"\?(?:user|password|host|port|dbname|ssl\w*|options|application_name|connect_timeout)="
# The password runs to the last @ before the settings, since people paste it without escaping its marks.
LOGIN = re.compile(rf"(?P<user>[\w+:]+:/+[^:/]*):(?P<password>(?:(?!{SETTINGS}).)*)@(?P<rest>.*)", re.DOTALL)


def without_password(source: str) -> str:
    """A path or URL fit to show and to save."""
    if login := LOGIN.match(source):
        source = f"{login['user']}@{login['rest']}"
    return source.partition("?")[0] if URL.match(source) else re.sub(r"(?is)\b(password|pwd)\s*=.*", "…", source)


def quoted(name: str) -> str:
    """A name as SQL takes it, whatever it holds."""
    return '"' + name.replace('"', '""') + '"'


@contextmanager
def postgres(url: str) -> Iterator[Any]:
    """A connection inside a transaction, which is rolled back unless it is committed. Errors become refusals."""
    from adbc_driver_postgresql import dbapi

    login = LOGIN.match(url)
    password = unquote(login["password"]) if login else ""
    secrets = [password, os.environ.get("PGPASSWORD", ""), *re.findall(r"password=([^&]*)", url)]
    if login:  # an @ or a / in it would make the driver take a piece of it for the host
        url = f"{login['user']}:{quote(password, safe='')}@{login['rest']}"
    try:
        with dbapi.connect(url) as connection:
            yield connection
    except (dbapi.Error, OSError) as error:
        cause = " ".join(str(error).replace(url, without_password(url)).split())
        for secret in filter(None, secrets):
            cause = cause.replace(secret, "…").replace(unquote(secret), "…")
        raise InputError(f"The database {without_password(url)} said: {cause}") from None


@contextmanager
def sqlite(path: Path, mode: str) -> Iterator[sqlite3.Connection]:
    """A connection that starts no transaction by itself. Errors become refusals."""
    try:
        uri = f"{path.resolve().as_uri()}?mode={mode}"
        with closing(sqlite3.connect(uri, uri=True, isolation_level=None)) as connection:
            yield connection
    except sqlite3.Error as error:
        raise InputError(f"The database {path} said: {error}") from None


def postgres_part(url: str, query: str | None) -> Part:
    name = without_password(url)
    if not query:
        raise InputError(f'Say what to read from {name}, as in --query "SELECT * FROM orders".')
    with postgres(url) as connection, connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION READ ONLY")
        cursor.execute("SET DateStyle = ISO")
        _select_text(cursor, query)
        return Part.of(name, pl.DataFrame(cursor.fetch_arrow_table()))


def sqlite_part(path: Path, query: str | None) -> Part:
    with sqlite(path, "ro") as connection:
        cursor = connection.cursor()
        if not query:
            found = cursor.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
            if len(tables := [name for (name,) in found]) != 1:
                raise InputError(f'{path} has the tables {listed(tables)}. Choose with --query "SELECT * FROM ...".')
            query = f"SELECT * FROM {quoted(tables[0])}"
        schema = dict.fromkeys(_select_text(cursor, query), pl.String)
        frames = [pl.DataFrame(schema=schema)]
        while rows := cursor.fetchmany(ROWS_A_BATCH):
            frames.append(pl.DataFrame(rows, schema, orient="row"))
    return Part.of(str(path), pl.concat(frames))


def _select_text(cursor: Any, query: str) -> list[str]:
    """Run a query with each of its columns cast to text, and return their names."""
    rows = f"({query.strip().rstrip(';')}\n) AS input"
    cursor.execute(f"SELECT * FROM {rows} LIMIT 0")
    names = [column[0] for column in cursor.description]
    cursor.fetchall()
    cursor.execute(f"SELECT {', '.join(f'CAST({name} AS TEXT) AS {name}' for name in map(quoted, names))} FROM {rows}")
    return names
