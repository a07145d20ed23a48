"""Turns saveable objects into plain JSON values and arrays, and back.

A tuple is a JSON list. Anything else that JSON lacks is an object with one of these keys:
`{"array": NAME}`, `{"float": "nan"}`, `{"dict": {...}}` or `{"class": NAME, "fields": {...}}`.
"""

from __future__ import annotations

import math
from dataclasses import MISSING, dataclass, field, fields
from importlib import import_module
from typing import Any

import numpy as np

from churncast.core.saveable import Saveable


@dataclass
class Codec:
    """Holds what the JSON refers to by name."""

    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    modules: dict[str, str] = field(default_factory=dict)  # where each class lives, below this package

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic) and not isinstance(value, str):
            name = f"a{len(self.arrays)}"
            self.arrays[name] = np.asarray(value)
            return {"array": name}
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, int | float | str):
            return value
        if type(value) is tuple:
            return [self.encode(item) for item in value]
        if isinstance(value, dict) and all(isinstance(key, str) for key in value):
            return {"dict": {key: self.encode(item) for key, item in value.items()}}
        if isinstance(value, Saveable):
            kind: Any = type(value)
            self.modules[kind.__name__] = kind.__module__.removeprefix("churncast.")
            values = {f.name: self.encode(getattr(value, f.name)) for f in fields(kind) if f.init}
            return {"class": kind.__name__, "fields": values}
        raise TypeError(f"a saved model cannot hold a {type(value).__name__}; see Saveable")

    def decode(self, tree: Any) -> Any:
        """Raises ValueError, before any object is built, if the tree holds anything that this release lacks."""
        self._check(tree)
        return self._build(tree)

    def _check(self, tree: Any) -> None:
        match tree:
            case {"class": str(name), "fields": dict(values)}:
                known = [f for f in fields(self._class(name)) if f.init]
                needed = {f.name for f in known if f.default is MISSING and f.default_factory is MISSING}
                if odd := (values.keys() - {f.name for f in known}) | (needed - values.keys()):
                    raise ValueError(f"its {name} differs in {', '.join(sorted(odd))}")
                self._check(list(values.values()))
            case {"dict": dict(values)}:
                self._check(list(values.values()))
            case list():
                for item in tree:
                    self._check(item)
            case {"array": str(name)} if name in self.arrays:
                pass
            case {"float": "nan" | "inf" | "-inf"}:
                pass
            case dict():
                raise ValueError("it holds a value of an unknown kind")

    def _class(self, name: str) -> Any:
        """Only this package's own modules are imported, and only a Saveable is returned."""
        if name not in Saveable.classes and name in self.modules:
            try:
                import_module(f"churncast.{self.modules[name]}")
            except ModuleNotFoundError as error:
                raise ValueError(f"it needs the module {error.name}") from None
        if name not in Saveable.classes:
            raise ValueError(f"it holds an unknown {name}")
        return Saveable.classes[name]

    def _build(self, tree: Any) -> Any:
        match tree:
            case {"class": name, "fields": values}:
                return self._class(name)(**self._build({"dict": values}))
            case {"dict": values}:
                return {key: self._build(item) for key, item in values.items()}
            case {"array": name}:
                return self.arrays[name][()]  # with no dimensions, a NumPy scalar
            case {"float": text}:
                return float(text)
            case list():
                return tuple(self._build(item) for item in tree)
        return tree
