"""The `churncast` command: its verbs, and how it ends."""

from __future__ import annotations

import gc
import sys
from importlib import import_module
from typing import Annotated

import typer

import churncast
from churncast.core.errors import InputError

VERBS = ("forecast", "score", "compare", "target", "measure", "uplift", "simulate", "models", "demo")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"churncast {churncast.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Who is about to leave, when, why, and whom it pays to contact."""


def build_app() -> typer.Typer:
    app = typer.Typer(callback=_root, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    for verb in VERBS:
        app.command(verb)(import_module(f"churncast.cli.{verb}").command)
    return app


def main() -> None:
    try:
        build_app()()
    except (InputError, OSError) as error:
        print(f"churncast: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # or the interpreter spends a long last moment on garbage that is about to go anyway
