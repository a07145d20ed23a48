"""CSV and its relatives, read a block at a time."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from itertools import islice
from typing import IO

import charset_normalizer
import polars as pl

from churncast.core.errors import InputError
from churncast.read.grid import HEAD_ROWS, Layout
from churncast.read.table import LINE, SURPLUS, Batch, Part

Opener = Callable[[], AbstractContextManager[IO[bytes]]]

BLOCK_BYTES = 1 << 23
SAMPLE_BYTES = 1 << 18
LINES_A_CELL = 10_000  # how far a block is stretched to reach a closing quote
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252"]
SEPARATORS = "\t;|,"  # on a tie the earlier one wins, since commas also turn up inside numbers

csv.field_size_limit(max(csv.field_size_limit(), 1 << 30))


def encoding_of(name: str, opener: Opener) -> str:
    """Judged on the first stretch of the file that is more than ASCII."""
    with opener() as stream:
        sample = block = stream.read(SAMPLE_BYTES)
        while block and block.isascii():
            block = stream.read(SAMPLE_BYTES)
        while block[-1:] > b"\x7f" and len(block) < 2 * SAMPLE_BYTES and (rest := stream.read(4)):
            block += rest  # never end inside a character
    match = charset_normalizer.from_bytes(block or sample, cp_isolation=ENCODINGS, threshold=1.0).best()
    if match is None:
        raise InputError(f"{name} is not a table in a known format or encoding. If it is text, give --encoding.")
    return match.encoding


def delimited_part(name: str, opener: Opener, encoding: str) -> Part | None:
    """None if the file is blank."""
    with opener() as stream, io.TextIOWrapper(stream, encoding, newline="") as text:
        lines = list(islice(text, HEAD_ROWS))
    lines[:1] = [line.removeprefix("\ufeff") for line in lines[:1]]
    separator = _separator(lines)
    numbered = list(_split(lines, separator, strict=False))
    rows = [cells for _, cells in numbered]
    if not any(cell.strip() for cells in rows for cell in cells):
        return None
    layout = Layout.of(rows)
    above = numbered[layout.start][0] if layout.start < len(rows) else len(lines)
    as_written = encoding == "utf_8" and not lines[0].endswith("\r")

    def read(_columns: Sequence[str]) -> Iterator[Batch]:
        line = above + 1
        for block in _blocks(opener, None if as_written else encoding, above):
            frame, length = _parse(block, separator, [*layout.names, SURPLUS], name, line)
            yield layout.data_rows(Batch(frame, name, "line"))
            line += length

    notes = ("Read the text as Windows-1252. If accents look wrong, give --encoding.",) * (encoding == "cp1252")
    return Part(name, layout.columns(rows), read, (*notes, *layout.notes), layout.has_header, separator)


def _separator(lines: list[str]) -> str:
    """The one that splits the most lines, and splits them evenly. Failing that, runs of spaces."""

    def merit(separator: str) -> int:
        widths = Counter(len(cells) for _, cells in _split(lines, separator, strict=False) if len(cells) > 1)
        return widths.total() + max(widths.values(), default=0)

    best = max(SEPARATORS, key=merit)
    return best if 2 * merit(best) >= merit(" ") else " "


def _split(lines: Iterable[str], separator: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row, and how many lines come before it."""
    trimmed = (line.rstrip("\r\n ") + "\n" for line in lines)
    reader, before = csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=strict), 0
    try:
        for cells in reader:
            yield before, cells
            before = reader.line_num
    except csv.Error:
        raise BrokenQuotes(before) from None


class BrokenQuotes(csv.Error):
    """Its argument is the number of lines before the broken one."""


def _blocks(opener: Opener, encoding: str | None, skip: int) -> Iterator[bytes]:
    """UTF-8 with plain line ends, cut between rows. Without an encoding, the file is that already."""
    with opener() as raw:
        stream = io.TextIOWrapper(raw, encoding) if encoding else raw

        def take(part: str | bytes) -> bytes:
            return part.encode() if isinstance(part, str) else part

        for _ in range(skip):
            stream.readline()
        while pieces := [block] if (block := take(stream.read(BLOCK_BYTES))) else []:
            pieces.append(take(stream.readline()))
            quotes = sum(piece.count(b'"') for piece in pieces if b'"' in piece)
            while quotes % 2 and len(pieces) < LINES_A_CELL:
                pieces.append(take(stream.readline()))
                quotes += pieces[-1].count(b'"')
            yield b"".join(pieces)


def _parse(block: bytes, separator: str, names: list[str], name: str, line: int) -> tuple[pl.DataFrame, int]:
    """The rows of a block that starts on a line, and its length in lines. Polars reads it if the quoting is regular."""
    schema, quoted = dict.fromkeys(names, pl.String), b'"' in block
    if separator != " " and not (quoted and f'{separator} "'.encode() in block):
        with suppress(pl.exceptions.ComputeError):
            frame = pl.read_csv(
                block,
                has_header=False,
                separator=separator,
                schema=schema,
                truncate_ragged_lines=True,
                missing_columns="insert",
                extra_columns="ignore",
            )
            length = block.count(b"\n") if quoted else len(frame)
            start = pl.int_range(line, line + pl.len())
            if length > len(frame):
                breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
                start += breaks.cum_sum() - breaks
            return frame.with_columns(start.alias(LINE)), length
    lines = io.StringIO(block.decode("utf-8-sig"), newline=None).readlines()
    padding = [None] * len(names)
    try:
        rows = [[*(cells + padding)[: len(names)], line + at] for at, cells in _split(lines, separator, strict=True)]
    except BrokenQuotes as error:
        at = error.args[0]
        raise InputError(
            f"{name}, line {line + at}: a quotation mark is not closed, in {lines[at].strip()[:80]!r}. Correct it."
        ) from None
    return pl.DataFrame(rows, schema | {LINE: pl.Int64}, orient="row"), len(lines)
