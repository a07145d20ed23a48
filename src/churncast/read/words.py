"""Categories and channels, as people type them."""

from __future__ import annotations

import polars as pl

from churncast.read.cells import BLANKS, as_text, by_distinct

MOST_WORDS = 5000  # a column with more values is free text, and keeps its spellings


def parse_words(cells: pl.Series, usual: tuple[str, ...] = ()) -> pl.Series:
    """Text, in which a value that differs from a usual one only by case or a full stop becomes that one."""

    def parse(text: pl.Series) -> pl.Series:
        plain, known = _plain(as_text(text, BLANKS)), pl.Series(usual, dtype=pl.String)
        return _folded(plain).replace_strict(_folded(known), known, default=None).fill_null(plain) if usual else plain

    return by_distinct(cells if cells.dtype == pl.String else as_text(cells, BLANKS), parse)


def usual_words(cells: pl.Series, rows: pl.Series | int = 1) -> tuple[str, ...]:
    """The commonest spelling of each value. Each cell stands for so many `rows`."""
    counts = pl.DataFrame({"word": parse_words(cells), "count": rows}).drop_nulls()
    counts = counts.group_by("word").sum().sort("count", "word")
    usual = counts["word"].filter(_folded(counts["word"]).is_last_distinct())
    return tuple(usual) if len(usual) <= MOST_WORDS else ()


def _plain(text: pl.Series) -> pl.Series:
    """One spelling for what programs write differently: accents, spaces, whole numbers and truth values."""
    text = text.str.normalize("NFC").str.replace_all(r"[\s\x00]+", " ").str.strip_chars()
    text = text.str.replace(r"^(-?\d+)\.0$", "$1")
    return text.str.replace("(?i)^true$", "true").str.replace("(?i)^false$", "false")


def _folded(text: pl.Series) -> pl.Series:
    """A single letter is a code, whose case may matter."""
    folded = text.str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")
    return folded.zip_with((text.str.len_chars() > 1).fill_null(False), text)
