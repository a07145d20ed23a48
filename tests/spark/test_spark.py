"""Real Spark, bound to loopback."""

import shutil
import sys
from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pyspark.sql import DataFrame, SparkSession
from support import random_log, require
from typer.testing import CliRunner

import churncast
from churncast.api import job as opening
from churncast.cli.app import build_app
from churncast.run import buckets_read, job
from churncast.run.buckets_split import bucket_bits, bucket_of
from churncast.run.summary.customers import Customers
from churncast.simulate.insurer import insurer
from churncast.spark import buckets, read, table
from churncast.spark.parcels import unpack
from churncast.spark.session import LOOPBACK, SETTINGS

pytestmark = [pytest.mark.xdist_group("spark"), pytest.mark.filterwarnings("ignore:PySpark does not yet")]
COLUMNS = {"id": "id", "time": "day"}


@pytest.fixture(scope="module", autouse=True)
def small_buckets_on_loopback():
    require(shutil.which("java"), "Java, for Spark")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")  # quicker for a short run
        patch.setattr(read, "ROWS_A_BUCKET", 1000)
        yield


@pytest.fixture(scope="module")
def log():
    """With rows without an id, a formula, ties, and nothing recent in the first of its four buckets."""
    log = random_log(500)
    log = log.filter((pl.col("day") < date(2022, 4, 1)) | (bucket_of(log["id"], 2) > 0))
    odd = pl.DataFrame({"id": [None, *(f"=tie{k}" for k in range(20))], "amount": 9.0, "channel": "web"})
    log = pl.concat([log, odd.with_columns(day=date(2022, 2, 1))], how="diagonal")
    assert bucket_bits(len(log), 1000) == 2
    return log


@pytest.fixture(scope="module")
def fitted(log):
    return churncast.forecast(log, horizon=30, model="mbg-nbd", **COLUMNS)


def collected(frame, like):
    assert isinstance(frame, DataFrame)
    return pl.DataFrame(frame.toArrow()).cast(like.schema)


class TestOnOneSession:
    @pytest.fixture(scope="class")
    @classmethod
    def spark(cls):
        settings = SETTINGS | LOOPBACK | {"spark.sql.shuffle.partitions": "2", "spark.default.parallelism": "2"}
        session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
        session.sparkContext.setLogLevel("OFF")
        yield session
        session.stop()

    def test_a_saved_model_scores_alike_with_empty_partitions(self, spark, log, fitted, tmp_path):
        fitted.save(tmp_path, report=False)
        frame = spark.createDataFrame(log.to_arrow())
        result = churncast.score(frame.repartition(5, "channel"), tmp_path)  # which leaves some empty
        assert_frame_equal(collected(result.scores, fitted.scores), fitted.scores, check_exact=True)
        assert result.expected_churners == pytest.approx(fitted.expected_churners)
        assert result.run.job.reading.skipped == {"without an id": 1}
        assert_frame_equal(collected(result.curve([7]), fitted.curve([7])), fitted.curve([7]))

    def test_the_default_model_scores_alike_to_the_rounding_of_its_matrices(self, spark, log):
        local = churncast.forecast(log, horizon=30, settings={"networks": 1, "examples": 5000}, **COLUMNS)
        scores = churncast.score(spark.createDataFrame(log.to_arrow()).coalesce(1), local).scores
        ours, theirs = (
            each.select("customer_id", "churn_probability", "status", "^survival_.*$").sort("customer_id")
            for each in (collected(scores, local.scores), local.scores)
        )
        assert_frame_equal(ours, theirs, abs_tol=1e-5)

    def test_a_forecast_fits_on_a_sample_and_collects_no_more(self, spark, log, monkeypatch):
        for module in (job, opening, buckets_read):
            monkeypatch.setattr(module, "SAMPLE_CUSTOMERS", 100)
        monkeypatch.setattr(table, "SAMPLE_ROWS", 200)
        monkeypatch.setattr(buckets, "TOP_ROWS", 10)
        local = churncast.forecast(log, model="mbg-nbd", **COLUMNS)
        frame, fetched = spark.createDataFrame(log.to_arrow()), []
        real = type(frame).toArrow

        def to_arrow(self):
            rows = real(self)
            parts = unpack(rows).values() if "bucket" in rows.schema.names else [{"rows": pl.DataFrame(rows)}]
            fetched.extend(each for part in parts for each in part.values())
            return rows

        with monkeypatch.context() as patch:
            patch.setattr(type(frame), "toArrow", to_arrow)
            result = churncast.forecast(frame, model="mbg-nbd", **COLUMNS)
        assert 200 < sum(len(each) for each in fetched if "id" in each.columns) < len(log) / 2
        assert sum(len(each) for each in fetched if "customer_id" in each.columns) == 10
        assert_frame_equal(collected(result.scores, local.scores), local.scores, check_exact=True)

    def test_renewals_with_a_log_and_attributes(self, spark, tmp_path, monkeypatch):
        monkeypatch.setattr(read, "ROWS_A_BUCKET", 10**6)
        made = insurer(150, 0)
        options = {"cover_start": "cover_start", "cover_end": "cover_end", "as_of": made.as_of, "model": "logistic"}
        options["customers"] = made.table.select("customer_id", first=pl.col("cover_start").min().over("customer_id"))
        local = churncast.forecast(made.table, activity=made.activity, **options)
        made.activity.write_parquet(tmp_path / "activity.parquet")
        frame = spark.createDataFrame(made.table.to_arrow())
        result = churncast.forecast(frame, activity=tmp_path / "activity.parquet", **options)
        assert_frame_equal(collected(result.scores, local.scores), local.scores, check_exact=True)
        assert local.scores["customer_id"][0] in (result.save(tmp_path / "out") / "report.html").read_text()
        ours, theirs = (Customers.of(each.run) for each in (result, local))
        assert_frame_equal(ours.events, theirs.events)
        assert_frame_equal(ours.terms, theirs.terms)

    def test_an_executors_refusal_is_plain(self, spark, log, fitted):
        wrong = log.with_columns(pl.col("day").cast(pl.String).replace("2022-02-01", "soon"))
        with pytest.raises(churncast.InputError, match=r"^[^\n]*'soon' in 'day'[^\n]*--skip-bad-rows[^\n]*$"):
            churncast.score(spark.createDataFrame(wrong.to_arrow()), fitted)


def test_the_command_on_separate_executors(log, fitted, tmp_path):
    local = fitted.save(tmp_path / "local", report=False)
    log.write_parquet(tmp_path / "log.parquet")
    command = ["score", tmp_path / "log.parquet", "--from", local, "--spark", "local-cluster[2,1,1024]"]
    command += ["--out", tmp_path / "out", "--history", tmp_path / "history"]
    assert CliRunner().invoke(build_app(), list(map(str, command)), catch_exceptions=False).exit_code == 0
    assert_frame_equal(pl.read_parquet(tmp_path / "out" / "scores.parquet"), fitted.scores, check_exact=True)
    assert (tmp_path / "out" / "scores.csv").read_bytes() == (local / "scores.csv").read_bytes()
    assert len(pl.read_parquet(tmp_path / "history" / "*.parquet")) == len(fitted.scores)
    assert not list(tmp_path.glob("*/parts"))
