"""Offers a Python simulation on stdin and stdout."""

import os
import sys
import traceback
from contextlib import suppress
from io import BufferedIOBase
from typing import Any, cast

from replaykit.adapters import wire
from replaykit.adapters.calls import CALLS, COMMAND_LIST, OPTIONAL_CALLS
from replaykit.core.errors import IncompatibleError, SetupError
from replaykit.core.match import Setup
from replaykit.core.streams import divert_stdout, escape_warnings
from replaykit.core.text import escape_controls
from replaykit.core.values import plain
from replaykit.simulation.game import Game, build_sim
from replaykit.simulation.loading import anchored, installed, locate


class RequestHandler:
    """Answers requests. Without `sim`, it offers the installed simulation that a `start` names."""

    def __init__(self, sim: str | None) -> None:
        self._sim = anchored(sim)
        self._game: Game | None = None

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        method = request.get("call")
        try:
            result = self._start(request) if method == "start" else self._call(method, request)
            finished = self._game is not None and self._game.finished
            return {"result": plain(result, f"what {method}() gave"), "finished": finished}
        except (SetupError, IncompatibleError) as error:
            return {"error": str(error), "kind": "setup" if isinstance(error, SetupError) else "incompatible"}
        except Exception as error:
            sys.stderr.write(escape_controls(traceback.format_exc(), lines=True))
            return {"error": f"{method} raised {type(error).__name__}: {error}".encode(errors="replace").decode()}

    def close(self) -> None:
        if self._game:
            self._game.close()

    def _start(self, request: dict[str, Any]) -> dict[str, Any]:
        factory = locate(self._sim) if self._sim else installed(str(request.get("simulation")))
        setup = Setup(request["seed"], request["players"], request["options"], request.get("rules_version"))
        self.close()
        self._game = game = Game(build_sim(factory, setup), wrap_errors=False)
        name, newest, oldest, rate = game.identity
        unsent = getattr(game.sim, "shows_mujoco_by", ())  # the protocol cannot carry those meshes
        return {
            "name": name,
            "rules_version": newest,
            "oldest_rules_version": oldest,
            "tick_rate": [rate.numerator, rate.denominator],
            "calls": ["play", *(call for call in OPTIONAL_CALLS if game.has_method(call) and call not in unsent)],
        }

    def _call(self, method: Any, request: dict[str, Any]) -> Any:
        if self._game is None:
            raise ValueError("the first call must be start")
        if method == "play":
            return _play(self._game, request["ticks"])
        if (call := CALLS.get(method)) is None:
            raise IncompatibleError(f"there is no call {method!r}")
        result = self._game.call_sim(method, *(form.decode(request[key]) for key, form in call.arguments.items()))
        return None if method in ("step", "restore") else call.result.encode(result)


def _play(game: Game, ticks: list[list[Any]]) -> int:
    """Step until a checksum is not the one given, and return how many were."""
    for count, (commands, checksum) in enumerate(ticks):
        game.step(COMMAND_LIST.decode(commands))
        if game.fingerprint().checksum != checksum:
            return count
    return len(ticks)


def serve(sim: str | None) -> None:
    """Answer until stdin closes. Whatever the game prints goes to stderr."""
    sys.stdout.flush()
    handler, inward = RequestHandler(sim), cast(BufferedIOBase, sys.stdin.buffer)
    with os.fdopen(os.dup(1), "wb") as outward, suppress(EOFError, BrokenPipeError):
        divert_stdout()
        escape_warnings()
        outward.write(wire.MAGIC)
        wire.send(outward, {"protocol": wire.PROTOCOL_VERSION})
        while True:
            wire.send(outward, handler.answer(wire.receive(inward)))
    handler.close()
