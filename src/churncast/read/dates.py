"""Dates as people and programs write them. A format describes the date; any clock time may follow it."""

from __future__ import annotations

import re
from datetime import date

import polars as pl

from churncast.read.cells import as_text, by_distinct

ISO = "%Y-%m-%d"
ORDERS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d")
NAMED = ("%d %B %Y", "%B %d %Y", "%Y %B %d", "%d %B %y", "%B %d %y")
WRITTEN = (
    *(order.replace(" ", mark) for order in ORDERS + NAMED for mark in "-/. "),
    *("%d%B%Y", "%d%B%y", "%Y年%m月%d日", "%Y-%m"),
)
COMPACT = ("%Y%m%d", "%Y%m%d%H%M%S")
# Counts since an epoch: units in a day, the epoch's day, and the days on which such a count is believed.
COUNTED = {
    "excel": (1, -25_569, (-18_000, 47_000)),
    "unix": (86_400, 0, (3_000, 47_000)),
    "unix-ms": (86_400e3, 0, (3_000, 47_000)),
    "unix-us": (86_400e6, 0, (3_000, 47_000)),
    "unix-ns": (86_400e9, 0, (3_000, 47_000)),
}
FORMATS = (*COMPACT, *WRITTEN, *COUNTED)

CLOCK = (
    r"(?i)(?:T|,? +(?:at )?)(?<hour>\d{1,2}):(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,]\d+)?)?\s*(?<half>[ap]m)?"
    r"\s*(?<zone>[a-z]{1,5})?\s*(?:(?<sign>[+-])(?<hours>\d\d?):?(?<minutes>\d\d)?)?(?: [a-z]{3,5})?$"
)
WEEKDAY = r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
ZERO_DATE = r"^(0+|0000-00-00|0?0[/.]0?1[/.]1900|0?1/0?0/1900)( .*)?$"  # how MySQL and Excel show an empty date
LAST_SHORT_YEAR = 2049  # 49 is 2049, and 50 is 1950
EARLIEST, LATEST, UNIX_ZERO = date(1901, 1, 1), date(2199, 12, 31), (date(1969, 12, 31), date(1970, 1, 1))


def parse_dates(cells: pl.Series, form: str | None, zone: str | None = None) -> pl.Series:
    """The day of each cell, or null where it is blank or does not fit the format."""
    if cells.dtype == pl.Date:
        return cells
    if isinstance(cells.dtype, pl.Datetime):
        if zone and cells.dtype.time_zone is None:
            return _days_in(zone, cells, has_clock=cells != cells.dt.truncate("1d"))
        return (cells.dt.convert_time_zone(zone) if zone else cells).dt.date()
    if form in COUNTED:
        return _from_counts(cells, form, zone)
    text = cells if cells.dtype == pl.String else as_text(cells)
    return _from_text(text, form or ISO, zone)


def are_placeholders(days: pl.Series) -> pl.Series:
    """Dates that systems write when they have none."""
    return ~days.is_between(EARLIEST, LATEST) | days.is_between(*UNIX_ZERO)


def are_dates(cells: pl.Series) -> pl.Series:
    """Whether each cell has the shape of a written date, in any format."""
    shape = (
        r"(?i)\d{1,4}[-/.年]\d\d?[-/.月]\d|\d.*\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)|[a-z]{3}\W+\d+\D+\d"
    )
    return as_text(cells).str.contains(shape).fill_null(False)


def best_formats(cells: pl.Series, formats: tuple[str, ...] = FORMATS) -> dict[str, pl.Series]:
    """The formats that fit the most cells, and the days that each gives. More than one means real doubt."""
    text = as_text(cells).drop_nulls().str.replace(CLOCK, "").unique().sort()
    some = _bare(text.gather_every(len(text) // 200 + 1))
    likely = [form for form in formats if (parse_dates if form in COUNTED else _from_bare)(some, form).count()]
    days = {form: parse_dates(text, form) for form in likely}
    most = max((parsed.count() for parsed in days.values()), default=0)
    days = {form: parsed for form, parsed in days.items() if parsed.count() == most}
    # Taking the day of 25/03/24 for its year scatters the dates over decades.
    fewest = min((parsed.dt.year().n_unique() for parsed in days.values()), default=0)
    best: dict[str, pl.Series] = {}
    for form, parsed in days.items():
        if parsed.dt.year().n_unique() < 3 * fewest and not any(parsed.equals(other) for other in best.values()):
            best[form] = parsed
    return best


def date_part(form: str) -> str:
    """A user's format without what is set aside before parsing: the weekday, commas and a closing clock time."""
    form = re.sub(r"^%[aA],? |[T, ]+%[HI]:%M(?!.*%[Yyd]).*$", "", form.replace("%-", "%"))
    return re.sub(r"\.?,? +", " ", form).replace("%b", "%B")


def _from_text(text: pl.Series, form: str, zone: str | None) -> pl.Series:
    if form == ISO and (text.str.len_bytes() == len("2024-03-25")).all():  # the usual case, in a third of the time
        days = text.str.to_date(ISO, strict=False)
        if days.null_count() == text.null_count():
            return days
    dates = text.str.strip_chars().str.replace(CLOCK, "") if text.str.contains(":", literal=True).any() else text
    days = by_distinct(dates, lambda distinct: _from_bare(_bare(distinct), form))
    return _convert(days, text, zone) if zone and dates is not text else days


def _bare(text: pl.Series) -> pl.Series:
    """Without weekdays, commas and the like: "Mon, Sept. 2nd, 2024" becomes "Sep 2 2024"."""
    text = text.str.normalize("NFKC").str.strip_chars().str.replace(WEEKDAY, "").str.replace(r"^(\d+)\.0$", "$1")
    text = text.str.replace(r"(\d)(?:st|nd|rd|th)\b", "$1").str.replace(r"(?i)\bsept\b", "Sep")
    return text.str.replace_all(r"\.?,? +", " ")


def _from_bare(text: pl.Series, form: str) -> pl.Series:
    """Stricter than the parser, which lets a space in a format match nothing, and %Y match the year 24."""
    shape = r"^(19|2[01]|99)\d{6}(\d{6})?$" if form in COMPACT else r"\d{4}" if "%Y" in form else ""
    fits = text.str.contains(shape) & (text.str.count_matches(" ") == form.count(" "))
    days = text.str.to_date(form, strict=False, cache=False).set(~fits, None)
    return days.zip_with(days.dt.year() <= LAST_SHORT_YEAR, days.dt.offset_by("-100y")) if "%y" in form else days


def _from_counts(cells: pl.Series, form: str, zone: str | None) -> pl.Series:
    per_day, epoch, believed = COUNTED[form]
    counts = cells if cells.dtype.is_numeric() else as_text(cells).str.replace(",", ".", literal=True)
    days = counts.cast(pl.Float64, strict=False) / per_day + epoch
    days = days.set(~days.is_between(*believed), None)
    times = (days * 86_400_000).round().cast(pl.Int64).cast(pl.Datetime("ms"))
    return parse_dates(times if form == "excel" else times.dt.replace_time_zone("UTC"), None, zone)


def _convert(days: pl.Series, text: pl.Series, zone: str) -> pl.Series:
    """Move each written time to a zone. One in a zone known only by a name such as CST cannot be moved."""
    clock = text.str.strip_chars().str.extract_groups(CLOCK).struct.unnest().with_columns(day=days)
    hour, minute, second, hours, minutes = (
        pl.col(name).cast(pl.Int64, strict=False).fill_null(0)
        for name in ("hour", "minute", "second", "hours", "minutes")
    )
    half, named = pl.col("half").str.to_lowercase(), pl.col("zone").str.to_uppercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    offset = (60 * hours + minutes) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    known = pl.col("sign").is_not_null() | named.fill_null("Z").is_in(["Z", "UTC", "GMT"])
    utc = pl.col("day").cast(pl.Datetime("ms")) + pl.duration(hours=hour, minutes=minute - offset)
    has_clock = (hour + minute + second > 0) | pl.col("sign").is_not_null() | named.is_not_null()
    return _days_in(zone, *clock.select(utc=pl.when(known).then(utc), has_clock=has_clock))


def _days_in(zone: str, utc: pl.Series, has_clock: pl.Series) -> pl.Series:
    """Midnight without a zone is how spreadsheets store a bare date, so it stays on its day."""
    moved = utc.dt.replace_time_zone("UTC").dt.convert_time_zone(zone).dt.date()
    return moved.zip_with(has_clock.fill_null(False), utc.dt.date())
