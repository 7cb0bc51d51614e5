"""Every control of a page, worked as a person would."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from fairs import Fair, make_art
from PIL import Image

import replaykit as rk
from explained import Explained
from games import record
from pictures import looking
from racing import Race

ABOVE = "t=1&camera=0,0,0,180,-60,30,45"
PHONE = {"size": (360, 640), "has_touch": True, "is_mobile": True}
COUNT_SOUNDS = """
window.sounds = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when, offset, length) {
    const samples = this.buffer.getChannelData(0).subarray(offset * this.buffer.sampleRate).subarray(0, 400);
    sounds.push({loop: this.loop, length, peak: Math.max(...samples)});
    start.apply(this, arguments);
};
"""


@pytest.fixture
def page(share, replay_of):
    return share(replay_of(Explained, 130), Explained)


def test_it_opens_playing_the_directors_cut_and_asks_for_nothing(page, new_tab):
    tab = new_tab()
    tab.page.goto(Path(page).absolute().as_uri())
    tab.page.wait_for_function("() => document.getElementById('seek').valueAsNumber > 0.2")
    state = tab.ask()
    assert (state["playing"], state["camera"], state["end"], tab.text("#do-camera")) == (True, None, 13, "Director")
    assert len(tab.requests) == 1
    assert not new_tab(reduced_motion="reduce").open(page, "").ask()["playing"]


def test_time_by_keys_and_buttons(page, new_tab):
    tab = new_tab().open(page, "t=0:01.25")
    assert [tab.press(key)["t"] for key in (".", ",", ",", "ArrowRight", "End", "ArrowLeft", "Home")] == pytest.approx(
        [1.3, 1.2, 1.1, 6.1, 13, 8, 0]
    )
    assert [tab.click(action)["tick"] for action in ("step", "step", "stepBack")] == [1, 2, 1]
    assert tab.text("#scores") == "Red 1 ε 1.00e-06 tick 1 0:00 mood calm"
    assert [tab.press(key)["speed"] for key in "==-"] == [2, 4, 2]
    tab.page.select_option("#speed", "8")
    tab.page.click("#do-play")
    assert (tab.settled().ask()["t"], tab.text("#clock")) == (13, "0:13.00 / 0:13")
    tab.page.click("#do-reverse")
    state = tab.settled().ask()
    assert (state["t"], state["speed"], state["playing"]) == (0, -8, False)
    tab.ask(speed=-0.125, t=5)
    tab.page.focus("#picture")
    assert [(each["playing"], each["speed"]) for each in map(tab.press, "b ")] == [(True, 0.125), (False, 0.125)]


def test_the_timeline_its_markers_and_the_plots(page, new_tab):
    tab = new_tab().open(page)
    box = tab.page.locator("#seek").bounding_box()
    middle = box["y"] + box["height"] - 4
    assert tab.drag((box["x"] + 5, middle), (box["x"] + box["width"] / 2, middle))["t"] == pytest.approx(6.5, abs=0.05)
    tab.page.get_by_label("Go to First blood").click()
    assert tab.ask()["t"] == 4
    heights = [float(each.split()[1]) for each in tab.page.get_attribute("#action path", "d").split("L")[1:-1]]
    assert min(heights) < 10 and max(heights) > 50
    tab.click("plots")
    assert tab.text("figure") == "Red40 130 0 0:00 0:13"
    tab.page.get_by_label("ε").check()
    assert tab.page.locator("figure").count() == 2
    area = tab.page.locator(".area").first
    area.click(position={"x": area.bounding_box()["width"] * 0.75, "y": 10})
    assert tab.ask()["t"] == pytest.approx(9.75, abs=0.2)


def test_a_drag_takes_the_camera_where_it_was_and_the_director_takes_it_back(page, new_tab):
    tab = new_tab().open(page, "t=3&hide=scores")
    directed = tab.picture()
    first = tab.click("camera")["camera"]
    assert np.abs(tab.picture() - directed).mean() < 1.5
    assert tab.press("c")["camera"] is None
    turned = tab.drag((300, 60), (340, 70))["camera"]
    assert turned[:3] == first[:3] and turned[3] < first[3] - 20 and turned[4] < first[4]
    assert (tab.press("Tab")["camera"], tab.ask()["t"]) == (None, 3)


def test_orbit_pan_zoom_and_flight(page, new_tab):
    tab = new_tab().open(page, ABOVE)
    panned = tab.drag((300, 60), (340, 60), "middle")["camera"]
    assert panned[0] < -2 and panned[1:] == [0, 0, 180, -60, 30, 45]
    tab.page.keyboard.down("Shift")
    assert tab.drag((300, 60), (300, 100))["camera"][2] < -2
    tab.page.keyboard.up("Shift")
    assert tab.drag((300, 60), (280, 60), "right")["camera"][3] > 190
    tab.page.mouse.wheel(0, -200)
    assert tab.settled().ask()["camera"][5] == pytest.approx(30 * 0.85**2, abs=0.01)
    tab.open(page, ABOVE)
    keyed = tab.press("PageDown", "Shift+ArrowRight", "Shift+ArrowUp")["camera"]
    assert keyed[3] > 180 and keyed[4] < -60 and keyed[5] > 35
    tab.page.keyboard.down("e")
    while tab.ask()["camera"][1] < 1:
        pass
    tab.page.keyboard.up("e")
    assert tab.settled().ask()["camera"][::2] == keyed[::2]


def test_a_click_follows_an_actor_and_shows_its_numbers(share, replay_of, new_tab):
    tab = new_tab().open(share(replay_of(Race, 200), Race), "t=2&follow=11")
    place = tab.ask()["camera"][:3]
    assert tab.press("Escape")["follow"] is None and tab.text("#actor") == ""
    tab.ask(camera=[place[0] + 3, *place[1:], 180, -89, 20, 45])
    width, height = (tab.page.locator("#picture").bounding_box()[side] for side in ("width", "height"))
    tab.page.mouse.click(width / 2 - 3 * height / 2 / math.tan(math.pi / 8) / 20, height / 2)
    assert tab.settled().ask()["follow"] == "11" and tab.ask()["camera"][:3] == place
    pin = tab.page.locator("#pin").bounding_box()
    assert pin["x"] + pin["width"] / 2 == pytest.approx(width / 2, abs=1) and pin["y"] < height / 2
    assert tab.text("#actor").startswith("name Bo id 11 team Blue model box at ")
    assert float(tab.text("#actor").split()[-2]) == pytest.approx(13, abs=0.7)
    assert math.dist(tab.ask(t=2.5)["camera"][:3], place) == pytest.approx(6.5, abs=0.4)
    tab.page.mouse.click(5, height / 2)
    assert [tab.ask()["follow"], tab.press("f")["follow"]] == [None, "11"]


def test_layers(page, new_tab):
    tab = new_tab().open(page, ABOVE)
    assert tab.text("#legends").startswith("heat")
    whole = tab.picture()
    tab.click("layers")
    for name in ("heat", "scores"):
        tab.page.get_by_label(name, exact=True).uncheck()
    tab.press("Escape")
    assert (tab.text("#legends"), tab.text("#scores")) == ("", "")
    assert np.abs(tab.picture() - whole).mean() > 1
    tab.open(page, f"{ABOVE}&hide=effects")
    shown = [[name for name, on in tab.press("Control+d")["layers"].items() if on] for _ in range(3)]
    assert shown == [
        ["scores", "names", "trails", "legend", "heat", "ways", "ticks"],
        ["scores", "legend"],
        ["scores", "legend", "heat", "ways", "ticks"],
    ]


def test_a_link_restores_its_moment(page, new_tab):
    tab = new_tab(permissions=["clipboard-read", "clipboard-write"]).open(page, "t=0:02.5&follow=0&hide=ways")
    tab.drag((300, 60), (350, 80))
    state, picture = tab.press(".", "PageUp"), tab.picture()
    tab.click("link")
    link = tab.page.evaluate("navigator.clipboard.readText()")
    assert link == tab.page.url and "#t=0:02.6&camera=" in link and tab.text("#toast") == "The link is copied."
    other = new_tab().open(page, link.partition("#")[2])
    assert other.ask() == state and (state["follow"], state["layers"]["ways"]) == ("0", False)
    assert np.abs(other.picture() - picture).mean() < 0.5
    for address, seconds in (
        ("t=first%20blood", 4),
        ("t=7s", 7),
        ("t=25%20ticks", 2.5),
        ("t=tick+5", 0.5),
        ("t=end", 13),
    ):
        assert other.open(page, address).ask()["t"] == seconds
    assert other.open(page, "t=soon").ask()["t"] == 13 and '"soon" is neither a time' in other.text("#toast")


@pytest.mark.parametrize("address", ["camera=0,0.5,1,200,-25,9,40", "camera=1,0,0,30,-90,12,45"])
def test_a_copied_shot_films_the_same_view(share, new_tab, address):
    make_art()
    page = share(record("fair.rkr", Fair, 50), Fair)
    tab = new_tab(before="delete Navigator.prototype.clipboard").open(page, f"t=1.5&hide=scores&{address}")
    picture = tab.fit(384, 216).picture()
    tab.press("k")
    Path("shot.yaml").write_text("shots:\n" + tab.page.input_value("#copied"))
    still = rk.image("fair.rkr", at=0, sim=Fair, camera="shot.yaml", size="384x216", hud=False)
    assert np.abs(picture - still).mean() < 4
    tab.press("Escape")
    tab.ask(follow=3)
    tab.click("shot")
    assert "look_at: {unit: 3}" in tab.page.input_value("#copied")


def test_a_script_runs_in_film_time_with_its_titles(share, replay_of, new_tab):
    Image.new("RGB", (8, 8), "lime").save("logo.png")
    overlays = [{"text": "Red has {Red:03d}"}, {"image": "logo.png", "place": "top_right"}, {"plot": "ε"}]
    slow = looking((0, 9, 20), (0, 0, 0), speed=0.5, duration=4, overlays=overlays, hud=["mood"], **{"from": 3})
    Path("a.yaml").write_text(json.dumps({"shots": [{"card": "#ff0000", "duration": 1, "title": "Hello"}, slow]}))
    tab = new_tab().open(share(replay_of(Explained, 130), Explained, "--camera", "a.yaml"), "t=0.5")
    assert tab.text("#overlays") == "Hello" and tab.picture()[5, 5].tolist() == [255, 0, 0]
    state = tab.ask(t=3)
    assert (state["tick"], state["end"], tab.text(".note.panel")) == (40, 5, "Red has 040")
    assert tab.text("#scores").startswith("mood calm") and tab.text("figcaption").startswith("ε")
    assert tab.picture()[10, -10].tolist() == [0, 255, 0]
    state = tab.press("c")
    assert (state["t"], state["end"], tab.page.locator(".note").count()) == (pytest.approx(4), 13, 0)
    assert tab.press(".", "c")["t"] == pytest.approx(3.2, abs=1e-3)
    tab.ask(t=0.5)
    assert [tab.press(key)["tick"] for key in "..,,"] == [30, 31, 30, 0]


def test_sound_waits_for_a_click_and_can_be_muted(share, new_tab):
    make_art()
    tab = new_tab(before=COUNT_SOUNDS).open(share(record("fair.rkr", Fair, 15), Fair), "t=1&play")
    assert tab.page.evaluate("sounds") == []
    tab.page.click("#clock")
    while not tab.page.evaluate("sounds.some(each => !each.loop)"):
        tab.ask(t=1, playing=True, speed=0.5)
        tab.settled()
    sounds = {each["loop"]: each for each in tab.page.evaluate("sounds.splice(0)")}
    assert (sounds[False]["length"], sounds[False]["peak"]) == pytest.approx((0.1, 12_000 / 2**15), abs=0.06)
    assert sounds[True]["peak"] == pytest.approx(0.1, abs=0.03)
    tab.press("m")
    tab.ask(t=1, playing=True)
    assert tab.settled().page.evaluate("sounds") == []
    tab.click("sound")
    assert tab.page.get_attribute("#do-sound", "aria-pressed") == "true"


def test_a_keyboard_reaches_every_button_and_help_and_a_still(page, new_tab):
    tab, reached = new_tab().open(page), []
    for _ in range(16):
        tab.page.keyboard.press("Tab")
        reached.append(tab.page.evaluate("document.activeElement.id"))
    assert set(reached) >= {
        "picture",
        "seek",
        "speed",
        *tab.page.locator(".buttons button").evaluate_all("all => all.map(each => each.id)"),
    }
    tab.page.focus("#do-step")
    assert [tab.press(key)["tick"] for key in (" ", "Enter")] == [1, 2]
    tab.press("h")
    assert "Step a tick" in tab.text("dialog[open]") and tab.page.locator("dt").first.bounding_box()["y"] > 0
    tab.press("Escape")
    with tab.page.expect_download() as saving:
        tab.press("p")
    assert saving.value.suggested_filename == "explained.png" and np.std(Image.open(saving.value.path())) > 10
    tab.click("fullscreen")
    tab.page.wait_for_function("() => document.fullscreenElement")


def test_a_phone_fits_it_and_steers_by_touch(page, new_tab):
    tab = new_tab(**PHONE).open(page, ABOVE)
    boxes = [each.bounding_box() for each in tab.page.locator(".buttons > :visible").all()]
    assert len(boxes) == 14 and all(box["x"] >= 0 and box["x"] + box["width"] <= 360 for box in boxes)
    assert max(box["y"] + box["height"] for box in boxes) <= 640
    screen = tab.context.new_cdp_session(tab.page)

    def swipe(*fingers):
        for kind, end in (("touchStart", 0), ("touchMove", 1)):
            points = [{"x": each[end][0], "y": each[end][1], "id": n} for n, each in enumerate(fingers)]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        return tab.settled().ask()["camera"]

    assert swipe([(150, 200), (120, 200)], [(210, 200), (240, 200)])[5] == pytest.approx(15, abs=0.1)
    assert swipe([(100, 200), (100, 260)], [(260, 200), (260, 260)])[2] < -1
    assert swipe([(100, 200), (160, 200)])[3] < 170
    tab.ask(camera=[0, 1, 15, 180, -60, 30, 45])
    tab.page.touchscreen.tap(180, tab.page.locator("#picture").bounding_box()["height"] / 2)
    assert tab.ask()["follow"] == "3"
