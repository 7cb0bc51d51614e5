"""The sizes of web pages, and in Chromium on software GL their first frame, seeks, script time and memory.

The driver is SwiftShader, which Chromium falls back on. ANGLE_DRIVER=gl-egl chooses the system's own, such as Mesa.
"""

import argparse
import json
import os
import random
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import mean, median

import gymnasium as gym
from bake_costs import record
from measuring import interleaved, replaykit, report, run
from playwright.sync_api import Browser, Page, sync_playwright

import replaykit as rk
from replaykit.adapters.gymnasium import RecordReplay

DRIVER = os.environ.get("ANGLE_DRIVER", "swiftshader")
WINDOW = {"width": 1280, "height": 720}
SEEKS, PLAYED_SECONDS = 20, 10

READY = "addEventListener('message', () => { window.ready ??= performance.now() })"
SEEK = """t => new Promise(resolve => {
    const began = performance.now();
    addEventListener("message", ({data}) => data.replaykit.tick === t * 10 && resolve(performance.now() - began));
    postMessage({replaykit: {t}}, "*");
})"""
COUNT_FRAMES = """
window.drawn = 0;
const flush = WebGL2RenderingContext.prototype.flush;
WebGL2RenderingContext.prototype.flush = function () { drawn++; flush.call(this); };
"""
DRAW_NOTHING = """
for (const call of ["drawArraysInstanced", "drawElementsInstanced", "blitFramebuffer", "clear"]) {
    WebGL2RenderingContext.prototype[call] = () => {};
}
"""
"""The driver then leaves the cores to the script, and frames come more often than ticks, as they would on a GPU."""


def shared(replay: Path, *flags: object) -> Path:
    began, page = time.perf_counter(), replay.with_suffix(".html")
    run(replaykit("share", replay, *flags, "-o", page))
    print(f"{replay.stem:32}{page.stat().st_size / 1000:10,.0f} KB, made in {time.perf_counter() - began:.0f} s")
    return page


def small_pages(folder: Path) -> None:
    with rk.SceneRecorder(folder / "empty.rkr", tick_rate=10) as recorder:
        for _ in range(2):
            recorder.add([])
    shared(folder / "empty.rkr")
    with RecordReplay(gym.make("Humanoid-v5", terminate_when_unhealthy=False), folder / "runs") as env:
        env.reset(seed=0)
        env.action_space.seed(0)
        while not any(env.step(env.action_space.sample())[2:4]):
            pass
    shared(next(folder.glob("runs/*.rkr")).rename(folder / "humanoid.rkr"))


@contextmanager
def opened(file: Path, address: str, before: str = "") -> Iterator[tuple[Browser, Page]]:
    """Each page has a new browser, which has compiled no shader."""
    flags = [f"--use-angle={DRIVER}", "--ignore-gpu-blocklist", "--enable-unsafe-swiftshader"]
    cold = os.environ | {"MESA_SHADER_CACHE_DISABLE": "true"}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags, env=cold)
        page = browser.new_page(viewport=WINDOW)
        page.add_init_script(f"{READY}; {COUNT_FRAMES}; {before}")
        page.goto(f"{file.as_uri()}#{address}")
        page.wait_for_function("() => window.ready")
        yield browser, page
        browser.close()


def first_frame(file: Path) -> float:
    with opened(file, "t=0") as (_, page):
        return page.evaluate("ready") / 1000


def seek_milliseconds(file: Path, seconds: int, summary: Callable[[list[float]], float]) -> float:
    """From a message to a picture that the driver has finished. Each seek is made from rest."""
    times = []
    with opened(file, "t=0") as (_, page):
        for second in random.Random(1).sample(range(1, seconds), SEEKS):
            page.wait_for_selector("body[data-state=still]")
            times.append(page.evaluate(SEEK, second))
    return summary(times)


def script_milliseconds(file: Path, before: str = "") -> float:
    """The CPU time of the page's script for each frame, while the director's cut plays. Its garbage counts too."""
    with opened(file, "t=0:50&play", before) as (browser, page):
        time.sleep(PLAYED_SECONDS / 2)
        browser.start_tracing(page=page, categories=["devtools.timeline", "v8.execute"])
        page.evaluate("drawn = 0")
        time.sleep(PLAYED_SECONDS)
        frames = page.evaluate("drawn")
        events = json.loads(browser.stop_tracing())["traceEvents"]
    print(f"{frames / PLAYED_SECONDS:.1f} frames a second")
    return (
        sum(each.get("tdur", 0) for each in events if each["name"] in ("RunMicrotasks", "FunctionCall")) / 1000 / frames
    )


def held_megabytes(file: Path, seconds: int) -> list[float]:
    """The page's objects and arrays, in each tenth of a pass through every chunk of its match."""
    held = []
    with opened(file, "t=0") as (_, page):
        tools = page.context.new_cdp_session(page)
        for second in range(5, seconds, 10):
            page.evaluate(SEEK, second)
            tools.send("HeapProfiler.collectGarbage")
            usage = tools.send("Runtime.getHeapUsage")
            held.append((usage["usedSize"] + usage["backingStorageSize"] + usage["embedderHeapUsedSize"]) / 1e6)
    tenth = len(held) // 10
    return [mean(held[start : start + tenth]) for start in range(0, 10 * tenth, tenth)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="any of: small, battle, long")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    parts = arguments.parts or ["small", "battle", "long"]
    with tempfile.TemporaryDirectory() as folder:
        if "small" in parts:
            small_pages(Path(folder))
        if "battle" in parts:
            page = shared(record(folder, 7, "3:00", 5000))
            rivals = {
                "first frame, s": partial(first_frame, page),
                "median seek, ms": partial(seek_milliseconds, page, 180, median),
                "slowest seek, ms": partial(seek_milliseconds, page, 180, max),
                "script, ms a frame": partial(script_milliseconds, page),
                "script with nothing drawn, ms a frame": partial(script_milliseconds, page, DRAW_NOTHING),
            }
            report(interleaved(rivals, arguments.rounds), "")
        if "long" in parts:
            tenths = held_megabytes(shared(record(folder, 7, "30:00", 1000)), 1800)
            print("MB held in each tenth of 30 minutes:", " ".join(f"{each:.1f}" for each in tenths))


if __name__ == "__main__":
    main()
