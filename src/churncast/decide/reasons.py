"""Why a customer is at risk: how far the model's log odds fall when one idea looks like a loyal customer's."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from churncast.core.arrays import Bools, Floats, Ints, logit
from churncast.core.base import Base
from churncast.core.examples import Pairs
from churncast.core.features import PAIRS_A_BLOCK
from churncast.core.model import Fitted, Training
from churncast.core.parallel import blocks, parallel_map
from churncast.core.records import Records
from churncast.core.saveable import Saveable
from churncast.core.task import Task
from churncast.decide.figures import customer_figures
from churncast.decide.sentences import Wording

REASONS = ("reason_1", "reason_2", "reason_3")
SAMPLE = 4096  # active customers, from whom the loyal ones and the drivers are found
CANDIDATES = 256  # loyal customers, among whom a typical one is sought
MOST_IDEAS = 12  # each costs a call of the model
LEAST_EFFECT = 0.05  # in log odds


@dataclass(frozen=True)
class Explainer(Saveable):
    """Loyal customers are the half of the active ones whom the model finds safest."""

    loyal: Floats  # a row of features; each idea's columns come from one real customer
    typical: dict[str, dict[str, float]]  # the loyal customers' median figures, for each idea that can be a reason
    shares: dict[str, float]  # of all the movement in log odds, by idea, largest first

    @staticmethod
    def of(fitted: Fitted, data: Training) -> Explainer:
        pairs = _active_sample(data)
        x = data.matrix(fitted.features, pairs)
        churn, columns = fitted.churn(x), _columns_by_idea(fitted)
        safest = np.argsort(churn, kind="stable")[: (len(x) + 1) // 2]
        loyal = _loyal_row(fitted, x[np.sort(safest)[:CANDIDATES]], list(columns.values()))
        everyone = np.ones((len(columns), len(x)), bool)
        sizes = np.abs(_effects(fitted, x, churn, loyal, list(columns.values()), everyone)).sum(axis=1)
        ranked = sorted(zip(columns, sizes, strict=True), key=lambda each: -each[1])
        shares = {idea: float(size / sizes.sum()) for idea, size in ranked if size}
        figures = customer_figures(data.records, pairs[np.sort(safest)], data.task.period, list(shares)[:MOST_IDEAS])
        return Explainer(loyal, {idea: own.medians() for idea, own in figures.items()}, shares)

    def drivers(self) -> pl.DataFrame:
        """How much each idea moves the forecasts of active customers, up or down."""
        table = {"idea": list(self.shares), "share": list(self.shares.values())}
        return pl.DataFrame(table, schema={"idea": pl.String, "share": pl.Float64})

    def reasons(
        self, fitted: Fitted, task: Task, records: Records, pairs: Pairs, base: Base, churn: Floats
    ) -> pl.DataFrame:
        """Up to three sentences for each pair, the weightiest first. `churn` is the model's forecast for them."""
        figures = customer_figures(records, pairs, task.period, list(self.typical)) if len(pairs) else {}
        if not figures:
            return pl.DataFrame({name: pl.repeat(None, len(pairs), dtype=pl.String, eager=True) for name in REASONS})
        wording = Wording.of(figures, self.typical, len(pairs))
        by_idea = _columns_by_idea(fitted)
        columns = [by_idea[idea] for idea in figures]

        def choose(rows: slice) -> Ints:
            x = fitted.features.compute(records, pairs[rows], base)
            return _largest(_effects(fitted, x, churn[rows], self.loyal, columns, wording.choice[:, rows] >= 0))

        chosen = np.concatenate(parallel_map(choose, blocks(len(pairs), PAIRS_A_BLOCK)), axis=1)
        return pl.DataFrame(dict(zip(REASONS, wording.write(chosen), strict=True)))


def _active_sample(data: Training) -> Pairs:
    records, task = data.records, data.task
    who = task.at_risk(records, records.as_of)
    who = who[task.standing(records).active[who]][:SAMPLE]
    return Pairs.on(who, records.as_of) if len(who) else data.examples(SAMPLE)


def _columns_by_idea(fitted: Fitted) -> dict[str, list[int]]:
    columns: dict[str, list[int]] = {}
    for position, column in enumerate(fitted.features.columns):
        if column.idea:
            columns.setdefault(column.idea, []).append(position)
    return columns


def _loyal_row(fitted: Fitted, x: Floats, columns: list[list[int]]) -> Floats:
    """Each idea comes from the loyal customer nearest to the medians, of those whose values are no riskier than usual.

    Nearness alone would choose an empty daily series, since on any one day most customers do nothing.
    """
    loyal, others = np.zeros(x.shape[1], np.float32), x[_most_central(x)]
    for own in columns:
        tried = np.tile(others, (len(x), 1))
        tried[:, own] = x[:, own]
        odds = logit(fitted.churn(tried))
        usual = x[odds <= odds.mean() + LEAST_EFFECT][:, own]
        loyal[own] = usual[_most_central(usual)]
    return loyal


def _most_central(x: Floats) -> int:
    """The row nearest to the medians. Medians themselves may describe nobody, such as a member of no category."""
    spread = x.std(axis=0)
    return int((np.abs(x - np.median(x, axis=0)) / np.where(spread > 0, spread, 1)).sum(axis=1).argmin())


def _effects(
    fitted: Fitted, x: Floats, churn: Floats, loyal: Floats, columns: list[list[int]], wanted: Bools
) -> Floats:
    """Ideas × customers: the log odds that each idea adds, and 0 where it is not wanted."""
    effects, own_odds = np.zeros(wanted.shape, np.float32), logit(churn)
    for idea, own in enumerate(columns):
        rows = np.flatnonzero(wanted[idea] & (x[:, own] != loyal[own]).any(axis=1))
        if len(rows):
            changed = x[rows]
            changed[:, own] = loyal[own]
            effects[idea, rows] = own_odds[rows] - logit(fitted.churn(changed))
    return effects


def _largest(effects: Floats) -> Ints:
    """Reasons × customers: the ideas that add most, and -1 where no further one adds enough."""
    chosen, customers = [], np.arange(effects.shape[1])
    for _ in REASONS:
        idea = effects.argmax(axis=0)
        chosen.append(np.where(effects[idea, customers] >= LEAST_EFFECT, idea, -1))
        effects[idea, customers] = 0
    return np.array(chosen, np.int8)
