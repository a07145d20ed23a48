import numpy as np
import polars as pl
import pytest

from churncast.core.examples import Examples
from churncast.core.ids import Ids
from churncast.evaluate.leaderboard import RANKED, average_rank, behind_winner, mean_and_spread, verdict
from churncast.metrics.binary import log_losses


def forecasts_of(customers):
    """Ids, outcomes drawn from a true forecast, and a blurred forecast."""
    rng = np.random.default_rng(0)
    true = rng.uniform(0.1, 0.9, customers)
    who, y, yes = np.arange(customers), (rng.random(customers) < true) * 1.0, np.ones(customers, bool)
    ids, _ = Ids.of(pl.Series(who).cast(pl.String))
    return ids, Examples(who, who, y, y, yes, yes), true, true + rng.uniform(-0.09, 0.09, customers)


def test_mean_and_sample_spread():
    figures = dict.fromkeys([*RANKED, "tp", "fp", "fn", "tn", "majority", "fit_seconds", "score_seconds"], 1)
    board = mean_and_spread(pl.DataFrame({"model": "a", **figures, "auc": [0.80, 0.82, 0.87]}))
    assert board.select("auc", "auc_sd", "tp").row(0) == pytest.approx((0.83, 0.036056, 3), abs=1e-6)


def test_ties_share_their_mean_rank():
    board = pl.DataFrame({"auc": [0.9, 0.8, 0.1 + 0.7], "log_loss": [0.4, 0.3, 0.5]})
    assert board.select(average_rank(["auc", "log_loss"])).to_series().to_list() == [1.5, 1.75, 2.75]


@pytest.mark.parametrize("customers", [500, 20_000])
def test_the_interval_is_that_of_a_paired_mean(customers):
    ids, test, true, blurred = forecasts_of(customers)
    gaps = log_losses(test.churned, blurred) - log_losses(test.churned, true)
    _, behind, low, high = behind_winner(ids, [test], {"true": [true], "blurred": [blurred]}, 0).row(1)
    assert behind == pytest.approx(gaps.mean())
    assert high - low == pytest.approx(2 * 1.96 * gaps.std() / np.sqrt(customers), rel=0.1)


def test_testing_the_same_customers_again_adds_no_certainty():
    ids, test, true, blurred = forecasts_of(500)
    once, again = (behind_winner(ids, [test] * n, {"a": [true] * n, "b": [blurred] * n}, 0).row(1) for n in (1, 4))
    assert again == pytest.approx(once)


def test_a_lead_is_real_only_if_it_is_so_over_every_rival():
    board = pl.DataFrame({"model": list("abc"), "behind": [0.0, 0.1, 0.2], "behind_high": [0.0, 0.2, 0.5]})
    assert "is real" in verdict(board.with_columns(behind_low=pl.Series([0.0, 0.01, 0.1])))
    assert "over c could be chance" in verdict(board.with_columns(behind_low=pl.Series([0.0, 0.01, -0.1])))


def test_a_handful_of_customers_proves_nothing():
    ids, test, true, _ = forecasts_of(10)
    assert "too few" in verdict(behind_winner(ids, [test], {"sure": [test.churned], "true": [true]}, 0))
