"""How a long job says what it is doing."""

from collections.abc import Callable

Progress = Callable[[str], None]


def quiet(step: str) -> None:
    """Say nothing."""
