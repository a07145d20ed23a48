import polars as pl
import pytest

from churncast.api.make_data import GENERATORS
from churncast.simulate.insurer import insurer
from churncast.simulate.shop import shop

DATE = pl.col("date")


@pytest.mark.parametrize("make", GENERATORS.values())
def test_a_seed_fixes_the_data_and_everyone_appears_before_the_end(make):
    made = make(200, 1)
    assert made.table.equals(make(200, 1).table)
    assert not made.table.equals(make(200, 2).table)
    assert made.table["customer_id"].n_unique() == made.truth["customer_id"].n_unique() == 200
    log = made.table if made.activity is None else made.activity
    assert log["date"].is_sorted()
    assert log["date"].max() < made.as_of
    assert len(make(1, 0).truth) >= 1


def test_the_shop_has_a_trend_seasons_refunds_and_two_kinds_of_buyer():
    made = shop(3000, 0)
    assert 0.02 < (made.table["amount"] < 0).mean() < 0.04
    bought = made.table.filter(pl.col("amount") > 0).join(made.truth, on="customer_id", maintain_order="left")
    months = dict(bought["date"].dt.strftime("%Y-%m").value_counts().iter_rows())
    assert months["2024-06"] > 1.2 * months["2023-06"]
    assert months["2023-12"] > 1.2 * months["2024-02"]
    assert bought.filter(pl.col("quit") < DATE).is_empty()
    gap = DATE.diff().dt.total_days()
    spread = bought.group_by("customer_id", "regular").agg(spread=gap.std() / gap.mean(), visits=pl.len())
    by_kind = dict(spread.filter(pl.col("visits") > 8).group_by("regular").agg(pl.median("spread")).iter_rows())
    assert by_kind[True] < 0.55 < 0.85 < by_kind[False]


def test_the_insurers_terms_and_activity_follow_its_truth():
    made = insurer(1500, 0)
    terms = made.table.join(made.truth, on=["customer_id", "cover_start"]).sort("customer_id", "cover_start")
    renewed = pl.col("cover_start").shift(-1).over("customer_id") == pl.col("cover_end") + pl.duration(days=1)
    ended = terms.with_columns(renewed=renewed.fill_null(False)).filter(pl.col("cover_end") < pl.date(2025, 12, 31))
    assert (ended["renewed"] != ended["lapses"]).all()
    assert ended["lapses"].mean() == pytest.approx(ended["lapse_probability"].mean(), abs=0.03)

    events = made.activity.join(terms, on="customer_id").filter(DATE.is_between("cover_start", "cover_end"))
    assert len(events) == len(made.activity)
    assert events["channel"].n_unique() == 10
    late = events.filter(pl.col("cover_end") - pl.duration(days=30) < DATE, pl.col("channel") == "login")
    logins = {lapses: (late["lapses"] == lapses).sum() / (ended["lapses"] == lapses).sum() for lapses in (True, False)}
    assert logins[True] < 0.5 * logins[False]
