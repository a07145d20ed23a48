"""Recognises columns by their names, checked against what they hold."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection

import polars as pl

from churncast.core.errors import InputError
from churncast.read.cells import as_text, listed
from churncast.read.dates import COMPACT, FORMATS, WRITTEN, best_formats
from churncast.read.numbers import are_numbers
from churncast.read.table import Table

CUSTOMER = "(customer|cust|client|cliente|kunde|kunden|klant)"
PERSON = "(user|member|subscriber|donor|buyer|shopper|player|student|patient|policyholder|visitor|guest|person)"
COMPANY = "(account|contact|company|organi[sz]ation)"
KEY = "(id|uuid|no|nr|num|number|nummer|numero|key|code|ref|reference)"
WHEN = "(date|datetime|time|timestamp|ts|day|dt|at|on|datum|fecha|data)"
EVENT = "(order|invoice|transaction|trans|txn|purchase|event|activity|visit|sales?|payment|donation|gift|booking)"
MONEY = "(amount|amt|total|value|revenue|sales|spend|spent|betrag|umsatz|montant|importe|importo|valor|bedrag)"
UNIT = "(utc|local|usd|eur|gbp|chf|cad|aud|jpy|inr)?"

# For each role, the names that it goes by, surest first. Two columns that match one line are real doubt.
NAMES = {
    "id": (
        f"{CUSTOMER}unique{KEY}",
        f"{CUSTOMER}{KEY}|{KEY}{CUSTOMER}",
        CUSTOMER,
        f"{PERSON}{KEY}|{KEY}{PERSON}|uid",
        f"{COMPANY}{KEY}|{KEY}{COMPANY}",
        f"({CUSTOMER}|{PERSON}|billing)?email(address)?",
        f"{PERSON}|{COMPANY}",
        f"({CUSTOMER}|{PERSON}|{COMPANY})name",
        "id",
    ),
    "time": (
        f"({EVENT}+{WHEN}|{WHEN}(of)?{EVENT}|(ordered|purchased|occurred|placed){WHEN}|(bestell|rechnungs)datum){UNIT}",
        f"{WHEN}{UNIT}",
        f"(created{WHEN}?|{WHEN}created|creation{WHEN}){UNIT}",
        f"(paid|processed|completed){WHEN}{UNIT}",
    ),
    "amount": (
        "convertedamount",
        f"line(item)?{MONEY}{UNIT}",
        f"(amount|amt|premium){UNIT}",
        f"({MONEY}|totalprice|(annual|total|gross|written)premium|premiumamount){UNIT}",
        f"(({EVENT}|total|grand|dollar){MONEY}|{MONEY}(paid|spent|total)){UNIT}",
        f"(net|gross){MONEY}{UNIT}|subtotal",
    ),
    "price": (f"(unit|item|lineitem)?(price|preis|prix|precio){UNIT}",),
    "quantity": ("(item|lineitem|order)?(quantity|qty|units|menge|quantite|cantidad)(ordered|sold)?",),
    "channel": ("channel|kanal|canal", "(event|activity|action|interaction)(type|name|kind)?", "(sales|order)channel"),
}
MEANINGS = {"id": "the customer's id", "time": "the date of each row"}


def find_column(
    table: Table, role: str, given: str | None, *, required: bool = False, taken: Collection[str | None] = ()
) -> str | None:
    """The column that the user gave for a role, or else the one whose name and content fit it."""
    if given:
        return named(table, given, f"--{role}")
    free = [column for column in table.columns if column not in taken]
    for pattern in NAMES[role]:
        found = [column for column in free if re.fullmatch(pattern, squashed(column)) and _fits(table, column, role)]
        if len(found) > 1:
            option = "amount" if role == "price" else role
            raise InputError(
                f"{table.name} has several columns for the {role}: {listed(found)}. Choose with --{option}."
            )
        if found:
            return found[0]
    if required:
        raise missing_column(table, role)
    return None


def missing_column(table: Table, role: str) -> InputError:
    return InputError(
        f"No column of {table.name} is plainly {MEANINGS.get(role, f'the {role}')}. "
        f"Name it with --{role}. The columns are {listed(table.columns, 40)}."
    )


def named(table: Table, name: str, option: str) -> str:
    """The column that a user means by a name. Case, spaces and underscores need not match."""
    alike = [column for column in table.columns if _letters(column) == _letters(name)]
    if name in table.columns or len(alike) == 1:
        return name if name in table.columns else alike[0]
    raise InputError(f"{table.name} has no column {name!r} for {option}. Its columns are {listed(table.columns, 40)}.")


def squashed(name: str) -> str:
    """A name in lower case without accents, spaces or a unit in brackets: "Total (€)" becomes "total"."""
    return _letters(re.sub(r"[(\[].*[)\]]\s*$", "", unicodedata.normalize("NFKC", name)).replace("#", "no"))


def sounds_like_a_date(name: str) -> bool:
    words = re.findall("[a-z]+", re.sub("([a-z])([A-Z])", r"\1 \2", name).lower())
    dated = {"date", "datetime", "timestamp", "dob", "datum", "fecha"}.intersection(words) or words[-1:] == ["at"]
    return bool(dated) and words[-2:] != ["to", "date"]


def holds_dates(table: Table, column: str, formats: tuple[str, ...] = (*WRITTEN, *COMPACT)) -> bool:
    cells = table.sample[column]
    if cells.dtype in (pl.Date, pl.Datetime):
        return True
    return any(2 * days.count() > len(days) for days in best_formats(cells.drop_nulls().head(200), formats).values())


def holds_numbers(table: Table, column: str) -> bool:
    text = as_text(table.sample[column]).drop_nulls().head(200)
    return 2 * are_numbers(text).sum() > len(text)


def _fits(table: Table, column: str, role: str) -> bool:
    """An amount is taken whatever it holds, so that one which cannot be read is reported and not passed over."""
    if not (as_text(table.sample[column]).count() or as_text(table.distinct(column).to_series()).count()):
        return False
    return role != "time" or holds_dates(table, column, FORMATS)


def _letters(name: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKD", name).casefold() if letter.isalnum())
