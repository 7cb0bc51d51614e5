"""What the window draws over the picture: the timeline, paths, the circle, notices and help."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import islice, pairwise

import numpy as np
import pygame
from PIL import Image

from replaykit.assets.text import TextStyle
from replaykit.core.columns import Floats
from replaykit.core.options import Size
from replaykit.core.times import format_time
from replaykit.player.controls import HELP, TIMELINE_HEIGHT, TIMELINE_MARGIN, PlayerState
from replaykit.player.session import Session
from replaykit.player.viewpoint import Viewport

Color = tuple[int, int, int]

_PANEL = (8, 11, 20, 200)
_WHITE, _GREY, _DIM = (240, 243, 250), (165, 176, 196), (70, 78, 96)
_FIRE, _GOLD, _RED = (255, 128, 56), (255, 214, 92), (255, 132, 120)
_SHOT_COLORS = ((72, 160, 255), (128, 220, 200))
_STYLE, _LINE_PIXELS = TextStyle(13), 20
_TRACK_TOP, _TRACK_HEIGHT = 24, 20


def draw_overlay(surface: pygame.Surface, session: Session) -> None:
    state, view = session.state, session.view
    if view.viewport.camera and state.mode != "script":
        _draw_in_world(surface, session, view.viewport)
    for image, left, top, *_ in view.screen.sprites(view.viewport, TIMELINE_HEIGHT) if state.mode != "script" else ():
        surface.blit(pygame.image.frombytes(image.tobytes(), image.size, "RGBA"), (left, top))
    _draw_timeline(surface, session)
    lines = [(text, _WHITE) for text in session.notices.current() if text != session.editor.fault]
    lines += [(text, _RED) for text in session.editor.fault.splitlines()[:6]]
    draw_lines(surface, lines, surface.height - TIMELINE_HEIGHT - 8)
    if state.help:
        own = (view.match.info.controls if state.seated else None) or {}
        sheet = _help(tuple(own.items()), surface.size)
        surface.blit(sheet, sheet.get_rect(center=(surface.width // 2, (surface.height - TIMELINE_HEIGHT) // 2)))


def draw_lines(surface: pygame.Surface, lines: Sequence[tuple[str, Color]], bottom: int) -> None:
    for text, color in reversed(lines):
        for line in reversed(_wrapped(text, surface.width - 3 * TIMELINE_MARGIN)):
            bottom -= _LINE_PIXELS + 2
            surface.blit(_text(line, color, _PANEL), (TIMELINE_MARGIN, bottom))


def _draw_timeline(surface: pygame.Surface, session: Session) -> None:
    state, head, view = session.state, session.state.playhead, session.view
    top, width = surface.height - TIMELINE_HEIGHT, surface.width - 2 * TIMELINE_MARGIN
    floor = top + _TRACK_TOP + _TRACK_HEIGHT

    def x(time: float | Fraction) -> int:
        return TIMELINE_MARGIN + round(width * (float(time) - head.start) / max(head.end - head.start, 1e-9))

    surface.blit(_panel((surface.width, TIMELINE_HEIGHT)), (0, top))
    if (action_profile := view.action_profile) and state.mode != "script":
        left, right = x(action_profile.start), x(action_profile.end)
        surface.blit(_skyline(action_profile.intensity.tobytes(), max(right - left, 1)), (left, top + _TRACK_TOP))
    pygame.draw.rect(surface, _DIM, (TIMELINE_MARGIN, floor, width, 2))
    pygame.draw.rect(surface, _WHITE, (TIMELINE_MARGIN, floor, x(head.time) - TIMELINE_MARGIN, 2))
    for take in view.script.timeline.takes if view.script else ():
        color = _SHOT_COLORS[take.number % 2]
        if state.mode == "script":
            box = pygame.Rect(
                x(take.start), top + _TRACK_TOP, max(x(take.end) - x(take.start) - 2, 1), _TRACK_HEIGHT - 2
            )
            pygame.draw.rect(surface, [each // 3 for each in color], box)
            surface.blit(_text(take.shot.name or f"{take.number + 1} {take.shot.rig}", color), box, ((0, 1), box.size))
        elif not take.shot.card:
            first, last = take.clock.span(Fraction(0), take.duration)
            pygame.draw.rect(surface, color, (x(first), floor + 4, max(x(last) - x(first), 2), 4))
    for time, name in _markers(session):
        pygame.draw.line(surface, _GOLD, (x(time), top + _TRACK_TOP), (x(time), floor))
        if abs(state.pointer[0] - x(time)) < 6 and state.pointer[1] >= top:
            surface.blit(
                label := _text(name, _GOLD, _PANEL), label.get_rect(midbottom=(x(time), top)).clamp(surface.get_rect())
            )
    pygame.draw.rect(surface, _WHITE, (x(head.time) - 1, top + _TRACK_TOP - 2, 3, _TRACK_HEIGHT + 8))
    clock = f"{format_time(math.floor(head.time) if head.playing else head.time)} / {format_time(math.floor(head.end))}"
    surface.blit(_text(f"{clock}    {_motion(state, waiting=session.waiting)}", _WHITE), (TIMELINE_MARGIN - 6, top + 2))
    label = _text(_spaced(_camera(state), "unsaved keys" if session.editor.unsaved else "", "H for help"), _GREY)
    surface.blit(label, label.get_rect(topright=(surface.width - TIMELINE_MARGIN + 6, top + 2)))


def _markers(session: Session) -> Iterator[tuple[Fraction, str]]:
    script = session.view.script
    for name, time in session.view.match.info.markers[:200]:
        if (shown := script.timeline.showing(time) if script and session.state.mode == "script" else time) is not None:
            yield shown, name


def _motion(state: PlayerState, *, waiting: bool) -> str:
    head = state.playhead
    speed = f"{Fraction(head.speed)}x"
    if head.backward:
        speed += " backwards"
    motion = "working" if waiting else "paused" if not head.playing else "live" if head.live else ""
    return _spaced(motion, speed if speed != "1x" else "", "muted" if state.muted else "")


def _spaced(*words: str) -> str:
    return "    ".join(filter(None, words))


def _camera(state: PlayerState) -> str:
    if state.following is not None:
        return f"following unit {state.following}"
    return {"free": "free camera", "director": "director", "script": "script, in film time"}[state.mode]


def _draw_in_world(surface: pygame.Surface, session: Session, viewport: Viewport) -> None:
    state = session.state
    for number, (line, keys) in enumerate(session.paths):
        _draw_curve(surface, viewport, line, _SHOT_COLORS[number % 2])
        for pixel in _visible(viewport, keys):
            if pixel:
                pygame.draw.circle(surface, _WHITE, pixel, 5)
                pygame.draw.circle(surface, _SHOT_COLORS[number % 2], pixel, 3)
    if state.circle:
        (x, y, z), radius = state.circle
        across, along = (radius * wave(np.linspace(0, math.tau, 65)) for wave in (np.cos, np.sin))
        world = viewport.world
        flat = x + across, np.full(65, y) if world.floor is None else world.ground(x + across, z + along), z + along
        standing = x + across * math.cos(world.front), y + along, z - across * math.sin(world.front)
        ring = standing if world.upright else flat
        _draw_curve(surface, viewport, np.column_stack(ring), _WHITE)


def _draw_curve(surface: pygame.Surface, viewport: Viewport, points: Floats, color: Color) -> None:
    for start, end in pairwise(_visible(viewport, points)):
        if start and end:
            pygame.draw.line(surface, color, start, end, 2)


def _visible(viewport: Viewport, points: Floats) -> list[list[float] | None]:
    """A point at the camera itself, as a key that has just been set is, would land anywhere."""
    assert viewport.camera
    pixels, scales = viewport.camera.project(points, viewport.size)
    sound = (
        (scales > 0) & (scales * viewport.world.actor_size < 4 * viewport.size[1]) & (np.abs(pixels).max(axis=1) < 1e4)
    )
    return [pixel if seen else None for pixel, seen in zip(pixels.tolist(), sound.tolist(), strict=True)]


@lru_cache(maxsize=2)
def _help(own: tuple[tuple[str, str], ...], size: Size) -> pygame.Surface:
    rows = [*own, *HELP]
    columns = math.ceil(len(rows) * _LINE_PIXELS / max(size[1] - TIMELINE_HEIGHT - 40, 100))
    depth = math.ceil(len(rows) / columns)
    sheet = _panel((540 * columns + 20, depth * _LINE_PIXELS + 24)).copy()
    for number, (key, job) in enumerate(rows):
        left, top = 10 + 540 * (number // depth), 12 + number % depth * _LINE_PIXELS
        sheet.blit(_text(key, _FIRE if number < len(own) else _GOLD), (left, top))
        sheet.blit(_text(job, _WHITE), (left + 180, top))
    return sheet if sheet.width <= size[0] else pygame.transform.smoothscale_by(sheet, size[0] / sheet.width)


@lru_cache(maxsize=2)
def _skyline(intensity: bytes, width: int) -> pygame.Surface:
    levels, surface = np.frombuffer(intensity), pygame.Surface((width, _TRACK_HEIGHT), pygame.SRCALPHA)
    heights = _TRACK_HEIGHT * (1 - np.interp(np.linspace(0, len(levels) - 1, width), np.arange(len(levels)), levels))
    pygame.draw.polygon(surface, (*_FIRE, 170), [(0, _TRACK_HEIGHT), *enumerate(heights), (width, _TRACK_HEIGHT)])
    return surface


@lru_cache(maxsize=4)
def _panel(size: Size) -> pygame.Surface:
    panel = pygame.Surface(size, pygame.SRCALPHA)
    panel.fill(_PANEL)
    return panel


@lru_cache(maxsize=64)
def _wrapped(text: str, width: int) -> list[str]:
    return list(islice(_STYLE.wrapped(text[:1000], width), 4))


@lru_cache(maxsize=256)
def _text(text: str, color: Color, paper: tuple[int, ...] | None = None) -> pygame.Surface:
    text = "".join(filter(str.isprintable, text[:300]))
    image = Image.new("RGBA", (math.ceil(_STYLE.width(text)) + 12, _LINE_PIXELS), paper or (*color, 0))
    _STYLE.draw(image, text, 6, _LINE_PIXELS / 2, color)
    return pygame.image.frombytes(image.tobytes(), image.size, "RGBA")
