"""The words of the reasons. A sentence is used only where its condition makes it true of the customer."""

from __future__ import annotations

from dataclasses import dataclass
from string import Formatter

import numpy as np
import polars as pl

from churncast.core.arrays import Ints
from churncast.decide.figures import COMPARED, Figures

c = pl.col


def _apart(figure: pl.Expr, loyal: pl.Expr) -> pl.Expr:
    return (figure - loyal).abs() > loyal.abs() / 10


# For each topic, the first sentence whose condition holds. With none, or an empty one, the idea is no reason.
# {figure:noun} counts the noun, and {figure:2} rounds to two decimals.
# fmt: off
SENTENCES: dict[str, tuple[tuple[pl.Expr, str], ...]] = {
    "silence": (
        (c.visits == 0, "No activity so far"),
        (c.silent < 1, ""),
        (c.visits == 1, "Silent for {silent:day} since their only visit"),
        ((c.visits > 2) & (c.silent >= c.gap), "Silent for {silent:day}; usually back within {gap}"),
        ((c.visits == 2) & (c.silent >= c.gap), "Silent for {silent:day}; last time back after {gap}"),
        (c.visits > 1, "Silent for {silent:day}"),
    ),
    "frequency": (
        (c.visits == 1, "Only one visit so far"),
        (c.visits < c.loyal_visits, "{visits} visits in {age} days; loyal customers have {loyal_visits}"),
        (c.pace > c.loyal_pace, "A visit every {pace} days; loyal customers come every {loyal_pace}"),
        ((c.recent < c.previous) & (c.recent < c.loyal_recent),
         "{recent:visit} in the last {period:day}; loyal customers had {loyal_recent}"),
    ),
    "trend": (
        (c.recent < c.previous, "Slowing down: {recent:visit} in the last {period:day}, after {previous} before"),
        (c.recent + 0.5 < c.usual, "Slowing down: {recent:visit} in the last {period:day}; usually {usual:1}"),
        ((c.visits > 3) & (c.last_gap > 1.5 * c.gap), "Slowing down: last back after {last_gap} days; usually {gap}"),
    ),
    "tenure": (
        (c.age < c.loyal_age / 2, "A newer customer: first seen {age:day} ago"),
        ((c.age > c.loyal_age) & (c.pace > c.loyal_pace), "A customer for {age} days, but a visit only every {pace}"),
        (c.age > c.loyal_age * 1.5, "An older customer: first seen {age:day} ago"),
    ),
    "spend": ((_apart(c.spend, c.loyal_spend), "Spends {spend:2} a visit; loyal customers {loyal_spend:2}"),),
    "season": (
        ((c.age > 365) & (c.last_year + 0.5 < c.usual),
         "Quiet at this time last year: {last_year:visit} in {period:day}; usually {usual:1}"),
    ),
    "refunds": ((c.events > 0, "{events:refund} worth {total:2}, most recently {since:day} ago"),),
    "channel": (
        ((c.events == 0) & (c.loyal_recent > 0), "No '{name}' events so far"),
        ((c.events > 0) & (c.recent == 0), "Last '{name}' event {since:day} ago"),
        (c.recent > 0, "Channel '{name}': {recent:event} in the last {period:day}"),
    ),
    "cover": (
        (c.open, "Cover began {age:day} ago; for loyal customers, {loyal_age}"),
        (c.terms == 1, "Has never renewed: the first term began {age:day} ago"),
        (c.terms < c.loyal_terms, "{terms} terms so far; loyal customers have {loyal_terms}"),
        ((c.others == 0) & (c.loyal_others > 0), "Held no other policy when this term began"),
    ),
    "renewal": (
        (c.cancelled, "Cancelled: cover ended {overdue:day} ago"),
        (c.overdue > 0, "Cover ended {overdue:day} ago, and is not yet renewed"),
        (c.open, "Free to leave at any time: the term has no end date"),
        (c.left < c.loyal_left, "Cover ends in {left:day}"),
    ),
    "price": (
        ((c.premium > 0) & (c.offered_rise >= 1), "Offered {offer:2}, up {offered_rise:0}% from {premium:2}"),
        ((c.previous > 0) & (c.rise >= 1), "Premium up {rise:0}%, from {previous:2} to {premium:2}"),
        (_apart(c.premium, c.loyal_premium), "A premium of {premium:2}; loyal customers pay {loyal_premium:2}"),
    ),
    "number": (
        (c.number.is_null(), "{name} is blank"),
        (c.number != c.loyal_number, "{name} is {number}; for loyal customers, {loyal_number}"),
        (c.number.is_not_null(), "{name} is {number}"),
    ),
    "label": ((c.label.is_null(), "{name} is blank"), (c.label.is_not_null(), "{name} is {label}")),
}
# fmt: on


@dataclass(frozen=True)
class Wording:
    """Which sentence would state each idea for each customer. Only those that are chosen get written."""

    sentences: list[tuple[pl.DataFrame, str]]  # the figures and the template of each
    choice: Ints  # ideas × customers: a position in `sentences`, or -1

    @staticmethod
    def of(figures: dict[str, Figures], typical: dict[str, dict[str, float]], customers: int) -> Wording:
        sentences: list[tuple[pl.DataFrame, str]] = []
        choice = np.full((len(figures), customers), -1, np.int16)
        for row, (idea, (topic, frame)) in enumerate(figures.items()):
            loyal = {name: pl.lit(typical[idea].get(name), pl.Float64) for name in COMPARED if name in frame.columns}
            frame = frame.with_columns(
                median.cast(frame[name].dtype).alias(f"loyal_{name}") for name, median in loyal.items()
            )
            for condition, template in reversed(SENTENCES[topic]):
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
        texts = texts.rechunk()
        return [texts.gather(row) for row in position.reshape(chosen.shape)]


def _fill(template: str, frame: pl.DataFrame, rows: Ints) -> pl.Series:
    parts, names = [], {}
    for words, name, form, _ in Formatter().parse(template):
        parts.append(pl.lit(words))
        if name:
            names[name] = frame[name].gather(rows)
            parts += _figure(c(name), frame[name].dtype, form)
    if not names:
        return pl.repeat(template, len(rows), eager=True)
    return pl.DataFrame(names).select(pl.concat_str(parts)).to_series()


def _figure(figure: pl.Expr, kind: pl.DataType, form: str | None) -> list[pl.Expr]:
    if form and form.isdigit():
        return [figure.cast(pl.Decimal(38, int(form)), strict=False)]
    if form:
        return [figure, pl.when(figure == 1).then(pl.lit(f" {form}")).otherwise(pl.lit(f" {form}s"))]
    if kind.is_float():
        rounded = pl.when(figure.abs() < 1).then(figure.round_sig_figs(3)).otherwise(figure.round(2))
        return [rounded.cast(pl.String).str.strip_suffix(".0")]
    return [figure]
