"""`target` and `measure`, on real output folders."""

import shutil
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from support import START, random_log

import churncast
from churncast import InputError

DAY = START + timedelta(200)
LOG = random_log(2500, 260).rename({"id": "customer_id"}).with_columns(pl.col("customer_id").str.replace("c1$", "=1"))


@pytest.fixture(scope="module")
def forecast(tmp_path_factory):
    result = churncast.forecast(LOG, horizon=30, as_of=DAY, model="mbg-nbd")
    return result.save(tmp_path_factory.mktemp("forecast"), report=False)


@pytest.fixture
def out(forecast, tmp_path):
    return shutil.copytree(forecast, tmp_path / "out")


def listed(out, **options):
    result = churncast.target(out, **options)
    result.save()
    return result.campaign["customer_id"].to_list()


def rescore(out, days):
    churncast.score(LOG, out, as_of=DAY + timedelta(days)).save(out)


def test_the_list_is_added_to_the_folder_and_can_be_made_again(out):
    first = listed(out)
    written = pl.read_csv(out / "campaign.csv", infer_schema=False)
    assert written.columns[:5] == ["customer_id", "group", "churn_probability", "expected_profit", "reason_1"]
    assert len(written) == len(first) > 300 and (out / "scores.csv").exists()
    assert listed(out) == first
    assert "replaces an earlier list" in churncast.target(out).notes[0]


@pytest.mark.parametrize("layout", ["{}\n{}\n{}\n", "customer_id\n{}\n{}\n{}\n", "why,Customer ID\na,{}\nb,{}\nc,{}\n"])
def test_nobody_on_the_do_not_contact_list_is_listed(out, tmp_path, layout):
    everyone = listed(out)
    (tmp_path / "stop.csv").write_text(layout.format(*everyone[:3]))
    assert listed(out, do_not_contact=tmp_path / "stop.csv") == everyone[3:]


def test_a_do_not_contact_list_of_strangers_is_pointed_out(out):
    assert "matched as text" in churncast.target(out, do_not_contact=["c007"]).notes[0]


def test_nightly_lists_do_not_repeat_until_the_cool_down_is_over(out):
    first = set(listed(out, top=100))
    rescore(out, 1)
    second = set(listed(out, top=100))
    rescore(out, 5)
    assert len(second) == 100 and not first & second
    assert not (first | second) & set(listed(out, cool_down=6))
    again = set(listed(out, cool_down=5))
    assert first & again and not second & again


def test_other_contacts_count_for_the_cool_down(out):
    everyone = listed(out)
    contacts = pl.DataFrame({"customer_id": everyone[:3], "sent": [DAY - timedelta(ago) for ago in (0, 29, 30)]})
    assert listed(out, contacted=contacts) == everyone[2:]


@pytest.mark.parametrize(
    "bad", [{"acceptance": 30}, {"budget": -1}, {"value": float("nan")}, {"control": 1}, {"uplift": "none"}, {"x": 1}]
)
def test_a_bad_option_is_refused(out, bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        churncast.target(out, **bad)


def test_a_folder_without_scores_or_lists_is_refused(tmp_path):
    with pytest.raises(InputError, match="no scores"):
        churncast.target(tmp_path)
    with pytest.raises(InputError, match="no contact lists"):
        churncast.measure(tmp_path, LOG)


def test_measuring_finds_a_planted_effect_from_the_whole_log_or_its_end(out):
    campaign = churncast.target(out, control=0.3)
    campaign.save()
    back = LOG.filter(pl.col("day").is_between(DAY, DAY + timedelta(29)))["customer_id"]
    contacts = campaign.plan.contacts["customer_id"]
    kept = contacts.filter(~contacts.is_in(back.implode())).gather_every(2)
    visits = kept.to_frame().with_columns(day=DAY + timedelta(29), amount=10.0, channel=pl.lit("web"))
    later = pl.concat([LOG, visits])
    effect = churncast.measure(out, later)
    assert 0 < effect.customers_kept.low < len(kept) < effect.customers_kept.high
    assert effect.groups["actual_churn"][0] == pytest.approx(
        1 - (contacts.is_in(back.implode()).sum() + len(kept)) / len(contacts)
    )
    assert churncast.measure(out, later.filter(pl.col("day") >= DAY)).churn_prevented == effect.churn_prevented


def test_a_customer_is_measured_once_and_only_after_a_whole_horizon(out):
    first = listed(out, top=200)
    rescore(out, 10)
    second = listed(out, top=300, cool_down=0)
    assert churncast.measure(out, LOG).groups["customers"].sum() == len({*first, *second}) < 500
    assert churncast.measure(out, LOG, as_of=DAY + timedelta(39)).groups["customers"].sum() == 200
    assert churncast.measure(out, LOG, since=DAY + timedelta(1)).groups["customers"].sum() == len({*second} - {*first})
    with pytest.raises(InputError, match=f"runs to {DAY + timedelta(29)}"):
        churncast.measure(out, LOG, as_of=DAY + timedelta(29))
    with pytest.raises(InputError, match="misses returns"):
        churncast.measure(out, LOG.filter(pl.col("day") > DAY + timedelta(10)))


def test_renewals_are_measured_on_the_listed_policy(tmp_path):
    rng, rows = np.random.default_rng(0), []
    for policy in range(600):
        start = START + timedelta(int(rng.integers(365)))
        for term in range(rng.geometric(0.25)):
            first = start + timedelta(365 * term)
            rows.append((f"c{policy // 2}", f"p{policy}", first, first + timedelta(364), 100.0 + policy))
    terms = pl.DataFrame(rows, ["customer_id", "policy", "start", "end", "premium"], orient="row")
    day, columns = START + timedelta(1000), {"cover_start": "start", "cover_end": "end", "policy": "policy"}
    churncast.forecast(terms, as_of=day, model="base-rate", **columns).save(tmp_path, report=False)
    result = churncast.target(tmp_path, control=0.5, offer_cost=1)
    result.save()
    last_starts = terms.group_by(policy_id="policy").agg(pl.col("start").max())
    lapsed = result.campaign.join(last_starts, "policy_id").group_by("group").agg((pl.col("start") < day).mean())
    effect = churncast.measure(tmp_path, terms, as_of=day + timedelta(400))
    assert effect.groups["actual_churn"].to_list() == pytest.approx(lapsed.sort("group")["start"].to_list())
