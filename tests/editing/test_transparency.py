"""Pictures with an alpha: a transparent background, and overlays alone."""

import math
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import media
import replaykit as rk
from games import Hill, Restorable, Showcase, Swatches
from pictures import looking
from replaykit.rendering import tiles

RED = (0.9, 0.1, 0.1)
SIZE = 160, 96


class Yard(Restorable):
    """A red box that slides, a pane of glass, a crowd of small figures and a line, on a floor. Nothing glows."""

    name = "yard"

    def stage(self):
        return rk.Stage(floor=0, actor_size=1, sun=(1, 1, 0))

    def scene(self):
        crowd = np.arange(400)
        places = np.column_stack([crowd % 40 * 0.6 - 12, 0 * crowd, -8 - crowd // 40 * 0.6])
        return [
            rk.Actors("box", [0], [(self.tick / 10, 1, 0)], scales=2, colors=RED),
            rk.Actors("sphere", [1], [(4.5, 1, 0)], scales=2, colors=(0.1, 0.3, 0.9), opacities=0.5),
            rk.Actors("figure", crowd + 2, places, colors=(0.2, 0.8, 0.2)),
            rk.Lines([[(-6, 0.5, 3), (6, 0.5, 3)]], colors=(1, 1, 0), widths=20),
        ]


VIEW = looking((0, 7, 12), (0, 1, 0))
FROM_ABOVE = {"top": {"of": [0, 1, 0], "span": 9.6}}


def picture(replay_of, game, shot, at=0, **options):
    camera = {"shots": [{"duration": 1, **shot}]}
    options = {"size": SIZE, "hud": False, "background": "transparent", **options}
    return np.array(rk.image(replay_of(game), at=at, sim=game, camera=camera, **options), int)


def over(front, back):
    cover = front[..., 3:] / 255
    return front[..., :3] * cover + np.asarray(back) * (1 - cover)


@pytest.fixture(params=["draft", "standard", "high", "gpu", "tiles"])
def quality(request, monkeypatch):
    """Each way in which edges are smoothed and pictures are put together."""
    if request.param == "gpu":
        monkeypatch.setenv("REPLAYKIT_GL_PATH", "gpu")
    if request.param == "tiles":
        monkeypatch.setattr(tiles, "MAX_TILE_SIDE", 128)
    return request.param if request.param in ("draft", "high") else "standard"


def test_a_transparent_frame_over_a_colour_is_the_frame_drawn_on_that_colour(replay_of, quality):
    shot = VIEW | {"title": "Yard", "overlays": [{"camera": {"top": "all"}}]}
    clear = picture(replay_of, Yard, shot, quality=quality, hud=True)
    assert 0.3 < (clear[..., 3] == 0).mean() < 0.9
    drawn = picture(replay_of, Yard, shot, quality=quality, hud=True, background="#3060a0")
    # On a colour, the second camera has that colour behind it. Otherwise the first camera shows through.
    outside = np.ones(SIZE[::-1], bool)
    outside[: SIZE[1] // 2, SIZE[0] // 2 :] = False
    assert np.abs(over(clear, (0x30, 0x60, 0xA0)) - drawn)[outside].max() <= 2


def test_alpha_is_what_each_thing_covers(replay_of, quality):
    """A metre is ten pixels, and the sun stands 45 degrees up toward +x."""
    frame = picture(replay_of, Yard, FROM_ABOVE, at=0.03, fps=100, quality=quality)
    box, shadow, glass, floor = frame[48, 80], frame[48, 58], frame[48, 130], frame[10, 10]
    assert (box[3], floor[3]) == (255, 0)
    assert 120 <= glass[3] <= 175
    assert glass[2] > 2 * glass[0]
    assert shadow.tolist() == [0, 0, 0, pytest.approx(0 if quality == "draft" else 77, abs=2)]


@pytest.mark.parametrize("quality", ["standard", "high"])
def test_an_edge_has_its_actors_colour_and_no_fringe(replay_of, quality):
    class Lone(Yard):
        def stage(self):
            return rk.Stage(floor="none", actor_size=1)

        def scene(self):
            return [rk.Actors("box", [0], [(0, 0, 0)], scales=(4, 0.01, 4), headings=0.3, colors=RED)]

    frame = picture(replay_of, Lone, FROM_ABOVE, quality=quality)
    edge = (frame[..., 3] > 40) & (frame[..., 3] < 215)
    assert edge.sum() > 80
    assert np.abs(frame[edge][:, :3] - frame[48, 80, :3]).max() <= 8
    assert frame[..., 3].sum() / 255 == pytest.approx(40 * 40, rel=0.02)


def test_terrain_and_sea_are_left_out_but_still_hide_what_is_behind_them(replay_of):
    before, behind = looking((0, 3, 25), (0, 1, 15)), looking((-70, 3, 0), (0, 1, 0))
    assert 0 < (picture(replay_of, Hill, before)[..., 3] > 0).mean() < 0.1
    assert not picture(replay_of, Hill, behind, quality="high")[..., 3].any()


def test_glow_has_an_alpha_and_keeps_its_colour(replay_of):
    shot = looking((4, 12, 27), (0, 3, 0), **{"from": 2.02, "look": "night"})
    bare, glowing = (picture(replay_of, Showcase, shot, quality=quality) for quality in ("draft", "standard"))
    halo = (bare[..., 3] == 0) & (glowing[..., 3] > 8) & (glowing[..., :3].max(axis=2) > 200)
    assert halo.sum() > 50


def test_overlays_alone_over_the_clean_picture_are_the_film(replay_of):
    shot = VIEW | {"title": "Yard", "overlays": [{"camera": {"top": "all"}}, {"text": "Lap 1", "place": "bottom_left"}]}
    film, clean, overlays = (
        picture(replay_of, Yard, shot, background=None, hud=True, render_pass=each)
        for each in (None, "clean", "Overlays")
    )
    assert np.array_equal(clean, picture(replay_of, Yard, VIEW, background=None))
    assert (overlays[..., 3].max(), overlays[48, 10, 3]) == (255, 0)
    assert np.abs(over(overlays, clean) - film).max() <= 2


FILM = {
    "video": {"size": SIZE, "fps": 5, "hud": False, "background": "Transparent"},
    "shots": [
        {"duration": 0.6, **VIEW},
        {"duration": 0.8, "transition": {"dissolve": 0.4}, "background": "navy", **VIEW},
        {"duration": 0.6, "fade_out": 0.4, **VIEW},
    ],
}


@pytest.fixture(scope="module")
def exact(replay_of, tmp_path_factory):
    folder = tmp_path_factory.mktemp("frames")
    rk.render(replay_of(Yard), folder / "%d.png", sim=Yard, camera=FILM)
    return np.array([Image.open(folder / f"{number}.png") for number in range(10)], int)


def test_an_opaque_shot_is_opaque_and_a_fade_goes_to_nothing(exact):
    assert exact[:, 2, 2, 3].tolist() == pytest.approx([0, 0, 0, 0, 128, 255, 255, 0, 0, 0], abs=1)
    assert exact[4, 2, 2, :3].tolist() == pytest.approx([0, 0, 128], abs=2)
    assert exact[9, ..., 3].max() == pytest.approx(128, abs=1)


@pytest.mark.parametrize(("ending", "codec", "error"), [("mkv", "bgra", 0), ("mov", "4444", 0.5), ("webm", "vp9", 3)])
def test_films_keep_their_alpha_through_chunks(replay_of, exact, ending, codec, error):
    rk.render(replay_of(Yard), f"a.{ending}", sim=Yard, camera=FILM, chunk=0.4)
    assert codec in media.streams(f"a.{ending}")
    stored = media.frames(f"a.{ending}", alpha=True)
    assert np.abs(stored[..., 3] - exact[..., 3]).mean() <= error
    assert np.abs(over(stored, (255, 255, 255)) - over(exact, (255, 255, 255))).mean() <= error


@pytest.mark.parametrize("flags", ["-o a.mp4", "-o a.gif", "-o a.mov --codec h264", "-o a.webm --codec av1"])
@pytest.mark.parametrize("wish", ["--background transparent", "--pass overlays"])
def test_a_format_with_no_alpha_is_refused_before_the_match_is_played(cli, replay_of, flags, wish, monkeypatch):
    replay = replay_of(Yard)
    monkeypatch.setattr(Yard, "step", lambda *_: math.sqrt(-1))
    result = cli("render", replay, "--sim", f"{__name__}:Yard", *flags.split(), *wish.split())
    assert (result.exit_code, "cannot hold a transparent picture; use .mov" in result.stderr) == (2, True)
    assert not list(Path().iterdir())


def test_a_games_own_picture_stays_opaque_and_that_is_said(replay_of):
    with pytest.warns(rk.ReplaykitWarning, match="only the bars beside that picture are transparent"):
        frame = picture(replay_of, Swatches, {"title": {"text": "Hi", "place": "top"}}, size="160x160")
    assert (frame[50, 10].tolist(), frame[150, 10, 3]) == ([*Swatches.COLORS[0], 255], 0)
    assert frame[:30][frame[:30, :, 3] == 255].min() > 240


def test_a_background_that_is_no_colour_is_named(cli, replay_of):
    result = cli(
        "still", replay_of(Hill), "--sim", "games:Hill", "--at", 0, "-o", "a.png", "--background", "transprent"
    )
    assert (result.exit_code, "--background" in result.stderr, "transparent" in result.stderr) == (2, True, True)
