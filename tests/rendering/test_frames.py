"""The renderer alone: frames that are built by hand, with no replay and no game."""

import math
from dataclasses import replace

import numpy as np
import pytest

import replaykit as rk
from replaykit.assets.stage import load_stage
from replaykit.rendering.effect_pass import LAYERS
from replaykit.rendering.layers import Exposure
from replaykit.rendering.renderer import Renderer
from replaykit.scene.actors import ActorTable
from replaykit.scene.camera import Camera, Crop
from replaykit.scene.cues import EFFECT_SECONDS, cue_rows
from replaykit.scene.fog import Fog
from replaykit.scene.frame import Frame
from replaykit.scene.world import World

SIZE = (240, 160)
ARROW = rk.Model([(-0.4, 0, 0), (0.4, 0, 0), (0, 0.6, 0), (0, 0, 3)], [(0, 2, 1), (0, 3, 2), (1, 2, 3), (0, 1, 3)])
WORLD = World(load_stage(rk.Stage(models={"arrow": ARROW})), actor_size=2, centre=np.zeros(3), radius=20, floor=-6)
CAMERA = Camera.toward((5, 7, 9), (0, 0, 0), math.radians(45))
RED = (1, 0, 0)


@pytest.fixture(scope="module", params=["draft", "standard", "high"])
def draw(request):
    with Renderer(SIZE, request.param) as renderer:
        yield lambda frame, camera=CAMERA: renderer.draw([Exposure(frame, camera)])().color[..., :3].astype(int)


def frame_of(*batches):
    return Frame(0, WORLD, ActorTable.of(batches, WORLD.stage))


def outline(picture):
    """Return the left, top, right and bottom of what is red."""
    rows, columns = np.nonzero(picture[..., 0] > 1.5 * picture[..., 1:].max(axis=-1) + 10)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


def outline_of(points):
    pixels, _ = CAMERA.project(points, SIZE)
    return pytest.approx([*pixels.min(axis=0), *pixels.max(axis=0)], abs=2.5)


def turned(points, axis, angle):
    """Rodrigues' formula, which shares nothing with replaykit's quaternions."""
    along = np.outer(points @ axis, axis)
    return along + (points - along) * math.cos(angle) + np.cross(axis, points) * math.sin(angle)


@pytest.mark.parametrize("axis", [(1, 0, 0), (0, 1, 0), (0, 0, 1), (2 / 3, -1 / 3, 2 / 3)])
def test_an_actor_is_scaled_then_rotated_then_moved(draw, axis):
    axis, angle, scale, place = np.array(axis), 1.1, (4, 0.6, 1.5), (1, 0.5, -1)
    rotation = [*axis * math.sin(angle / 2), math.cos(angle / 2)]
    box = rk.Actors("box", [0], [place], rotations=[rotation], scales=scale, colors=RED)
    corners = (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * scale
    assert outline(draw(frame_of(box))) == outline_of(turned(corners, axis, angle) + place)


@pytest.mark.parametrize(("heading", "tip"), [(0, (0, 0, 3)), (math.pi / 2, (3, 0, 0)), (math.pi, (0, 0, -3))])
def test_a_heading_turns_a_model_from_z_toward_x(draw, heading, tip):
    arrow = rk.Actors("arrow", [0], [(0, 0, 0)], headings=heading, colors=RED)
    points = turned(ARROW.vertices, np.array([0, 1, 0]), heading)
    assert points[3] == pytest.approx(tip, abs=1e-6)
    assert outline(draw(frame_of(arrow))) == pytest.approx(outline_of(points).expected, abs=5)


def test_a_picture_depends_on_its_frame_and_on_none_before_it(draw):
    blast = dict(cue_rows([rk.Cues("explosion", [(0, -3, 0)])], WORLD.stage, tick=10, tick_rate=10))
    quiet = frame_of(rk.Actors("figure", [0], [(2, 0, 0)], scales=2))
    before, during, after = (draw(replace(quiet, time=time, effects=blast)) for time in (0.9, 1.2, 0.9))
    assert np.array_equal(before, after)
    assert np.array_equal(before, draw(replace(quiet, time=0.9)))
    assert np.abs(during - before).mean() > 5


def test_fog_darkens_the_ground(draw):
    def brightness(visible, explored):
        return draw(Frame(0, WORLD, fog=Fog.of(10, np.full((8, 8), visible), np.full((8, 8), explored)))).mean()

    assert brightness(True, True) > brightness(False, True) > brightness(False, False)


def test_a_ready_made_picture_is_cropped_and_opens_no_gl(monkeypatch):
    monkeypatch.delattr("replaykit.rendering.renderer.GlRenderer")
    picture = np.zeros((80, 120, 3), np.uint8)
    picture[:40, :60] = 200
    with Renderer(SIZE, "high", flat=True) as renderer:
        pixels = renderer.draw([Exposure(Frame(0, WORLD, picture=picture), Crop(0.2, 0.2, 4))])().color
    assert pixels.shape[:2] == SIZE[::-1] and (pixels[..., :3] == 200).all()


def test_an_effect_lasts_as_long_as_samplers_are_told():
    longest = {name: max(layer.seconds for layer in LAYERS if layer.effect == name) for name in EFFECT_SECONDS}
    assert longest == EFFECT_SECONDS
