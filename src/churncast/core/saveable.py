"""The mark of an object that a saved model may hold."""

from __future__ import annotations

from typing import ClassVar


class Saveable:
    """A frozen dataclass of NumPy arrays, plain values, tuples, dicts with text keys and other saveables.

    Its class name and field names are part of the saved format. Add a field only with a default that keeps old
    models scoring as they did.
    """

    classes: ClassVar[dict[str, type[Saveable]]] = {}

    def __init_subclass__(cls) -> None:
        known = Saveable.classes.setdefault(cls.__name__, cls)
        if known.__module__ != cls.__module__:
            raise TypeError(f"{known.__module__} already has a saveable class called {cls.__name__}")
