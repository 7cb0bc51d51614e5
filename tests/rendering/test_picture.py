import itertools
import math

import numpy as np
import pytest

import replaykit as rk
from games import Restorable, Showcase, Walkers, record
from pictures import frames, looking, views
from replaykit.assets.stage import TEAM_COLORS
from replaykit.rendering import actor_pass, tiles
from replaykit.rendering.model_plan import SKETCHES
from replaykit.scene.color import linear
from replaykit.scene.cues import BUILT_IN_CUES

MID = looking((4, 12, 27), (0, 3, 0), **{"from": 2.02})


def showing(scene, **members):
    game = type("Game", (Restorable,), {"scene": scene, **members})
    return record("a.rkr", game, 60, overwrite=True), game


def redness(frame):
    return (frame[..., 0] - frame[..., 2]).clip(0) / 170


@pytest.mark.parametrize("quality", ["draft", "standard", "high"])
def test_tiles_have_no_seams(quality, replay_of, monkeypatch):
    (whole,) = views(replay_of(Showcase), Showcase, [MID], quality=quality, size="301x171")
    monkeypatch.setattr(tiles, "MAX_TILE_SIDE", 192)
    (tiled,) = views(replay_of(Showcase), Showcase, [MID], quality=quality, size="301x171")
    off = (tiled - whole).sum(axis=2) / 3
    assert np.abs(off).mean() < 1
    # A seam would be a step in the difference, all along one column or row.
    assert np.abs(np.diff(off, axis=1).mean(axis=0)).max() < 1
    assert np.abs(np.diff(off, axis=0).mean(axis=1)).max() < 1


def test_a_gpus_multisampling_and_pixel_buffers_give_the_same_film(replay_of, monkeypatch):
    shots = [MID | {"duration": 1}]
    software = frames(replay_of(Showcase), Showcase, shots, [0, 0.3, 0.6, 0.9])
    monkeypatch.setenv("REPLAYKIT_GL_PATH", "gpu")
    hardware = frames(replay_of(Showcase), Showcase, shots, [0, 0.3, 0.6, 0.9])
    assert 0 < np.abs(hardware - software).mean(axis=(1, 2, 3)).max() < 1.8
    assert np.abs(np.diff(hardware, axis=0)).mean(axis=(1, 2, 3)).min() > 1.8


@pytest.mark.parametrize("model", ["box", "figure", "sphere"])
def test_a_sprite_passes_for_its_mesh(model, monkeypatch):
    pixels = 0.8 * SKETCHES[model].pixels
    scene = lambda _: [rk.Actors(model, [0], [(0, 0, 0)], headings=0.6, teams=0, phases=0.2)]  # noqa: E731
    distance = 90 / math.tan(math.radians(5)) / pixels
    ways = [(0, 0.3, 0.95), (0.8, 0.6, 0), (-0.6, 0.1, -0.8), (-0.3, 0.9, 0.3)]
    shots = [looking(np.multiply(way, distance), (0, 0.2, 0), 10) for way in ways]
    meshes = views(*showing(scene), shots, quality="draft")
    monkeypatch.setattr(actor_pass, "_CROWD_TRIANGLES", (0, 1))
    sprites = views(*showing(scene), shots, quality="draft")
    for sprite, mesh in zip(sprites, meshes, strict=True):
        outlines = [np.abs(frame - frame[:, 110:111])[:, 120:200].max(axis=2) > 25 for frame in (sprite, mesh)]
        assert outlines[0].sum() == pytest.approx(outlines[1].sum(), rel=0.35 if model == "figure" else 0.2)
        off = np.abs(sprite - mesh)[:, 120:200][outlines[0] | outlines[1]].mean()
        assert 0 < off < (35 if model == "figure" else 12)


def test_a_far_army_is_a_mass_of_colour_that_does_not_flicker():
    ids = np.arange(900)

    def scene(self):
        places = np.column_stack([ids % 30 * 1.4 + 0.2 * self.tick, 0 * ids, ids // 30 * 1.4])
        return [rk.Actors("figure", ids, places, scales=1.8, teams=0)]

    film = frames(*showing(scene), [looking((20, 150, 300), (20, 0, 20), duration=1)], np.arange(10) / 10)
    tints = film[..., 0] - film[..., 2]
    totals = (tints - tints[..., :1])[:, 75:105, 135:185].sum(axis=(1, 2))
    assert np.ptp(totals) < 0.04 * totals.mean()
    assert redness(film)[:, 87:93, 152:168].mean() > 0.6


def test_distant_grid_lines_do_not_shimmer(replay_of):
    path = [{"at": at, "position": [200 + 0.5 * at, 6, 0], "yaw": 90, "pitch": 0} for at in (0, 1)]
    film = frames(replay_of(Walkers), Walkers, [{"duration": 1, "speed": 0, "path": path}], [0, 0.1, 0.2], look="night")
    assert np.abs(np.diff(film[:, 91:102], axis=0)).max() <= 3
    assert np.ptp(film[0, 160:, :, 2]) > 30


@pytest.mark.parametrize("kind", BUILT_IN_CUES)
def test_an_effect_is_a_function_of_its_age(kind):
    def cues(self):
        return [rk.Cues(kind, [(0, 0.5, 0)], ends=[(3, 0.5, 0)], teams=0)] if self.tick == 10 else []

    scene = lambda _: [rk.Actors("figure", [0], [(-3, 0, 0)], scales=1.8)]  # noqa: E731
    rig = looking((0, 4, 9), (0, 1, 0))
    shots = [rig | {"from": 0.9, "duration": 1}, rig | {"from": 1.3, "duration": 1, "speed": -0.25}]
    before, forward, backward = frames(*showing(scene, cues=cues), shots, [0, 0.2, 1.8])
    assert np.abs(forward - before)[60:].max() > 40
    assert np.array_equal(forward, backward)


def test_a_long_throw_flies_for_its_whole_duration_and_one_past_the_limit_is_warned_of():
    def seen_at(duration, times):
        def cues(self):
            return [rk.Cues("throw", [(-4, 0, 0)], ends=[(4, 0, 0)], teams=0, durations=duration)] * (self.tick == 1)

        game = type("Game", (Restorable,), {"scene": lambda _: [rk.Actors("box", [0], [(0, 0, -9)])], "cues": cues})
        shots = [looking((0, 3, 14), (0, 2, 0), **{"from": time}) for time in (0, *times)]
        empty, *others = views(record(f"{duration}.rkr", game, 250), game, shots, quality="draft")
        return [bool((picture != empty).any()) for picture in others]

    assert seen_at(12, [6, 11.5, 12.5]) == [True, True, False]
    with pytest.warns(rk.ReplaykitWarning, match="durations is cut to 20s"):
        assert seen_at(60, [19, 21]) == [True, False]


def test_high_blurs_motion_by_the_shutter_and_keeps_the_target_in_focus():
    def scene(self):
        return [
            rk.Actors("box", [0, 1], [(0, 2, 0), (3.0 * self.tick - 30, 0, 0)], teams=0),
            rk.Actors("box", [2], [(-30, 12, -100)], teams=0, scales=8),
        ]

    def blurred(**video):
        shot = looking((0, 1, 8), (0, 1, 0), duration=1, **{"from": 1})
        (frame,) = frames(*showing(scene), [shot], [0], quality="high", video=video)
        edges = (redness(frame) > 0.15) & (redness(frame) < 0.55)
        return np.array([edges[40:80, 130:190].sum(), edges[100:135, 120:200].sum(), edges[40:100, 60:125].sum()])

    still, moving, far = blurred(shutter=360, aperture=8) / blurred(shutter=0, aperture=0).clip(30)
    assert still < 1.6 < min(moving, far)


def test_the_scores_and_the_clock_can_be_turned_off(replay_of):
    on, off = (views(replay_of(Showcase), Showcase, [MID], hud=hud)[0] for hud in (True, False))
    rows = np.flatnonzero((on != off).any(axis=(1, 2)))
    assert len(rows) >= 10 and rows.max() < 25


@pytest.mark.parametrize("look", ["day", "dusk", "night"])
def test_the_world_has_no_edge_and_no_hole(look, replay_of):
    shots = [looking((0, height, 200), (x, 0, -300), 120) for height, x in ((5, 900), (400, 0), (4000, -900))]
    for game in (Showcase, Walkers):
        assert views(replay_of(game), game, shots, look=look).max(axis=3).min() > 0


def test_a_scene_may_be_empty():
    (frame,) = views(*showing(lambda _: []), [{"overview": "all"}])
    assert frame.std() > 1


def test_team_colours_stay_apart_for_colour_blind_viewers():
    # Machado, Oliveira and Fernandes's matrices for full protanopia, deuteranopia and tritanopia.
    eyes = [
        np.eye(3),
        [(0.152286, 1.052583, -0.204868), (0.114503, 0.786281, 0.099216), (-0.003882, -0.048116, 1.051998)],
        [(0.367322, 0.860646, -0.227968), (0.280085, 0.672501, 0.047413), (-0.011820, 0.042940, 0.968881)],
        [(1.255528, -0.076749, -0.178779), (-0.078411, 0.930809, 0.147602), (0.004733, 0.691367, 0.303900)],
    ]
    to_xyz = np.array([(0.4124, 0.3576, 0.1805), (0.2126, 0.7152, 0.0722), (0.0193, 0.1192, 0.9505)])
    for eye in eyes:
        x, y, z = np.cbrt(to_xyz @ (eye @ linear(TEAM_COLORS[:4]).T).clip(0, 1) / to_xyz.sum(axis=1, keepdims=True))
        lab = np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])
        assert min(math.dist(*pair) for pair in itertools.combinations(lab, 2)) > 30
