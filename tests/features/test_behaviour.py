"""Each column against SQL, for every customer on every day."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support import DAY_0, every_pair, logs, pair_table, sql

from churncast.core.base import Base
from churncast.core.features import Features
from churncast.core.records import Records
from churncast.features.behaviour.baskets import Baskets, LastAmount
from churncast.features.behaviour.calendar import Anniversaries, FromTheStart, TimeOfYear
from churncast.features.behaviour.rhythm import Rhythm
from churncast.features.behaviour.windows import Presence, RecentAmounts, RecentChannels, RecentVisits
from churncast.features.rfm import Rfm

DAYS = 40
some_logs = logs(DAYS, min_size=20)
windows = st.sets(st.integers(1, DAYS + 5), min_size=1, max_size=3).map(lambda days: tuple(sorted(days)))

# Each pair's earlier visits, where `back` is 1 for the latest. A pair without any has one blank row.
PAST = """(
    select n, today, day, amount, lines, row_number() over (partition by n order by day desc) as back,
        day - lag(day) over (partition by n order by day) as gap, today - max(day) over (partition by n) as away
    from pairs p left join visits v on v.id = p.id and day < today
)"""


def assert_agrees(block, log, columns, source=PAST, days=range(DAYS + 1), tolerance=1e-5):
    """`columns` maps names to SQL that sums up a pair's rows of `source`. A blank stands for 0."""
    records, features = Records.of_log(log, DAY_0 + days[-1]), Features((block,))
    pairs = every_pair(records, days)
    x = features.compute(records, pairs, Base.of(records))
    selected = ", ".join(f'coalesce({formula}, 0)::double as "{name}"' for name, formula in columns.items())
    for expected in sql(
        f"select {selected} from {source} group by n order by n", log, pairs=pair_table(records, pairs)
    ):
        found = x[:, features.names.index(expected.name)]
        np.testing.assert_allclose(found, expected.to_numpy(), rtol=1e-5, atol=tolerance, err_msg=expected.name)


@given(some_logs)
def test_rfm(log):
    columns = {
        "repeats": "count(gap)",
        "days_first_to_last": "max(day) - min(day)",
        "days_silent": "min(today - 1 - day)",
    }
    assert_agrees(Rfm(), log, columns)


@given(some_logs, st.integers(1, 12), st.sampled_from([3, 32]))
def test_rhythm(log, horizon, gaps):
    latest = f"filter (back <= {gaps})"
    mean, longest = f"avg(gap) {latest}", f"max(gap) {latest}"
    churned, covered = f"sum(greatest(0, gap - {horizon})) {latest}", f"sum(gap) {latest}"
    without_gaps = f"if(count(day) = 1, {horizon}, null)"
    columns = {
        "log_days_away": "ln(min(away))",
        "log_away_over_mean_gap": f"ln(min(away) / {mean})",
        "log_away_over_longest_gap": f"ln(min(away) / {longest})",
        "log_longer_gaps": f"ln(1 + count_if(gap >= away) {latest})",
        "log_longer_gaps_past_horizon": f"ln(1 + count_if(gap >= away + {horizon}) {latest})",
        "log_visits": "ln(nullif(count(day), 0))",
        "one_visit_only": "(count(day) = 1)::int",
        "log_mean_gap": f"ln(coalesce({mean}, {without_gaps}))",
        "log_longest_gap": f"ln(coalesce({longest}, {without_gaps}))",
        "log_gap_spread": f"ln(var_pop(gap) {latest} / ({mean}) ** 2 + 0.5 / count(gap) {latest})",
        "log_churn_odds_so_far": f"ln(({churned} + {horizon} / 2) / ({covered} - {churned} + {horizon} / 2))",
        "log_first_to_last": f"ln(1 + 4 * (max(day) - min(day)) / {horizon})",
        **{f"log_gap_{k}_over_mean": f"ln(max(gap) filter (back = {k}) / {mean})" for k in (1, 2, 3)},
    }
    assert_agrees(Rhythm(horizon, gaps=gaps), log, columns)


@given(some_logs, windows)
def test_recent_visits_and_amounts(log, windows):
    for block, name, total in (RecentVisits, "visits", "count(day)"), (RecentAmounts, "amount", "sum(amount)"):
        columns = {f"log_{name}_in_{days}_days": f"ln(1 + {total} filter (today - day <= {days}))" for days in windows}
        assert_agrees(block(windows), log, columns)


@given(some_logs, windows)
def test_recent_channels(log, windows):
    channels = ("web", "(refund)", "unused", "mail")
    columns = {
        f"log_{name}_in_{days}_days": f"""ln(1 + count(distinct day)
            filter (today - day between 1 and {days} and if(amount < 0, '(refund)', channel) = '{name}'))"""
        for name in channels
        for days in windows
    }
    assert_agrees(RecentChannels(channels, windows), log, columns, "pairs join log using (id)")


@given(some_logs, st.sampled_from([2, 16]))
def test_baskets(log, visits):
    totals = {
        "first_amount": "arg_min(amount, day)",
        "last_amount": "arg_max(amount, day)",
        "previous_amount": "arg_min(amount, day) filter (back <= 2)",
        "mean_amount": f"avg(amount) filter (back <= {visits})",
        "largest_amount": f"max(amount) filter (back <= {visits})",
        "last_rows": "arg_max(lines, day)",
        "mean_rows": f"avg(lines) filter (back <= {visits})",
    }
    assert_agrees(Baskets(visits=visits), log, {f"log_{name}": f"ln(1 + {total})" for name, total in totals.items()})


@given(some_logs, st.integers(1, 9))
def test_presence(log, days):
    stretch = f"(today - 1 - day) // {days}"
    columns = {f"active_in_{days}_day_stretch_{k + 1}": f"bool_or({stretch} = {k})::int" for k in range(3)}
    columns[f"log_active_{days}_day_stretches"] = f"ln(1 + count(distinct {stretch}) filter ({stretch} < 5))"
    assert_agrees(Presence(days, shown=3, counted=5), log, columns)


@given(some_logs)
def test_last_amount(log):
    last, previous = (f"max(amount) filter (back = {k})" for k in (1, 2))
    columns = {
        "last_amount_round": f"({last} % 5 = 0)::int",
        "last_amount_same": f"({last} = {previous})::int",
        "last_amount_change": f"({last} - {previous}) / nullif({last} + {previous}, 0)",
    }
    assert_agrees(LastAmount(), log, columns)


@given(logs(800, min_size=40), st.integers(1, 182))
def test_the_calendar(log, days):
    dates = range(0, 801, 25)
    columns = {
        f"log_visits_in_same_{days}_days_{k}_years_ago": f"""ln(1 + count(day)
            filter (day + 365 * {k} - today between 0 and {days - 1}))"""
        for k in (1, 2)
    }
    assert_agrees(Anniversaries(days, 2), log, columns, days=dates)
    whens = {"date": "min(today)", "last_visit": "coalesce(max(day), min(today))"}
    columns = {
        f"{name}_{wave}": f"{wave}(({DAY_0} + {when}) * 2 * pi() / 365.25)"
        for name, when in whens.items()
        for wave in ("sin", "cos")
    }
    assert_agrees(TimeOfYear(), log, columns, days=dates, tolerance=1e-4)


@given(some_logs)
def test_from_the_start(log):
    assert_agrees(FromTheStart(7), log, {"first_seen_near_start": "exp(((select min(day) from log) - min(day)) / 7)"})
