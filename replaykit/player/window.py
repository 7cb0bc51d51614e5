"""The window itself: events in, pictures and sound out."""

import os
import time
from collections.abc import Iterator
from typing import Literal, Self

import pygame

from replaykit.core.errors import MachineError
from replaykit.core.options import Size
from replaykit.player.controls import Button, Event, KeyEvent, PointerMove, Wheel
from replaykit.player.overlay import draw_lines, draw_overlay
from replaykit.player.session import Notices, Session
from replaykit.player.speaker import Speaker
from replaykit.player.wayland import WindowContext

_SMALLEST = (320, 180)
_MOST_FPS = 60
_BUTTONS: dict[int, Literal["left", "middle", "right"]] = {1: "left", 2: "middle", 3: "right"}
_REPEATING = (pygame.K_LEFT, pygame.K_RIGHT, pygame.K_COMMA, pygame.K_PERIOD)
_FRAMEBUFFERS = {"cocoa": "metal", "wayland": "1"}
"""How SDL shows pixels where it has no plain framebuffer. Elsewhere it is kept from making a GL context of its own."""
_ADVICE = "run it on a desktop, or over `ssh -X`; without a display, use `render`, `still` or `join --headless`"


class Window:
    """Use it in a `with` block. It shows pixels that the renderer has read back, and shares no GL with it."""

    def __init__(self, title: str, size: Size) -> None:
        try:
            pygame.display.init()
            if pygame.display.get_driver() in ("offscreen", "dummy") and not os.environ.get("SDL_VIDEODRIVER"):
                raise pygame.error("there is no display")
            framebuffer = _FRAMEBUFFERS.get(pygame.display.get_driver(), "0")
            os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", framebuffer)
            pygame.display.set_mode(size, pygame.RESIZABLE)
        except pygame.error as error:
            pygame.quit()
            raise MachineError(f"cannot open a window: {error}; {_ADVICE}") from None
        self._context = WindowContext() if pygame.display.get_driver() == "wayland" else None
        pygame.display.set_caption("".join(filter(str.isprintable, title)) + " - replaykit")
        pygame.key.set_repeat(300, 60)
        pygame.key.stop_text_input()
        self._clock = pygame.time.Clock()
        self._speaker: Speaker | None = None
        self._last_frame: float | None = None
        self._down: dict[int, str] = {}

    @property
    def surface(self) -> pygame.Surface:
        surface = pygame.display.get_surface()
        assert surface
        return surface

    def wait(self, notices: Notices) -> bool:
        """Show a frame of nothing but notices. Return whether the person still wants the window."""
        self.surface.fill("black")
        lines = notices.current() or ["waiting for the match to begin"]
        draw_lines(self.surface, [(line, (240, 243, 250)) for line in lines], self.surface.height - 16)
        self._give_sdl_its_context()
        pygame.display.flip()
        self._clock.tick(20)
        return KeyEvent("ctrl q") not in list(self._events())

    def show(self, session: Session) -> None:
        """Take one frame's events, and draw it."""
        self._speaker = self._speaker or Speaker(session.view.world.stage)
        began, events, surface = time.perf_counter(), list(self._events()), self.surface
        size = max(surface.width, _SMALLEST[0]), max(surface.height, _SMALLEST[1])
        moving = session.update(events, began - (self._last_frame or began), size)
        self._last_frame = began
        self._paint(session)
        draw_overlay(surface, session)
        self._give_sdl_its_context()
        pygame.display.flip()
        state, view = session.state, session.view
        self._speaker.hear(
            view.traces(view.viewer).cues,
            view.viewport,
            audible=state.playhead.playing and not (state.muted or state.scrubbing),
        )
        if moving:
            session.adaptive_quality.note(time.perf_counter() - began)
        self._clock.tick(_MOST_FPS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._give_sdl_its_context()
        pygame.quit()

    def _give_sdl_its_context(self) -> None:
        if self._context:
            self._context.make_current()

    def _paint(self, session: Session) -> None:
        surface, size = self.surface, session.view.picture_size(session.state)
        if session.pixels is None or size != surface.size:
            surface.fill("black")
        if (pixels := session.pixels) is not None:
            picture = pygame.image.frombuffer(pixels.data, pixels.shape[1::-1], "RGBX")
            if picture.size != size:
                picture = pygame.transform.smoothscale(picture.convert(surface), size)
            surface.blit(picture, picture.get_rect(center=surface.get_rect().center))

    def _events(self) -> Iterator[Event]:
        self._give_sdl_its_context()  # a change of size makes a new texture
        for event in pygame.event.get():
            match event.type:
                case pygame.QUIT:
                    yield KeyEvent("ctrl q")
                case pygame.KEYDOWN if event.key not in self._down or event.key in _REPEATING:
                    control = event.mod & (pygame.KMOD_CTRL | pygame.KMOD_GUI)
                    name = pygame.key.name(event.key).lower()
                    self._down[event.key] = f"ctrl {name}" if control else name
                    yield KeyEvent(self._down[event.key])
                case pygame.KEYUP if event.key in self._down:
                    yield KeyEvent(self._down.pop(event.key), down=False)
                case pygame.MOUSEBUTTONDOWN | pygame.MOUSEBUTTONUP if event.button in _BUTTONS:
                    shift = bool(pygame.key.get_mods() & pygame.KMOD_SHIFT)
                    yield Button(_BUTTONS[event.button], event.type == pygame.MOUSEBUTTONDOWN, event.pos, shift)
                case pygame.MOUSEMOTION:
                    yield PointerMove(event.pos)
                case pygame.MOUSEWHEEL:
                    yield Wheel(event.y)
