import numpy as np
import polars as pl
import pytest
from policy_data import dated, read, terms_of
from support import DAY_0

from churncast.core.base import Base
from churncast.core.examples import Pairs
from churncast.core.features import Features
from churncast.features.attributes import MOST_LEVELS
from churncast.features.engagement import Engagement
from churncast.features.static import static_blocks


def features_on(records, day, blocks):
    features = Features(blocks)
    who = records.ids.find(pl.Series(["a"]))
    row = features.compute(records, Pairs.on(who, DAY_0 + day), Base.of(records))[0]
    return dict(zip(features.names, row.tolist(), strict=True))


def test_what_an_actuary_would_derive():
    rows = [("a", 0, 364, 100.0, 110.0, -7305), ("a", 375, 739, 110.0, 132.0, -7305), ("b", 0, 364, 90.0, None, -9000)]
    terms = terms_of(rows, premium=pl.Float64, offer=pl.Float64, born=pl.Date)
    records, _ = read(terms, 720, offered_premium="offer")
    found = features_on(records, 700, static_blocks(records))
    expected = {
        "policy_days": 375,
        "terms_so_far": 2,
        "days_between_terms": 11,
        "days_to_renewal": 39,
        "in_grace": 0,
        "premium": 110,
        "premium_change": np.log(1.1),
        "offered_change": np.log(1.2),
        "years since born": 20 + 739 / 365.25,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_fading_is_measured_against_the_customers_own_rate():
    log = dated([("a", day) for day in range(0, 170, 2)] + [("b", 199)], customer_id=pl.String, date=pl.Date)
    records, _ = read(terms_of([("a", 0, 364)]), 200, activity=log)
    found = features_on(records, 200, (Engagement(()),))
    assert found["log_days_away"] == pytest.approx(np.log(32))
    assert found["visits_in_30_days_to_usual"] == pytest.approx(np.log(1 / (1 + 85 * 30 / 200)))


def test_rare_categories_are_pooled_and_ids_are_never_features():
    row = np.arange(1000)
    table = pl.DataFrame({"town": [f"t{k}" for k in row % 100], "RowNumber": row, "same": 1, "churn": row % 2})
    features = Features(static_blocks(read(table, label="churn")[0]))
    assert len(features.columns) == MOST_LEVELS
    assert {column.idea for column in features.columns} == {"attribute:town"}
