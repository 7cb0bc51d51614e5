"""What the window must do on each system."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import replaykit as rk
from chunking import wait_until
from games import Hill
from systems import linux_only


@pytest.fixture
def weston(monkeypatch):
    """Start a Wayland compositor with no screen, whose desktop is 320 by 360 pixels and has no panel."""
    (settings := Path("weston.ini").absolute()).write_text("[shell]\npanel-position=none\nstartup-animation=none\n")
    command = ["weston", f"--config={settings}", "--backend=headless-backend.so", "--use-pixman", "--debug"]
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        monkeypatch.setenv("WAYLAND_DISPLAY", "test")
        with subprocess.Popen([*command, "--socket=test", "--width=320", "--height=360"]) as compositor:
            try:
                wait_until(Path(folder, "test").exists)
                yield
            finally:
                compositor.terminate()


def screenshot():
    subprocess.run(["weston-screenshooter"], check=True, timeout=60)
    (path,) = Path().glob("wayland-screenshot*.png")
    with Image.open(path) as image:
        pixels = np.asarray(image.convert("RGB"), int)
    path.unlink()
    return pixels


@linux_only("it runs Weston")
def test_under_wayland_the_window_shows_what_a_still_does(weston, spawn, replay_of, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "wayland")
    monkeypatch.delenv("SDL_FRAMEBUFFER_ACCELERATION", raising=False)
    shot = "{from: 1, speed: 0, duration: 60, fixed: {position: [20, 9, 25], look_at: [0, 0, 0]}}"
    Path("a.yaml").write_text(f"video: {{size: 320x360}}\nshots: [{shot}]")
    player = spawn("play", replay_of(Hill), "--sim", "games:Hill", "--size", "320x360", "--camera", "a.yaml")
    above_the_timeline = slice(220)
    still = np.asarray(rk.image(replay_of(Hill), at=0, sim=Hill, camera="a.yaml"))[above_the_timeline]
    assert still.std() > 10
    deadline = time.monotonic() + 60
    while (difference := np.abs(screenshot()[above_the_timeline] - still).mean()) > 3:
        assert player.poll() is None, player.stderr.read()
        assert time.monotonic() < deadline, difference
        time.sleep(0.5)


def test_frames_are_timed_though_the_monotonic_clock_is_coarse(open_window, replay_of, monkeypatch):
    """On Windows before Python 3.13 it steps every 16 ms, which is a whole frame."""
    hand = open_window(replay_of(Hill), Hill, quality="draft")
    hand.until(lambda: hand.time > 0)
    lengths, stuck = [], time.monotonic()
    monkeypatch.setattr(hand.session, "update", lambda events, seconds, size: lengths.append(seconds))
    with monkeypatch.context() as patches:
        patches.setattr(time, "monotonic", lambda: stuck)
        for _ in range(3):
            hand.window.show(hand.session)
    assert min(lengths) > 0
