"""Daily scores against monthly ones, on the same customers and days."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from churncast.core.days import to_date, to_day
from churncast.core.errors import InputError
from churncast.core.examples import Pairs
from churncast.core.features import Features
from churncast.core.model import Fitted, Model, Training
from churncast.core.records import Records
from churncast.core.task import Task
from churncast.evaluate.comparison import DailyStudy
from churncast.evaluate.lead_time import lead_times, on_the_list
from churncast.evaluate.rounds import Design, Round
from churncast.features.daily_months import OnTheFirst
from churncast.metrics.binary import auc, log_loss, top_decile_lift
from churncast.models.registry import DAILY, MODELS
from churncast.models.settings import build_model, defaults
from churncast.models.tabular.monthly import FittedMonthly

MOST_ROWS = 1_000_000
LEARNERS = [entry.name for entry in MODELS if entry.settings == DAILY and entry.name != "monthly"]
USUAL_LEARNER = "stats-forest"


@dataclass(frozen=True)
class Study:
    """Each model learns once, from before the first day, and is followed to the last tested date."""

    name: str
    daily: Model
    monthly: Model
    training: Training
    data: Training
    followed: Records  # a bounded sample of the tested customers
    days: range

    @staticmethod
    def plan(models: Mapping[str, Model], design: Design, rounds: list[Round], data: Training) -> Study:
        """The learner is the first daily model named, and not the best: that choice would flatter it."""
        setting = data.task.setting(data.records)
        if setting not in DAILY:
            raise InputError("--daily needs activity: a log, or policy terms with --activity.")
        days = range(to_day(to_date(rounds[0].past.as_of).replace(day=1)), rounds[-1].past.as_of + 1)
        if len(days) <= data.task.period:
            raise InputError(
                f"--daily must follow customers for more than {data.task.period} days, and the tested dates span "
                f"{len(days)}. Give more --trials, a longer history or a shorter --horizon."
            )
        name = next((name for name in models if name in LEARNERS), USUAL_LEARNER)
        daily = models.get(name) or build_model(name, setting, {})
        alike = {key: getattr(daily, key) for key in defaults("monthly", setting) if hasattr(daily, key)}
        monthly = build_model("monthly", setting, alike | {"learner": name})
        share = MOST_ROWS / (len(days) * max(len(each.test) for each in rounds))
        followed = design.tested(data) & (data.records.ids.uniform(data.seed, "followed") < share)
        training = design.training(data.records.until(days[0]), data)
        return Study(name, daily, monthly, training, data, data.records.take(np.flatnonzero(followed)), days)

    @property
    def reach(self) -> int:
        """The longest warning that counts. Silence becomes churn in one horizon, but a lapse can show months ahead."""
        return self.data.task.period if self.data.task.event == "return" else len(self.days) // 2

    def run(self) -> DailyStudy:
        rows = active_rows(self.data.task, self.followed, self.days)
        pairs = Pairs(rows["who"].to_numpy(), rows["day"].to_numpy())
        parts = []
        for (model, refreshed), fitted in self._fits().items():
            churn = fitted.predict(self.followed, pairs, self.data.base).churn
            labels = pl.lit(model).alias("model"), pl.lit(refreshed).alias("refreshed")
            parts.append([table.select(*labels, pl.all()) for table in self._grade(rows.with_columns(churn=churn))])
        summary, by_day, warning = (pl.concat(tables).fill_nan(None) for tables in zip(*parts, strict=True))
        return DailyStudy(summary, by_day, warning, self._verdict(summary))

    def _fits(self) -> dict[tuple[str, str], Fitted]:
        """By name and refresh. The middle one separates the gain of fresher scores from that of finer inputs."""
        daily, monthly = self.daily.fit(self.training), self.monthly.fit(self.training)
        assert isinstance(monthly, FittedMonthly)
        stale = FittedMonthly(Features((OnTheFirst(daily.features, self.data.task),)), daily, monthly.rate)
        return {(self.name, "daily"): daily, (self.name, "monthly"): stale, ("monthly", "monthly"): monthly}

    def _grade(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
        """One model's rows of the summary, of the figures by day, and of the warning curve."""
        known = rows.drop_nans("churned").sort("day", maintain_order=True)
        by_day = [{"date": to_date(day["day"][0]), **_figures(day)} for day in known.partition_by("day")]
        lead = lead_times(rows.with_columns(flagged=on_the_list(pl.col("churn"))), self.days, self.reach)
        summary = _figures(known) | {"churners": len(lead), "flagged": (lead > 0).mean(), "lead_days": lead.mean()}
        warning = [{"days": days, "flagged": (lead >= days).mean()} for days in range(1, self.reach + 1)]
        return pl.DataFrame([summary]), pl.DataFrame(by_day), pl.DataFrame(warning)

    def _verdict(self, summary: pl.DataFrame) -> str:
        daily, _, monthly = summary.iter_rows(named=True)
        span = f"from {to_date(self.days[0])} to {to_date(self.days[-1])}"
        if not daily["churners"]:
            return f"No churn became known {span}, so there is no lead time to measure."
        gain = daily["lead_days"] - monthly["lead_days"]
        return (
            f"Listing the top tenth of active customers each day {span}, daily scores flagged {daily['flagged']:.0%} "
            f"of {daily['churners']:,} churners and monthly scores {monthly['flagged']:.0%}. On average, counting a "
            f"missed churner as 0, daily scores warned {abs(gain):.1f} days {'earlier' if gain >= 0 else 'later'}."
        )


def active_rows(task: Task, records: Records, days: range) -> pl.DataFrame:
    """Every active customer on every day, with that day's own label."""
    frames = []
    for day in days:
        examples = task.label(records, Pairs.on(task.at_risk(records, day), day))
        active = examples[examples.active]
        frames.append(pl.DataFrame({"who": active.who, "day": active.day, "churned": active.churned}))
    return pl.concat(frames).sort("who", "day")


def _figures(rows: pl.DataFrame) -> dict[str, float]:
    y, p = rows["churned"].to_numpy(), rows["churn"].to_numpy()
    return {"auc": auc(y, p), "log_loss": log_loss(y, p), "top_decile_lift": top_decile_lift(y, p)}
