"""The forecast report, in a real browser."""

import re
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect
from support import START, random_log, tidy_log

import churncast
from churncast.decide.campaign import plan_campaign
from churncast.options.campaign import CampaignOptions
from churncast.simulate.insurer import insurer

MARKUP = ["</script><img src=x onerror=alert(1)>", "<!--<script>", "\"'&amp;{{ 7 }}", "constructor", "a.b[0]\\"]
PHONE = 390
SHOWN = "#customers tbody tr:visible"


def forecast(log, **keywords):
    return churncast.forecast(log, **{"horizon": 30, "model": "mbg-nbd", "id": "id", "time": "day"} | keywords)


@pytest.fixture(scope="module")
def result():
    return forecast(random_log(900))


def active(result):
    return result.scores.filter(pl.col("status") == "active")


def column(page, position):
    return page.locator(f"{SHOWN} td:nth-child({position})").all_text_contents()


def best_campaign(page):
    title = page.locator("#profit h3").text_content()
    return [float(number.replace(",", "")) for number in re.findall(r"[\d,.]+", title)]


def test_the_page_answers_in_order_with_the_result_s_own_numbers(open_report, result):
    page = open_report(result)
    expected, low, high = result.expected_churners
    expect(page.locator("h1")).to_contain_text(f"{expected:.0f} of {len(active(result))} active customers")
    expect(page.locator(".facts")).to_contain_text(f"{low:.0f} to {high:.0f}")
    expect(page.locator(".verdict")).to_contain_text("of 4 past dates")
    expect(page.locator("#who")).to_contain_text("holds customer ids")
    sections = ["What is happening", "Can I trust it?", "Why", "Who", "What to do", "What was read"]
    assert page.locator("h2").all_text_contents() == sections
    assert [figure.get_attribute("id") for figure in page.locator("figure").all()] == list(result.charts())
    assert page.locator("figure").count() == 12
    assert page.locator(".missing").count() == 0


def test_searching_for_a_customer_shows_their_reasons_and_visits(open_report, result):
    page = open_report(result)
    wanted = active(result).filter(pl.col("customer_id").str.len_chars() == 4).drop_nulls("reason_1").row(7, named=True)
    page.fill("#search", wanted["customer_id"].upper())
    assert column(page, 1) == [wanted["customer_id"]]
    expect(page.locator("#chosen h3")).to_have_text(f"Customer {wanted['customer_id']}")
    expect(page.locator("#chosen li").first).to_have_text(wanted["reason_1"])
    visits = random_log(900).filter(pl.col("id") == wanted["customer_id"]).unique(["day", "channel"])
    expect(page.locator("#timeline .mark-symbol path")).to_have_count(len(visits))
    last = f"{wanted['last_seen'].day} {wanted['last_seen']:%b %Y}"
    expect(page.locator(f"#timeline .mark-symbol path[aria-label*='{last}']").first).to_be_attached()
    page.fill("#search", "nobody at all")
    expect(page.locator("#found")).to_contain_text("None here")


def test_the_table_sorts_and_chooses_by_keyboard(open_report, result):
    page = open_report(result)
    by_risk = active(result).sort("churn_probability", descending=True)
    page.focus("#search")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert column(page, 1)[0] == by_risk["customer_id"][0]
    page.keyboard.press("Enter")
    risks = dict(by_risk.select("customer_id", "churn_probability").rows())
    assert [risks[customer] for customer in column(page, 1)] == sorted(risks.values())
    for key in ("Tab", "Tab", "Tab", "Tab", "ArrowUp"):
        page.keyboard.press(key)
    above = column(page, 1)[column(page, 1).index(active(result)["customer_id"][0]) - 1]
    expect(page.locator("#chosen h3")).to_have_text(f"Customer {above}")


def test_the_profit_follows_the_costs_and_agrees_with_target(open_report, result):
    def planned(**rules):
        table = plan_campaign(result.scores, CampaignOptions(control=0, **rules), {}).table
        return pytest.approx([len(table), table["expected_profit"].sum()], abs=0.6)

    page = open_report(result)
    before, drawn = best_campaign(page), page.locator("#profit .mark-line path").get_attribute("d")
    assert before == planned()
    page.fill("[name=offer-cost]", "9")
    assert best_campaign(page) == planned(offer_cost=9) != before
    expect(page.locator("#profit .mark-line path")).not_to_have_attribute("d", drawn)
    page.fill("[name=value]", "80")
    page.fill("[name=contact-cost]", "1")
    page.fill("[name=acceptance]", "45")
    assert best_campaign(page) == planned(offer_cost=9, contact_cost=1, value=80, acceptance=0.45)
    expect(page.locator("#command")).to_contain_text("--value 80 --offer-cost 9 --contact-cost 1 --acceptance 0.45")
    page.fill("[name=acceptance]", "450")
    expect(page.locator("#problem")).to_be_visible()
    page.fill("[name=acceptance]", "0")
    expect(page.locator("#profit h3")).to_have_text("At these costs, no contact pays")


def test_markup_in_ids_channels_and_file_names_stays_text(open_report, tmp_path):
    log = random_log(200).with_columns(pl.format("{}{}", pl.lit(MARKUP[0]), "id").alias("id"))
    log = log.with_columns(channel=pl.Series(MARKUP).sample(len(log), with_replacement=True, seed=0))
    path = tmp_path / "<img src=x>&lt;.csv"
    log.rename({"amount": "<b>paid"}).write_csv(path)
    page = open_report(forecast(path, amount="<b>paid"))
    assert all(customer.startswith(MARKUP[0]) for customer in column(page, 1))
    expect(page.locator("#chosen h3")).to_contain_text(MARKUP[0])
    expect(page.locator("header")).to_contain_text(path.name)
    expect(page.locator("#read")).to_contain_text("<b>paid")
    page.locator("#timeline .mark-symbol path").last.hover(force=True)
    expect(page.locator("#vg-tooltip-element")).to_contain_text("Amount")
    assert page.locator("img, main b").count() == 0


def test_a_table_with_markup_in_its_categories(open_report):
    rng = np.random.default_rng(0)
    kind = rng.integers(len(MARKUP), size=600)
    left = rng.random(600) < 0.1 + 0.15 * kind
    table = pl.DataFrame({MARKUP[0]: pl.Series(MARKUP).gather(kind), "why": np.where(left, "moved", ""), "left": left})
    page = open_report(churncast.forecast(table, label="left", model="logistic"), PHONE)
    expect(page.locator("#drivers h3")).to_contain_text(MARKUP[0])
    assert set(MARKUP[1:]) <= set(page.locator("#segments svg text").all_text_contents())
    page.locator("#segments .mark-rect path[aria-label*='onerror']").first.hover()
    expect(page.locator("#vg-tooltip-element")).to_contain_text(MARKUP[0])
    assert page.locator("img").count() == 0
    expect(page.locator("#happening .missing")).to_contain_text("no dates")
    expect(page.locator(".table", has_text="Columns left out")).to_contain_text("why")


def test_renewals_show_each_policy_s_own_terms(open_report):
    made = insurer(500, 0)
    terms = made.table.with_columns(policy="customer_id", customer_id=pl.col("customer_id").str.head(-1))
    options = {"cover_start": "cover_start", "cover_end": "cover_end", "policy": "policy", "amount": "premium"}
    result = churncast.forecast(terms, as_of=made.as_of, model="logistic", **options)
    page = open_report(result)
    expect(page.locator("h1")).to_contain_text("policies are expected not to renew")
    expect(page.locator(".facts")).to_contain_text("Premium at risk")
    expect(page.locator("#over_time")).to_be_visible()
    for row in (3, 4, 5):
        page.locator(SHOWN).nth(row).click()
        own = terms.filter(pl.col("policy") == result.scores["policy_id"][row], pl.col("cover_start") < made.as_of)
        expect(page.locator("#timeline .mark-rect path")).to_have_count(len(own))


def test_a_model_with_attention_and_no_curve(open_report):
    settings = {"epochs": 1, "units": 4, "examples": 300}
    log = random_log(60, days=50).drop("amount")
    page = open_report(forecast(log, model="attention-lstm", settings=settings), PHONE)
    expect(page.locator("#attention svg")).to_be_visible()
    expect(page.locator(".facts")).to_contain_text("Activity at risk")
    expect(page.locator("#why .missing").last).to_contain_text("need a model that gives a curve")
    assert page.locator("#curve").count() == 0


def test_a_log_too_short_to_check_says_so(open_report):
    log = tidy_log([("a", 0, 5.0), ("a", 3, 5.0), ("b", 1, 2.0), ("b", 9, 2.0), ("c", 9, 0.0)])
    page = open_report(forecast(log, horizon=9, as_of=START + timedelta(10)))
    expect(page.locator(".verdict")).to_contain_text("This forecast is unchecked")
    assert sorted(column(page, 1)) == ["a", "b", "c"]


def test_nobody_is_listed_once_everyone_has_left(open_report):
    terms = pl.DataFrame({"id": range(60), "start": START}).with_columns(end=pl.col("start") + timedelta(30))
    again = terms.head(30).select("id", start=pl.col("end") + timedelta(1), end=pl.col("end") + timedelta(30))
    options = {"cover_start": "start", "cover_end": "end", "as_of": START + timedelta(100), "model": "base-rate"}
    page = open_report(churncast.forecast(pl.concat([terms, again]), **options))
    expect(page.locator("h1")).to_have_text("None of the 60 customers is still active")
    expect(page.locator("#who .missing")).to_be_visible()
    expect(page.locator("#action .missing")).to_be_visible()
