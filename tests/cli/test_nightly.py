import signal
import subprocess
import sys

import polars as pl
import pytest
from typer.testing import CliRunner

from churncast.cli.app import build_app
from churncast.simulate.shop import shop
from churncast.store.model import load_model

# The command, with a limit of 4 kB on files once it starts on the scores. Passing it is a kill, or a failed write.
KILLED_WHILE_WRITING = """
import os, resource, signal, sys
from churncast.cli import main

def limit_files(event, arguments):
    if event == "open" and str(arguments[0]).endswith("scores.csv"):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

signal.signal(signal.SIGXFSZ, getattr(signal, os.environ["ON_LIMIT"]))
sys.addaudithook(limit_files)
main()
"""


def run(*arguments):
    result = CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def contents(out):
    return {path: path.read_bytes() for path in [*out.glob("*.*"), *out.glob("model/*")] if path.is_file()}


@pytest.fixture
def forecast(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shop(1000, 0).table.write_csv("orders.csv")
    command = ["forecast", "orders.csv", "--model", "mbg-nbd", "--horizon", "30", "--no-report"]
    run(*command, "--as-of", "2024-03-01", "--history", "history")
    return command


def test_a_night_after_a_forecast(forecast, tmp_path):
    shown = run("score", "orders.csv", "--from", "churncast-out", "--as-of", "2024-04-01", "--history", "history")
    assert "Scores by mbg-nbd as of 2024-04-01" in shown
    assert "Risk that rose most since 2024-03-01" in shown
    assert "How earlier scores turned out" in shown
    out = tmp_path / "churncast-out"
    assert {"scores.csv", "scores.parquet", "rising.csv", "accuracy.csv", "model"} < {p.name for p in out.iterdir()}
    assert len(pl.read_csv(out / "scores.csv")) == len(pl.read_parquet("history/2024-04-01.parquet"))


@pytest.mark.parametrize(("on_limit", "status"), [("SIG_DFL", -signal.SIGXFSZ), ("SIG_IGN", 2)])
def test_a_run_killed_or_out_of_room_while_it_writes(forecast, tmp_path, monkeypatch, on_limit, status):
    out = tmp_path / "churncast-out"
    before = contents(out)
    monkeypatch.setenv("ON_LIMIT", on_limit)
    stopped = subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, *forecast], capture_output=True, text=True)
    assert stopped.returncode == status
    assert "Traceback" not in stopped.stderr
    assert contents(out) == before
    assert load_model(out / "model").model == "mbg-nbd"
    run(*forecast)
    assert contents(out) != before
    assert not (out / ".churncast" / "work").exists()
