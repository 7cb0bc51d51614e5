"""Lets the worker processes of a vector environment ask the run which episodes to record, and pass it their warnings.

A trigger or a function for metadata may read the run's variables, such as the name of the latest checkpoint. A copy of
it in a worker would never see them change. So it stays in the run's process, where a thread calls it for the workers.
"""

import threading
import warnings
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.util import Finalize
from typing import Any

from replaykit.adapters.episodes.schedule import EpisodePlan
from replaykit.core.errors import ReplaykitWarning, warn


class MemberLink:
    """A worker's end. It sends None to ask for a plan, or a warning's text, and waits for the answer."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection

    def next_episode(self) -> EpisodePlan | None:
        with suppress(EOFError, OSError):  # the run has gone
            return self._ask(None)
        return None

    def forward_warnings(self) -> None:
        """Leave it to the run's filters what becomes of replaykit's warnings in this process."""
        show_here = warnings.showwarning

        def show(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
            if issubclass(category, ReplaykitWarning):
                with suppress(EOFError, OSError):
                    self._ask(str(message))
                    return
            show_here(message, category, *place, **more)

        warnings.simplefilter("always", ReplaykitWarning)
        warnings.showwarning = show

    def close(self) -> None:
        self._connection.close()

    def _ask(self, request: str | None) -> EpisodePlan | None:
        self._connection.send(request)
        answer: EpisodePlan | None = self._connection.recv()
        return answer


class LinkServer:
    """The run's end. Each link has a thread until it is closed, since Windows can wait for only 63 pipes at once.

    Attributes:
        links: one for each member. Close them here once the workers have their copies.
    """

    def __init__(self, planners: Sequence[Callable[[], EpisodePlan | None]]) -> None:
        pipes = [Pipe() for _ in planners]
        self.links = [MemberLink(theirs) for _, theirs in pipes]
        self._warnings, self._errors = deque[str](), deque[BaseException]()
        self._answering = threading.Lock()
        for (ours, _), planner in zip(pipes, planners, strict=True):
            threading.Thread(target=self._serve, args=[ours, planner], name="replaykit members", daemon=True).start()
        Finalize(None, _warn_of, [self._warnings], exitpriority=0)

    def report(self) -> None:
        """Give the workers' warnings on this thread, and raise what a trigger has raised."""
        _warn_of(self._warnings)
        if self._errors:
            error = self._errors.popleft()
            self._errors.clear()
            raise error

    def _serve(self, connection: Any, planner: Callable[[], EpisodePlan | None]) -> None:
        with connection, suppress(EOFError, OSError):
            while True:
                request = connection.recv()
                with self._answering:
                    answer = self._answer(request, planner)
                connection.send(answer)

    def _answer(self, request: str | None, planner: Callable[[], EpisodePlan | None]) -> EpisodePlan | None:
        if request is not None:
            self._warnings.append(request)
            return None
        try:
            return planner()
        except BaseException as error:  # the worker must get an answer
            self._errors.append(error)
            return None


def _warn_of(messages: deque[str]) -> None:
    while messages:
        warn(messages.popleft())
