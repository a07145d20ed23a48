"""What a whole file of terms says about how to read it, and the misreadings that must be refused."""

from __future__ import annotations

import shlex
from datetime import timedelta

import polars as pl

from churncast.core.days import to_date
from churncast.core.errors import InputError
from churncast.core.names import mentions
from churncast.options import Options
from churncast.read.cells import listed
from churncast.read.span import QUIET_DAYS

CANCEL_WORDS = "cancel* lapse* terminat* surrender* churn* closed ended stopped void* unsubscribe*"
POLICY_WORDS = "policy* contract* subscription*"
FEW = 0.01  # a share of the terms that is too small to decide anything
ENOUGH = 20  # terms


def check_cancellations(date_columns: list[str], options: Options) -> None:
    found = [name for name in date_columns if mentions(name, CANCEL_WORDS)]
    if found and not options.cancelled:
        name = shlex.quote(found[0])
        raise InputError(
            f"{listed(found)} looks like the date on which a term was cancelled. Without it, terms that were cut short "
            f"or never in force would count as renewals. Add --cancelled {name}, or --drop {name} if it is not."
        )


def check_causes(terms: pl.DataFrame, options: Options) -> None:
    if bool(options.cause) != bool(options.censor):
        causes = f" Its values are {listed(terms['cause'].drop_nulls().unique().sort())}." if options.cause else ""
        raise InputError(f"--cause names a column, and --censor its values that are not churn. Give both.{causes}")


def check_one_policy_each(terms: pl.DataFrame, cells: pl.DataFrame) -> None:
    """Refuses where customers often hold two policies at once, which a column tells apart."""
    stop = pl.min_horizontal(pl.selectors.matches("^(end|cancelled)$")).fill_null(pl.date(9999, 1, 1))
    order = terms.with_row_index().with_columns(stop=stop).sort("id", "start", "stop")
    start, length = pl.col("start"), pl.min_horizontal(pl.col("stop") - pl.col("start"), timedelta(730))
    alongside = (pl.col("id") == pl.col("id").shift()) & (pl.col("stop").shift() - start > length / 3)
    pairs = order.with_columns(earlier=pl.col("index").shift()).filter(alongside, length > timedelta(0))
    if len(pairs) <= FEW * len(terms):
        return
    for column in cells:
        if mentions(column.name, f"{POLICY_WORDS} product* line") and not column.dtype.is_temporal():
            differs = column.gather(pairs["index"]) != column.gather(pairs["earlier"])
            if differs.sum() > 0.8 * len(pairs) and not mentions(column.name, "start* end* date* premium age"):
                name = shlex.quote(column.name)
                raise InputError(
                    f"Customers such as {pairs['id'][0]!r} hold several policies at once, so a live one would hide a "
                    f"lapsed one. Add --policy {name}, or --drop {name} to count a customer as kept while any runs."
                )


def settle_ends(terms: pl.DataFrame, options: Options) -> tuple[str, list[str]]:
    """Whether an end was agreed ahead, or is the very outcome, filled in when a subscription stopped.

    It is the outcome where some ends are blank and few of the others are those of a usual term that was renewed.
    """
    if options.ends not in (None, "fixed", "open"):
        raise InputError(f"--ends is fixed or open, not {options.ends!r}.")
    if options.ends or terms["end"].null_count() < FEW * len(terms):
        return options.ends or "fixed", []
    owner, length = [name for name in ("id", "policy") if name in terms.columns], pl.col("end") - pl.col("start")
    following = pl.col("start").shift(-1).over(owner)
    ended = terms.sort("start", "end").with_columns(renewed=following <= pl.col("end") + timedelta(31))
    ended = ended.filter(pl.col("end") < pl.col("start").max())
    regular = ended.filter("renewed", pl.len().over(length) > max(1, 2 * FEW * len(ended)))
    if options.cancelled != options.cover_end and 4 * len(regular) > len(ended):
        return "fixed", []
    return "open", [
        "Ends are read as the days on which subscriptions stopped. If they were agreed ahead: --ends fixed."
    ]


def check_dates(terms: pl.DataFrame, as_of: int, options: Options) -> None:
    """`terms` are those in force. Refuses backward ones, and a file that stops long before as-of."""
    if terms.is_empty():
        raise InputError("Every term was cancelled on or before its start. Check --cancelled and --cover-start.")
    if len(backward := terms.filter(pl.col("end") < pl.col("start")).sort("id", "start")):
        customer, start, end = backward.select("id", "start", "end").row(0)
        raise InputError(
            f"{len(backward):,} terms end before they start, such as that of {customer!r} from {start} to {end}. "
            "Check --cover-start and --cover-end, or leave them out with --where."
        )
    starts = terms["start"].unique().sort()
    quiet = timedelta(max(QUIET_DAYS, 3 * int(starts.to_physical().diff().tail(100).to_numpy()[1:].max(initial=0))))
    unfollowed = terms["end"].is_between(starts[-1] + quiet, to_date(as_of - options.grace - 1)).sum()
    if unfollowed >= ENOUGH:
        raise InputError(
            f"The last term starts on {starts[-1]}, long before the as-of date {to_date(as_of)}, so all that fell due "
            f"since would look lapsed. Export the later terms, or use --as-of {starts[-1] + timedelta(1)}."
        )
