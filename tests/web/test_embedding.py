"""Pages in frames, in notebooks and in sites, and pages that cannot play."""

import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

import replaykit as rk
from artwork import arm
from browsing import Tab
from explained import Runner
from games import Restorable, record
from gardens import Garden

HEARING = "window.heard = []; addEventListener('message', ({data}) => heard.push(data.replaykit))"
NASTY = "</script><img src=x onerror=alert(1)><!-- &amp; \"'$title ${x} __proto__"


def test_the_page_round_a_frame_drives_it(share, replay_of, new_tab):
    share(replay_of(Runner), Runner)
    Path("outer.html").write_text('<link rel="icon" href="data:,"><iframe src="page.html#t=2" height="280"></iframe>')
    tab = new_tab(before=f"if (window === top) {{ {HEARING} }}")
    tab.page.goto(Path("outer.html").absolute().as_uri())

    def answer(wish=None):
        if wish is not None:
            tab.page.evaluate("wish => frames[0].postMessage({replaykit: wish}, '*')", wish)
        return tab.page.wait_for_function("() => heard.shift()").json_value()

    assert answer().items() >= {"event": "ready", "t": 2, "playing": False}.items()
    state = answer({"t": "0:05", "follow": 7, "speed": -2, "layers": {"names": True}})
    assert (state["tick"], state["follow"], state["speed"], state["layers"]["names"]) == (50, "7", -2, True)
    assert answer({"t": 1, "layers": {"nope": True}}) == {"event": "error", "message": 'There is no layer "nope".'}
    assert answer() == state
    for wrong in ({"tick": 5}, {"playing": "false"}, {"camera": [None] * 7}, {"layers": {"names": "no"}}):
        assert answer(wrong)["message"].startswith(f'"{next(iter(wrong))}" ') and answer() == state


def test_a_notebooks_page_survives_being_saved(replay_of, new_tab):
    shown = rk.show(replay_of(Runner), sim=Runner, at="First blood", height=280)
    saved = json.loads(json.dumps({"text/html": shown._repr_html_()}))
    assert len(repr(shown)) < 100
    tab = new_tab(before=f"if (window === top) {{ {HEARING} }}")
    Path("notebook.html").write_text(
        f'<meta charset="utf-8"><link rel="icon" href="data:,">{saved["text/html"]}', encoding="utf-8"
    )
    tab.page.goto(Path("notebook.html").absolute().as_uri())
    assert tab.page.wait_for_function("() => heard[0]").json_value()["tick"] == 40
    frame = tab.page.frame_locator("iframe")
    frame.locator("#do-step").click()
    frame.locator("body[data-state=still]").wait_for()
    assert "tick 41" in frame.locator("#scores").inner_text() and frame.locator("#do-link").is_hidden()
    assert len(tab.requests) == 1


def test_a_site_has_an_index_and_one_copy_of_what_its_pages_share(share, cli, new_tab, browser):
    arm().save("arm.glb")
    Path("runs/old").mkdir(parents=True)
    record("runs/a #1 <b>.rkr", Garden, 250)
    Path("a.yaml").write_text("shots: [{fixed: {position: [1, 2, 5], look_at: [1, 1, 0]}}]")
    share("runs", Garden, "--camera", "a.yaml", out="alone")
    shutil.copy("runs/a #1 <b>.rkr", "runs/old/b.rkr")
    share("runs", Garden, "--camera", "a.yaml", out="site")
    assert len(list(Path("site/data").iterdir())) == len(list(Path("alone/data").iterdir())) + 1
    tab = new_tab(reduced_motion="reduce")
    tab.page.goto(Path("site/index.html").absolute().as_uri())
    assert tab.text("tbody") == "a #1 <b> garden 0:25 old/b garden 0:25"
    tab.page.click("text=a #1")
    asked = len(tab.settled().requests)
    assert tab.ask(t=22)["tick"] == 220 and len(tab.requests) == asked + 1

    handler = type("Quiet", (SimpleHTTPRequestHandler,), {"log_message": lambda *_: None})
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory="site")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        served = Tab(browser)
        served.page.goto(f"http://127.0.0.1:{server.server_port}/old/b.html#t=22")
        assert np.array_equal(served.picture(), tab.picture()) and not served.faults
        shutil.rmtree("site/data")
        served.page.evaluate("location.hash = 't=5'")
        assert "could not be loaded" in served.settled().text("#notice")
        served.context.close()
        server.shutdown()


def test_ghosts_are_named_and_plotted(share, new_tab):
    record("before.rkr", Runner, 30, seed=1)
    record("after.rkr", Runner, 50, seed=2)
    tab = new_tab().open(share("before.rkr", Runner, "after.rkr", "--ghost"), "t=4")
    tab.click("plots")
    assert (tab.text("#key"), tab.text("figcaption")) == ("before after", "x3 after8")


class Nasty(Restorable):
    name = "nasty"

    def stage(self):
        return rk.Stage(teams=[NASTY], models={"__proto__": rk.Model(np.eye(3), [(0, 1, 2)])})

    def scene(self):
        return [
            rk.Actors("__proto__", [1], [(0, 0, 0)], names=[NASTY], teams=0),
            rk.Labels([NASTY, "שלום 世界"], np.eye(3)[:2], layer=NASTY),
            rk.Grid(np.eye(2), legend=NASTY, layer="__proto__"),
        ]

    def readouts(self):
        return {"2": NASTY, "1": 10**30, "__proto__": float("nan"), NASTY: self.tick}


def test_whatever_a_text_holds_it_stays_text(share, new_tab):
    name = '<img src=x> $a &amp; "é'
    record(f"{name}.rkr", Nasty, 10, marks={NASTY: 5})
    Path("a.yaml").write_text(json.dumps({"shots": [{"title": NASTY}]}))
    tab = new_tab((1400, 500)).open(share(f"{name}.rkr", Nasty, "--camera", "a.yaml"), "t=0.5")
    assert (tab.page.title(), tab.text(".title"), tab.page.get_attribute("#markers button", "title")) == (
        name,
        NASTY,
        NASTY,
    )
    tab.ask(follow=1, layers={"names": True, NASTY: False})
    tab.click("plots")
    tab.click("layers")
    assert all(NASTY in tab.text(part) for part in ("#scores", "#actor", "#legends", "#layers", "#plots"))
    assert tab.text("#scores").startswith(f"2 {NASTY} 1 1.00e+30 ") and tab.page.locator("img").count() == 0


def test_it_says_plainly_why_it_cannot_play(share, replay_of, new_tab):
    whole = Path(share(replay_of(Runner), Runner)).read_bytes()
    without = new_tab(
        before="HTMLCanvasElement.prototype.getContext = () => null; delete window.WebGL2RenderingContext"
    )
    assert without.open("page.html").text("#notice").startswith("This page needs WebGL2")
    tab, first = new_tab(), whole.index(b'id="parcel-') + 60
    damaged = whole[:first] + b"AAAA" + whole[first + 4 :]
    for number, (content, words) in enumerate(((whole[:-100], "was cut short"), (damaged, "is damaged"))):
        Path(f"{number}.html").write_bytes(content)
        assert words in tab.open(f"{number}.html").text("#notice")
    Path("stub.html").write_bytes(whole[:5000])
    tab.page.goto(Path("stub.html").absolute().as_uri())
    assert "the file was cut short" in tab.text("#notice")
    tab.open("page.html").page.evaluate(
        "document.querySelector('canvas').getContext('webgl2').getExtension('WEBGL_lose_context').loseContext()"
    )
    tab.page.wait_for_selector("text=Load the page again")
    tab.faults[:] = [fault for fault in tab.faults if "CONTEXT_LOST" not in fault]


def test_a_page_takes_no_option_that_only_frames_have(replay_of):
    with pytest.raises(TypeError, match="unexpected keyword argument 'quality'"):
        rk.show(replay_of(Runner), sim=Runner, quality="high")
