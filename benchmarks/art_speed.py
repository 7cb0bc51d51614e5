"""Real art beside Panda3D, at `standard`: frames a second from drawing to finished file, as in `film_speed`.

`art_scenes` has the scenes, and says where their art comes from.
"""

import argparse
import sys
import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from art_scenes import FOV, FPS, SCENES, SUN, ArtScene, Group, art_folder
from film_speed import frames_a_second
from measuring import interleaved, report, run

import replaykit as rk


class Staged:
    """Shows a scene. It ticks once a frame, so that like the peer it places everything afresh for each."""

    name, rules_version, tick_rate = "staged", 1, FPS

    def __init__(self, setup: rk.Setup) -> None:
        self._scene, self.tick = SCENES[setup.options["scene"]], 0

    def step(self, commands: Sequence[rk.Command]) -> None:
        self.tick += 1

    def state(self) -> dict[str, int]:
        return {"tick": self.tick}

    def restore(self, state: Mapping[str, int]) -> None:
        self.tick = state["tick"]

    def stage(self) -> rk.Stage:
        files = {group.file: art_folder() / group.file for group in (*self._scene.scenery, *self._scene.actors(0))}
        return rk.Stage(models=files, scenery=_batches(self._scene.scenery), sun=SUN, floor=0)

    def scene(self) -> list[rk.Actors]:
        return _batches(self._scene.actors(self.tick / FPS))


def _batches(groups: list[Group]) -> list[rk.Actors]:
    return [
        rk.Actors(
            file, 1000 * number + np.arange(len(at)), at, headings=turns, scales=scale, clips=clip, clip_times=times
        )
        for number, (file, at, turns, scale, clip, times) in enumerate(groups)
    ]


def _script(scene: ArtScene, frames: int) -> dict[str, object]:
    views = ((frame, *scene.camera(frame / FPS)) for frame in range(frames + 1))
    keys = [{"at": f"{tick} ticks", "position": list(at), "look_at": list(to), "fov": FOV} for tick, at, to in views]
    return {"video": {"fps": FPS, "hud": False}, "shots": [{"duration": f"{frames} ticks", "path": keys}]}


def film(name: str, folder: Path, frames: int) -> float:
    with rk.Recorder(folder / "art.rkr", Staged, options={"scene": name}, overwrite=True) as recorder:
        for _ in range(frames + 1):
            recorder.step([])
    return frames_a_second(folder / "art.rkr", 0, frames, camera=_script(SCENES[name], frames), sim=Staged)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", help=f"any of: {', '.join(SCENES)}")
    parser.add_argument("--frames", type=int, default=120)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--child", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        print(film(args.scenes[0], args.child, args.frames))
        return
    art_folder()
    with tempfile.TemporaryDirectory() as folder:

        def measure(*command: str) -> float:
            return float(run([sys.executable, *command, "--frames", str(args.frames)]).split()[-1])

        peer = str(Path(__file__).with_name("panda3d_art.py"))
        for name in args.scenes or SCENES:
            rivals = {
                name: partial(measure, __file__, name, "--child", folder),
                f"Panda3D {name}": partial(measure, peer, name, f"{folder}/out.mp4"),
            }
            report(interleaved(rivals, args.rounds), "frames a second", (name, f"Panda3D {name}"))


if __name__ == "__main__":
    main()
