"""Which episodes are recorded, under what names, and with what metadata."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from replaykit.core.errors import ReplaykitError, UsageError
from replaykit.core.packing import pack
from replaykit.core.values import plain
from replaykit.replay.baker import check_tolerance
from replaykit.replay.records import KIB

Trigger = Callable[[int], bool]
Metadata = Mapping[str, Any] | Callable[[int], Mapping[str, Any]]

_MAX_METADATA_BYTES = 256 * KIB
"""It leaves room in the header for the environment's attributes."""


class Baking(NamedTuple):
    """`bake` and `tolerance`, as `RecordReplay` takes them."""

    wanted: bool | None = None
    tolerance: float | None = None


class EpisodePlan(NamedTuple):
    """How to record one episode. `fault` says why it has no metadata, if it should have some."""

    name: str
    metadata: Mapping[str, Any]
    baking: Baking
    fault: str = ""


class Schedule:
    """Counts one environment's episodes, and asks the user's trigger and metadata about each as it starts."""

    def __init__(self, trigger: Trigger | None, metadata: Metadata | None, baking: Baking, prefix: str = "") -> None:
        if trigger is not None and not callable(trigger):
            raise UsageError(f"episode_trigger is a function of the episode's number, not {trigger!r:.80}")
        if metadata is not None and not callable(metadata):
            _stored(metadata)
        check_tolerance(baking.tolerance)
        self._trigger, self._metadata, self._baking, self._prefix = trigger, metadata, baking, prefix
        self._episodes = 0

    def next_episode(self) -> EpisodePlan | None:
        """Return None for an episode that is not to be recorded."""
        number = self._episodes
        self._episodes += 1
        if self._trigger is not None and not self._trigger(number):
            return None
        name = f"{self._prefix}episode-{number}.rkr"
        try:
            metadata = self._metadata(number) if callable(self._metadata) else self._metadata
            return EpisodePlan(name, {} if metadata is None else _stored(metadata), self._baking)
        except ReplaykitError as error:
            return EpisodePlan(name, {}, self._baking, str(error))
        except Exception as error:
            return EpisodePlan(name, {}, self._baking, f"{type(error).__name__}: {error}")


def _stored(metadata: object) -> Any:
    if not isinstance(metadata, Mapping):
        raise UsageError(f"metadata is a mapping, or a function that returns one, not {metadata!r:.80}")
    stored = plain(dict(metadata), "metadata")
    if (size := len(pack(stored))) > _MAX_METADATA_BYTES:
        raise UsageError(f"metadata would take {size:,} bytes, and an episode's limit is {_MAX_METADATA_BYTES:,}")
    return stored
