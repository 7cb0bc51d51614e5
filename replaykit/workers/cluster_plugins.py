"""Dask plug-ins that keep an upload on the workers for as long as its client needs it.

The scheduler takes it off again, so a client that is killed leaves nothing, and one that stops waits for no worker.
"""

import asyncio
from pathlib import Path
from typing import Any

from distributed.diagnostics.plugin import SchedulerPlugin, UploadFile, WorkerPlugin

from replaykit.workers.upload import Upload

_withdrawing: set[asyncio.Task[Any]] = set()
"""The event loop keeps only weak references to its tasks."""


class UploadPlugin(WorkerPlugin):
    """Puts the files of a folder on every worker, and on any that joins later."""

    def __init__(self, folder: Path, upload: Upload) -> None:
        self._files: list[Any] = [UploadFile(str(path), load=False) for path in folder.iterdir()]
        self._upload = upload

    async def setup(self, worker: Any) -> None:
        for file in self._files:
            await file.setup(worker)

    def teardown(self, worker: Any) -> None:
        self._upload.remove(Path(worker.local_directory))


class WithdrawalPlugin(SchedulerPlugin):
    """Withdraws the `UploadPlugin` of the same name when a client has gone."""

    def __init__(self, name: str, client: str) -> None:
        self.name, self._client = name, client

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            withdraw(self.name, scheduler)


def withdraw(name: str, dask_scheduler: Any) -> None:
    """On the scheduler, remove both plug-ins of a name. It does not wait, since a worker may be stuck."""
    dask_scheduler.remove_plugin(name)
    if name in dask_scheduler.worker_plugins:
        task = asyncio.create_task(dask_scheduler.unregister_worker_plugin(None, name))
        _withdrawing.add(task)
        task.add_done_callback(_withdrawing.discard)
