"""A film is made from its inputs as they were when it began, and no chunk outlives what it was drawn from."""

import dataclasses
import os
import pickle
import time
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import media
import replaykit as rk
from games import Restorable, Showcase, Swatches, Walkers, record
from replaykit.film.inputs import open_film
from replaykit.film.render import draw_stills

GAME = """
import os, numpy
from games import Restorable

class Game(Restorable):
    def step(self, commands):
        super().step(commands)
        if os.path.exists("edited.txt"):  # stands for an editor that saves just now
            os.replace("edited.txt", os.environ["EDITED"])

    def picture(self):
        import painted
        return numpy.full((18, 32, 3), (SHADE, painted.SHADE, 0), numpy.uint8)
"""
SMALL = {"size": "64x36", "fps": 2, "quality": "draft"}


def restaged(**changes):
    return type("Game", (Showcase,), {"stage": lambda self: replace(Showcase.stage(self), **changes)})


STAGES = {
    "scenery": [rk.Actors("box", [0], [(0, 0, 0)])],
    "floor": "none",
    "up": "z",
    "actor_size": 9,
    "kind": "board",
    "floor_texture": np.zeros((1, 1, 3), np.uint8),
    "floor_tile": 3,
    "cameras": {"eye": 40},
    "hidden": ["routes"],
    "terrain": rk.Terrain(np.eye(41), 3),
    "sea_level": 1.5,
    "sky": "night",
    "sun": (1, 0.2, 0),
    "teams": [rk.Team("Red", (0, 1, 0)), "Blue"],
    "models": {"wedge": rk.Model(np.eye(3) * 9, [(0, 1, 2)])},
    "cues": {"explosion": rk.CueStyle(effect="capture")},
}


def test_every_part_of_the_stage_is_in_the_plans_digest(replay_of):
    def digest_with(**changes):
        with open_film(replay_of(Showcase), sim=restaged(**changes), camera="orbit") as inputs:
            return inputs.plan().digest

    assert STAGES.keys() == {each.name for each in dataclasses.fields(rk.Stage)}
    level = {"terrain": None, "sea_level": None}  # or there would be no floor to cover
    digests = [
        digest_with(**{name: value}, **level if name == "floor_texture" else {}) for name, value in STAGES.items()
    ]
    assert digest_with() == digest_with()
    assert len({digest_with(), digest_with(**level), *digests}) == len(STAGES) + 2


def test_kept_chunks_are_not_used_under_another_sky(replay_of):
    films = []
    for sky, keep in (("day", True), ("night", True), ("night", False)):
        name = "kept.mkv" if keep else "fresh.mkv"
        rk.render(replay_of(Showcase), name, sim=restaged(sky=sky), camera="orbit", end=1, keep_chunks=keep, **SMALL)
        films.append(media.frames(name))
    assert np.array_equal(films[1], films[2]) and not np.array_equal(films[0], films[1])


def test_a_plan_draws_the_same_after_pickling_and_cannot_be_changed(replay_of):
    with open_film(replay_of(Showcase), sim=Showcase, **SMALL) as inputs:
        plan = inputs.plan()
        copy = pickle.loads(pickle.dumps(plan))
        assert np.array_equal(*(list(draw_stills(inputs, each, [Fraction(2)])) for each in (plan, copy)))
    assert copy.digest == plan.digest
    with pytest.raises(dataclasses.FrozenInstanceError):
        plan.worlds = None


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_replay_or_an_image_that_changes_leaves_the_film_that_was_begun(jobs):
    record("a.rkr", Swatches, 20)
    Image.new("RGB", (32, 18), "red").save("logo.png")

    def meddle(stage, done, total):
        if (stage, done) == ("survey", 1):
            record("a.rkr", Walkers, 3, overwrite=True)
            Image.new("RGB", (32, 18), "blue").save("logo.png")

    script = {"shots": [{"duration": 1.5}, {"duration": 0.5, "card": {"image": "logo.png"}}]}
    rk.render("a.rkr", "a.mkv", sim=Swatches, camera=script, chunk=1, jobs=jobs, progress=meddle, **SMALL)
    assert media.frames("a.mkv")[:, -2, -2].tolist() == [[0] * 3, [50] * 3, [100] * 3, [255, 0, 0]]
    rk.still(record("b.rkr", Swatches, 20), "a.png", sim=Swatches, camera=script, at=1.7, **SMALL)
    assert Image.open("a.png").getpixel((5, 5)) == (0, 0, 255)


@pytest.mark.parametrize(
    ("edited", "jobs", "outcome"),
    [("game.py", 1, [10, 10, 0]), ("game.py", 2, "game.py has changed"), ("painted.py", 1, "painted.py has changed")],
)
def test_code_that_changes_gives_the_film_that_was_begun_or_an_error(edited, jobs, outcome, spawn, monkeypatch):
    def render():
        flags = "--sim", "game.py:Game", "--size", "32x18", "--fps", 2, "--keep-chunks", "--jobs", jobs
        process = spawn("render", "a.rkr", "-o", "a.mkv", *flags)
        said = process.communicate(timeout=60)[1]
        return said if process.returncode else np.unique(media.frames("a.mkv").reshape(-1, 3), axis=0).tolist()

    monkeypatch.setenv("EDITED", edited)
    record("a.rkr", Restorable, 20)
    Path("game.py").write_text(f"{GAME}\nSHADE = 10")
    Path("painted.py").write_text("SHADE = 10")
    Path("edited.txt").write_text(Path(edited).read_text().replace("SHADE = 10", "SHADE = 200"))
    assert outcome in render()
    assert render() == [[200, 10, 0] if edited == "game.py" else [10, 200, 0]]


def test_chunks_from_code_that_is_no_longer_on_disk_are_not_named_after_the_new(cli, spawn):
    record("a.rkr", Restorable, 20)
    Path("painted.py").write_text("SHADE = 0")
    Path("aging.py").write_text(f"{GAME}\nSHADE = 10")
    flags = "render", "a.rkr", "-o", "a.mkv", "--sim", "aging.py:Game", "--size", "32x18", "--fps", 2, "--keep-chunks"
    cli(*flags)
    Path("aging.py").write_text(f"{GAME}\nSHADE = 200")
    assert cli(*flags).exit_code == 0
    assert media.frames("a.mkv").max() == 10, "this process still runs the old code"
    assert spawn(*flags).wait(60) == 0
    assert media.frames("a.mkv").max() == 200


def test_code_in_a_folder_beside_a_loose_game_names_its_chunks(spawn):
    record("a.rkr", Restorable, 20)
    Path("art/deep").mkdir(parents=True)
    Path("game.py").write_text(f"{GAME}\nSHADE = 0")
    Path("painted.py").write_text("from art.deep import colours\nSHADE = colours.SHADE")
    Path("art/deep/colours.py").write_text("from ..base import SHADE")
    for shade in (10, 200):
        Path("art/base.py").write_text(f"SHADE = {shade}")
        process = spawn("render", "a.rkr", "-o", "a.mkv", "--sim", "game.py:Game", "--size", "32x18", "--keep-chunks")
        assert process.wait(60) == 0, process.stderr.read()
        assert media.frames("a.mkv").max() == shade


def test_a_file_from_the_future_or_written_afresh_on_import_has_not_changed(spawn):
    record("a.rkr", Restorable, 20)
    Path("painted.py").write_text("SHADE = 0")
    Path("shade.py").write_text("SHADE = 9")
    Path("game.py").write_text(f"{GAME}\nos.utime('shade.py')\nfrom shade import SHADE")
    os.utime("game.py", (time.time() + 3600,) * 2)
    flags = "--sim", "game.py:Game", "--size", "32x18", "--keep-chunks", "--jobs", 2
    said = [spawn("render", "a.rkr", "-o", "a.mkv", *flags).communicate(timeout=60)[1] for _ in range(2)]
    assert "continuing from 1 of 1 chunks" in said[1], said
    assert media.frames("a.mkv").max() == 9


def test_a_time_past_the_film_of_a_trimmed_replay_is_explained(replay_of, cli):
    cli("trim", replay_of(Walkers), "--start", 6, "-o", "part.rkr")
    result = cli("still", "part.rkr", "--sim", "games:Walkers", "--camera", "orbit", "--at", 7, "-o", "a.png")
    assert "runs from 0:00 to 0:04; with --camera, times count from the start of the film" in result.stderr
