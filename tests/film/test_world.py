"""Scenery, clips and opacity, by each of the ways that lead to a picture."""

import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import media
import replaykit as rk
from artwork import arm, reds
from games import record
from gardens import Garden
from pictures import frame_at, frames, looking, views
from replaykit.core.commands import join_command
from replaykit.replay.reader import Replay
from replaykit.scene.skeleton import REST
from replaykit.sightings.export import export

WIDE = looking((2, 3, 11), (2, 1, 0))


@pytest.fixture
def replay():
    arm().save("arm.glb")
    return record("a.rkr", Garden, 40)


def playing_at(replay, game, time):
    return frame_at(replay, game, Fraction(str(time))).actors.playing


@pytest.mark.parametrize("rate", [10, 30, 500])
def test_a_change_of_clip_fades_over_a_fixed_time_at_any_tick_rate(rate, replay):
    scene = lambda self: [rk.Actors("arm", [0], [(0, 0, 0)], clips="" if self.tick >= rate * 0.9 else "bend")]  # noqa: E731
    game = type("Game", (Garden,), {"tick_rate": rate, "scene": scene})
    record("b.rkr", game, 2 * rate)
    rows = [playing_at("b.rkr", game, time)[0] for time in (0.89, 0.9, 0.975, 1.06)]
    assert [row["clip"] for row in rows] == [0, REST, REST, REST]
    assert [row["fade"] for row in rows] == pytest.approx([0, 1, 0.5, 0], abs=0.01)
    assert (rows[0]["time"], rows[2]["last_clip"], rows[2]["last_time"]) == pytest.approx((0.89, 0, 0.975))


def test_a_fade_is_seen_and_is_the_same_alone_forward_and_backward(replay):
    shots = [WIDE | {"from": 0.9, "duration": 1}, WIDE | {"from": 1.3, "duration": 1, "speed": -1}]
    film = frames(replay, Garden, shots, [0.1, 0.175, 0.3, 1, 1.1, 1.225])
    assert np.array_equal(film[1], film[5]) and np.array_equal(film[1], frames(replay, Garden, shots, [0.175])[0])
    tops = [reds(frame[:, :140]).any(axis=1).argmax() for frame in film[:3]]
    assert tops[0] < tops[1] < tops[2]


def test_clip_times_that_wrap_round_run_on_between_ticks(replay):
    scene = lambda self: [rk.Actors("arm", [0], [(0, 0, 0)], clips="bend", clip_times=0.3 * self.tick % 2)]  # noqa: E731
    assert playing_at(replay, type("Game", (Garden,), {"scene": scene}), 0.65)["time"] == pytest.approx([1.95])


@pytest.mark.parametrize(
    ("model", "message"), [("arm", "'arm': it has no clip 'bent'; did you mean 'bend'"), ("box", "'box' has no clips")]
)
def test_a_wrong_clip_is_named(replay, model, message):
    with pytest.raises(rk.ReplaykitError, match=f"scene.. at tick 0: the model {message}"):
        frame_at(
            replay, type("Game", (Garden,), {"scene": lambda _: [rk.Actors(model, [0], [(0, 0, 0)], clips="bent")]}), 0
        )


def test_scenery_is_no_part_of_all_or_of_the_size(replay):
    class Vast(Garden):
        def stage(self):
            far = rk.Actors("box", range(50), [(900 + 100 * n, 50, 900) for n in range(50)], scales=100)
            return rk.Stage(**vars(super().stage()) | {"scenery": [*super().stage().scenery, far]})

    small, vast = (views(replay, game, [{"overview": "all"}], quality="draft")[0] for game in (Garden, Vast))
    assert reds(small).sum() > 50 and (reds(small) != reds(vast)).sum() < 5
    assert frame_at(replay, Vast, 0).world.actor_size == 2


def test_a_program_and_workers_give_the_same_film(replay):
    program = rk.Program(f"{join_command([sys.executable])} -m replaykit serve --sim gardens:Garden")
    options = {"camera": {"shots": [WIDE | {"duration": 2}]}, "size": "160x90", "fps": 10}
    rk.render(replay, "a.mkv", sim=Garden, **options)
    rk.render(replay, "b.mkv", sim=program, chunk="0.55s", jobs=2, **options)
    assert np.array_equal(media.frames("a.mkv"), media.frames("b.mkv"))
    assert np.array_equal(media.samples("a.mkv"), media.samples("b.mkv")) and media.samples("a.mkv").max() > 0.01


def test_a_view_keeps_the_art_darkens_unseen_scenery_and_silences_unseen_actors(replay):
    whole, fogged = (views(replay, Garden, [WIDE | {"from": 1.5}], view=view)[0] for view in ("all", 0))
    assert (reds(whole) != reds(fogged)).sum() < 0.2 * reds(whole).sum() and reds(fogged).sum() > 200
    assert whole[65, 245, 1] > 150 > 60 > fogged[65, 245, 1]
    rk.render(replay, "a.wav", sim=Garden, camera="overview", view=0)
    assert not media.samples("a.wav").any()


def test_sightings_keep_format_1_and_say_what_they_lack(replay):
    with pytest.warns(rk.ReplaykitWarning, match="leave out its scenery, its floor, its sky, its clips"):
        export(Replay(replay), Path("seen.rkr"), Garden, "0", lambda *_: None)
    stage = Replay("seen.rkr").header.setup.options["stage"]
    assert list(stage) == ["terrain", "sea_level", "sky", "sun", "teams", "models", "cues"] and stage["sky"] == "day"
    assert list(stage["models"]["arm"]) == ["vertices", "triangles", "colors", "tints", "glows"]
    Path("arm.glb").unlink()
    assert reds(views("seen.rkr", None, [WIDE])[0]).sum() > 200
