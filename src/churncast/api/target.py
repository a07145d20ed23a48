"""`churncast.target`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from churncast.core.days import to_date
from churncast.core.errors import InputError
from churncast.decide.campaign import Campaign, check_rules, plan_campaign
from churncast.decide.reasons import REASONS
from churncast.options.campaign import CampaignOptions
from churncast.read.contacts import read_contacts, read_ids
from churncast.read.sources import files_of
from churncast.store.campaigns import UPLIFT, Outcome, list_path, load_outcome, load_table, save_table, saved_lists
from churncast.store.model import load_scored
from churncast.store.output import publish
from churncast.store.tables import write_csv

SCORE_COLUMNS = r"^(customer_id|policy_id|churn_probability|status|value|reason_\d)$"
CSV_COLUMNS = ("customer_id", "group", "churn_probability", "expected_profit", *REASONS)
CSV_EXTRAS = ("policy_id", "uplift", "treatment")  # where the scores have them


@dataclass(frozen=True)
class Scores:
    """What a list is made from."""

    table: pl.DataFrame
    day: date  # the as-of date; today for uplifts, which have none
    outcome: Outcome
    value_is: str  # in words


@dataclass(frozen=True, repr=False)
class TargetResult:
    plan: Campaign
    rules: CampaignOptions
    day: date
    assumptions: tuple[str, ...]
    notes: tuple[str, ...]
    outcome: Outcome
    out: Path
    inputs: Sequence[Path]  # what saving must never overwrite

    @property
    def campaign(self) -> pl.DataFrame:
        """A row a customer, the most profitable first."""
        return self.plan.table.select(*CSV_COLUMNS, *(name for name in CSV_EXTRAS if name in self.plan.table.columns))

    def save(self) -> Path:
        """Write campaign.csv, and the dated copy that the cool-down and `measure` read: both, or nothing."""
        costs = self.plan.costs
        assumed = {"control_share": self.rules.control, "offer_cost": costs.offer, "contact_cost": costs.contact}
        record = self.plan.table.with_columns(pl.lit(float(value)).alias(name) for name, value in assumed.items())
        with publish(self.out, self.inputs, add=True) as folder:
            write_csv(self.campaign, folder / "campaign.csv")
            save_table(record.drop("status", *REASONS), self.outcome, list_path(folder, self.day))
        return self.out

    def __repr__(self) -> str:
        return f"<Campaign: {self.plan.outlook}>"


def target(folder: str | Path, *, out: str | Path | None = None, **options: Any) -> TargetResult:
    """Turn the scores in an output folder of `forecast`, `score` or `uplift` into a contact list.

    `options` are those of the command line, with underscores: `offer_cost=10`, `do_not_contact="stop.csv"`.
    `out` is where lists are kept, if not beside the scores.
    """
    folder, out, rules = Path(folder), Path(out or folder), _rules(options)
    scores = _open_scores(folder, rules)
    barred, notes = _barred(scores, rules, {folder, out})
    if list_path(out, scores.day).exists():
        notes.append(f"This replaces an earlier list of {scores.day}, made from the same day's scores. Send only one.")
    if "uplift" not in scores.table.columns and (folder / UPLIFT).exists():
        notes.append(f"The uplifts in {folder} are not used. To rank by them, add --uplift {folder}.")
    plan = plan_campaign(scores.table, rules, barred)
    inputs = [*files_of(rules.do_not_contact), *files_of(rules.contacted)]
    assumptions = _assumptions(plan, rules, scores)
    return TargetResult(plan, rules, scores.day, assumptions, tuple(notes), scores.outcome, out, inputs)


def _rules(options: dict[str, Any]) -> CampaignOptions:
    known = [each.name for each in fields(CampaignOptions)]
    if unknown := [name for name in options if name not in known]:
        raise InputError(f"There is no option called {unknown[0]!r}. The options are: {', '.join(known)}.")
    rules = CampaignOptions(**{name: value for name, value in options.items() if value is not None})
    check_rules(rules)
    return rules


def _open_scores(folder: Path, rules: CampaignOptions) -> Scores:
    if not (folder / "scores.parquet").exists():
        if not (folder / UPLIFT).exists():
            raise InputError(f"There are no scores in {folder}. Give the --out folder of forecast, score or uplift.")
        return _uplift_scores(folder)
    trained, as_of = load_scored(folder)
    table = load_table(folder / "scores.parquet", SCORE_COLUMNS)
    task, options = trained.task, trained.options
    if rules.uplift is not None:
        uplifts = _uplifts(Path(rules.uplift), table["customer_id"], are_row_numbers=options["id"] is None)
        table = table.join(uplifts, "customer_id", "left", maintain_order="left")
    value_is = {"renewal": "their premium", "labelled": "their amount in the table"}.get(task.name)
    spend = f"their {'spend' if options['amount'] else 'number of events'} in {task.period} days, if they stay"
    return Scores(table, to_date(as_of), Outcome(options, None if task.out_of_fold else task.period), value_is or spend)


def _uplift_scores(folder: Path) -> Scores:
    """The customers whose outcome is still open, or everyone if there are none."""
    table = load_table(folder / UPLIFT).rename({"risk": "churn_probability"})
    is_open = pl.col("outcome").is_null() | pl.col("outcome").is_not_null().all()
    table = table.with_columns(
        *(pl.lit(None, pl.String).alias(name) for name in REASONS),
        status=pl.when(is_open).then(pl.lit("active")).otherwise(pl.lit("lapsed")),
        value=pl.lit(None, pl.Float64),
    )
    return Scores(table.drop("outcome"), date.today(), load_outcome(folder / UPLIFT), "")


def _uplifts(given: Path, ids: pl.Series, are_row_numbers: bool) -> pl.DataFrame:
    path = (given.parent if given.is_file() else given) / UPLIFT
    if not path.exists():
        raise InputError(
            f"There is no {UPLIFT} in {path.parent}. Give --uplift the --out folder of `churncast uplift`."
        )
    uplifts = load_table(path, "^(customer_id|uplift|treatment)$")
    are_alike = are_row_numbers == (load_outcome(path).options["id"] is None)
    if not (are_alike and uplifts["customer_id"].is_in(ids.implode()).any()):
        raise InputError(f"The ids in {path} are not those of the scores. Run uplift on a table with the same ids.")
    return uplifts


def _barred(scores: Scores, rules: CampaignOptions, folders: set[Path]) -> tuple[dict[str, pl.Series], list[str]]:
    """Ids by the reason to leave them out, and warnings. Controls cool down too, so that the groups stay alike."""
    id_column, barred, notes = scores.outcome.options.get("id"), {}, []
    if rules.do_not_contact is not None:
        barred["on the do-not-contact list"] = ids = read_ids(rules.do_not_contact, id_column)
        if not scores.table["customer_id"].is_in(ids.implode()).any():
            notes.append("No do-not-contact id is among the scores. Ids are matched as text: 8 is not 008.")
    lists = (each for folder in folders for each in saved_lists(folder).items())
    recent = [load_table(path, "customer_id") for day, path in lists if 0 < (scores.day - day).days < rules.cool_down]
    if rules.contacted is not None:
        contacts = read_contacts(rules.contacted, id_column)
        days_ago = (scores.day - pl.col("day")).dt.total_days()
        recent.append(contacts.filter(days_ago < rules.cool_down).select(customer_id="id"))
    if recent:
        barred[f"listed or contacted in the last {rules.cool_down} days (--cool-down)"] = pl.concat(recent).to_series()
    return barred, notes


def _assumptions(plan: Campaign, rules: CampaignOptions, scores: Scores) -> tuple[str, ...]:
    is_own = rules.value is None and scores.table["value"].count() > 0
    value = f"{scores.value_is} (median {plan.usual_value:,.2f})" if is_own else f"{plan.usual_value:,.2f}"
    response = f"The offer keeps {plan.costs.acceptance:.0%} of those who would churn (--acceptance)."
    if "uplift" in scores.table.columns:
        response = "Contact changes each customer's chance of staying by their uplift."
    return (
        f"A customer is worth {value}, of which {rules.margin:.0%} is profit (--value, --margin).",
        f"The offer costs {plan.costs.offer:,.10g} for each contacted customer who stays (--offer-cost).",
        f"Each contact costs {plan.costs.contact:,.10g} (--contact-cost).",
        response,
    )
