"""Builds a model from its name and the settings that a user gave, as text or as values."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import fields
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from churncast.core.errors import InputError
from churncast.core.model import Model
from churncast.models.registry import model_class

TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def defaults(name: str, setting: str) -> dict[str, Any]:
    """Each setting of a model, with its default."""
    model: Any = model_class(name, setting)()
    return {field.name: getattr(model, field.name) for field in fields(model)}


def build_model(name: str, setting: str, settings: Mapping[str, object]) -> Model:
    """The model called `name` for this kind of data. Hyphens in a setting's name count as underscores."""
    kind, known = model_class(name, setting), defaults(name, setting)
    values = {}
    for given, value in settings.items():
        key = given.replace("-", "_")
        if key not in known:
            remedy = f"Its settings are: {', '.join(known)}." if known else "It has none."
            raise InputError(f"The model {name!r} has no setting called {given!r}. {remedy}")
        try:
            values[key] = _parse(value, get_type_hints(kind)[key], known[key])
        except ValueError as wanted:
            raise InputError(f"The setting {given!r} of {name!r} cannot be {value!r}. Give {wanted}.") from None
    return kind(**values)


def _parse(value: object, kind: Any, default: object) -> object:
    """Raises a ValueError that says what is wanted."""
    text, options = str(value).strip(), get_args(kind)
    if get_origin(kind) in (Union, UnionType):
        if NoneType in options and text.lower() == "none":
            return None
        return _parse(value, options[0], default)
    if get_origin(kind) is tuple:
        parts = value if isinstance(value, list | tuple) else text.split(",")
        return tuple(_parse(part, options[0], None) for part in parts)
    if get_origin(kind) is Literal:
        return _choose(text, {str(option).lower(): option for option in options})
    if kind is bool:
        return _choose(text, TRUTH)
    if kind in (int, float):
        return _number(text, kind, least=int(kind is int and default != 0))  # a count is 0 only if it can be off
    return text


def _choose(text: str, options: Mapping[str, object]) -> object:
    if text.lower() not in options:
        raise ValueError(f"one of: {', '.join(options)}")
    return options[text.lower()]


def _number(text: str, kind: type[float], least: int) -> float:
    try:
        number = kind(text)
    except ValueError:
        number = math.nan
    if not least <= number < math.inf:
        raise ValueError(f"a {'whole ' if kind is int else ''}number of at least {least}")
    return number
