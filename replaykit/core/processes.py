"""What every part that runs another process shares."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import IO, Any, cast

from replaykit.core.waiting import short_waits

USUAL_TIMEOUT_SECONDS = 120.0
"""How long a simulation may take over one call. It allows for a first compile on a slow machine."""

DEAF_TO_CTRL_C: dict[str, Any]
"""Options for a `Subprocess` that Ctrl-C in the terminal must not reach."""
if sys.platform == "win32":
    DEAF_TO_CTRL_C = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    DEAF_TO_CTRL_C = {"start_new_session": True}

_FIRST_WINDOWS_FAULT = 0xC0000000
"""Windows ends a process that crashes with the code of its fault, such as 0xC0000005 for a bad address."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def describe_exit(exit_code: int) -> str:
    if exit_code < 0:
        return f"was killed by signal {-exit_code} ({signal.strsignal(-exit_code)})"
    if exit_code >= _FIRST_WINDOWS_FAULT:
        return f"was ended by Windows with the fault 0x{exit_code:X}"
    return f"exited with status {exit_code}"


class Subprocess:
    """Another program, fed through its stdin. What it prints goes to a file, since a pipe could fill and stall it.

    Args:
        talks: whether its stdout is a pipe to read, and only its stderr goes to the file.
        options: for `Popen`. Like that, this raises OSError if the program cannot be started.
    """

    def __init__(self, command: str | Sequence[str], *, talks: bool = False, **options: Any) -> None:
        with ExitStack() as on_failure:
            self._log = on_failure.enter_context(tempfile.TemporaryFile())
            stdout = subprocess.PIPE if talks else self._log
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=stdout, stderr=self._log, **options)
            on_failure.pop_all()
        self.stdin, self.stdout = cast(IO[bytes], self._process.stdin), self._process.stdout

    def wait(self, timeout: float | None = None) -> int | None:
        """Return its exit code, or None if it is still running after `timeout` seconds."""
        if timeout is None and sys.platform != "win32":  # with a timeout Popen polls, and is late by up to 50 ms
            return self._process.wait()
        for seconds in short_waits(timeout):
            with suppress(subprocess.TimeoutExpired):
                return self._process.wait(seconds)
        return None

    def printed(self, last_bytes: int = sys.maxsize) -> str:
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - last_bytes, 0))
        return self._log.read().decode(errors="replace")

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        self._log.close()
