"""Names the likely cause of an episode that does not replay."""

from collections.abc import Sequence
from typing import NamedTuple

_MOST_NAMED = 5


class Failure(NamedTuple):
    """What the checking process saw of an episode that went wrong.

    Attributes:
        checksum: of the state that it reached there.
        error: what was raised, unless the episode only went differently.
        changed: the attributes that the environment itself changed as it was stepped.
    """

    tick: int
    checksum: int = 0
    error: str = ""
    changed: frozenset[str] = frozenset()


class CheckResult(NamedTuple):
    """How an episode's check went.

    Attributes:
        is_repeatable: whether a second try went just as the first did.
        global_generators: those that the environment draws from without seeding them.
    """

    failure: Failure | None
    is_repeatable: bool = True
    global_generators: Sequence[str] = ()


class Clues(NamedTuple):
    """What the run knows of an episode.

    Attributes:
        library: the name of the package whose `make` a replay calls.
        wrappers: those inside `RecordReplay` that a replay does not make again.
        left_out: the attributes that could not be stored.
        changed: the attributes that changed while the episode ran.
    """

    library: str
    wrappers: Sequence[str]
    left_out: Sequence[str]
    changed: Sequence[str]


def global_generator_advice(names: Sequence[str]) -> str:
    listed = " and ".join(f"`{name}`" for name in names)
    return f"the environment draws from the global {listed}. Have it use self.np_random"


def likely_cause(failure: Failure, result: CheckResult, clues: Clues) -> str:
    where = f"step {failure.tick}" if failure.tick else "its reset"
    differs = f"{where} fails ({failure.error})" if failure.error else f"{where} differs"
    if result.global_generators:
        return f"{differs}, and {global_generator_advice(result.global_generators)}"
    if not result.is_repeatable:
        return (
            f"{where} differs each time that it is played. The environment probably reads the clock, or draws from a "
            "generator that is not one of its attributes, such as a space's. Have it use self.np_random"
            + _or_left_out(clues)
        )
    set_outside = [path for path in clues.changed if path not in failure.changed and not path.endswith("np_random")]
    if set_outside and failure.tick > 1 and not failure.error:
        return (
            f"{differs}, probably since {_named(set_outside)} changed during the episode. "
            "Change an environment only before an episode's first step"
        )
    if clues.wrappers:
        return (
            f"{where} depends on {', '.join(clues.wrappers)}, most likely. "
            f"Put RecordReplay directly around {clues.library}.make, and other wrappers outside it"
        )
    when = "during the episode" if failure.tick > 1 else "in a way that cannot be stored"
    return (
        f"{differs} in a new environment. This one was probably changed from outside {when}, "
        "or has a value that cannot be stored and that was made at random or kept from earlier episodes"
        + _or_left_out(clues)
    )


def _or_left_out(clues: Clues) -> str:
    if not clues.left_out:
        return ""
    return (
        f". Or else: {_named(clues.left_out)} could not be stored, "
        "because of its size or because it has text that could name a file"
    )


def _named(paths: Sequence[str]) -> str:
    shown = ", ".join(paths[:_MOST_NAMED])
    return shown if len(paths) <= _MOST_NAMED else f"{shown} and more"
