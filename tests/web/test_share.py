"""What a page holds, and what `share` refuses."""

import json
from pathlib import Path

import numpy as np
import pytest
from fairs import Fair, make_art
from PIL import Image, PngImagePlugin

import replaykit as rk
from browsing import parcels_in, root_of
from explained import Runner
from games import Maze, Restorable, Swatches, record
from replaykit.web import share as sharing

RUNNER = "--sim", "explained:Runner"


class Secretive(Maze):
    """Its seed changes only what player 0 never sees."""

    hilly = True

    def stage(self):
        heights = np.indices((21, 21))[0] / 20
        heights[:3] += self.setup.seed
        tower = rk.Actors("box", [0, 1], [(2, 0, 2), (15 + self.setup.seed, 0, 15)])
        models = {"spy": rk.Model(np.eye(3) * self.setup.seed, [(0, 1, 2)])}
        return rk.Stage(terrain=rk.Terrain(heights, 2) if self.hilly else None, scenery=[tower], models=models)

    def batches(self):
        own, others = super().batches()
        return own, [
            *others,
            rk.Actors("spy", [99], [(12 + self.setup.seed, 0, -15)], names=[f"Spy {self.setup.seed}"]),
        ]

    def scene(self):
        return [*super().scene(), rk.Labels([self.setup.seed], [(0, 1, 0)])]

    def cues(self):
        return [rk.Cues("explosion", [(15, 0, 15)], strengths=self.setup.seed)] if self.tick == 9 else []

    def readouts(self):
        return {"gold": self.setup.seed}


class FlatSecretive(Secretive):
    hilly = False


@pytest.mark.parametrize("game", [Secretive, FlatSecretive])
def test_a_players_page_is_the_same_whatever_they_did_not_see(share, game):
    def page(seed, *flags):
        Path(str(seed)).mkdir(exist_ok=True)
        if not (replay := Path(f"{seed}/match.rkr")).exists():
            record(replay, game, 60, seed=seed, marks={f"Plan {seed}": 5})
        return Path(share(replay, game, *flags)).read_bytes()

    assert page(1, "--view", 0) == page(2, "--view", 0)
    assert page(1) != page(2)


def test_no_path_of_this_machine_is_in_a_page(share, tmp_path):
    make_art()
    (notes := PngImagePlugin.PngInfo()).add_text("File", str(tmp_path / "scene.blend"))
    Image.new("RGB", (4, 4), "red").save("check.png", pnginfo=notes)
    Path("a.yaml").write_text(json.dumps({"shots": [{"overlays": {"image": str(tmp_path / "check.png")}}]}))
    page = share(record(tmp_path / "fair.rkr", Fair, 20), Fair, "--camera", tmp_path / "a.yaml")
    held = Path(page).read_bytes() + b"".join(parcels_in(page).values())
    assert b"Ann" in held
    for word in (tmp_path.name, "check.png", "arm.glb", "bell.wav", "fairs", str(Path(rk.__file__).parent)):
        assert word.encode() not in held


def test_a_part_holds_only_its_own_ticks_and_a_baked_replay_needs_no_game(share, cli):
    record("a.rkr", Runner, 400, seed=1, marks={"early": 10, "late": 200})
    assert cli("bake", "a.rkr", *RUNNER, "-o", "baked.rkr").exit_code == 0
    result = cli("share", "baked.rkr", "--from", "0:12", "--to", "0:27.5", "-o", "a.html")
    assert result.stdout == f"a.html: 0:15.5 in {Path('a.html').stat().st_size / 1000:.1f} KB\n"
    root = root_of("a.html")
    assert [(chunk["first"], chunk["last"]) for chunk in root["replays"][0]["chunks"]] == [(120, 220), (220, 275)]
    assert (root["markers"], root["takes"][0]["start"], root["takes"][-1]["end"]) == ([["late", 20]], 12, 27.5)


class Crowd(Restorable):
    def scene(self):
        places = np.random.default_rng(self.tick).random((4000, 3)) * (100, 0, 100)
        return [rk.Actors("figure", np.arange(4000), places, scales=1.8)]


def test_a_crowd_is_coarser_by_default_and_a_large_page_names_the_flags(cli, monkeypatch):
    arguments = "share", record("a.rkr", Crowd, 10), "--sim", f"{__file__}:Crowd", "--camera", "orbit", "--to", 1
    assert cli(*arguments, "-o", "a.html").stdout.endswith("with actors within 0.26 m\n")
    monkeypatch.setattr(sharing, "LARGE_PAGE_BYTES", 100_000)
    assert (
        "--from and --to, or give a --tolerance above 0.01"
        in cli(*arguments, "--tolerance", 0.01, "-o", "b.html").stderr
    )
    assert Path("b.html").stat().st_size > Path("a.html").stat().st_size + 30_000
    before = Path("a.html").read_bytes()
    monkeypatch.setattr(sharing, "MAX_PAGE_BYTES", 100_000)
    result = cli(*arguments, "-o", "a.html")
    assert (result.exit_code, Path("a.html").read_bytes()) == (2, before) and "limit of 0.1 MB" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-o", "a.mp4"], "end a page's name with .html"),
        (["-o", "a.html", "--tolerance", "0"], "give metres above 0"),
        (["-o", "a.html", "--ghost"], "needs a second replay"),
        (["b.rkr", "-o", "a.html"], "several replays make a site"),
        (["-o", "a.html", "--from", "5", "--to", "4"], "there is no frame"),
        (["-o", "a.html", "--camera", "other.yaml"], "a page shows one replay"),
    ],
)
def test_what_cannot_be_a_page_is_refused(cli, arguments, words):
    for name in ("a.rkr", "b.rkr"):
        record(name, Runner)
    Path("other.yaml").write_text("shots: [{replay: b.rkr}]")
    result = cli("share", "a.rkr", *arguments, *RUNNER)
    assert result.exit_code == 2 and words in result.stderr and not Path("a.html").exists()


def test_what_a_page_leaves_out_of_a_script_is_named(cli, replay_of):
    Path("a.yaml").write_text("shots: [{split: [{}, {}], duration: 1}, {overlays: {camera: {top: all}}}]")
    result = cli("share", replay_of(Runner), *RUNNER, "--camera", "a.yaml", "-o", "a.html")
    assert "leaves out all but the first pane of a split screen, second cameras" in result.stderr
    Path("b.yaml").write_text("shots: [{duration: 1}, {view: 0}]")
    result = cli("share", replay_of(Maze), "--sim", "games:Maze", "--camera", "b.yaml", "-o", "b.html")
    assert "a page has one view for all its shots" in result.stderr
    result = cli("share", *[replay_of(Swatches)] * 2, "--ghost", "--sim", "games:Swatches", "-o", "c.html")
    assert "cannot show ghosts in a game's own picture" in result.stderr


def test_one_bad_replay_stops_no_other_in_a_site(spawn):
    Path("runs").mkdir()
    record("runs/good.rkr", Runner, 10)
    record("runs/\udcff.rkr", Runner, 10)
    record("runs/index.rkr", Runner, 10)
    Path("runs/bad.rkr").write_text("no replay")
    process = spawn("share", "runs", *RUNNER, "-o", "site")
    errors = process.communicate()[1]
    assert process.returncode and "bad.rkr" in errors and "would replace the site's index" in errors
    assert sorted(each.name for each in Path("site").iterdir()) == ["data", "good.html", "index.html", "\udcff.html"]
    assert Path("site/index.html").read_text().count("<a ") == 2
