import duckdb
import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from churncast.core.ids import Ids, stable_keys

ALIKE = ["", " ", "8", "08", "8 ", "8\0", "\x008", "é", "e\u0301", "a", "A", "12345678", "123456789", "123456780"]
texts = st.lists(st.sampled_from(ALIKE) | st.text(max_size=20), min_size=1, max_size=40)


def column(values):
    return pl.Series(values, dtype=pl.String)


def numbered(count):
    return Ids.of(column([str(number) for number in range(count)]))[0]


@given(texts)
def test_ids_are_the_distinct_texts_and_each_row_points_to_its_own(values):
    ids, who = Ids.of(column(values))
    counts = duckdb.from_arrow(pl.DataFrame({"id": column(values)}).to_arrow()).aggregate("id, count(*)").fetchall()
    assert sorted(zip(ids.text, np.bincount(who).tolist(), strict=True)) == sorted(counts)
    assert ids.text[who].to_list() == values


@given(texts, texts)
def test_find_gives_the_position_or_minus_one(values, wanted):
    ids = Ids.of(column(values))[0].take(slice(1, None))
    known, wanted = ids.text.to_list(), wanted + values
    assert ids.find(column(wanted)).tolist() == [known.index(text) if text in known else -1 for text in wanted]


@given(texts, texts)
def test_order_and_draws_depend_on_neither_the_rows_nor_other_ids(values, others):
    alone, crowd = Ids.of(column(values))[0], Ids.of(column(others + values[::-1]))[0]
    positions = crowd.find(alone.text)
    assert (np.diff(positions) > 0).all()
    np.testing.assert_array_equal(crowd.uniform(3, "folds")[positions], alone.uniform(3, "folds"))


def test_draws_are_uniform_and_unrelated_across_seeds_purposes_and_order():
    ids = numbered(20_000)
    draws = [ids.uniform(0, "folds"), ids.uniform(1, "folds"), ids.uniform(0, "held out")]
    assert all(stats.kstest(each, "uniform").pvalue > 0.001 for each in draws)
    correlations = np.corrcoef([*draws, np.arange(len(ids)), ids.text.cast(pl.Int64).to_numpy()])
    assert np.abs(correlations - np.eye(5)).max() < 0.03


def test_a_prefix_is_a_fair_sample():
    first = numbered(20_000).take(slice(2000)).text.cast(pl.Int64).to_numpy()
    assert stats.kstest(first / 20_000, "uniform").pvalue > 0.001


def test_keys_stay_the_same_in_every_release():
    """Folds and control groups hang on them."""
    assert stable_keys(column(["8", "é", "a customer with a long id"])).tolist() == [
        16778118630780010966,
        4311526416680545563,
        5859440496947612942,
    ]
