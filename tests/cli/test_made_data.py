"""The commands that need no data of the user's, and the others on made data."""

import re
import shlex
from pathlib import Path

import polars as pl
import pytest
from policy_data import customer_table
from typer.testing import CliRunner

from churncast.cli import terminal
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


@pytest.mark.parametrize(
    ("blanks", "printed", "headline"),
    [(0, "All 300 labels are known", "who stayed look like"), (40, "Of 40 customers with a blank", "of 40 unlabelled")],
)
def test_a_table_forecasts_only_its_blanks_and_fits_80_columns(run, monkeypatch, blanks, printed, headline):
    monkeypatch.setattr(terminal.console, "_width", 80)
    table = customer_table(300)[0].with_columns(pl.when(pl.int_range(pl.len()) >= blanks).then("churn"))
    table.with_columns(plan=pl.col("plan") + "-contract").write_csv("table.csv")
    output = run("forecast table.csv --label churn --model logistic --by plan")
    segments = output.partition("Churn by plan")[2].partition("Most at risk")[0]
    assert "long-contract" in segments and max(map(len, segments.splitlines())) <= 80
    assert "labelled customers: mean of 5 folds" in output and "--amount would rank" in output
    assert printed in output and headline in Path("churncast-out/report.html").read_text()
    expected = pl.read_parquet("churncast-out/scores.parquet").filter(pl.col("label").is_null())["churn_probability"]
    assert re.findall(r"(\d+) are expected", output) == [f"{expected.sum():.0f}"] * bool(blanks)
