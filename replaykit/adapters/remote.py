"""A simulation in another process, behind the same contract as any other."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

from replaykit.adapters.calls import COMMAND_LIST, OPTIONAL_CALLS
from replaykit.adapters.connection import ProgramConnection
from replaykit.core.checksum import fingerprint
from replaykit.core.errors import ContractError, ReplaykitError
from replaykit.core.match import Command, Setup
from replaykit.core.processes import USUAL_TIMEOUT_SECONDS
from replaykit.core.values import plain


@dataclass(frozen=True)
class Program:
    """Stands for a simulation's class: each instance is a run of a command that speaks the protocol.

    Args:
        command: a command line, split as a shell would but run without one.
        timeout: the seconds that one call may take.
    """

    command: str
    timeout: float = USUAL_TIMEOUT_SECONDS

    def __call__(self, setup: Setup) -> "RemoteSimulation":
        return RemoteSimulation(ProgramConnection(self.command, self.timeout), setup)


class RemoteSimulation:
    """It has just those optional methods that the program says it answers."""

    def __init__(self, connection: ProgramConnection, setup: Setup, simulation: str | None = None) -> None:
        self._connection, self._tick, self.finished = connection, 0, False
        try:
            given = {"seed": setup.seed, "players": setup.players, "options": plain(setup.options, "options")}
            with self._reading("start"):
                identity = self._call("start", simulation=simulation, rules_version=setup.rules_version, **given)
                rate = identity["tick_rate"]
                self.name, self.rules_version = identity["name"], identity["rules_version"]
                self.tick_rate = Fraction(*rate) if isinstance(rate, list) else rate
                if (oldest := identity.get("oldest_rules_version", self.rules_version)) != self.rules_version:
                    self.oldest_rules_version = oldest
                self._calls = frozenset(identity.get("calls", ()))
        except BaseException:
            connection.close()
            raise
        for method in self._calls & OPTIONAL_CALLS.keys():
            setattr(self, method, partial(self._optional, method))

    def step(self, commands: Sequence[Command]) -> None:
        self._tick += 1
        self._call("step", commands=COMMAND_LIST.encode(commands))

    def state(self) -> Any:
        return self._call("state")

    def play(self, ticks: Sequence[tuple[Sequence[Command], int]]) -> int:
        """Step until a checksum is not the one given, and return how many were. It takes one round trip if it can."""
        if "play" in self._calls:
            self._tick += len(ticks)
            return int(
                self._call("play", ticks=[[COMMAND_LIST.encode(commands), checksum] for commands, checksum in ticks])
            )
        for count, (commands, checksum) in enumerate(ticks):
            self.step(commands)
            if fingerprint(self.state()).checksum != checksum:
                return count
        return len(ticks)

    def close(self) -> None:
        self._connection.close()

    def _optional(self, method: str, *arguments: Any) -> Any:
        call = OPTIONAL_CALLS[method]
        request = {
            key: form.encode(argument) for (key, form), argument in zip(call.arguments.items(), arguments, strict=True)
        }
        # A state comes from a keyframe, so it is plain already, and it may be large.
        result = self._call(method, **(request if method == "restore" else plain(request, f"the call of {method}")))
        with self._reading(method):
            return call.result.decode(result)

    def _call(self, method: str, **arguments: object) -> Any:
        reply = self._connection.call(method, self._tick, **arguments)
        self.finished = bool(reply.get("finished", self.finished))
        return reply.get("result")

    @contextmanager
    def _reading(self, method: str) -> Iterator[None]:
        try:
            yield
        except ReplaykitError:
            raise
        except (TypeError, KeyError, ValueError, AttributeError, ZeroDivisionError) as error:
            cause = f"it lacks the key {error}" if isinstance(error, KeyError) else error
            raise ContractError(
                f"`{self._connection.command}` answered {method} wrongly: {cause}; see docs/protocol.md"
            ) from None
