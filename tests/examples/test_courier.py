import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import media
from artwork import mesh_in

COURIER = Path(__file__).parents[2] / "examples/courier"


def test_the_courier_verifies_and_its_trailer_is_filmed(spawn):
    sim = "--sim", f"{COURIER / 'courier.py'}:Courier"
    film = "--camera", COURIER / "trailer.yaml", "-o", "run.mkv", "--size", "160x90", "--fps", 1
    for command in (("record", "-o", "run.rkr", "--players", 1), ("verify", "run.rkr"), ("render", "run.rkr", *film)):
        process = spawn(*command, *sim)
        assert ("warning" in process.communicate()[1], process.returncode) == (False, 0)
    assert media.frames("run.mkv")[1:].std(axis=(1, 2, 3)).min() > 25 and media.samples("run.mkv").max() > 0.1


def test_its_art_is_what_its_script_makes():
    shutil.copytree(COURIER, "copy", ignore=shutil.ignore_patterns("art"), copy_function=shutil.copy)
    subprocess.run([sys.executable, "copy/make_art.py"], check=True)
    assert sorted(each.name for each in Path("copy/art").iterdir()) == sorted(
        each.name for each in (COURIER / "art").iterdir()
    )
    for path in Path("copy/art").glob("*.glb"):
        made, stored = mesh_in(path), mesh_in(COURIER / "art" / path.name)
        assert (made.triangle_count, *np.ravel(made.bounds)) == pytest.approx(
            (stored.triangle_count, *np.ravel(stored.bounds))
        )
