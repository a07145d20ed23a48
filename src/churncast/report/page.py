"""Fills a template into one HTML text that needs nothing else."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from typing import Any, Literal, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from platformdirs import user_cache_path

from churncast.report import words
from churncast.report.figure import THEME


class Fact(NamedTuple):
    """A headline number."""

    label: str
    value: str
    detail: str = ""


class Verdict(NamedTuple):
    tone: Literal["good", "warn", "bad"]
    title: str
    text: str


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals |= {
        "static": _static,
        "vega": _vega,
        "theme": THEME,
        "version": version("churncast"),
        "words": words,
    }
    return environment


def _static(name: str) -> Markup:
    return Markup((files(__package__) / "static" / name).read_text("utf-8"))


@cache
def _vega() -> Markup:
    """The chart library as one script. Bundling it takes longer than the rest of a report, so it is kept on disk."""
    kept = user_cache_path("churncast") / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return Markup(kept.read_text("utf-8"))

    import vl_convert

    script = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        partial = kept.with_suffix(f".{os.getpid()}")
        partial.write_text(script, "utf-8")
        partial.replace(kept)
    return Markup(script)
