"""The options that several commands share."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from pathlib import Path
from typing import Annotated, Any

import typer

from churncast.core.errors import InputError
from churncast.options import Options

DEFAULT_OUT = Path("churncast-out")
MODEL, OUTPUT = "Model", "Output"


def flag(metavar: str, text: str, panel: str | None = None, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar or None, help=text, rich_help_panel=panel)


Source = Annotated[str, typer.Argument(metavar="INPUT", help="A file, folder, pattern, database URL, or - for stdin.")]
Horizon = Annotated[int | None, flag("DAYS", "Churn is this long a silence. Default: fitted to the gaps in the log.")]
AsOf = Annotated[str | None, flag("DATE", "Use only what is dated earlier. Default: the day after the log ends.")]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="Fixes every random choice.", rich_help_panel=MODEL)]
Settings = Annotated[list[str] | None, flag("NAME=VALUE", "Change a setting. May be repeated.", MODEL, "--set")]
Window = Annotated[int | None, flag("DAYS", "How many days a daily model reads. Default: 30.", MODEL)]
Select = Annotated[str | None, flag("bgeo", "Select features with the golden eagle optimiser.", MODEL)]
Tune = Annotated[bool, flag("", "Choose settings by grid search on the past.", MODEL, "--tune")]
Out = Annotated[Path, flag("DIR", "Where to write.", OUTPUT)]
NoReport = Annotated[bool, flag("", "Skip report.html.", OUTPUT, "--no-report")]
WriteTo = Annotated[str | None, flag("URL", "Also write the scores to this database.", OUTPUT)]
WriteTable = Annotated[str, flag("NAME", "The table for --write-to.", OUTPUT)]


def parse_settings(pairs: list[str] | None, **shortcuts: object) -> dict[str, object]:
    """From `--set name=value`, and from the options that are short for a setting."""
    settings = {name: value for name, value in shortcuts.items() if value is not None}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--set takes name=value, not {pair!r}.")
        settings[name.strip().replace("-", "_")] = value.strip()
    return settings


def with_options(group: type = Options) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command one option for each field of a group. They arrive in `**options`, as None unless given."""

    def add(command: Callable[..., None]) -> Callable[..., None]:
        signature = inspect.signature(command, eval_str=True)
        own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
        added = [_parameter(each) for each in fields(group) if each.name not in signature.parameters]
        command.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in (*own, *added)}
        return command

    return add


def _parameter(field: Field[Any]) -> inspect.Parameter:
    kind: Any = {"bool": bool, "int": int, "float": float}.get(str(field.type).removesuffix(" | None"), str)
    about = field.metadata
    option = flag(about["metavar"], about["help"], about["panel"], "--" + field.name.replace("_", "-"))
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
