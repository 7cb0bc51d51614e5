"""Records what a simulation shows, for one that cannot be played again from its inputs."""

import os
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace, TracebackType
from typing import Any, Self

from numpy.typing import ArrayLike

from replaykit.core.errors import SetupError, UsageError, warn
from replaykit.core.match import Command, Setup
from replaykit.core.output import check_new
from replaykit.core.paths import shortest
from replaykit.replay.logs import LogValue
from replaykit.replay.recorder import Recorder
from replaykit.replay.records import SCENES
from replaykit.scene.batches import Cues
from replaykit.scene.codec import Drawable
from replaykit.scene.stage import Stage
from replaykit.simulation.contract import identify


class ScenesAlone:
    """The simulation `scenes`. It has no state, so any machine plays it alike."""

    name = SCENES
    rules_version = 1

    def __init__(self, setup: Setup) -> None:
        match setup.options.get("tick_rate"):
            case [int(numerator), int(denominator)] if denominator:
                self.tick_rate = Fraction(numerator, denominator)
            case _:
                raise SetupError("scenes has no game to play; write its replays with rk.SceneRecorder")

    def step(self, commands: Sequence[Command]) -> None:
        pass

    def state(self) -> Mapping[str, object]:
        return {}


class SceneRecorder:
    """Writes a baked replay that has no game behind it. Use it in a `with` block, and call `add` for each tick.

    Args:
        tick_rate: ticks a second, as an int or a Fraction.
        stage: by default, an empty one.
        tolerance: as for `replaykit bake`, in metres.
        metadata, overwrite: as for `Recorder`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        tick_rate: int | Fraction,
        stage: Stage | None = None,
        *,
        tolerance: float | None = None,
        metadata: Mapping[str, Any] | None = None,
        overwrite: bool = False,
    ) -> None:
        self._path = Path(path).absolute()
        if not overwrite:
            check_new(self._path, overwrite=False)
        self._given = SimpleNamespace(name=SCENES, rules_version=1, tick_rate=tick_rate, stage=lambda: stage or Stage())
        self._given.step, self._given.state = lambda _: None, dict
        rate = identify(self._given).tick_rate
        self._setup = Setup(players=0, options={"tick_rate": [rate.numerator, rate.denominator]})
        self._options: dict[str, Any] = {"tolerance": tolerance, "metadata": metadata, "overwrite": overwrite}
        self._recorder: Recorder | None = None

    def add(
        self,
        scene: Iterable[Drawable] | Drawable | None = None,
        *,
        picture: ArrayLike | None = None,
        cues: Iterable[Cues] | Cues = (),
        readouts: Mapping[str, float | str] | None = None,
    ) -> None:
        """Record the next tick; the first is tick 0. Each argument is what a game's method of that name returns."""
        given = self._given
        if (scene is None) == (picture is None) or (self._recorder and (scene is None) != (given.scene is None)):
            raise UsageError("add() takes a scene at every tick, or else a picture at every tick")
        given.scene = None if scene is None else lambda: scene
        given.picture, given.cues, given.readouts = lambda: picture, lambda: cues, lambda: readouts or {}
        if self._recorder:
            self._recorder.step()
        else:
            self._recorder = Recorder.attach(self._path, given, self._setup, bake=True, **self._options)
            if any(map(len, cues)) if isinstance(cues, Iterable) else len(cues):
                warn("the cues of the first add() are left out, since a cue happens in the step that leads to a tick")

    def mark(self, name: str) -> None:
        """Name the tick that was last added, as `Recorder.mark` does."""
        self._started().mark(name)

    def log(self, name: str, value: LogValue) -> None:
        """Keep a value at the tick that was last added, as `Recorder.log` does."""
        self._started().log(name, value)

    def close(self) -> None:
        """End the file. Leaving the `with` block does this."""
        self._started().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._recorder or not error:
            self._started().__exit__(kind, error, trace)

    def _started(self) -> Recorder:
        if not self._recorder:
            raise UsageError(f"{shortest(self._path)} has no tick yet; call add() first")
        return self._recorder
