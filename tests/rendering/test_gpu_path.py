"""The way that a GPU draws, which any driver can take, beside the way of a software driver."""

from collections import Counter

import numpy as np
import pytest

import media
import replaykit as rk
from games import Restorable, Showcase
from pictures import frames, looking
from replaykit.core.errors import MachineError
from replaykit.encode.ffmpeg import Ffmpeg
from replaykit.rendering import context, pipeline
from replaykit.rendering.actor_pass import ActorPass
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
    shots, times = [{"from": 0.5, "duration": 0.4, "path": keys}], [0.13, 0.16, 0.2]
    options = {"quality": quality, "fps": 10, "size": "160x90"}
    in_python = frames(replay_of(Rush), Rush, shots, times, **options)
    monkeypatch.setenv("REPLAYKIT_GL_PATH", "GPU")
    counts = counted(monkeypatch, (ActorPass, "load"), (Table, "write"))
    on_device = frames(replay_of(Rush), Rush, shots, times, **options)
    assert counts["write"] == 2
    assert counts["load"] <= chosen
    assert np.abs(on_device - in_python).mean() < 0.1
    assert np.abs(on_device - in_python).max() < 24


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
