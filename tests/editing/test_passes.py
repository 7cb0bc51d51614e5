"""Depth, ids and normals, against rays that are cast here from the camera that `camera export` gives."""

import json
import shutil
from pathlib import Path

import numpy as np
import OpenEXR
import pytest

import media
import replaykit as rk
from games import Hill, Maze, Restorable, Showcase, Swatches
from pictures import looking
from replaykit.rendering import tiles

HUGE_ID = 2**53 + 1


class Blocks(Restorable):
    """Boxes that slide along x over a floor, and one that is scenery. The faint one counts for nothing."""

    name, up = "blocks", "y"
    BOXES = ((0, (0, 1, 0), 1), (-7, (1.5, 1.5, -3), 1), (HUGE_ID, (-3, 1, 1), 0.6), (5, (2, 1, 3), 0.4))
    WALL = (5, 1, -1)

    @classmethod
    def placed(cls, point):
        return np.roll(point, 1) if cls.up == "z" else np.array(point, float)

    def stage(self):
        wall = rk.Actors("box", [9], [self.placed(self.WALL)], scales=2)
        return rk.Stage(floor=0, up=self.up, scenery=[wall], actor_size=2)

    def scene(self):
        ids, places, opacities = zip(*self.BOXES, strict=True)
        places = [self.placed(np.add(place, (self.tick / 10, 0, 0))) for place in places]
        return [rk.Actors("box", ids, places, scales=2, opacities=opacities)]


class Upright(Blocks):
    up = "z"


def cast(game, camera):
    """Return the depth, the id and the normal at the centre of each pixel."""
    lens, eye, forward, up = camera["intrinsics"], *(np.array(camera[key]) for key in ("position", "forward", "up"))
    y, x = np.mgrid[: lens["height"], : lens["width"]][..., None] + 0.5
    rays = forward + np.cross(forward, up) * (x - lens["cx"]) / lens["fx"] - up * (y - lens["cy"]) / lens["fy"]
    sky = game.placed((0, 1, 0))
    depth = np.where(rays @ sky < 0, -(eye @ sky) / (rays @ sky), np.inf)
    ids, normals = np.full(depth.shape, -1), np.isfinite(depth)[..., None] * sky * 1.0
    moved = [(id_, np.add(place, (camera["replay_time"], 0, 0))) for id_, place, opacity in game.BOXES if opacity > 0.5]
    for id_, place in [*moved, (-1, game.WALL)]:
        near, far = np.sort([(game.placed(place) + side - eye) / rays for side in (-1, 1)], axis=0)
        hit = (near.max(axis=2) < far.min(axis=2)) & (near.max(axis=2) < depth)
        depth[hit], ids[hit] = near.max(axis=2)[hit], id_
        normals[hit] = (-np.sign(rays) * np.eye(3)[near.argmax(axis=2)])[hit]
    return {"depth": depth, "ids": ids, "normals": normals}


def run(cli, *arguments):
    result = cli(*arguments)
    assert result.exit_code == 0, result.stderr


def script(game, **video):
    view = looking(game.placed((2.1, 4.3, 9.2)).tolist(), game.placed((0.4, 1.6, 0)).tolist(), roll=7)
    shots = [{"from": 0.25, "duration": 1, "title": "Blocks", **view}]
    Path("a.yaml").write_text(json.dumps({"video": {"size": "150x90", "fps": 2, **video}, "shots": shots}))
    return "--sim", f"{__name__}:{game.__name__}"


@pytest.mark.parametrize(("game", "quality", "tile"), [(Blocks, "standard", 4096), (Upright, "high", 64)])
@pytest.mark.parametrize("measure", ["depth", "ids", "normals"])
def test_passes_agree_with_known_geometry(cli, replay_of, game, quality, tile, measure, monkeypatch):
    monkeypatch.setattr(tiles, "MAX_TILE_SIDE", tile)
    sim = script(game, quality=quality)
    run(cli, "camera", "export", "a.yaml", "--replay", replay_of(game), *sim, "-o", "a.json")
    run(cli, "render", replay_of(game), *sim, "--camera", "a.yaml", "--pass", measure, "-o", "%d.npy")
    for number, camera in enumerate(json.loads(Path("a.json").read_text())):
        drawn, known = np.load(f"{number}.npy"), cast(game, camera)
        assert set(known["ids"].flat) == {-1, 0, -7, HUGE_ID}
        assert (drawn.shape, drawn.dtype.name) == (known[measure].shape, "int64" if measure == "ids" else "float32")
        same = drawn == known["ids"] if measure == "ids" else np.isclose(drawn, known[measure], rtol=2e-3, atol=1e-3)
        # A centre that lies on an edge may go either way.
        assert (~same.reshape(90, 150, -1).all(axis=2)).sum() <= 4


def still(replay_of, game, shots, out="a.npy", at=0, **options):
    rk.still(replay_of(game), out, at=at, sim=game, camera={"shots": shots}, **{"size": "160x90", **options})
    return np.load(out) if out.endswith(".npy") else None


def test_ids_line_up_with_the_picture_of_a_crowd_on_a_terrain(replay_of):
    shots = [looking((4, 12, 27), (0, 3, 0), duration=1)]
    options = {"size": "480x270", "background": "transparent", "quality": "draft", "hud": False}
    ids, depth = (still(replay_of, Showcase, shots, render_pass=each, **options) for each in ("ids", "depth"))
    alpha = np.array(rk.image(replay_of(Showcase), at=0, sim=Showcase, camera={"shots": shots}, **options))[..., 3]
    assert len(np.unique(ids)) > 50
    assert np.array_equal(ids >= 0, alpha > 0)
    assert np.array_equal(ids >= 0, np.isfinite(depth))


def test_depth_and_normals_of_a_terrain_and_its_sea(replay_of):
    shots = [looking((0, 500, 0), (0, 0, 0), fov=30, duration=1)]
    depth, normals = (still(replay_of, Hill, shots, render_pass=each, size="200x200") for each in ("depth", "normals"))
    assert (depth[2, 2], depth[100, 140], depth.min()) == pytest.approx((502, 500, 461), abs=1)
    assert np.linalg.norm(normals, axis=2) == pytest.approx(1, abs=1e-4)
    assert normals[2, 2].tolist() == pytest.approx([0, 1, 0], abs=1e-4)
    row, column = np.unravel_index(depth.argmin(), depth.shape)
    assert normals[row, column + 7, 0] > 0.7 > -0.7 > normals[row, column - 7, 0]


def test_a_split_screen_a_card_and_a_dissolve_are_never_mixed(cli, replay_of):
    near, far = (looking((0, height, 0), (0, 0, 0), fov=1) for height in (300, 400))
    shots = [
        {"duration": 1, "split": [near, far]},
        {"duration": 1, "card": {"color": "red"}},
        {"duration": 1, **near},
        {"duration": 1, "transition": "dissolve", **far},
    ]
    camera = {"video": {"size": "64x32", "fps": 3}, "shots": shots}
    rk.render(replay_of(Hill), "%d.npy", sim=Hill, camera=camera, render_pass="depth")
    depths = np.array([np.load(f"{number}.npy") for number in range(12)])
    assert depths[[0, 3, 6, 10, 11], 3, 3] == pytest.approx([300, np.inf, 300, 300, 400], abs=2)
    assert (depths[0, 3, 60], depths[0, 3, 32]) == pytest.approx((400, np.inf), abs=2)
    Path("a.yaml").write_text(json.dumps(camera))
    run(cli, "camera", "export", "a.yaml", "--replay", replay_of(Hill), "--sim", "games:Hill", "-o", "a.json")
    cameras = json.loads(Path("a.json").read_text())
    assert [each["matches_frame"] for each in cameras[::3]] == [True, False, True, False]
    assert [cameras[number]["intrinsics"]["cx"] for number in (0, 6)] == [16, 32]


@pytest.mark.parametrize("measure", ["depth", "ids", "normals"])
def test_openexr_holds_the_same_numbers_from_workers(replay_of, measure):
    camera, options = {"shots": [looking((0, 3, 25), (0, 1, 15), duration=1)]}, {"size": "48x32", "fps": 2}
    jobs = 2 if measure == "ids" else 1
    rk.render(
        replay_of(Hill), "%02d.EXR", sim=Hill, camera=camera, render_pass=measure, chunk=0.5, jobs=jobs, **options
    )
    numbers = still(replay_of, Hill, camera["shots"], at=0.5, render_pass=measure, **options)
    (channel,) = OpenEXR.File("01.EXR").channels().values()
    assert np.array_equal(channel.pixels, numbers)
    assert len(np.unique(numbers)) > 1
    assert ("gbrpf32" if measure == "normals" else "grayf32") in media.streams("01.EXR")


@pytest.mark.parametrize(
    ("game", "out", "measure", "message"),
    [
        (Blocks, "a.png", "depth", "--pass depth gives numbers; end the name with .exr or .npy"),
        (Blocks, "a.exr", None, r"\.exr files are for --pass"),
        (Blocks, "a.npy", "normal", "did you mean 'normals'"),
        (Blocks, "a.exr", "ids", f"the id {HUGE_ID}, and OpenEXR's floats are exact only up to 16,777,216"),
        (Swatches, "a.npy", "ids", "draws its own picture, and --pass ids needs a 3D scene"),
    ],
)
def test_what_cannot_be_stored_or_measured_is_refused(replay_of, game, out, measure, message):
    with pytest.raises(rk.ReplaykitError, match=message):
        still(replay_of, game, [{"duration": 1}], out, render_pass=measure)
    assert not list(Path().iterdir())


def test_a_batch_gives_each_replay_a_folder_of_frames(cli, replay_of):
    for name in ("a.rkr", "b.rkr"):
        shutil.copy(replay_of(Hill), name)
    flags = "--sim games:Hill --camera overview --size 16x16 --fps 1 --to 2 --pass depth -o data"
    run(cli, "render", "a.rkr", "b.rkr", *flags.split())
    made = sorted(path.as_posix() for path in Path("data").rglob("*.*"))
    assert made == [f"data/{name}/0000{number}.exr" for name in "ab" for number in (0, 1)]


def test_the_exported_camera_is_that_of_a_view_under_fog(cli, replay_of):
    Path("a.yaml").write_text("video: {size: 64x36, fps: 1}\nshots: [{duration: 1, overview: all}]")
    flags = "--sim", "games:Maze", "--view", 0
    run(cli, "camera", "export", "a.yaml", "--replay", replay_of(Maze), *flags, "-o", "a.json")
    run(cli, "still", replay_of(Maze), *flags, "--camera", "a.yaml", "--at", 0, "--pass", "depth", "-o", "a.npy")
    (camera,) = json.loads(Path("a.json").read_text())
    down = camera["forward"][1] - camera["up"][1] * (35.5 - 18) / camera["intrinsics"]["fy"]
    assert camera["position"][1] + np.load("a.npy")[35, 0] * down == pytest.approx(0, abs=0.01)
