"""Options and terminal output only. Heavy libraries are imported inside the commands, so that `--help` is instant."""

from churncast.cli.app import main

__all__ = ["main"]
