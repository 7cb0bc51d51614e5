"""Workers on a Dask cluster."""

import logging
import time
import warnings
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from secrets import token_hex
from statistics import mode
from typing import TYPE_CHECKING, Any, Self, cast

from replaykit.core.errors import IncompatibleError, MachineError, ReplaykitError, UsageError, warn
from replaykit.core.temporary import scratch_folder
from replaykit.workers.pool import Facts, Result, Shipment, Task, Work, feed_tasks
from replaykit.workers.upload import Upload

if TYPE_CHECKING:
    from replaykit.workers.sealed import Sealed

_PATIENCE_SECONDS = 15
_NO_WORKERS_SECONDS = 30
"""How long to wait when the last worker has gone. Dask restarts one that has crashed well within it."""


class Cluster:
    """Use it in a `with` block. Dask redoes the tasks of a worker that is lost."""

    shares_disk = False

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise MachineError("--scheduler needs Dask; install replaykit with the extra `cluster`") from None
        self._dask: Any = distributed
        self._address = address
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            self._client = self._dask.Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
        except (ValueError, TypeError) as error:
            raise UsageError(f"--scheduler {address}: {error}; write it like tcp://HOST:8786") from None
        except (OSError, RuntimeError) as error:
            raise MachineError(f"cannot reach a scheduler at {address} ({error}); start `dask scheduler`") from None
        try:
            self._client.wait_for_workers(1, _PATIENCE_SECONDS)
        except (OSError, TimeoutError):
            self._client.close()
            raise MachineError(f"the scheduler at {address} has no workers; start `dask worker {address}`") from None
        self._empty_since: float | None = None

    def warm_up(self, job: Callable[[], None]) -> None:
        """A cluster's workers are running already."""

    def results(
        self, work: Work[Task, Result], tasks: Iterable[Task], meanwhile: Iterable[object] = ()
    ) -> Generator[Result]:
        from replaykit.workers.sealed import Sealed  # it needs cloudpickle, which comes with Dask

        try:
            with self._uploaded(work.shipment) as upload:
                remote = _RemoteWork(work.job, upload, work.facts, work.facts(work.shipment), work.peer_facts)
                remote, workers = self._admitted(remote)
                executor = self._client.get_executor(pure=False, **({"workers": sorted(workers)} if workers else {}))
                # Unlike scattered data, a task's result can be made again if every worker that held it is lost.
                common = _quietly(self._client.submit, _same, Sealed.of(work.common), pure=False)

                def submit(task: Task) -> Future[Sealed[Result]]:
                    parcel = Sealed.of((remote, task))
                    return cast(Future[Sealed[Result]], _quietly(executor.submit, _run, common, parcel))

                with closing(feed_tasks(submit, partial(self._width, workers), tasks, meanwhile)) as results:
                    yield from (each.value for each in results)
        except self._dask.KilledWorker as error:
            raise MachineError(f"one task has killed several workers, the last {error.last_worker.address}") from None
        except Exception as error:
            if isinstance(error, CancelledError | self._dask.comm.CommClosedError) or self._client.status != "running":
                raise MachineError(f"lost the scheduler at {self._address}; run this again to continue") from None
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    @contextmanager
    def _uploaded(self, shipment: Shipment) -> Iterator[Upload]:
        """Have Dask put a shipment on every worker, and on any that joins later."""
        from replaykit.workers.cluster_plugins import UploadPlugin, WithdrawalPlugin, withdraw

        name = f"replaykit-{token_hex(8)}"
        self._client.register_plugin(WithdrawalPlugin(name, self._client.id))
        try:
            with scratch_folder() as folder:
                upload = Upload.pack(shipment, folder)
                self._client.register_plugin(UploadPlugin(folder, upload), name)
            yield upload
        finally:
            if self._client.status == "running":
                with suppress(Exception):  # a cluster that cannot be tidied must not hide what went wrong
                    self._client.run_on_scheduler(withdraw, name)

    def _admitted(self, remote: "_RemoteWork") -> tuple["_RemoteWork", set[str] | None]:
        """Return the work with its peer facts settled, and the workers that may be used, or None for all."""
        answers = self._client.run(_fault_of, remote, on_error="return")
        if fitting := sorted(worker for worker, fault in answers.items() if not fault):
            found = self._client.run(remote.peer_facts, workers=fitting)
            usual = mode(tuple(found[worker].items()) for worker in fitting)
            remote = replace(remote, expected={**remote.expected, **dict(usual)})
            answers |= {worker: _differences(found[worker], dict(usual)) for worker in fitting}
        refusals = [f"the worker {worker} is refused: {fault}" for worker, fault in answers.items() if fault]
        if refusals and len(refusals) == len(answers):
            raise IncompatibleError("\n".join(refusals))
        for refusal in refusals:
            warn(refusal)
        return remote, {worker for worker, fault in answers.items() if not fault} if refusals else None

    def _width(self, workers: Collection[str] | None) -> int:
        """Return how many tasks can run at once. Without any worker, Dask would wait for ever."""
        threads = sum(count for worker, count in self._client.nthreads().items() if not workers or worker in workers)
        if threads:
            self._empty_since = None
        elif self._empty_since is None:
            self._empty_since = time.monotonic()
            warn(f"the last worker at {self._address} has gone; waiting {_NO_WORKERS_SECONDS}s for another")
        elif time.monotonic() - self._empty_since > _NO_WORKERS_SECONDS:
            raise MachineError(
                f"the scheduler at {self._address} has no workers left; "
                f"start `dask worker {self._address}`, and run this again to continue"
            )
        return max(threads, 1)


@dataclass(frozen=True)
class _RemoteWork:
    """`Work` as a worker gets it. `expected` is this machine's facts, and then the peer facts of most workers."""

    job: Callable[[Shipment, Any, Any], Any]
    upload: Upload
    facts: Callable[[Shipment], Facts]
    expected: Facts
    peer_facts: Callable[[], Facts]
    token: str = field(default_factory=partial(token_hex, 8))


def _quietly(submit: Callable[..., Any], *arguments: object, **options: object) -> Any:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return submit(*arguments, **options)


# The rest runs in the workers. Dask gives a function its `dask_worker` by that name.

_checked: list[str] = []


def _run(common: "Sealed[Any]", parcel: "Sealed[Any]") -> "Sealed[Any]":
    from distributed import get_worker

    from replaykit.workers.sealed import Sealed

    (remote, task), worker = parcel.value, get_worker()
    if remote.token not in _checked:  # a worker may join after the others were asked
        if fault := _fault_of(remote, worker):
            raise IncompatibleError(f"the worker {worker.address} is refused: {fault}")
        _checked[:] = [remote.token]
    return Sealed.of(remote.job(remote.upload.unpack(Path(worker.local_directory)), common.value, task))


def _fault_of(remote: _RemoteWork, dask_worker: Any) -> str:
    """Say how this worker differs from the machine that sent the work, if it does."""
    try:
        found = {**remote.facts(remote.upload.unpack(Path(dask_worker.local_directory))), **remote.peer_facts()}
    except ReplaykitError as error:
        return str(error)
    return _differences(found, remote.expected)


def _differences(found: Facts, expected: Facts) -> str:
    return "; ".join(
        f"its {name} is {found.get(name)}, not {fact}" for name, fact in expected.items() if found.get(name) != fact
    )


def _same(value: object) -> object:
    return value
