"""The first screen: the finding, the headline numbers and the verdict."""

from __future__ import annotations

from typing import Any

from churncast.core.days import to_date
from churncast.report import words
from churncast.report.forecast.nouns import Nouns
from churncast.report.page import Fact, Verdict
from churncast.run.forecast import ForecastRun
from churncast.run.summary.trust import Trust

WIDE_MISS = 0.05  # a churn rate that is off by more than this, on average, earns a warning
FEWEST_GRADED = 100


def context(run: ForecastRun, trust: Trust | None) -> dict[str, Any]:
    nouns = Nouns.of(run)
    return {
        "run": run,
        "nouns": nouns,
        "as_of": None if run.data.task.out_of_fold else to_date(run.data.records.as_of),
        "headline": _headline(run, nouns),
        "facts": _facts(run, nouns),
        "verdict": _verdict(trust, nouns),
    }


def _headline(run: ForecastRun, nouns: Nouns) -> str:
    totals, task = run.scored.totals, run.data.task
    if not totals.active:
        return f"None of the {words.plural(totals.customers, nouns.one)} is still active"
    if not totals.undecided:
        stayed = words.plural(totals.active, nouns.one)
        return f"{words.count(totals.likely)} of the {stayed} who stayed look like those who left"
    who = words.plural(totals.undecided, ("unlabelled " if task.out_of_fold else "active ") + nouns.one)
    outcome = {"inactivity": f"to churn in the next {words.plural(task.period, 'day')}", "renewal": "not to renew"}
    return f"{words.count(totals.expected)} of {who} are expected {outcome.get(task.name, 'to churn')}"


def _facts(run: ForecastRun, nouns: Nouns) -> list[Fact]:
    totals = run.scored.totals
    facts = [Fact(f"Active {nouns.many}", words.count(totals.active), f"of {words.count(totals.customers)} in all")]
    if totals.undecided:
        counts = " to ".join(words.count(end) for end in run.interval)
        rates = " to ".join(words.percent(end / totals.undecided) for end in run.interval)
        facts += [
            Fact("Expected to churn", words.count(totals.expected), f"90% interval {counts}"),
            Fact("Expected churn rate", words.percent(totals.expected / totals.undecided), f"90% interval {rates}"),
        ]
    elif totals.active:
        facts.append(Fact("Like those who left", words.count(totals.likely), "with a score of 50% or more"))
    if nouns.worth:
        write = words.count if nouns.worth == "activity" else words.amount
        whole = write(totals.value) + (" events" if nouns.worth == "activity" else "")
        detail = f"{words.percent(totals.value_at_risk / totals.value)} of the {whole} if all stayed"
        facts.append(Fact(f"{words.sentence(nouns.worth)} at risk", write(totals.value_at_risk), detail))
    return facts


def _verdict(trust: Trust | None, nouns: Nouns) -> Verdict:
    if trust is None:
        text = "Too few outcomes are known to test it, so treat its figures as a guess. More history will mend that."
        return Verdict("warn", "This forecast is unchecked.", text)
    level = f"Its churn rate was off by {words.points(trust.miss)} on average."
    if trust.ours["model"] == trust.simple["model"]:
        return Verdict(
            "warn", "This is the simple rule.", f"{level} Try the default model, which tests itself against it."
        )
    if (graded := int(trust.trials["customers"].sum())) < FEWEST_GRADED:
        text = f"Only {words.plural(graded, 'outcome')} could be tested. {level}"
        return Verdict("warn", "Too few outcomes to say whether it beats the simple rule.", text)
    change = trust.ours["log_loss"] / trust.simple["log_loss"] - 1
    text = (
        f"That rule {nouns.simple}. The model won on {trust.wins} of {words.plural(len(trust.trials), nouns.trial)}, "
        f"with {words.percent(abs(change))} {'more' if change > 0 else 'less'} error overall"
    )
    if trust.standing == "level":
        return Verdict("warn", "No better than the simple rule.", f"{text}, which could be chance. {level}")
    if trust.standing == "worse":
        return Verdict("bad", "Worse than the simple rule.", f"{text}. Try --model {trust.simple['model']}.")
    if trust.miss > WIDE_MISS:
        return Verdict("warn", "Better than the simple rule, but treat the totals as rough.", f"{text}. {level}")
    return Verdict("good", "Better than the simple rule.", f"{text}. {level}")
