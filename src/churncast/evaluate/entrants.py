"""Which models a comparison tests, and with what settings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from churncast.core.errors import InputError
from churncast.core.model import Model
from churncast.models.registry import suited
from churncast.models.settings import build_model, defaults

USUAL = {
    "activity": ("auto", "recency", "mbg-nbd", "cox", "logistic"),
    "renewal": ("auto", "base-rate", "logistic", "forest"),
    "renewal+activity": ("auto", "base-rate", "logistic", "stats-forest"),
    "table": ("auto", "base-rate", "logistic", "forest", "celm"),
    "table+duration": ("auto", "kaplan-meier", "cox", "weibull"),
}


def entrants(names: str | Sequence[str] | None, setting: str, settings: Mapping[str, object]) -> dict[str, Model]:
    """A setting goes to every model that has it, or to one model if it is written `model.setting`."""
    if names == "all":
        names = suited(setting)
    elif isinstance(names, str):
        names = [name.strip() for name in names.split(",") if name.strip()]
    known = {name: defaults(name, setting) for name in names or USUAL[setting]}
    given: dict[str, dict[str, object]] = {name: {} for name in known}
    for key in sorted(settings, key=lambda key: "." in key):  # the more particular comes last, and wins
        owner, _, field = key.replace("-", "_").rpartition(".")
        takers = [name for name in known if field in known[name] and owner in ("", name.replace("-", "_"))]
        if not takers:
            offered = "; ".join(f"{name}: {', '.join(fields) or 'none'}" for name, fields in known.items())
            raise InputError(f"None of these models takes the setting {key!r}. Their settings are {offered}.")
        for name in takers:
            given[name][field] = settings[key]
    return {name: build_model(name, setting, given[name]) for name in known}
