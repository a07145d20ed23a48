"""Cross-fits the learner on an experiment, scores every customer, and grades the ranking."""

from __future__ import annotations

import numpy as np
import polars as pl

from churncast.core.arrays import Floats
from churncast.core.base import Base
from churncast.core.examples import Pairs
from churncast.core.features import PAIRS_A_BLOCK
from churncast.core.parallel import blocks, parallel_map
from churncast.core.reading import Reading
from churncast.decide.uplift import qini
from churncast.decide.uplift.experiment import Design, Experiment
from churncast.decide.uplift.findings import Findings
from churncast.decide.uplift.learner import Learner

FOLDS = 5


def study(experiment: Experiment, design: Design, reading: Reading) -> Findings:
    """No customer's uplift comes from a model that saw their outcome."""
    rows = experiment.rows
    fold = rows.folds(FOLDS)
    learners = parallel_map(lambda k: Learner.fit(rows[fold != k], design.seed), range(FOLDS))
    held_out = np.empty(rows.chance.shape)
    for k, predicted in enumerate(parallel_map(lambda k: learners[k].predict(rows.x[fold == k]), range(FOLDS))):
        held_out[fold == k] = predicted
    best, uplift = 1 + held_out[:, 1:].argmax(axis=1), held_out[:, 1:].max(axis=1)
    effects, place = qini.observed_effects(rows, held_out, best), qini.places(uplift, fold)
    return Findings(
        outcome=design.outcome,
        goal=design.goal,
        scores=_scores(experiment, _predict_all(experiment, learners, held_out)),
        arms=_arms(experiment, held_out),
        curve=qini.qini_curve(effects, place),
        qini=qini.qini_area(effects, place),
        qini_by_treatment={
            name: qini.qini_area(qini.observed_effects(rows, held_out, arm), qini.places(held_out[:, arm], fold))
            for arm, name in enumerate(experiment.arms[1:], 1)
        },
        deciles=qini.by_decile(effects, place, uplift),
        unbalanced=experiment.unbalanced,
        left_out=experiment.left_out,
        reading=reading,
        seed=design.seed,
    )


def _predict_all(experiment: Experiment, learners: list[Learner], held_out: Floats) -> Floats:
    """Customers outside the test get the mean of the folds' models."""
    records, base = experiment.records, Base.of(experiment.records)
    predicted = np.empty((len(records), held_out.shape[1]))
    predicted[experiment.tested] = held_out
    others = np.delete(np.arange(len(records)), experiment.tested)

    def fill(block: slice) -> None:
        x = experiment.features.compute(records, Pairs.on(others[block], records.as_of), base)
        predicted[others[block]] = np.mean([learner.predict(x) for learner in learners], axis=0)

    if len(others):
        parallel_map(fill, blocks(len(others), PAIRS_A_BLOCK))
    return predicted


def _scores(experiment: Experiment, predicted: Floats) -> pl.DataFrame:
    columns = {
        "customer_id": experiment.records.ids.text,
        "uplift": predicted[:, 1:].max(axis=1).round(6),
        "treatment": pl.Series(experiment.arms[1:]).gather(predicted[:, 1:].argmax(axis=1)),
        "risk": (1 - predicted[:, 0]).round(6),
        "outcome": pl.Series(experiment.outcomes, nan_to_null=True).cast(pl.Int8),
    }
    return pl.DataFrame(columns).sort("uplift", descending=True, maintain_order=True)


def _arms(experiment: Experiment, held_out: Floats) -> pl.DataFrame:
    rows, outcomes, table = experiment.rows, experiment.outcomes[experiment.tested], []
    for arm, name in enumerate(experiment.arms):
        own = rows.arm == arm
        effect = qini.mean_interval(qini.observed_effects(rows, held_out, arm)) if arm else (None, None, None)
        table.append((name, int(own.sum()), float(outcomes[own].mean(dtype=np.float64)), *effect))
    return pl.DataFrame(table, schema=["arm", "customers", "rate", "effect", "low", "high"], orient="row")
