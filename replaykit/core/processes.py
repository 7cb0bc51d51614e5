"""What every part that runs another process shares."""

import os
import signal

USUAL_TIMEOUT_SECONDS = 120.0
"""How long a simulation may take over one call. It allows for a first compile on a slow machine."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def how_it_ended(exit_code: int) -> str:
    if exit_code < 0:
        return f"was killed by signal {-exit_code} ({signal.strsignal(-exit_code)})"
    return f"exited with status {exit_code}"
