"""Reading from and writing to SQLite and a real PostgreSQL server."""

import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from datetime import date
from pathlib import Path
from urllib.parse import quote

import polars as pl
import pytest
from support import random_log, require

from churncast.core.days import to_day
from churncast.core.errors import InputError
from churncast.options import Options
from churncast.read.database import postgres, without_password
from churncast.read.log import read_log
from churncast.store.database import check_target, write_scores

PASSWORD = "hunter@two/3"
SCORES = pl.DataFrame(
    {
        "customer_id": ["008", "x'); --"],
        "churn_probability": [0.25, None],
        "last_seen": date(2024, 3, 1),
        "curve": [[1], [2]],
    }
).with_columns(status=pl.lit("active", pl.Enum(["active"])))


@pytest.fixture(scope="module")
def server():
    """The address of a server of our own. PostgreSQL does not run as root."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    require(found, "the PostgreSQL server")
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(found).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        run("initdb", "-U", "analyst", "-A", "password", "--pwfile=password", "-E", "UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "start", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F")
        yield f"127.0.0.1:{port}/postgres"
        run("pg_ctl", "stop", "-w", "-m", "immediate")


@pytest.fixture
def url(server):
    return f"postgresql://analyst:{quote(PASSWORD, safe='')}@{server}"


@pytest.fixture(params=["postgres", "sqlite"])
def database(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/shop.db"
    url = request.getfixturevalue("url")
    sql(url, "DROP TABLE IF EXISTS scores CASCADE")
    return url


def sql(url, statement):
    with postgres(url) if url.startswith("post") else closing(sqlite3.connect(url[10:])) as connection:
        with closing(connection.cursor()) as cursor:
            cursor.execute(statement)
            rows = cursor.fetchall() if statement.startswith("SELECT") else None
        connection.commit()
    return rows


def test_postgres_types_are_read_as_in_an_export(url):
    query = """SELECT 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid AS "Customer ID", 12.50::numeric AS total,
        '2024-03-01 23:30'::timestamp AS created_at -- one row
        ;"""
    records, reading = read_log(url, Options(query=query), None)
    assert records.ids.text.to_list() == ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"]
    assert (records.log.visits.day.tolist(), records.log.visits.amount.tolist()) == ([to_day("2024-03-01")], [12.5])
    assert "hunter" not in repr(reading)


def test_reading_changes_nothing(url):
    sql(url, "CREATE SEQUENCE counter")
    with pytest.raises(InputError, match="read-only"):
        read_log(url, Options(query="SELECT nextval('counter')"), None)


def test_a_forecast_goes_from_table_to_table_and_keeps_no_password(server, url, tmp_path):
    write_scores(random_log(40).rename({"id": "customer_id"}), url, "orders")
    bare = f"postgresql://analyst@{server}"
    command = [Path(sys.executable).with_name("churncast"), "forecast", url, "--query", "SELECT * FROM orders"]
    command += ["--model", "recency", "--out", tmp_path, "--write-to", bare, "--write-table", "risk"]
    done = subprocess.run(command, env=os.environ | {"PGPASSWORD": PASSWORD}, capture_output=True)
    assert done.returncode == 0, done.stderr
    scores = pl.read_parquet(tmp_path / "scores.parquet")["customer_id", "churn_probability"]
    assert sorted(sql(url, "SELECT customer_id, churn_probability FROM risk")) == sorted(scores.rows())
    written = [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]
    assert not any(b"hunter" in content for content in [done.stdout, done.stderr, *written])


@pytest.mark.parametrize(
    ("template", "query", "message"),
    [
        ("postgresql://analyst:hunter-wrong@{}", "SELECT 1", "authentication failed"),
        ("postgresql://analyst:hunter@two/3@{}", "SELECT * FROM nowhere", "nowhere"),
        ("postgresql://{}?user=analyst&password=hunter%zz", "SELECT 1", "percent"),
        ("postgresql://analyst:hunter@{}", None, "--query"),
        ("mysql://analyst:hunter@{}", "SELECT 1", "only postgresql://"),
    ],
)
def test_errors_never_show_the_password(server, template, query, message):
    with pytest.raises(InputError, match=message) as refusal:
        read_log(template.format(server), Options(query=query), None)
    assert "hunter" not in str(refusal.value)


@pytest.mark.parametrize(
    "source",
    [
        "postgresql://me:hunter?x=1@db/shop",
        "postgresql://me:a@hunter=&@db/shop?sslmode=require",
        "postgresql://db:5432/shop?user=me@corp&password=hunter",
        "postgresql://db:5432/shop?password=a@hunter",
        "host=db password=hunter",
        "postgresql:/me:hunter@db/shop",
    ],
)
def test_a_name_never_holds_the_password(source):
    assert "hunter" not in without_password(source)
    assert "db" in without_password(source)


def test_scores_replace_earlier_scores(database):
    write_scores(SCORES.head(1).drop("status"), database, "scores")
    write_scores(SCORES.reverse(), database, "scores")
    sql(
        database,
        "CREATE VIEW risky AS SELECT customer_id, churn_probability, CAST(last_seen AS TEXT), status FROM scores",
    )
    write_scores(SCORES.lazy(), database, "scores")
    expected = [("008", 0.25, "2024-03-01", "active"), ("x'); --", None, "2024-03-01", "active")]
    assert sql(database, "SELECT * FROM risky ORDER BY 1") == expected


def test_someone_elses_table_is_left_alone(database):
    sql(database, "CREATE TABLE scores AS SELECT 'kept' AS customer_id, 1 AS churn_probability")
    with pytest.raises(InputError, match="did not write it"):
        check_target(database, "scores")
    with pytest.raises(InputError, match="did not write it"):
        write_scores(SCORES, database, "scores")
    assert sql(database, "SELECT * FROM scores") == [("kept", 1)]


KILLED_HALFWAY = """
import os, signal, sys
import polars as pl
from churncast.store import database

def halfway(scores):
    yield scores.collect()
    os.kill(os.getpid(), signal.SIGKILL)

database._batches = halfway
database.write_scores(pl.DataFrame({"customer_id": ["new"] * 50_000}), sys.argv[1], "scores")
"""


def test_a_kill_while_writing_leaves_the_earlier_scores(database):
    write_scores(pl.DataFrame({"customer_id": ["old"]}), database, "scores")
    assert subprocess.run([sys.executable, "-c", KILLED_HALFWAY, database]).returncode == -9
    assert sql(database, "SELECT * FROM scores") == [("old",)]


def test_a_sqlite_file_with_several_tables_needs_a_query(tmp_path):
    url = f"sqlite:///{tmp_path}/shop.db"
    sql(url, "CREATE TABLE orders AS SELECT 7 AS customer, '2024-03-01' AS date")
    sql(url, "CREATE TABLE shops (name)")
    with pytest.raises(InputError, match=r"'orders', 'shops'.*--query"):
        read_log(url, Options(), None)
    assert read_log(url, Options(query="SELECT * FROM orders"), None)[0].ids.text.to_list() == ["7"]
