"""The compare and uplift reports, in a real browser."""

import numpy as np
import polars as pl
from playwright.sync_api import expect
from support import random_log

import churncast

MARKUP = "</script><img src=x>"


def campaign(effect):
    """A randomised offer that keeps `effect` of the young customers, and none of the others."""
    rng = np.random.default_rng(0)
    young, treated = rng.random((2, 3000)) < 0.5
    left = rng.random(3000) < 0.5 - effect * young * treated
    table = pl.DataFrame({"age": np.where(young, 25, 60), "group": np.where(treated, MARKUP, "none"), "left": left})
    return churncast.uplift(table, treatment="group", control="none", outcome="left", goal="lower")


def test_the_comparison_of_a_log(open_report):
    models = ["recency", "mbg-nbd", "rfm-logistic"]
    result = churncast.compare(random_log(150), models, horizon=30, trials=2, daily=True, id="id", time="day")
    page, best = open_report(result, width=390), result.leaderboard.row(0, named=True)
    expect(page.locator("h1")).to_contain_text(best["model"])
    expect(page.locator("#leaderboard tbody tr").first).to_contain_text(f"{best['log_loss']:.3f} ± ")
    cells = page.locator(f"#confusion_{best['model']} .mark-text.role-mark text")
    assert cells.all_text_contents() == [str(best[name]) for name in ("tp", "fn", "fp", "tn")]
    drawn = [figure.get_attribute("id") for figure in page.locator("figure").all()]
    assert drawn == list(result.charts())
    assert {"ranks", "roc", "lift", "brier_over_time", "auc_over_time", "daily_auc", "map_mbg-nbd"} <= set(drawn)
    assert result.verdict in result._repr_html_()


def test_the_comparison_of_a_table_says_what_it_lacks(open_report):
    table = pl.DataFrame({"age": np.arange(60) % 7, "left": np.arange(60) % 3 == 0})
    page = open_report(churncast.compare(table, ["base-rate"], label="left"))
    expect(page.locator(".verdict")).to_contain_text("no lead to test")
    expect(page.locator("#time .missing")).to_be_visible()
    expect(page.locator("#daily .missing")).to_be_visible()


def test_uplift_that_is_real(open_report):
    result = campaign(effect=0.4)
    page = open_report(result, width=390)
    expect(page.locator("h1")).to_contain_text(f"“{MARKUP}” lowered the chance of “left”")
    expect(page.locator("#qini h3")).to_contain_text("Treating the best 30%")
    expect(page.locator("#deciles .mark-rect path")).to_have_count(10)
    assert page.locator("img").count() == 0
    assert list(result.charts()) == ["qini", "deciles"]
    assert MARKUP not in result._repr_html_()


def test_uplift_that_is_chance(open_report):
    page = open_report(campaign(effect=0))
    expect(page.locator("h1")).to_contain_text("No treatment clearly lowers")
    expect(page.locator(".verdict")).to_contain_text("no better than random")
