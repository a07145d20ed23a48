"""The words of the reasons. A sentence is used only where its condition makes it true of the customer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from string import Formatter

import numpy as np
import polars as pl

from churncast.core.arrays import Ints
from churncast.decide.figures import COMPARED, Figures

c = pl.col

# For each kind of idea, the first sentence whose condition holds; with none, the idea is no reason.
# {figure:noun} counts the noun, and {figure:2} rounds to two decimals.
SENTENCES: dict[str, tuple[tuple[pl.Expr, str], ...]] = {
    "silence": (
        (c.silent < 1, ""),
        (c.visits == 1, "Silent for {silent:day} since their only visit"),
        ((c.visits > 2) & (c.silent >= c.gap), "Silent for {silent:day}; usually back within {gap}"),
        ((c.visits == 2) & (c.silent >= c.gap), "Silent for {silent:day}; last time back after {gap}"),
        (c.visits > 1, "Silent for {silent:day}"),
    ),
    "frequency": (
        (c.visits == 1, "Only one visit so far"),
        (c.visits < c.loyal_visits, "{visits} visits in {age} days; loyal customers have {loyal_visits:0}"),
        (c.pace > c.loyal_pace, "A visit every {pace} days; loyal customers come every {loyal_pace:0}"),
    ),
    "trend": (
        (c.recent < c.previous, "Slowing down: {recent:visit} in the last {period:day}, {previous} in the {period} before"),
        (c.recent + 0.5 < c.usual, "Slowing down: {recent:visit} in the last {period:day}, against {usual:1} on average"),
    ),
    "tenure": (
        (c.age < c.loyal_age / 2, "A newer customer: first seen {age:day} ago"),
        (c.age > c.loyal_age, "An older customer: first seen {age:day} ago"),
    ),
    "spend": (
        ((c.spend - c.loyal_spend).abs() > c.loyal_spend / 10, "Spends {spend:2} a visit; loyal customers {loyal_spend:2}"),
    ),
    "season": (
        ((c.age > 365) & (c.last_year == 0), "No visit in the coming {period:day} last year"),
        ((c.age > 365) & (c.last_year + 0.5 < c.usual), "Quieter at this time last year: {last_year:visit} in {period:day}"),
    ),
    "refunds": ((c.events > 0, "{events:refund} worth {total:2}, most recently {since:day} ago"),),
    "channel": (
        (c.events == 0, "No '{name}' activity so far"),
        (c.recent == 0, "Last '{name}' activity {since:day} ago"),
        (c.recent > 0, "'{name}' activity {recent:time} in the last {period:day}"),
    ),
}  # fmt: skip


@dataclass(frozen=True)
class Wording:
    """Which sentence would state each idea for each customer. Only those that are chosen get written."""

    sentences: list[tuple[pl.DataFrame, str]]  # the figures and the template of each
    choice: Ints  # ideas × customers: a position in `sentences`, or -1

    @staticmethod
    def of(ideas: Sequence[str], figures: Figures, typical: dict[str, float], customers: int) -> Wording:
        loyal = {f"loyal_{name}": pl.lit(typical.get(name), pl.Float64) for name in COMPARED}
        sentences: list[tuple[pl.DataFrame, str]] = []
        choice = np.full((len(ideas), customers), -1, np.int16)
        for row, idea in enumerate(ideas):
            if idea not in figures:
                continue
            frame = figures[idea].with_columns(**loyal)
            for condition, template in reversed(SENTENCES[idea.partition(":")[0]]):
                holds = frame.select(condition.fill_null(False)).to_series().to_numpy()
                choice[row, holds] = len(sentences) if template else -1
                sentences.append((frame, template))
        return Wording(sentences, choice)

    def write(self, chosen: Ints) -> list[pl.Series]:
        """A column of text for each row of `chosen`, which holds an idea for each customer, or -1."""
        customers = chosen.shape[1]
        wanted = np.where(chosen >= 0, np.take_along_axis(self.choice, chosen, axis=0), -1).ravel()
        texts, position = pl.Series([None], dtype=pl.String), np.zeros(len(wanted), np.uint32)
        for sentence in np.flatnonzero(np.bincount(wanted + 1)[1:]):
            frame, template = self.sentences[sentence]
            cells = np.flatnonzero(wanted == sentence)
            position[cells] = len(texts) + np.arange(len(cells))
            texts.append(_fill(template, frame, cells % customers))
        return [texts.gather(row) for row in position.reshape(chosen.shape)]


def _fill(template: str, frame: pl.DataFrame, rows: Ints) -> pl.Series:
    parts, names = [], {}
    for words, name, form, _ in Formatter().parse(template):
        parts.append(pl.lit(words))
        if name:
            names[name] = frame[name].gather(rows)
            parts += _figure(c(name), form)
    if not names:
        return pl.repeat(template, len(rows), eager=True)
    return pl.DataFrame(names).select(pl.concat_str(parts)).to_series()


def _figure(figure: pl.Expr, form: str | None) -> list[pl.Expr]:
    if not form:
        return [figure]
    if form.isdigit():
        return [figure.cast(pl.Decimal(38, int(form)), strict=False)]
    return [figure, pl.when(figure == 1).then(pl.lit(f" {form}")).otherwise(pl.lit(f" {form}s"))]
