"""Makes a labelled table into an experiment: who was in which arm, and which columns were known beforehand."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from churncast.core.arrays import Floats, Ints
from churncast.core.base import Base
from churncast.core.errors import InputError
from churncast.core.examples import Pairs
from churncast.core.features import Features
from churncast.core.records import Records
from churncast.decide.uplift.balance import chances_of_arms, unbalanced
from churncast.decide.uplift.learner import Rows
from churncast.features.static import static_blocks
from churncast.read.cells import BLANKS, listed
from churncast.tasks.labelled import Labelled
from churncast.tasks.leaks import guard

MOST_ARMS = 12
FEWEST_IN_ARM = 30
FEWEST_OUTCOMES = 10  # of each kind
MOST_ROWS = 200_000  # to learn from; the rest are scored like rows with a blank outcome


@dataclass(frozen=True)
class Design:
    treatment: str  # a column
    control: str  # one of its values
    outcome: str
    goal: str
    keep: Collection[str] = ()
    seed: int = 0


@dataclass(frozen=True)
class Experiment:
    records: Records
    features: Features
    arms: list[str]  # the control first
    outcomes: Floats  # each customer's: 1, 0, or NaN for a blank
    tested: Ints  # the positions of the customers in `rows`
    rows: Rows
    unbalanced: tuple[str, ...]
    left_out: dict[str, str]

    @staticmethod
    def of(records: Records, design: Design) -> Experiment:
        everyone = Pairs.on(np.arange(len(records)), records.as_of)
        outcomes = Labelled().label(records, everyone).churned
        _check_outcomes(outcomes[~np.isnan(outcomes)], design)
        arms, arm = _arms(records.known(everyone)[design.treatment], outcomes, design)
        order = np.argsort(records.ids.uniform(design.seed, "uplift"), kind="stable")
        tested = order[~np.isnan(outcomes[order])][:MOST_ROWS]
        _check_sizes(arms, arm[tested])
        records, leaks = guard(records.without([design.treatment]), Labelled(), design.keep)
        odd = unbalanced(records.known(everyone[tested]), arm[tested])
        doubtful = [name for name in odd if name.casefold() not in map(str.casefold, design.keep)]
        records = records.without(doubtful)
        features = Features(static_blocks(records))
        if not features.columns:
            remedy = f"Add one, or --keep {listed([*leaks, *doubtful])}" if leaks or doubtful else "Add one"
            raise InputError(f"No column is left that tells what was known before the treatment. {remedy}.")
        x = features.compute(records, everyone[tested], Base.of(records))
        deciding = [column.idea.removeprefix("attribute:") in odd for column in features.columns]
        good = outcomes[tested] if design.goal == "raise" else 1 - outcomes[tested]
        rows = Rows(x, arm[tested], good.astype(np.float64), chances_of_arms(x[:, deciding], arm[tested]))
        left_out = dict.fromkeys(leaks, "it gives the outcome away, so it was recorded after the treatment")
        left_out |= dict.fromkeys(doubtful, "it differs between the groups, so it may follow from the treatment")
        return Experiment(records, features, arms, outcomes, tested, rows, tuple(odd), left_out)


def _arms(column: pl.Series, outcomes: Floats, design: Design) -> tuple[list[str], Ints]:
    """The names of the arms, and each customer's. Only customers with an outcome need one."""
    names = column.cast(pl.String).str.strip_suffix(".0") if column.dtype == pl.Float64 else column.cast(pl.String)
    if design.control in BLANKS:  # the control may be blank, or a word such as NA that is read so
        names = names.fill_null(design.control)
    used = names.filter(~np.isnan(outcomes))
    if used.has_nulls():
        raise InputError(
            f"{used.null_count():,} rows have an outcome but a blank in {design.treatment!r}. "
            "Fill in their group, or leave them out with --where."
        )
    found = used.unique().sort().to_list()
    if len(found) > MOST_ARMS:
        raise InputError(
            f"{design.treatment!r} has {len(found):,} values. Give --treatment a column with 2 to {MOST_ARMS}."
        )
    given = design.control.strip().removesuffix(".0" if column.dtype == pl.Float64 else "")
    controls = [given] if given in found else [name for name in found if name.casefold() == given.casefold()]
    if len(controls) != 1:
        raise InputError(f"--control must be one of the values of {design.treatment!r}: {listed(found, MOST_ARMS)}.")
    if len(found) == 1:
        raise InputError(f"Everyone with an outcome is in the control group {given!r}. Add the treated customers.")
    arms = controls + [name for name in found if name not in controls]
    return arms, names.replace_strict(arms, range(len(arms)), default=-1, return_dtype=pl.Int64).to_numpy()


def _check_sizes(arms: list[str], arm: Ints) -> None:
    for name, count in zip(arms, np.bincount(arm, minlength=len(arms)), strict=True):
        if count < FEWEST_IN_ARM:
            raise InputError(
                f"The group {name!r} has {count} customers with an outcome, and needs {FEWEST_IN_ARM}. "
                "Run a larger test, or leave the group out with --where."
            )


def _check_outcomes(outcomes: Floats, design: Design) -> None:
    if min(outcomes.sum(), (1 - outcomes).sum()) < FEWEST_OUTCOMES:
        raise InputError(
            f"{design.outcome!r} is true for {outcomes.sum():,.0f} of {len(outcomes):,} customers, and needs "
            f"{FEWEST_OUTCOMES} of each kind. Run a larger test, or choose another --outcome."
        )
