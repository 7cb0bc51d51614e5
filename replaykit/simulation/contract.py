"""What a simulation must offer, and what it may."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from numbers import Integral, Rational
from typing import Any, NamedTuple, Protocol

from numpy.typing import ArrayLike

from replaykit.core.errors import ContractError
from replaykit.core.match import Command, Gesture, Setup
from replaykit.scene.batches import Actors, Cues, Loops
from replaykit.scene.drawings import Drawing
from replaykit.scene.stage import Stage
from replaykit.scene.view import View

MAX_TICK_RATE = 1000
MAX_RATE_TERM = 2**32 - 1
MAX_RULES_VERSION = 2**53
GAME_FAULTS = (Exception, SystemExit)
"""A game that calls sys.exit(0) must not pass for a command that went well."""


class Simulation(Protocol):
    """What a game needs in order to be recorded and verified. docs/simulations.md lists the optional members."""

    @property
    def name(self) -> str: ...

    @property
    def rules_version(self) -> int: ...

    @property
    def tick_rate(self) -> int | Fraction: ...

    def step(self, commands: Sequence[Command], /) -> None: ...

    def state(self) -> Mapping[str, object]: ...


class OptionalMethods(Protocol):
    """The methods that a simulation may have. It may also have `finished`, `winner` and `controls`."""

    def scene(self) -> Iterable[Actors | Loops | Drawing]: ...

    def cues(self) -> Iterable[Cues]: ...

    def bot(self, player: int, /) -> Iterable[Command]: ...

    def view(self, player: int, /) -> View: ...

    def readouts(self) -> Mapping[str, float | str]: ...

    def lead_actor(self) -> int | None: ...

    def picture(self) -> ArrayLike: ...

    def resize_picture(self, width: int, height: int, /) -> None: ...

    def refuse(self, command: Command, /) -> str | None: ...

    def violations(self) -> Iterable[str]: ...

    def stage(self) -> Stage: ...

    def control(self, player: int, gesture: Gesture, /) -> Iterable[Command]: ...

    def restore(self, state: Mapping[str, Any], /) -> None: ...

    def close(self) -> None: ...


OPTIONAL_METHODS = tuple(name for name in vars(OptionalMethods) if not name.startswith("_"))

Factory = Callable[[Setup], Simulation]
SimLike = Factory | str | None
"""What a user gives as `sim`: a factory, what `--sim` takes, or None for the installed one that a replay names."""


class Identity(NamedTuple):
    name: str
    rules_version: int
    oldest_rules_version: int
    tick_rate: Fraction


def identify(sim: object) -> Identity:
    """Check the required members, and return what they say."""

    def member(name: str, fits: Callable[[Any], object], example: str) -> Any:
        value = getattr(sim, name, None)
        if isinstance(value, bool) or not fits(value):
            found = f"has no {name}" if value is None else f"has {name} = {value!r}"
            raise ContractError(f"{type(sim).__name__} {found}; give it {example}")
        return value

    member("step", callable, "a method step(self, commands)")
    member("state", callable, "a method state(self) that returns a mapping")
    name = member("name", lambda value: isinstance(value, str) and value, 'one such as name = "pong"')
    version = oldest = member("rules_version", is_rules_version, "an int from 0 to 2**53, such as 1")
    if hasattr(sim, "oldest_rules_version"):
        oldest = member(
            "oldest_rules_version",
            lambda value: isinstance(value, Integral) and value <= version,
            f"an int of at most its rules_version, {version}",
        )
    rate = member(
        "tick_rate",
        lambda value: (
            isinstance(value, Rational)
            and 0 < float(value) <= MAX_TICK_RATE
            and max(int(value.numerator), int(value.denominator)) <= MAX_RATE_TERM
        ),
        f"ticks a second as an int or a Fraction, such as 10 or Fraction(100, 3), up to {MAX_TICK_RATE}",
    )
    if callable(getattr(sim, "finished", None)):
        raise ContractError(f"{type(sim).__name__}.finished is a method; make it a bool, or a property")
    return Identity(name, int(version), int(oldest), Fraction(int(rate.numerator), int(rate.denominator)))


def is_rules_version(value: object) -> bool:
    return isinstance(value, Integral) and 0 <= int(value) <= MAX_RULES_VERSION
