"""What every part that runs another process shares."""

import os
import signal
import threading
from collections.abc import Callable

USUAL_TIMEOUT_SECONDS = 120.0
"""How long a simulation may take over one call. It allows for a first compile on a slow machine."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def exit_after(wait: Callable[[], object]) -> None:
    """End this worker process once a call returns, whatever it is doing, so that a killed parent leaves no orphan."""

    def watch() -> None:
        wait()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def describe_exit(exit_code: int) -> str:
    if exit_code < 0:
        return f"was killed by signal {-exit_code} ({signal.strsignal(-exit_code)})"
    return f"exited with status {exit_code}"
