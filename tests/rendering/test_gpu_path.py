"""The way that a GPU draws, which any driver can take, beside the way of a software driver."""

from collections import Counter

import moderngl
import numpy as np
import pytest

import media
import replaykit as rk
from artwork import arm
from explained import game_of
from games import Restorable, Showcase, record
from pictures import frames, looking
from replaykit.core.errors import MachineError
from replaykit.encode.ffmpeg import Ffmpeg
from replaykit.rendering import context, pipeline
from replaykit.rendering.actor_pass import ActorPass
from replaykit.rendering.programs import Programs
from replaykit.rendering.read_back import ReadBack
from replaykit.rendering.textures import Table


class Rush(Restorable):
    """Boxes that cross the picture in a few ticks, and turn and change colour as they go."""

    name = "rush"

    def stage(self):
        return rk.Stage(floor=0, actor_size=1)

    def scene(self):
        ids, shade = np.arange(24), self.tick % 2
        places = np.column_stack([ids * 1.5 - 30 + 2.5 * self.tick, np.full(24, 0.5), ids % 4 * 1.5 - 3])
        return [rk.Actors("box", ids, places, headings=0.5 * self.tick, colors=(shade, 0.3, 1 - shade))]


def counted(monkeypatch, *methods):
    counts = Counter()
    for owner, name in methods:

        def count(*arguments, method=getattr(owner, name), name=name, **more):  # noqa: B008
            counts[name] += 1
            return method(*arguments, **more)

        monkeypatch.setattr(owner, name, count)
    return counts


@pytest.mark.parametrize(("quality", "chosen"), [("draft", 3), ("high", 5)])
def test_actors_that_the_device_moves_stand_where_python_has_them(replay_of, quality, chosen, monkeypatch):
    """At `high`, the shutter of the last frame is open across a tick, and the camera swings past actors at the edge."""
    keys = [{"at": at, "position": [0, 5, 8], "look_at": [x, 0, 0]} for at, x in ((0, -8), (0.4, 8))]
    shots, times = [{"from": 0.5, "duration": 0.4, "path": keys}], [0.13, 0.16, 0.21]
    options = {"quality": quality, "fps": 10, "size": "160x90"}
    in_python = frames(replay_of(Rush), Rush, shots, times, **options)
    monkeypatch.setenv("REPLAYKIT_GL_PATH", "GPU")
    counts = counted(monkeypatch, (ActorPass, "load"), (Table, "write"))
    on_device = frames(replay_of(Rush), Rush, shots, times, **options)
    assert counts["write"] == 2
    assert counts["load"] <= chosen
    assert np.abs(on_device - in_python).mean() < 0.1
    assert np.abs(on_device - in_python).max() < 24


def on_both_paths(monkeypatch, replay, game, shot, times, **options):
    """Return how many levels each pixel differs by. Neither of the qualities that it is used with is multisampled."""
    options = {"quality": "high", "fps": 10, "size": "160x90"} | options
    monkeypatch.setenv("REPLAYKIT_GL_PATH", "software")
    in_python = frames(replay, game, [shot], times, **options)
    monkeypatch.setenv("REPLAYKIT_GL_PATH", "gpu")
    return np.abs(frames(replay, game, [shot], times, **options) - in_python)


def hammer(tick):
    return [rk.Actors("head", [0], [(0, 1.5, 0)], headings=1.5 * min(tick, 4), colors=(1, 0, 0))]


def swelling(tick):
    return [rk.Actors("box", [0, 1], [(0, 1, 0), (4, 1, 0)], scales=[3 * (tick > 2), 2], opacities=[1, tick > 2])]


def dart(tick):
    return [rk.Actors("box", [0], [(200 * (tick - 2.5), 1, 0)], scales=2, colors=(1, 0, 0))]


def bending(tick):
    return [rk.Actors("arm", [0, 1], [(0, 0, 0), (3, 0, 0)], scales=2, clips="bend", clip_times=[tick / 3, 0.1])]


@pytest.mark.parametrize(
    ("scene", "times"), [(hammer, [0.15, 0.25, 0.6]), (swelling, [0.2]), (dart, [0.25]), (bending, [0.15])]
)
def test_one_choice_of_actors_serves_all_the_exposures_that_it_is_used_for(scene, times, monkeypatch):
    """The hammer's origin is far from its head, and the dart crosses the picture while the shutter is open."""
    corners = np.array([(4, -0.5, -0.5), (4, -0.5, 0.5), (5, 0, 0), (4, 0.7, 0)])
    models = {"head": rk.Model(corners, [(0, 2, 1), (0, 1, 3), (1, 2, 3), (2, 0, 3)]), "arm": arm().save()}
    game = game_of(scene, floor=0, actor_size=1, models=models)
    shot = looking((0, 7, 9), (0, 1, 0), duration=1) | {"speed": 1}
    assert on_both_paths(monkeypatch, record("a.rkr", game, 12), game, shot, times).max() < 12


def test_the_table_of_motion_survives_on_a_driver_with_sixteen_texture_units(monkeypatch):
    def create_context(create=moderngl.create_context, **settings):
        made = create(**settings)
        made.default_texture_unit = 15
        return made

    monkeypatch.setattr(moderngl, "create_context", create_context)
    game = game_of(bending, floor=0, actor_size=1, models={"arm": arm().save()})
    shot = looking((0, 7, 9), (0, 1, 0), duration=1) | {"speed": 1}
    assert on_both_paths(monkeypatch, record("a.rkr", game, 12), game, shot, [0.15], quality="draft").max() < 12


def test_chroma_is_the_mean_of_its_four_pixels():
    pixels = np.random.default_rng(0).integers(256, size=(4, 6, 4), dtype=np.uint8)
    gl = context.create_context()
    picture = gl.framebuffer(gl.texture((6, 4), 4, pixels))
    planes = ReadBack(Programs(gl, {}), (6, 4), on_gpu=True, may_give_yuv=True).begin(picture)()[..., 0]
    gl.release()
    rgb = pixels[..., :3] / 255
    means = rgb.reshape(2, 2, 3, 2, 3).mean(axis=(1, 3))
    weights = np.array([0.2126, 0.7152, 0.0722])
    chroma = (means[..., [2, 0]] - (means @ weights)[..., None]) / (1.8556, 1.5748)
    assert np.abs(planes - np.vstack([16 + 219 * rgb @ weights, 128 + 224 * chroma.reshape(2, 6)])).max() < 1.5


def test_a_gpu_gives_the_encoder_yuv_of_the_same_colours(replay_of, monkeypatch):
    camera = {"shots": [looking((4, 12, 27), (0, 3, 0), duration=0.2)]}
    options = {"sim": Showcase, "camera": camera, "size": "322x182", "quality": "draft", "crf": 1}
    rk.render(replay_of(Showcase), "software.mp4", **options)
    monkeypatch.setenv("REPLAYKIT_GL_PATH", "gpu")
    sizes, feed = [], Ffmpeg.feed
    monkeypatch.setattr(Ffmpeg, "feed", lambda self, array: (sizes.append(array.nbytes), feed(self, array)))
    rk.render(replay_of(Showcase), "gpu.mp4", chunk=0.1, **options)
    assert sizes.count(322 * 182 * 3 // 2) == 6
    assert "bt709" in media.streams("gpu.mp4")
    off = media.frames("gpu.mp4") - media.frames("software.mp4")
    assert np.abs(off.mean(axis=(0, 1, 2))).max() < 0.5
    assert np.abs(off).mean() < 1.5


def test_a_wrong_path_is_named_and_a_chosen_one_is_part_of_the_devices_name(monkeypatch):
    monkeypatch.setenv("REPLAYKIT_GL_PATH", "gpu")
    on_gpu = context.probe_device()
    monkeypatch.setenv("REPLAYKIT_GL_PATH", "software")
    assert context.probe_device() != on_gpu
    monkeypatch.setenv("REPLAYKIT_GL_PATH", "fast")
    with pytest.raises(rk.ReplaykitError, match="REPLAYKIT_GL_PATH: there is no path 'fast'"):
        context.probe_device()


def test_workers_are_spread_over_gpus_of_one_kind(monkeypatch):
    found = enumerate(["llvmpipe", "NVIDIA RTX 4070", "Intel Xe", "NVIDIA RTX 4070"])
    monkeypatch.setattr(context, "devices", lambda failures: found)
    monkeypatch.setattr(context.sys, "platform", "linux")
    assert context.gpus() == [1, 3]


@pytest.mark.parametrize("fault", [lambda gl: gl.enable_direct(0xBAD), lambda gl: gl.texture((2**20, 1), 9)])
def test_an_error_of_opengl_is_the_machines(replay_of, fault, monkeypatch):
    monkeypatch.setattr(pipeline, "run_passes", lambda passes, target: fault(target.ctx))
    with pytest.raises(MachineError, match="OpenGL could not draw on") as caught:
        frames(replay_of(Rush), Rush, [{"duration": 1}], [0], quality="draft")
    assert caught.value.exit_code == 5


def test_high_quality_needs_no_more_than_opengl_3_3(replay_of, spawn, monkeypatch):
    for name, value in {
        "GL_VERSION_OVERRIDE": "3.3FC",
        "GLSL_VERSION_OVERRIDE": "330",
        "EXTENSION_OVERRIDE": "-GL_ARB_ES2_compatibility",  # it relaxes 3.3's rules for framebuffers
    }.items():
        monkeypatch.setenv(f"MESA_{name}", value)
    monkeypatch.setenv("REPLAYKIT_GL_PATH", "gpu")
    flags = "--sim games:Showcase --camera overview --at 2 --size 64x36 --quality high -o a.png"
    process = spawn("still", replay_of(Showcase), *flags.split())
    assert process.wait(120) == 0, process.stderr.read()
