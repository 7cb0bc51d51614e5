"""Who draws a film: this process, others on this machine, or a cluster."""

import os
from contextlib import AbstractContextManager, nullcontext

from replaykit.core.errors import UsageError
from replaykit.core.processes import cores
from replaykit.encode.codecs import THREADS_VARIABLE
from replaykit.rendering.context import DEVICE_VARIABLE, gpus
from replaykit.workers.cluster import Cluster
from replaykit.workers.local import LocalPool
from replaykit.workers.pool import Pool, check_one_pool

MAX_JOBS = 512

_CORES_A_JOB = 4
"""The software driver and the encoder have threads of their own, which keep about this many cores busy."""


def open_pool(jobs: int | None, scheduler: str | None) -> AbstractContextManager[Pool | None]:
    """None is this process alone. With `jobs` None: a job for each GPU, or without any, for every few cores."""
    check_one_pool(None if jobs == 1 else jobs, scheduler)
    if scheduler is not None:
        return Cluster(scheduler)
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise UsageError(f"--jobs is {jobs}; give from 1 to {MAX_JOBS}")

    devices = [] if jobs == 1 or os.environ.get(DEVICE_VARIABLE) else gpus()
    if (jobs := jobs or len(devices) or max(cores() // _CORES_A_JOB, 1)) == 1:
        return nullcontext()
    threads = max(cores() // jobs, 1)
    # With 0 threads of its own, Mesa draws on the thread that calls it.
    shared = {
        "LP_NUM_THREADS": str(threads if threads > 1 else 0),
        THREADS_VARIABLE: str(threads),
        "OPENBLAS_NUM_THREADS": "1",
    }
    return LocalPool(
        [shared | ({DEVICE_VARIABLE: str(devices[job % len(devices)])} if devices else {}) for job in range(jobs)]
    )
