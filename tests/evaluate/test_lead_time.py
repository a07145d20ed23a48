import numpy as np
import polars as pl
import pytest
from hypothesis import given
from support import DAY_0, logs, tidy_log

from churncast.core.records import Records
from churncast.evaluate.daily import active_rows
from churncast.evaluate.lead_time import lead_times, on_the_list
from churncast.tasks.inactivity import Inactivity


@pytest.mark.parametrize(("flagged_on", "lead"), [([108, 125], 23), ([120], 11), ([100], 0), ([101], 30), ([], 0)])
def test_worked_example(flagged_on, lead):
    records, days = Records.of_log(tidy_log([("a", 90), ("a", 100)]), DAY_0 + 200), range(DAY_0 + 91, DAY_0 + 170)
    rows = active_rows(Inactivity(30), records, days).with_columns(flagged=(pl.col("day") - DAY_0).is_in(flagged_on))
    assert lead_times(rows, days, 30).to_list() == [lead]


@given(logs(days=60))
def test_agrees_with_the_definition_on_random_logs(log):
    horizon, days = 7, range(DAY_0 + 10, DAY_0 + 54)
    records = Records.of_log(log, DAY_0 + 60)
    visits, expected = records.log.visits, []
    for who in range(len(records)):
        seen = visits.day[visits.offsets[who] : visits.offsets[who + 1]]
        for last in seen[np.diff(seen, append=DAY_0 + 99) > horizon]:
            known = last + horizon + 1
            if last + 1 in days and known in days:
                expected.append(max((known - day for day in range(last + 1, known) if day % 11 == who), default=0))
    rows = active_rows(Inactivity(horizon), records, days).with_columns(flagged=pl.col("day") % 11 == pl.col("who"))
    assert lead_times(rows, days, horizon).to_list() == expected


def test_lists_are_equally_long_whatever_the_ties():
    rows = pl.DataFrame({"day": [1] * 30 + [2] * 11, "score": np.arange(41.0)})
    assert rows.filter(on_the_list(pl.col("score")))["score"].to_list() == [27, 28, 29, 39, 40]
    assert rows.filter(on_the_list(pl.col("score") * 0))["day"].to_list() == [1, 1, 1, 2, 2]
