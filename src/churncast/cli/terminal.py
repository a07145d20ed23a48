"""How every command prints. Nothing is read as markup, so users' text stays text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from churncast.core.progress import Progress

if TYPE_CHECKING:
    import polars as pl

    from churncast.core.reading import Reading

CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
GAP = 3  # between columns
LEAST_TEXT = 12  # a column of text is never squeezed below this
console = Console(markup=False, highlight=False, emoji=False)


def plain(text: object, style: str = "") -> Text:
    return Text(CONTROL_CHARACTERS.sub(" ", str(text)), style=style)


def say(text: str, style: str = "") -> None:
    console.print(plain(text, style), soft_wrap=not console.is_terminal)


def heading(text: str) -> None:
    console.print()
    say(text, "bold")


def show_rows(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A table with numbers on the right. Where room is short, headings and text wrap, and nothing is cut off."""
    cells = [[_cell(value) for value in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim")
    columns = [[row[k] for row in cells] for k in range(len(header))]
    numeric = [all(re.fullmatch(r"[-+\d.,%× ±]*", cell) for cell in column) for column in columns]
    widths = _widths(header, columns, numeric)
    for name, right, width in zip(header, numeric, widths, strict=True):
        table.add_column(plain(name), justify="right" if right else "left", overflow="fold", width=width)
    for row in cells:
        table.add_row(*map(plain, row))
    table.width = sum(widths) + GAP * (len(widths) - 1)
    console.print(table, crop=False)


def _widths(header: Sequence[str], columns: list[list[str]], numeric: list[bool]) -> list[int]:
    """The headings of numbers give way first, and then the widest text."""
    widths = [max(map(cell_len, [name, *column])) for name, column in zip(header, columns, strict=True)]
    room = console.width - GAP * (len(widths) - 1)
    if sum(widths) > room:
        for k in compress(range(len(widths)), numeric):
            widths[k] = max(map(cell_len, [*header[k].split(" "), *columns[k]]))
    while sum(widths) > room and (wide := [k for k, w in enumerate(widths) if w > LEAST_TEXT and not numeric[k]]):
        widths[max(wide, key=widths.__getitem__)] -= 1
    return widths


def show_frame(frame: pl.DataFrame, most: int = 25) -> None:
    show_rows([name.replace("_", " ") for name in frame.columns], frame.head(most).iter_rows())
    if len(frame) > most:
        say(f"and {len(frame) - most:,} more rows", "dim")


def show_reading(reading: Reading, leaks: Mapping[str, str] | None = None) -> None:
    heading(f"Read {reading.rows:,} rows from {reading.source}")
    say("Columns: " + ", ".join(f"{role} = {name}" for role, name in reading.columns.items()))
    for reason, count in reading.skipped.items():
        say(f"Skipped {count:,} rows {reason}.")
    for name, reason in (leaks or {}).items():
        say(f"Left out {name}: {reason}", "yellow")


def show_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(note, "yellow")


def show_files(out: Path, names: Iterable[str]) -> None:
    heading("Files")
    for name in names:
        if (out / name).exists():
            say(str(out / name))


@contextmanager
def progress() -> Iterator[Progress]:
    """A spinner on a terminal, and a line a step in a log."""
    from churncast.core.parallel import when_compiling

    errors = Console(stderr=True, markup=False, highlight=False)
    with when_compiling(lambda: errors.print("Compiling for this machine. Later runs skip this.", style="dim")):
        if not errors.is_terminal:
            yield lambda step: errors.print(plain(f"{step}..."))
            return
        with errors.status("Starting") as status:
            yield lambda step: status.update(plain(step))


def _cell(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3f}"
    return f"{value:,}" if type(value) is int else str(value)
