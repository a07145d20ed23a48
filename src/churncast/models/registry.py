"""Every model by name. A new one is a file and a line here."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from churncast.core.errors import InputError

if TYPE_CHECKING:
    from churncast.core.model import Model

LOG = ("activity",)
DAILY = ("activity", "renewal+activity")
TIMED = ("activity", "table+duration")
UNTIMED = ("renewal", "renewal+activity", "table", "table+duration")
ANY = LOG + UNTIMED


class Entry(NamedTuple):
    name: str
    path: str  # module:class, below this package
    settings: tuple[str, ...]  # the kinds of data that it suits
    curve: bool
    summary: str


# fmt: off
MODELS = (
    Entry("auto", "auto.model:Auto", LOG, True, "The default for logs: hazard networks on top of MBG/NBD"),
    Entry("auto", "blend.model:Blend", UNTIMED, False, "The default for terms and tables; curves with --duration"),
    Entry("recency", "recency:Recency", LOG, True, "The simple rule: days since last seen"),
    Entry("base-rate", "base_rate:BaseRate", ANY, False, "The same past churn rate for everyone"),
    Entry("mbg-nbd", "nbd.beta_geometric:MbgNbd", LOG, True, "Buying at a steady rate, quitting after any purchase"),
    Entry("bg-nbd", "nbd.beta_geometric:BgNbd", LOG, True, "The same, quitting only after a repeat purchase"),
    Entry("pareto-nbd", "nbd.pareto:ParetoNbd", LOG, True, "The same, quitting at any moment"),
    Entry("recurrent-survival", "survival.recurrent:RecurrentSurvival", LOG, True, "A recurrent network over gaps"),
    Entry("kaplan-meier", "survival.kaplan_meier:KaplanMeier", TIMED, True, "One observed curve for everyone"),
    Entry("cox", "survival.cox:Cox", TIMED, True, "Proportional hazards, with hazard ratios"),
    Entry("exponential", "survival.parametric:Exponential", TIMED, True, "Waits with a constant hazard"),
    Entry("weibull", "survival.parametric:Weibull", TIMED, True, "Waits with a rising or falling hazard"),
    Entry("lognormal", "survival.parametric:LogNormal", TIMED, True, "Log-normal waits"),
    Entry("loglogistic", "survival.parametric:LogLogistic", TIMED, True, "Log-logistic waits"),
    Entry("gamma", "survival.parametric:Gamma", TIMED, True, "Gamma waits"),
    Entry("exp-logarithmic", "survival.parametric:ExpLogarithmic", TIMED, True, "Exponential-logarithmic waits"),
    Entry("logistic", "tabular.linear:Logistic", ANY, False, "Logistic regression on the standard features"),
    Entry("forest", "tabular.forest:Forest", ANY, False, "A random forest on the standard features"),
    Entry("elm", "tabular.elm:Elm", ANY, False, "An extreme learning machine: a random layer, least squares"),
    Entry("celm", "tabular.elm:Celm", ANY, False, "The same with a ridge penalty"),
    Entry("rfm-logistic", "tabular.linear:RfmLogistic", DAILY, False, "Logistic regression on daily RFM"),
    Entry("rfm-forest", "tabular.forest:RfmForest", DAILY, False, "A random forest on daily RFM"),
    Entry("stats-logistic", "tabular.linear:StatsLogistic", DAILY, False, "Logistic regression on daily statistics"),
    Entry("stats-forest", "tabular.forest:StatsForest", DAILY, False, "A random forest on daily statistics"),
    Entry("monthly", "tabular.monthly:Monthly", DAILY, False, "The baseline that sees only whole months"),
    Entry("rnn", "sequence.daily:Rnn", DAILY, False, "A plain recurrent network over the daily series"),
    Entry("lstm", "sequence.daily:Lstm", DAILY, False, "An LSTM over the daily series"),
    Entry("gru", "sequence.daily:Gru", DAILY, False, "A GRU over the daily series"),
    Entry("attention-lstm", "sequence.daily:AttentionLstm", DAILY, False, "An LSTM that shows which days it weighed"),
)
# fmt: on


def suited(setting: str) -> list[str]:
    return [entry.name for entry in MODELS if setting in entry.settings]


def model_class(name: str, setting: str) -> type[Model]:
    for entry in MODELS:
        if entry.name == name and setting in entry.settings:
            module, _, attribute = entry.path.partition(":")
            return getattr(import_module(f"churncast.models.{module}"), attribute)
    exists = any(entry.name == name for entry in MODELS)
    problem = f"The model {name!r} does not suit this data" if exists else f"There is no model called {name!r}"
    raise InputError(f"{problem}. Choose --model from: {', '.join(suited(setting))}.")
