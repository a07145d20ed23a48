"""The commands that need no data of the user's, and `compare` on what they make."""

import shlex

import polars as pl
import pytest
from typer.testing import CliRunner

from churncast.cli.app import build_app


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line):
        result = CliRunner().invoke(build_app(), shlex.split(line), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def test_the_demo_scores_a_made_shop(run):
    assert "Self-check" in run("demo --customers 200 --no-report")
    assert len(pl.read_csv("churncast-demo/scores.csv")) == 200


def test_the_command_that_simulate_suggests_runs(run):
    suggested = run("simulate --kind insurer --customers 300 --out 'my terms.csv'").splitlines()[-1]
    run(suggested.removeprefix("churncast") + " --model logistic --no-report")
    assert len(pl.read_csv("churncast-out/scores.csv")) == 300


def test_compare_prints_and_writes_the_leaderboard(run):
    run("simulate --customers 300 --out shop.parquet")
    printed = run("compare shop.parquet --models recency,mbg-nbd --horizon 45 --value 50 --no-report")
    board = pl.read_csv("churncast-out/leaderboard.csv")
    assert board.columns[0] == "model"
    assert "active customers" in printed
    assert f"{board['log_loss'][0]:.3f} ±{board['log_loss_sd'][0]:.3f}" in printed
