"""A program that speaks the protocol on its stdin and stdout."""

import queue
import threading
from contextlib import suppress
from io import BufferedIOBase
from typing import Any, cast

from replaykit.adapters import wire
from replaykit.core.commands import split_command
from replaykit.core.errors import CrashedError, IncompatibleError, ReplaykitError, SetupError, UsageError
from replaykit.core.processes import USUAL_TIMEOUT_SECONDS, Subprocess, describe_exit
from replaykit.core.waiting import take_from

_STDERR_BYTES = 2000
_ERRORS: dict[str, type[ReplaykitError]] = {"setup": SetupError, "incompatible": IncompatibleError}


class ProgramConnection:
    """The pipes are worked from a thread, so that a program that hangs cannot hang replaykit."""

    def __init__(self, command: str, timeout: float = USUAL_TIMEOUT_SECONDS) -> None:
        self.command, self._timeout = command, timeout
        try:
            self._process = Subprocess(split_command(command), talks=True)
        except ValueError:
            raise UsageError(f"{command!r} holds a character that no command may have") from None
        except OSError as error:
            raise IncompatibleError(f"cannot run `{command}`: {error.strerror}") from None
        self._requests: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[dict[str, Any] | Exception] = queue.SimpleQueue()
        threading.Thread(target=self._exchange, daemon=True).start()
        if (version := self._reply("its greeting", 0).get("protocol")) != wire.PROTOCOL_VERSION:
            self.close()
            raise IncompatibleError(
                f"`{command}` speaks protocol {version!r}, and this replaykit speaks {wire.PROTOCOL_VERSION}"
            )

    def call(self, method: str, tick: int, **arguments: object) -> dict[str, Any]:
        """Return the reply. `tick` is for messages."""
        self._requests.put({"call": method, **arguments})
        reply = self._reply(f"{method} at tick {tick}", tick)
        if "error" in reply:
            message = f"`{self.command}`: {reply['error']}"
            kind = _ERRORS.get(str(reply.get("kind")))
            raise kind(message) if kind else CrashedError(message + self._stderr(), tick)
        return reply

    def close(self) -> None:
        """Close its stdin, which asks it to leave, and kill it if it does not."""
        self._requests.put(None)
        self._process.wait(1)
        self._process.close()

    def _exchange(self) -> None:
        inward, outward = cast(BufferedIOBase, self._process.stdin), cast(BufferedIOBase, self._process.stdout)
        with suppress(OSError), inward, outward:
            try:
                wire.receive_magic(outward)
                self._replies.put(wire.receive(outward))
                while (request := self._requests.get()) is not None:
                    wire.send(inward, request)
                    self._replies.put(wire.receive(outward))
            except (OSError, EOFError, ValueError) as error:
                self._replies.put(error)

    def _reply(self, awaited: str, tick: int) -> dict[str, Any]:
        try:
            reply = take_from(self._replies, self._timeout)
        except queue.Empty:
            cause = f"hung: there was no answer for {self._timeout:g}s (does it flush stdout?)"
        except BaseException:
            self._process.kill()
            raise
        else:
            if isinstance(reply, dict):
                return reply
            cause = self._explain(reply)
        message = f"`{self.command}`, asked for {awaited}, {cause}{self._stderr()}"
        self._process.kill()
        self.close()
        raise CrashedError(message, tick)

    def _explain(self, error: Exception) -> str:
        if isinstance(error, wire.StrayOutputError):
            return f"printed {error} on stdout, which is only for messages; print to stderr"
        if isinstance(error, ValueError):
            return f"sent a wrong message: {error}"
        exit_code = self._process.wait(2)
        return "closed its stdout" if exit_code is None else describe_exit(exit_code)

    def _stderr(self) -> str:
        said = self._process.printed(_STDERR_BYTES).strip()
        return f"\nits stderr:\n{said}" if said else ""
