"""What a Box2D world carries from one episode to the next: the numbers of its fixtures."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from replaykit.adapters.episodes.layers import held_object
from replaykit.core.errors import SetupError

_MAX_FIXTURES = 2**16


class FixtureOrder:
    """Follows a Box2D world that an environment keeps from one episode to the next.

    Box2D numbers each fixture, and solves contacts in the order of those numbers. A new fixture takes the number that
    was freed last, so the same scene plays differently after each reset. The numbers cannot be read, but their order
    follows from the order in which fixtures are made and destroyed.

    Attributes:
        freed: the numbers that the last reset chose from, the last first. It is empty for a new world.
    """

    def __init__(self) -> None:
        self.freed: list[int] = []
        self._world: Any = None
        self._spare: list[int] = []
        self._numbers: dict[int, int] = {}

    @contextmanager
    def resetting(self, env: Any) -> Iterator[None]:
        world = held_object(env, "b2World")
        if world is None or world.destructionListener:
            yield
            return
        if world is not self._world:
            self._world, self._spare, self._numbers = world, [], {}
            self._number_new_fixtures()
        with _destroyed_fixtures(world) as destroyed:
            yield
        self._spare += [self._numbers.pop(fixture) for fixture in destroyed if fixture in self._numbers]
        is_kept = held_object(env, "b2World") is world
        self.freed = list(self._spare) if is_kept and not self._numbers else []
        if is_kept:
            self._number_new_fixtures()

    def _number_new_fixtures(self) -> None:
        for body in self._world.bodies:
            for fixture in map(hash, body.fixtures):
                if fixture not in self._numbers:
                    self._numbers[fixture] = self._spare.pop() if self._spare else len(self._numbers)


def free_fixture_numbers(env: Any, freed: Any) -> None:
    """Make a new Box2D world number its fixtures as a used one did, by making some and destroying them in order."""
    world = held_object(env, "b2World")
    numbers = freed.tolist() if isinstance(freed, np.ndarray) and freed.ndim == 1 and freed.dtype.kind == "i" else None
    if world is None or not numbers or len(numbers) > _MAX_FIXTURES or sorted(numbers) != list(range(len(numbers))):
        raise SetupError("its order of Box2D fixtures is not for this environment")
    bodies = [world.CreateStaticBody(position=(number, 0)) for number in range(len(numbers))]
    for body in bodies:
        body.CreateCircleFixture(radius=0.1)
    for number in numbers:
        world.DestroyBody(bodies[number])


@contextmanager
def _destroyed_fixtures(world: Any) -> Iterator[list[int]]:
    """Yield a list that gains the address of each fixture that is destroyed."""
    listener = world.destructionListener = _listener_class()()
    listener.destroyed = []
    try:
        yield listener.destroyed
    finally:
        world.destructionListener = None


@cache
def _listener_class() -> Any:
    from Box2D import b2DestructionListener, b2Fixture

    class Listener(b2DestructionListener):  # type: ignore[misc]
        def SayGoodbye(self, gone: object) -> None:
            if isinstance(gone, b2Fixture):
                self.destroyed.append(hash(gone))

    return Listener
