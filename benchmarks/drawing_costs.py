"""What drawings add to a frame, and the wolf-sheep film against matplotlib's FuncAnimation of the same picture."""

import argparse
import sys
import tempfile
import time
from functools import partial
from itertools import islice
from pathlib import Path

import boxes
import numpy as np
from film_speed import frames_a_second
from measuring import interleaved, peak_megabytes, replaykit, report, run

import replaykit as rk
from replaykit.film.drawer import FilmDrawer
from replaykit.film.frame_range import FrameRange
from replaykit.film.inputs import open_film

HERE = Path(__file__).parent
MEADOW = f"{HERE.parent / 'examples/wolf_sheep.py'}:Meadow"
MEADOW_SCRIPT = HERE.parent / "examples/wolf_sheep.yaml"
MEADOW_OPTIONS = [f"--set={each}" for each in ("width=50", "height=50", "initial_sheep=400", "initial_wolves=40")]
MARKED, GRID_SIDE, START_SECONDS = 1000, 512, 3


class Marked(boxes.Boxes):
    """A fifth of the boxes are a team of their own, in a colour that the others have."""

    def stage(self) -> rk.Stage:
        stage = super().stage()
        return rk.Stage(
            terrain=stage.terrain, sun=stage.sun, teams=[*boxes.TEAMS, rk.Team("Marked", boxes.TEAMS[0].color)]
        )

    def scene(self) -> list:
        (actors,) = super().scene()
        actors.teams[:MARKED] = 2
        return [actors]


class Explained(Marked):
    """Every label and every cell changes at every tick, which is every frame. The grid fills the low ground."""

    def __init__(self, setup: rk.Setup) -> None:
        super().__init__(setup)
        across = np.linspace(0, 24, GRID_SIDE + 1000, dtype=np.float32)
        self.field = np.sin(across) * np.cos(0.7 * across[:GRID_SIDE, None])

    def scene(self) -> list:
        (actors,) = super().scene()
        ids, shift = actors.ids[:MARKED], self.tick % 1000
        labels = rk.Labels((ids * 7 + self.tick) % 1000, actors.positions[:MARKED] + np.array([0, 3, 0]), ids=ids)
        values = self.field[:, shift : shift + GRID_SIDE]
        return [actors, labels, rk.Grid(values, cell_size=2 * boxes.HALF_WIDTH / GRID_SIDE, center=(0, 12, 0))]


def box_options(case: str, frames: int) -> dict:
    script = boxes.camera(START_SECONDS * boxes.FPS + frames)
    if "drawings" in case:
        script["video"]["trails"] = {"team": "Marked"}
    return {"camera": script, "sim": Explained if "drawings" in case else Marked}


def drawing_milliseconds(replay: Path, frames: int, **options: object) -> float:
    with open_film(replay, **options) as inputs:
        plan = inputs.plan()
        frame_range = FrameRange(START_SECONDS, frames + 2, plan.video.fps)
        with FilmDrawer(plan, inputs.matches) as drawer:
            pictures = drawer.draw([frame_range], inputs.survey(plan, [frame_range.span]))
            next(pictures)
            began = time.perf_counter()
            for _ in islice(pictures, frames):
                pass
            return 1000 * (time.perf_counter() - began) / frames


def measure_here(case: str, folder: Path, frames: int) -> float:
    if case.startswith("memory"):
        script = {
            "video": {"trails": True, "names": True, "overlays": {"plot": ["Wolves", "Sheep"]}},
            "shots": [{"top": "map"}],
        }
        rk.render(
            folder / f"{case}.rkr",
            folder / "out.mp4",
            sim=MEADOW,
            camera=script,
            size="320x180",
            fps=10,
            preset="ultrafast",
        )
        return peak_megabytes()
    if case.endswith("to a file"):
        return 1000 / frames_a_second(folder / "boxes.rkr", START_SECONDS, frames, **box_options(case, frames))
    return drawing_milliseconds(folder / "boxes.rkr", frames, **box_options(case, frames + 2))


def seconds_of(command: list[str]) -> float:
    began = time.perf_counter()
    run(command)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["boxes", "wolf-sheep", "memory"])
    parser.add_argument("--frames", type=int, default=90)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--child", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        print(measure_here(args.parts[0], args.child, args.frames))
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def in_child(*cases: str, rounds: int = args.rounds) -> dict[str, list[float]]:
            command = [sys.executable, __file__, "--child", name, "--frames", str(args.frames)]
            return interleaved({case: lambda case=case: float(run([*command, case])) for case in cases}, rounds)

        if "boxes" in args.parts:
            run(
                replaykit("record", "-o", folder / "boxes.rkr", "--sim", f"{HERE / 'boxes.py'}:Boxes", "--duration", 30)
            )
            pairs = [(f"with drawings, {end}", f"boxes, {end}") for end in ("drawn", "to a file")]
            report(in_child(*(case for pair in pairs for case in pair)), "ms a frame", *pairs)
        if "wolf-sheep" in args.parts:
            replay, out = folder / "meadow.rkr", folder / "out.mp4"
            run(replaykit("record", "-o", replay, "--sim", MEADOW, "--duration", 30, *MEADOW_OPTIONS))
            ours = replaykit("render", replay, "--sim", MEADOW, "--camera", MEADOW_SCRIPT, "-o", out)
            peer = [sys.executable, str(HERE / "matplotlib_meadow.py"), str(replay), MEADOW, str(out)]
            commands = {"standard": ours, "draft": [*ours, "--quality", "draft"], "matplotlib": peer}
            rivals = {case: partial(seconds_of, command) for case, command in commands.items()}
            ratios = [("matplotlib", quality) for quality in ("standard", "draft")]
            report(interleaved(rivals, args.rounds), "seconds", *ratios)
        if "memory" in args.parts:
            for minutes in (1, 10):
                replay = folder / f"memory, {minutes} min.rkr"
                run(
                    replaykit(
                        "record", "-o", replay, "--sim", MEADOW, "--duration", f"{minutes}min", "--set=initial_wolves=1"
                    )
                )
            report(in_child("memory, 1 min", "memory, 10 min", rounds=1), "MB", ("memory, 10 min", "memory, 1 min"))


if __name__ == "__main__":
    main()
