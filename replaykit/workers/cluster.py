"""Workers on a Dask cluster."""

import logging
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor
from functools import partial
from typing import Any, Self

from replaykit.core.errors import IncompatibleError, MachineError, ReplaykitError, UsageError, warn
from replaykit.workers.pool import Facts

_PATIENCE_SECONDS = 15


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

    @property
    def width(self) -> int:
        return max(sum(self._client.nthreads().values()), 1)

    def executor(self, facts: Callable[[], Facts]) -> Executor:
        ours = facts()
        answers = self._client.run(partial(_asked, facts), on_error="return")
        faults = {worker: fault for worker, theirs in answers.items() if (fault := unlike(ours, theirs))}
        refusals = [f"the worker {worker} is refused: {fault}" for worker, fault in faults.items()]
        if refusals and len(faults) == len(answers):
            raise IncompatibleError("\n".join(refusals))
        for refusal in refusals:
            warn(refusal)
        chosen = {"workers": sorted(answers.keys() - faults.keys())} if faults else {}
        return _Checked(self._client.get_executor(pure=False, **chosen), facts, ours)

    def share(self, value: object) -> Any:
        """Unlike scattered data, a task's result can be made again if every worker that held it is lost."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(_same, _Opaque(value), pure=False)

    def explain(self, error: BaseException) -> BaseException:
        if isinstance(error, self._dask.KilledWorker):
            return MachineError(f"one task has killed several workers, the last {error.last_worker.address}")
        if isinstance(error, CancelledError | self._dask.comm.CommClosedError) or self._client.status != "running":
            return MachineError(f"lost the scheduler at {self._address}; run this again to go on")
        return error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()


def unlike(ours: Facts, theirs: Facts | BaseException | str) -> str:
    """Say how a worker differs from this machine, if it does."""
    if isinstance(theirs, BaseException | str):
        return str(theirs)
    return "; ".join(
        f"its {name} is {theirs.get(name)}, not {fact}" for name, fact in ours.items() if theirs.get(name) != fact
    )


class _Opaque:
    """Dask would look inside lists, tuples and dataclasses for tasks of its own, and rebuild them."""

    def __init__(self, value: Any) -> None:
        self.value = value


class _Checked(Executor):
    """A worker may join after the others were asked for their facts, so each task asks again."""

    def __init__(self, executor: Executor, facts: Callable[[], Facts], ours: Facts) -> None:
        self._executor, self._check = executor, (facts, ours)

    def submit(self, job: Callable[..., Any], /, *arguments: Any, **_: Any) -> Any:
        common, task = arguments
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._executor.submit(_run, common, _Opaque((job, task, *self._check)))


_passed: list[Facts] = []


def _run(common: _Opaque, parcel: _Opaque) -> Any:
    from distributed import get_worker

    job, task, facts, ours = parcel.value
    if ours not in _passed:
        if fault := unlike(ours, _asked(facts)):
            raise IncompatibleError(f"the worker {get_worker().address} is refused: {fault}")
        _passed[:] = [ours]
    return job(common.value, task)


def _asked(facts: Callable[[], Facts]) -> Facts | str:
    try:
        return facts()
    except ReplaykitError as error:
        return str(error)


def _same(value: _Opaque) -> _Opaque:
    return value
