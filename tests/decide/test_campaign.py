import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from churncast.decide.campaign import plan_campaign
from churncast.decide.effect import measure_effect
from churncast.decide.interval import Interval
from churncast.decide.profit import Costs, expected_profit
from churncast.options.campaign import CampaignOptions

COSTS = {"offer_cost": 10.0, "contact_cost": 1.0}


def made_scores(size=3000, seed=0):
    rng = np.random.default_rng(seed)
    columns = {"churn_probability": rng.beta(1.2, 1.5, size), "value": rng.lognormal(4.5, 1, size)}
    return pl.DataFrame({"customer_id": np.arange(size).astype(str), **columns}).with_columns(status=pl.lit("active"))


def plan(scores, **rules):
    return plan_campaign(scores, CampaignOptions(**COSTS | rules), {})


def responses(table, rng, acceptance=0.3):
    """Whether each customer would churn if left alone and if contacted, and the profit of contacting them."""
    alone = rng.random(len(table)) < table["churn_probability"].to_numpy()
    contacted = alone & (rng.random(len(table)) >= acceptance)
    return alone, contacted, (alone & ~contacted) * table["value"].to_numpy() - 10 * ~contacted - 1


def test_profit_is_that_of_verbraken_et_al():
    profit = expected_profit(np.array([1.0, 0.0]), np.full(2, 200.0), Costs(10, 1, 0.3))
    assert profit == pytest.approx([0.3 * (200 - 10) - 1, -(10 + 1)])


@pytest.mark.parametrize("top", [300, None])
def test_the_list_earns_what_it_promises_and_more_than_the_highest_scores(top):
    scores = made_scores(20_000)
    scores = scores.with_columns(earned=responses(scores, np.random.default_rng(1))[2])
    listed = plan(scores, top=top).table
    highest = scores.top_k(len(listed), by="churn_probability")
    assert listed["earned"].sum() > highest["earned"].sum()
    assert listed["earned"].sum() == pytest.approx(listed["expected_profit"].sum(), rel=0.2 if top else 0.05)


@given(st.floats(0, 5000), st.integers(0, 400), st.floats(0, 1), st.floats(0, 0.9))
def test_no_limit_is_passed_and_everyone_is_accounted_for(budget, top, lost_above, control):
    scores = made_scores(500)
    campaign = plan(scores, budget=budget, top=top, lost_above=lost_above, control=control)
    table, whole = campaign.table, plan(scores, lost_above=lost_above, control=control).table
    assert 11 * len(campaign.contacts) <= budget + 1e-6 and len(table) <= top
    assert len(table) in (top, len(whole)) or 11 * (len(campaign.contacts) + 1) > budget
    assert table.equals(whole.head(len(table))) and table["expected_profit"].is_sorted(descending=True)
    assert (table["expected_profit"] > 0).all() and (table["churn_probability"] < lost_above).all()
    assert len(table) + sum(campaign.left_out.values()) == len(scores)


def test_a_customers_group_depends_only_on_their_id_and_the_seed():
    def controls(scores, seed):
        table = plan(scores, value=1e6, lost_above=1, seed=seed).table
        return set(table.filter(group="control")["customer_id"])

    first = controls(made_scores(), 0)
    assert binomtest(len(first), 3000, 0.1).pvalue > 0.01
    assert controls(made_scores(1000, seed=5).reverse(), 0) == {who for who in first if int(who) < 1000}
    assert len(first & controls(made_scores(), 1)) < 60


def test_uplift_replaces_the_assumed_acceptance():
    scores = made_scores(4).with_columns(churn_probability=0.5, value=1000.0, uplift=pl.Series([0.1, -0.2, None, 0.3]))
    campaign = plan(scores)
    assert campaign.table["customer_id", "expected_profit"].rows() == [("3", 300 - 8 - 1), ("0", 100 - 6 - 1)]
    assert campaign.left_out == {"not in the uplift table": 1, "whom contact would drive away": 1}


def test_a_customer_with_several_policies_is_listed_once():
    scores = made_scores(2).with_columns(customer_id=pl.lit("a"), churn_probability=0.5, policy_id="customer_id")
    assert plan(scores.with_columns(value=pl.Series([500.0, 900.0]))).table["policy_id"].to_list() == ["1"]


@pytest.mark.parametrize(
    ("rules", "why"), [({"offer_cost": 1e9}, "--offer-cost"), ({"budget": 5}, "--budget"), ({"lost_above": 0}, "lost")]
)
def test_an_empty_list_says_why(rules, why):
    outlook = plan(made_scores(100), **rules).outlook
    assert "empty" in outlook and why in outlook


@pytest.mark.parametrize("acceptance", [0, 0.3])
def test_the_measured_intervals_cover_the_truth(acceptance):
    """Two lists with different control shares and different risks, which a plain difference of rates gets wrong."""
    scores, rng, covered = made_scores(1500), np.random.default_rng(0), []
    risky = pl.col("churn_probability") > 0.5
    listed = plan(scores).table.with_columns(**COSTS, control_share=pl.when(risky).then(0.3).otherwise(0.1))
    for _ in range(200):
        alone, contacted, earned = responses(listed, rng, acceptance)
        control = rng.random(len(listed)) < listed["control_share"].to_numpy()
        seen = {"group": np.where(control, "control", "contact"), "churned": 1.0 * np.where(control, alone, contacted)}
        effect = measure_effect(listed.with_columns(**seen))
        truths = {effect.churn_prevented: alone.mean() - contacted.mean(), effect.profit: earned[~control].sum()}
        covered.append([interval.low <= truth <= interval.high for interval, truth in truths.items()])
    assert (np.mean(covered, axis=0) >= 0.92).all()
    assert effect.churn_prevented.high - effect.churn_prevented.low < 0.2


@given(st.integers(1, 500), st.floats(0, 1))
def test_a_rates_interval_is_wilsons(count, share):
    hits = round(share * count)
    oracle = binomtest(hits, count).proportion_ci(method="wilson")
    assert Interval.of_rate(hits / count, count)[1:] == pytest.approx(tuple(oracle), abs=1e-6)
