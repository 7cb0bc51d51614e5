"""The scores, and what a script lays over a shot."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import replaykit as rk
from explained import Explained, Runner, box_of, middle_of, picture, where
from games import Swatches, record
from replaykit.analysis.series import Wanted, take_inventory
from replaykit.assets.files import FileContent
from replaykit.assets.text import TextStyle
from replaykit.camera.captions import read_captions
from replaykit.film import hud, titles
from replaykit.replay.reader import Replay
from replaykit.sampling.match import Match
from replaykit.scene.color import SERIES_COLORS

SRT = "1\n00:00:01,000 --> 00:00:02,000\n<i>Ça</i> {va}\na<b\n\n2\n00:00:03,000 --> 00:00:04,000\nBye\n"


@pytest.fixture
def written(monkeypatch):
    """Each text that is drawn on a panel, and its size."""
    texts, draw = {}, TextStyle.draw

    def noting(style, image, text, *more):
        texts[text] = style.pixels
        draw(style, image, text, *more)

    monkeypatch.setattr(TextStyle, "draw", noting)
    for cached in (hud._panel, titles.text_panel):
        cached.cache_clear()
    return texts


def showing(readouts):
    game = type("Scored", (Swatches,), {"readouts": lambda _: readouts})
    return record("a.rkr", game, 20), game


def test_the_scores_keep_every_name_and_value_and_are_legible_at_360p(written):
    readouts = {"ε": 0.00001234, "speed m/s": -3.14159, "mood": "calm", **{f"n{n}": 1000 * n for n in range(14)}}
    picture(*showing(readouts), 1.2, hud=True, size="360p")
    assert {*readouts, "1.23e-05", "-3.142", "calm", "13,000", "0:01", "tick 12"} <= written.keys()
    assert min(written.values()) >= 11


def test_scores_that_cannot_fit_are_counted(written):
    with pytest.warns(rk.ReplaykitWarning, match="more readouts than the picture has room for"):
        picture(*showing({f"name {n}": n for n in range(300)}), hud=True, size="360p")
    (more,) = (text for text in written if text.startswith("+"))
    assert int(more) + sum(text.startswith("name") for text in written) == 300


def test_a_script_chooses_the_readouts_and_their_place_and_the_flag_still_wins(written):
    replay, game = showing({"a": 1, "b": 2})
    script = {"video": {"hud": {"show": ["b"], "tick": False}}, "shots": [{"hud": {"place": "bottom_right"}}]}
    on, off = (np.asarray(rk.image(replay, at=0, sim=game, camera=script, size="360p", hud=on)) for on in (True, False))
    assert set(filter(None, written)) == {"b", "2", "0:00"}
    left, top, right, bottom = box_of((on != off).any(axis=2))
    assert left > 500 and top > 280 and right < 640 and bottom < 360


def test_text_has_its_readouts_filled_in(replay_of, written):
    text = "{{{Red}}} {mood} {ε:.1e} {time} {tick}"
    picture(replay_of(Explained), Explained, 6.1, overlays={"text": text}, size="360p", hide="legend")
    assert list(written) == ["{61} =cross 6.1e-05 0:06 61"]


def test_a_plot_rises_with_its_readout_and_its_cursor_is_at_the_present():
    replay, plot = record("a.rkr", Runner, 40, seed=-1), {"plot": "x", "size": 0.6}
    early, late = (picture(replay, Runner, at, overlays=plot, size="360p")[180:] for at in (1, 3))
    (left, top, first, low), (_, _, second, lower) = (
        box_of(where(each, SERIES_COLORS[0], 12)) for each in (early, late)
    )
    assert (second - first) / (first - left) == pytest.approx(2, rel=0.15)
    assert lower > low > top


def test_a_plot_beside_a_games_own_picture_leaves_all_of_that_in_view():
    pixels = picture(*showing({"a": 1}), overlays={"plot": "a", "beside": True}, size="360p", background="white")
    left, top, right, bottom = box_of(where(pixels, Swatches.COLORS[0], 5) | where(pixels, Swatches.COLORS[1], 5))
    assert top == 0 and (right - left) / bottom == pytest.approx(32 / 9, rel=0.03) and bottom < 125
    assert (pixels[0, 0] == 255).all()


def test_a_long_series_takes_no_more_room_and_keeps_a_spike_of_one_tick():
    game = type("Spiked", (Swatches,), {"readouts": lambda self: {"a": 9 * (self.tick == 7777)}})
    with rk.Recorder("a.rkr", game) as recorder:
        recorder.step(ticks=10_000)
    times, lows, highs = take_inventory(Match.open(Replay("a.rkr"), game), None, Wanted([("a", None)])).series[
        "a", None
    ]
    assert len(times) <= 4096 and (lows.max(), highs.max()) == (0, 9)
    assert times[highs.argmax()] == pytest.approx(777.7, abs=0.2)
    key = "a", (777.5, 778.0)
    near = take_inventory(Match.open(Replay("a.rkr"), game), None, Wanted([key])).series[key]
    assert near.lows.tolist() == near.highs.tolist() == [0, 0, 9, 0, 0, 0]


def test_a_card_shows_its_own_readouts_and_not_those_under_video(replay_of, written):
    shots = [{"duration": 2}, {"duration": 1, "card": "black", "overlays": {"text": "Final {Red:03d} {Red:,}"}}]
    script = {"video": {"overlays": {"text": "Now {Red}"}}, "shots": shots}
    rk.image(replay_of(Explained), at=2.5, sim=Explained, camera=script, size="360p")
    assert list(written) == ["Final 020 20"]


def test_images_at_one_place_stack_and_a_second_camera_has_its_own_view():
    for color in ("lime", "blue"):
        Image.new("RGB", (20, 10), color).save(f"{color}.png")
    overlays = [{"image": f"{color}.png", "size": 0.1} for color in ("lime", "blue")]
    overlays.append({"camera": {"top": {"of": {"unit": 7}, "span": 3}, "background": "white"}, "size": 0.4})
    pixels = picture(record("a.rkr", Runner, 4), Runner, overlays=overlays)
    assert box_of(where(pixels, (0, 255, 0), 0)) == (280, 158, 316, 176)
    assert box_of(where(pixels, (0, 0, 255), 0)) == (280, 138, 316, 156)
    assert box_of(where(pixels, (255, 255, 255), 0)) == (245, 5, 315, 75)
    assert middle_of(where(pixels[:, 200:], (220, 30, 30), 60)) == pytest.approx((80, 40), abs=2)


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", " \r\n")])
def test_captions_show_at_their_film_times(replay_of, written, encoding, ending):
    Path("a.srt").write_bytes(SRT.replace("\n", ending).encode(encoding))
    script = {"video": {"overlays": {"captions": "a.srt"}}, "shots": [{"duration": 1.5}, {"from": 0, "duration": 3}]}
    shown = []
    for at in (0.9, 1.9, 2, 3):
        written.clear()
        rk.image(replay_of(Swatches), at=at, sim=Swatches, camera=script, size="360p")
        shown.append(list(written))
    assert shown == [[], ["Ça {va}", "a<b"], [], ["Bye"]]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            "overlays: [{plot: [Red, Rde]}]",
            r"a.yaml:2: shots\[0\].overlays\[0\].plot: there is no readout 'Rde'; did you mean 'Red'",
        ),
        ("overlays: {plot: mood}", "'mood' is a text at tick 0"),
        ("overlays: {text: 'Lap {lap}'}", "there is no readout 'lap'"),
        ("overlays: {text: {Red}}", "in quotes"),
        ("overlays: {text: 'a } b'}", "a lone }"),
        ("overlays: {plot: Red, text: a}", "either plot or text"),
        ("overlays: {text: a, limits: [0, 1]}", "`limits` does not go with `text`"),
        ("overlays: {captions: latin.srt}", "latin.srt is not UTF-8"),
        ("overlays: {captions: times.srt}", "write the times '00:03 --> 00:04'"),
        ("overlays: {captions: a.yaml}", "is not an SRT file"),
        ("overlays: {image: a.yaml}", "cannot read the image"),
        ("hud: [Blue]", "there is no readout 'Blue'"),
        ("hud: {font: a.yaml}", "is not a font"),
        ("trails: action", "say which actors"),
    ],
)
def test_a_wrong_key_is_named_with_its_line(replay_of, keys, message):
    Path("latin.srt").write_bytes(SRT.encode("cp1252"))
    Path("times.srt").write_text(SRT.replace("00:00:03,000 --> 00:00:04,000", "00:03 --> 00:04"), encoding="utf-8")
    Path("a.yaml").write_text(f"shots:\n  - {keys}")
    with pytest.raises(rk.ReplaykitError, match=message):
        rk.image(replay_of(Explained), at=0, sim=Explained, camera="a.yaml")


def captions_in(text):
    Path("a.srt").write_bytes(text.encode())
    return [tuple(each) for each in read_captions(FileContent.read(Path("a.srt"))).captions]


@pytest.mark.parametrize("text", ["Score\n42", "42", r"C:\New 100%25", "Lap 0:01:02.5", "a\n\nb", ""])
def test_a_caption_keeps_text_that_looks_like_a_number_a_time_or_an_escape(text):
    source = f"1\n00:00:01,000 --> 00:00:02,500\n{text}\n\n2\n00:00:03,000 --> 00:00:04,000\n{text}"
    assert captions_in(source) == [(1, 2.5, text), (3, 4, text)]
    assert captions_in(source[2:].replace("\n2\n", "\n")) == captions_in(source), "without the captions' numbers"


def test_text_that_would_be_read_as_times_is_refused():
    with pytest.raises(rk.ReplaykitError, match="two full times in one line"):
        captions_in("1\n00:00:01,000 --> 00:00:02,000\nfrom 0:01:02.5 to 0:01:09.0\n")


@pytest.mark.parametrize(
    "first", ["0:01 --> 0:02", "100:00:01,000 --> 100:00:02,000", "00:00:01,000 to 00:00:02,000", "00:01 - 00:02"]
)
def test_a_first_caption_whose_times_cannot_be_read_is_not_dropped(first):
    with pytest.raises(rk.ReplaykitError, match=first):
        captions_in(f"1\n{first}\nHello\n\n2\n00:00:03,000 --> 00:00:04,000\nBye\n")
