"""How long work tells its caller how far it has come."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Takes the name of a stage of the work, how much of it is done, and how much there is."""


def no_progress(stage: str, done: int, total: int) -> None:
    """The `Progress` of work that nobody watches."""
