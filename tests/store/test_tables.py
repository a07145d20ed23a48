import csv

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from churncast.core.errors import InputError
from churncast.store.output import publish
from churncast.store.tables import write_csv, write_scores


def cells(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical, "enum"])
@pytest.mark.parametrize("lazy", [False, True])
def test_formulas_are_escaped_and_numbers_are_not(tmp_path, kind, lazy):
    text = ["=1+1", "+x", "-2+3", "@SUM(A1)", "\tx", " =1", "-5", "a=b", "008"]
    frame = pl.DataFrame({"=id": pl.Series(text, dtype=pl.Enum(text) if kind == "enum" else kind), "n": -1})
    write_csv(frame.lazy() if lazy else frame, tmp_path / "t.csv")
    expected = [*("'" + each for each in text[:6]), *text[6:]]
    assert cells(tmp_path / "t.csv") == [["'=id", "n"], *([each, "-1"] for each in expected)]


@given(st.lists(st.text('=+-@ \t\r\n",a1é', min_size=1), max_size=8))
def test_any_id_is_exact_in_parquet_and_inert_in_csv(tmp_path_factory, ids):
    folder = tmp_path_factory.mktemp("scores")
    scores = pl.DataFrame({"customer_id": pl.Series(ids, dtype=pl.String)}).with_columns(p=0.5, survival_3=0.9)
    write_scores(scores, folder)
    assert pl.read_parquet(folder / "scores.parquet").equals(scores)
    header, *rows = cells(folder / "scores.csv")
    assert header == ["customer_id", "p"]
    assert [row[0].removeprefix("'") for row in rows] == ids
    assert all(row[0][1:].isdigit() for row in rows if row[0].lstrip().startswith(tuple("=+-@")))


@pytest.mark.parametrize("name", ["scores.csv", "scores.parquet"])
def test_a_full_disk_is_refused_and_keeps_the_earlier_scores(tmp_path, name):
    with publish(tmp_path) as folder:
        write_scores(pl.DataFrame({"customer_id": ["old"]}), folder)
    with pytest.raises(InputError, match="No space left"), publish(tmp_path) as folder:
        (folder / name).symlink_to("/dev/full")
        write_scores(pl.DataFrame({"customer_id": ["new"]}), folder)
    assert cells(tmp_path / "scores.csv") == [["customer_id"], ["old"]]
    assert pl.read_parquet(tmp_path / "scores.parquet").item() == "old"
