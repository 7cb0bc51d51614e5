"""Record a deterministic simulation as its inputs, prove that it still plays the same, and film it."""

from importlib import import_module
from typing import TYPE_CHECKING

from replaykit.core import imports as _imports  # noqa: F401 (it notes when replaykit was imported)

if TYPE_CHECKING:
    from replaykit.adapters.remote import Program
    from replaykit.check.verify import Verdict, verify
    from replaykit.core.errors import ReplaykitError, ReplaykitWarning, SetupError
    from replaykit.core.match import Command, Gesture, Setup
    from replaykit.film.render import image, render, still
    from replaykit.live.connection import Connection, join
    from replaykit.live.server import Server, host
    from replaykit.replay.playback import Playback
    from replaykit.replay.recorder import Recorder
    from replaykit.replay.scene_recorder import SceneRecorder
    from replaykit.scene.batches import Actors, Cues, Loops
    from replaykit.scene.drawings import Grid, Labels, Lines
    from replaykit.scene.stage import CueStyle, Model, Stage, Team, Terrain
    from replaykit.scene.view import View
    from replaykit.simulation.contract import Simulation
    from replaykit.web.share import show

__all__ = [
    "Actors",
    "Command",
    "Connection",
    "CueStyle",
    "Cues",
    "Gesture",
    "Grid",
    "Labels",
    "Lines",
    "Loops",
    "Model",
    "Playback",
    "Program",
    "Recorder",
    "ReplaykitError",
    "ReplaykitWarning",
    "SceneRecorder",
    "Server",
    "Setup",
    "SetupError",
    "Simulation",
    "Stage",
    "Team",
    "Terrain",
    "Verdict",
    "View",
    "host",
    "image",
    "join",
    "render",
    "show",
    "still",
    "verify",
]

# Names load on first use, so that a game which only records never pays for GL or ffmpeg.
_HOMES = {
    "adapters.remote": ("Program",),
    "check.verify": ("Verdict", "verify"),
    "core.errors": ("ReplaykitError", "ReplaykitWarning", "SetupError"),
    "core.match": ("Command", "Gesture", "Setup"),
    "scene.batches": ("Actors", "Cues", "Loops"),
    "scene.drawings": ("Grid", "Labels", "Lines"),
    "simulation.contract": ("Simulation",),
    "scene.stage": ("CueStyle", "Model", "Stage", "Team", "Terrain"),
    "scene.view": ("View",),
    "film.render": ("image", "render", "still"),
    "live.connection": ("Connection", "join"),
    "live.server": ("Server", "host"),
    "replay.playback": ("Playback",),
    "replay.recorder": ("Recorder",),
    "replay.scene_recorder": ("SceneRecorder",),
    "web.share": ("show",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = value = getattr(import_module(f"replaykit.{home}"), name)
                return value
        raise AttributeError(f"module 'replaykit' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
