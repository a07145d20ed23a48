import tempfile
from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import random_log

import churncast
from churncast.api import job
from churncast.options import Options
from churncast.run import buckets, buckets_disk
from churncast.run.buckets_disk import DiskBuckets
from churncast.simulate.insurer import insurer

COLUMNS = {"id": "id", "time": "day"}


@pytest.fixture(scope="module")
def log():
    """With refunds, rows without an id, a rare channel, and customers whose scores tie."""
    log = random_log(600)
    odd = pl.DataFrame({"id": [None, "refunded", "rare"], "amount": [1.0, -4.0, 2.0], "channel": ["web", "web", "fax"]})
    ties = pl.DataFrame({"id": [f"=tie{k}" for k in range(100)], "amount": 9.0, "channel": "web"})
    return pl.concat([log, pl.concat([odd, ties]).with_columns(day=date(2022, 8, 20))], how="diagonal")


@pytest.fixture
def on_disk(log, tmp_path, monkeypatch):
    """The log as Parquet, with limits that send it to the disk."""
    monkeypatch.setattr(job, "ROWS_IN_MEMORY", 100)
    monkeypatch.setattr(buckets_disk, "ROWS_A_BUCKET", 500)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    log.write_parquet(tmp_path / "log.parquet")
    return tmp_path / "log.parquet"


def forecast(source, **options):
    return churncast.forecast(source, model="mbg-nbd", **COLUMNS, **options)


def test_the_size_of_a_bucket_changes_nothing(log, monkeypatch):
    whole = forecast(log)
    monkeypatch.setattr(buckets, "CUSTOMERS_A_BUCKET", 50)
    assert_frame_equal(forecast(log).scores, whole.scores, check_exact=True)


def test_the_disk_gives_the_files_that_memory_gives(log, on_disk, tmp_path):
    ours, theirs = (forecast(source, as_of="2022-08-25") for source in (on_disk, log))
    assert isinstance(ours.run.job.buckets, DiskBuckets)
    assert_frame_equal(ours.scores.collect(), theirs.scores, check_exact=True)
    assert_frame_equal(ours.curve([7]).collect(), theirs.curve([7]))
    assert ours.expected_churners == pytest.approx(theirs.expected_churners)
    assert ours.run.job.reading.skipped == theirs.run.job.reading.skipped == {"without an id": 1}
    saved = ours.save(tmp_path / "disk"), theirs.save(tmp_path / "memory")
    for name in ("scores.csv", "model/model.json"):
        assert (saved[0] / name).read_bytes() == (saved[1] / name).read_bytes()
    pages = [(out / "report.html").read_text() for out in saved]
    assert pages[0].replace(str(on_disk), "the table").replace(on_disk.name, "the table").split() == pages[1].split()
    assert_frame_equal(pl.read_parquet(saved[0] / "scores.parquet"), theirs.scores)


def test_most_buckets_may_be_empty(log, on_disk, monkeypatch):
    fitted, few = forecast(log), log.filter(pl.col("id").is_in(["c1", "c2", "refunded"]))
    few.write_parquet(on_disk)
    monkeypatch.setattr(job, "ROWS_IN_MEMORY", 0)
    monkeypatch.setattr(buckets_disk, "ROWS_A_BUCKET", 1)
    ours, theirs = (churncast.score(source, fitted, as_of=few["day"].max()).scores for source in (on_disk, few))
    assert_frame_equal(ours.collect(), theirs)


def test_samples_and_look_ups_match_those_in_memory(log, on_disk):
    disk, memory = (job.open_buckets(source, Options(**COLUMNS), None)[0] for source in (on_disk, log))
    ids = pl.Series(["c7", "rare", "nobody", "c400"])
    pairs = [(disk.sample(size), memory.sample(size)) for size in (0, 1, 2, 3, 90, 50, 9999)]
    for ours, theirs in [*pairs, (disk.find(ids), memory.find(ids))]:
        assert ours.ids.text.to_list() == theirs.ids.text.to_list()
        assert np.array_equal(ours.log.visits.day, theirs.log.visits.day)
    assert sorted(disk.find(ids).ids.text) == ["c400", "c7", "rare"]


def test_a_stray_date_is_refused_or_left_out(log, on_disk):
    pl.concat([log, log[:1].with_columns(day=date(2029, 1, 1))]).write_parquet(on_disk)
    with pytest.raises(churncast.InputError, match="2029-01-01"):
        forecast(on_disk)
    result = forecast(on_disk, skip_bad_rows=True)
    assert len(result.run.job.reading.bad_rows) == 1
    assert_frame_equal(result.scores.collect(), forecast(log).scores)


def test_a_temporary_folder_that_takes_no_files_is_refused(on_disk, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(on_disk))
    with pytest.raises(churncast.InputError, match="TMPDIR"):
        forecast(on_disk)


def test_renewals_with_a_log_and_attributes_match_those_in_memory(on_disk, tmp_path):
    made = insurer(200, 0)
    terms = made.table.with_columns(
        policy=pl.col("customer_id").cast(pl.String), customer_id=pl.col("customer_id").hash() % 150
    )
    activity = made.activity.with_columns(pl.col("customer_id").hash() % 150).filter(pl.col("channel") == "payment")
    people = pl.DataFrame({"customer_id": range(140), "town": ["Ayr", "Ely"] * 70})
    options = {"cover_start": "cover_start", "cover_end": "cover_end", "policy": "policy", "as_of": made.as_of}
    options |= {"activity": activity, "customers": people, "model": "logistic"}
    terms.write_parquet(on_disk)
    ours, theirs = (churncast.forecast(source, **options) for source in (on_disk, terms))
    assert_frame_equal(ours.scores.collect(), theirs.scores, check_exact=True)
    assert ours.run.job.reading.rows == len(terms)
    saved = ours.save(tmp_path / "disk", report=False), theirs.save(tmp_path / "memory", report=False)
    assert_frame_equal(*(pl.read_csv(out / "customers.csv") for out in saved))
    strangers = people[:1].with_columns(customer_id=999)
    for wrong, message in [({"as_of": "2027-06-01"}, "long before"), ({"customers": strangers}, "No id")]:
        with pytest.raises(churncast.InputError, match=message):
            churncast.forecast(on_disk, **options | {"activity": None} | wrong)


def test_a_sample_of_a_table_takes_the_labelled_rows_first():
    table = pl.DataFrame({"customer_id": range(100), "age": 30, "left": [1, 0, None, None, None] * 20})
    opened = job.open_buckets(table, Options(label="left"), None)[0]
    assert [np.isnan(opened.sample(size).labels.churned).sum() for size in (10, 40, 50)] == [0, 0, 10]


def test_rows_without_an_id_are_found_by_their_number():
    table = pl.DataFrame({"age": range(30, 40), "left": [1, 0] * 5})
    found = job.open_buckets(table, Options(label="left"), None)[0].find(pl.Series(["7", "2", "99"]))
    assert dict(zip(found.ids.text, found.attributes.table["age"], strict=True)) == {"2": 31, "7": 36}
