import polars as pl
import pytest

import churncast
from churncast.api.make_data import BATCH
from churncast.api.simulate import simulate
from churncast.core.errors import InputError


def test_the_activity_and_the_truth_lie_beside_the_table(tmp_path):
    made = churncast.make_data("insurer", 20)
    files = simulate("insurer", 20, tmp_path / "new" / "terms.csv", truth=True).files
    assert {path.name for path in (tmp_path / "new").iterdir()} == {
        "terms.csv",
        "terms-activity.csv",
        "terms-truth.csv",
    }
    for part, path in files.items():
        assert pl.read_csv(path, schema=getattr(made, part).schema).equals(getattr(made, part))


@pytest.mark.parametrize(("name", "read"), [("log.csv", pl.read_csv), ("log.parquet", pl.read_parquet)])
def test_batches_join_into_one_file_of_distinct_customers(tmp_path, name, read):
    written = simulate("paper", 2 * BATCH + 7, tmp_path / name)
    log = read(tmp_path / name)
    purchases = log.group_by("customer_id").len().sort(pl.col("customer_id").str.slice(1).cast(int))["len"]
    assert (len(log), len(purchases)) == (written.rows["table"], 2 * BATCH + 7)
    assert not purchases[:BATCH].equals(purchases[BATCH : 2 * BATCH])
    assert churncast.make_data("paper", 2 * BATCH + 7).table["customer_id"].equals(log["customer_id"])


@pytest.mark.parametrize("name", ["log.parquet", "log-truth.parquet"])
def test_a_file_is_replaced_only_on_request(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        simulate("paper", 20, tmp_path / "log.parquet", truth=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    simulate("paper", 20, tmp_path / "log.parquet", truth=True, overwrite=True)
    assert pl.read_parquet(tmp_path / name)["customer_id"].n_unique() == 20


@pytest.mark.parametrize(
    ("kind", "customers", "name", "remedy"),
    [
        ("bank", 5, "a.csv", "--kind"),
        ("shop", 0, "a.csv", "--customers"),
        ("shop", 10**12, "a.csv", "--customers"),
        ("shop", 5, "a.xlsx", ".parquet"),
    ],
)
def test_bad_requests_write_nothing(tmp_path, kind, customers, name, remedy):
    with pytest.raises(InputError, match=remedy):
        simulate(kind, customers, tmp_path / name)
    assert not list(tmp_path.iterdir())
