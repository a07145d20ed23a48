"""`forecast`, `models` and `demo` as a user runs them."""

import os
import re
import shlex
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from io import StringIO
from types import SimpleNamespace

import polars as pl
import pytest
from support import public_data, random_log, tidy_log

import churncast
from churncast.cli import main, terminal
from churncast.models.registry import MODELS

NAMES = {"id": "Customer ID", "day": "Order Date", "amount": "Total", "channel": "Channel"}
ODD_ROWS = [("00008", 230, 9.0, "web"), ("8", 100, 9.0, "web"), (None, 5, 1.0, "web"), (None, 6, 1.0, "web")]
ORDERS = random_log().vstack(tidy_log(ODD_ROWS)).rename(NAMES)
COLUMNS = ["customer_id", "churn_probability", "status", "last_seen", "median_days_to_next", "value_at_risk"]
COLUMNS += ["reason_1", "reason_2", "reason_3"]


def run(line, folder):
    """The command's own entry point, without the cost of a new process. An uncaught error fails the test."""
    out, errors = StringIO(), StringIO()
    with chdir(folder), redirect_stdout(out), redirect_stderr(errors), pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["churncast", *shlex.split(line)])
        patch.setattr(terminal.console, "_width", 200)
        with pytest.raises(SystemExit) as stop:
            main()
    return SimpleNamespace(status=stop.value.code, shown=out.getvalue(), errors=errors.getvalue(), folder=folder)


def figures(shown, model):
    """The numbers in a model's row of the self-check."""
    row = re.search(rf"^ *{model} +(\d.*)$", shown, re.MULTILINE)[1]
    return [float(cell.rstrip("%×")) for cell in row.split()]


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forecast")
    ORDERS.write_csv(folder / "orders.csv")
    ran = run("forecast orders.csv --horizon 30", folder)
    assert ran.status == 0, ran.errors
    return ran


@pytest.fixture(scope="module")
def scores(ran):
    return pl.read_csv(ran.folder / "churncast-out" / "scores.csv", try_parse_dates=True)


def test_the_terminal_shows_progress_what_was_read_and_what_churn_means(ran):
    assert "Reading" in ran.errors and "Scoring" in ran.errors
    assert re.search(rf"Read {len(ORDERS):,} rows from .*orders.csv", ran.shown)
    assert all(f"= {name}" in ran.shown for name in NAMES.values())
    assert re.search("Skipped 2 rows .* id", ran.shown)
    assert "as of 2022-08-29" in ran.shown
    assert "no activity for 30 days" in ran.shown


def test_the_terminal_shows_the_self_check_beside_the_recency_rule(ran):
    assert "Self-check on active customers" in ran.shown
    assert re.search("log loss +AUC +top-decile lift +forecast churn +actual churn", ran.shown)
    means = churncast.forecast(ORDERS, horizon=30, model="recency").backtest.select(pl.col(pl.Float64).mean()).row(0)
    simple, ours = figures(ran.shown, "recency"), figures(ran.shown, "auto")
    assert simple[:3] == pytest.approx(means[:3], abs=0.001)
    assert simple[3:] == pytest.approx([100 * rate for rate in means[3:]], abs=0.1)
    assert ours[:4] != simple[:4] and ours[4] == simple[4]


def test_the_terminal_agrees_with_the_scores_on_how_many_and_who(ran, scores):
    active = scores.filter(status="active")
    assert (
        f"{len(active)} active customers ({len(scores)} in all), {active['churn_probability'].sum():.0f} " in ran.shown
    )
    listed = re.findall(r"^ *(\S+) +(\d+)% ", ran.shown.split("Most at risk")[1], re.MULTILINE)
    assert [who for who, _ in listed[:5]] == active["customer_id"][:5].to_list()
    assert [int(risk) / 100 for _, risk in listed[:5]] == pytest.approx(active["churn_probability"][:5], abs=0.006)


def test_the_files_are_written_and_named(ran):
    for name in "scores.csv", "scores.parquet", "report.html", "model":
        assert (ran.folder / "churncast-out" / name).exists()
        assert f"churncast-out{os.sep}{name}" in ran.shown


def test_scores_have_a_row_for_each_customer_with_their_status(scores):
    assert scores.columns == COLUMNS
    seen = ORDERS.drop_nulls().group_by("Customer ID").agg(pl.col("Order Date").max())
    status = pl.when(pl.col("Order Date") >= pl.date(2022, 7, 30)).then(pl.lit("active")).otherwise(pl.lit("lapsed"))
    expected = seen.with_columns(status=status)
    assert sorted(scores.select("customer_id", "last_seen", "status").rows()) == sorted(expected.rows())
    assert scores["churn_probability"].is_between(0, 1).all(ignore_nulls=False)


def test_the_most_valuable_active_risk_comes_first(scores):
    order = list(zip(scores["status"], -scores["value_at_risk"], strict=True))
    assert order == sorted(order)
    assert order[0][0] == "active" and order[-1][0] == "lapsed"
    assert scores["reason_1"][0]


def test_the_parquet_file_adds_the_curve(ran, scores):
    full = pl.read_parquet(ran.folder / "churncast-out" / "scores.parquet")
    assert full["customer_id"].equals(scores["customer_id"])
    assert full["survival_30"].to_numpy() == pytest.approx(scores["churn_probability"].to_numpy(), abs=1e-4)
    at_risk = full["churn_probability"] * full["value"]
    assert scores["value_at_risk"].to_numpy() == pytest.approx(at_risk.to_numpy(), abs=0.006)
    returns = full["median_days_to_next"].fill_null(1000) <= 30
    assert returns.any() and returns.equals(full["churn_probability"] <= 0.5)


def test_options_name_the_columns_the_date_and_the_folder(tmp_path):
    ORDERS.rename(dict(zip(NAMES.values(), "abcd", strict=True))).write_parquet(tmp_path / "log.parquet")
    columns = "--id a --time b --amount c --channel d"
    ran = run(f"forecast log.parquet {columns} --as-of 2022-07-01 --model mbg-nbd --out there --no-report", tmp_path)
    expected = churncast.forecast(ORDERS, as_of="2022-07-01", model="mbg-nbd").scores
    assert pl.read_parquet(tmp_path / "there" / "scores.parquet").equals(expected)
    assert re.search(r"The horizon is \d+ days, since", ran.shown)
    assert "report.html" not in ran.shown and not (tmp_path / "there" / "report.html").exists()


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (None, "", r"no file .*orders\.csv|orders\.csv.* not exist"),
        (ORDERS.drop("Order Date").write_csv(), "", "date.*--time"),
        (ORDERS.write_csv(), "--id Client", "no column .*Client.*Customer ID"),
        (ORDERS.clear().write_csv(), "", "no rows"),
        ("", "", "orders.csv has no rows"),
        (ORDERS.write_csv(), "--horizon 400", "400 days is longer than the .*history.*--horizon"),
    ],
    ids=["missing file", "missing column", "misnamed column", "only a header", "empty file", "long horizon"],
)
def test_bad_input_ends_with_status_2_the_cause_and_no_output(tmp_path, content, options, cause):
    if content is not None:
        (tmp_path / "orders.csv").write_text(content, "utf-8")
    ran = run(f"forecast orders.csv {options}", tmp_path)
    assert ran.status == 2
    assert re.fullmatch(rf"churncast: .*({cause}).*\.", ran.errors.splitlines()[-1])
    assert "Traceback" not in ran.errors and not ran.shown
    assert {path.name for path in tmp_path.iterdir()} <= {"orders.csv"}


def test_a_refusal_reaches_the_shell(tmp_path):
    command = [sys.executable, "-m", "churncast", "forecast", "missing.csv"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 2
    assert "missing.csv" in ran.stderr and "Traceback" not in ran.stderr


@pytest.mark.parametrize("line", ["--help", "forecast --help", "models"])
def test_help_imports_nothing_heavy(line):
    command = [sys.executable, "-X", "importtime", "-m", "churncast", *line.split()]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = set(re.findall(r"\| +(\w+)", ran.stderr))
    assert "typer" in imported and ran.stdout
    assert not imported & {"numpy", "polars", "numba", "jax"}


def test_models_lists_every_model_and_whether_it_has_a_curve(tmp_path):
    shown = run("models", tmp_path).shown
    for each in MODELS:
        row = rf"^ *{each.name} .* {'yes' if each.curve else 'no'} +{re.escape(each.summary)}"
        assert re.search(row, shown, re.MULTILINE), each.name


def test_the_demo_says_that_it_is_made_up_and_writes_a_whole_forecast(tmp_path):
    ran = run("demo --customers 150", tmp_path)
    assert ran.status == 0 and "made up" in ran.shown and "Most at risk" in ran.shown
    assert [path.name for path in tmp_path.iterdir()] == ["churncast-demo"]
    assert pl.read_csv(tmp_path / "churncast-demo" / "scores.csv").columns == COLUMNS
    assert (tmp_path / "churncast-demo" / "report.html").exists()


def test_on_cdnow_the_self_check_beats_the_recency_rule(tmp_path):
    log = public_data("logs/cdnow.parquet")
    ran = run(f"forecast {shlex.quote(str(log))} --horizon 90 --no-report", tmp_path)
    (loss, auc, *_), (rule_loss, rule_auc, *_) = figures(ran.shown, "auto"), figures(ran.shown, "recency")
    assert loss < 0.95 * rule_loss and auc > rule_auc + 0.05
    assert len(pl.read_csv(tmp_path / "churncast-out" / "scores.csv")) == 23_570
