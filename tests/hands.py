"""Drives the real window, for its tests."""

import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pygame
from PIL import Image

import replaykit as rk
from replaykit.core.log import logging_to
from replaykit.player.session import Notices, PlayerOptions, Session
from replaykit.player.window import Window

SIZE = (480, 270)
SCRIPT = """\
# My trailer.
shots:
- name: wide   # the opening
  duration: 2s
  orbit: {around: {unit: 0}, radius: 30, height: 12}
  title: "Hello: there"
# and then
- from: 0:05
  duration: 2s
  transition: {dissolve: 1s}
  fixed: {position: [20, 9, 25], look_at: [0, 0, 0]}
"""


class Hand:
    """Drives the real window through SDL's own queue."""

    def __init__(self, resources, path, game, driver=None, **options):
        self.lines = []
        # At a low priority, it would get almost no time while other tests keep every core busy.
        resources.enter_context(patch("replaykit.player.background_worker.NICENESS", 0))
        resources.enter_context(logging_to(self.lines.append))
        self.window = resources.enter_context(Window("test", SIZE))
        shown = PlayerOptions(sim=game, **{"size": SIZE} | options)
        self.session = resources.enter_context(Session(Path(path), shown, Notices(), driver))

    def post(self, kind, **details):
        pygame.event.post(pygame.event.Event(kind, **details))
        self.window.show(self.session)

    def press(self, *names):
        for name in names:
            key, mod = pygame.key.key_code(name.removeprefix("ctrl ")), pygame.KMOD_CTRL * name.startswith("ctrl ")
            self.post(pygame.KEYDOWN, key=key, mod=mod)
            self.post(pygame.KEYUP, key=key, mod=mod)

    def drag(self, start, end, button=1):
        self.post(pygame.MOUSEBUTTONDOWN, button=button, pos=start)
        self.post(pygame.MOUSEMOTION, pos=end)
        self.post(pygame.MOUSEBUTTONUP, button=button, pos=end)

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.lines
            self.window.show(self.session)

    def rest(self):
        self.window.show(self.session)
        self.until(lambda: not self.session.waiting and self.session.at_rest)
        return self.session.pixels[..., :3].astype(int)

    @property
    def time(self):
        return self.session.state.playhead.time


def still(replay, game, at, **options):
    rk.still(replay, "still.png", at=at, sim=game, size=SIZE, **options)
    return np.asarray(Image.open("still.png")).astype(int)
