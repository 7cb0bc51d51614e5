"""Adds a camera key or a shot to the text of a script, and keeps its comments."""

import io
import math
from fractions import Fraction
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError

from replaykit.camera.spelling import inline
from replaykit.camera.timeline import Take, Timeline
from replaykit.core.errors import UsageError
from replaykit.core.times import format_time
from replaykit.scene.camera import Camera
from replaykit.scene.world import World

_NEW_SHOT_SECONDS, _SHORTEST = Fraction(3), Fraction(1, 10)


def takes_keys(take: Take, replay_time: Fraction) -> bool:
    """Whether a shot is a plain path that runs in real time, and shows this moment."""
    path, start = take.shot.path, take.clock.at(Fraction(0))
    plain = (
        path is not None
        and path.within is None
        and path.up is None
        and [run.speed for run in take.clock.segments] == [1]
    )
    return plain and start <= replay_time <= start + take.duration


def with_shot(source: bytes, camera: Camera, replay_time: Fraction, end: Fraction, world: World) -> bytes:
    """Return a script with a last shot that starts at this view."""
    return _with_rig(source, {"path": CommentedSeq([_key(camera, Fraction(0), world)])}, replay_time, end)


def with_rig(source: bytes, rig: dict[str, Any], replay_time: Fraction, end: Fraction) -> bytes:
    """Return a script with a last shot that has this rig."""
    return _with_rig(source, {key: inline(value) for key, value in rig.items()}, replay_time, end)


def _with_rig(source: bytes, rig: dict[str, Any], replay_time: Fraction, end: Fraction) -> bytes:
    yaml, script, shots = _open(source)
    duration = _seconds(max(min(end - replay_time, _NEW_SHOT_SECONDS), _SHORTEST))
    shots.append(CommentedMap({"from": format_time(replay_time), "duration": duration} | rig))
    return _text(yaml, script)


def with_key(
    source: bytes,
    timeline: Timeline,
    take: Take,
    camera: Camera,
    replay_time: Fraction,
    world: World,
    *,
    fit: bool,
) -> bytes:
    """Return a script with a key in a shot's path. With `fit`, the shot then runs from its first key to its last."""
    yaml, script, shots = _open(source)
    shot = shots[take.number]
    path = _entry(shot, "path")
    rows = path if isinstance(path, list) else _entry(path, "keys")
    assert take.shot.path
    start = take.clock.at(Fraction(0))
    times = [start + timeline.seconds(key.at) for key in take.shot.path.keys]
    place = sum(time < replay_time for time in times)
    replaced = replay_time in times
    times[place : place + replaced] = [replay_time]
    if replaced:
        rows[place] = _key(camera, replay_time - start, world)
    else:
        rows.insert(place, _key(camera, replay_time - start, world))
    if fit and len(times) > 1:
        shot["from"], shot["duration"] = format_time(times[0]), _seconds(times[-1] - times[0])
        for row, time in zip(rows, times, strict=True):
            row["at"] = _seconds(time - times[0])
    return _text(yaml, script)


def _key(camera: Camera, at: Fraction, world: World) -> Any:
    camera = camera.nearby
    digits = max(2 - math.floor(math.log10(world.actor_size)), 0)
    yaw, pitch, fov = (
        round(math.degrees(angle), 2) + 0.0 for angle in (camera.yaw % math.tau, camera.pitch, camera.fov)
    )
    position = [round(each, digits) + 0.0 for each in world.stage.axes.outward(camera.position).tolist()]
    return inline({"at": _seconds(at), "position": position, "yaw": yaw, "pitch": pitch, "fov": fov})


def _seconds(span: Fraction) -> str:
    return f"{float(span):.3f}".rstrip("0").rstrip(".") + "s"


def _open(source: bytes) -> tuple[YAML, Any, Any]:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    try:
        script = yaml.load(source) if source else CommentedMap(shots=CommentedSeq())
    except (YAMLError, ValueError) as error:
        raise UsageError(f"this script cannot be rewritten safely: {error}") from None
    shots = _entry(script, "shots")
    dash = 2 if not shots or shots.fa.flow_style() else shots.lc.col
    yaml.indent(sequence=dash + 2, offset=dash)
    return yaml, script, shots


def _entry(mapping: Any, name: str) -> Any:
    return next(value for key, value in mapping.items() if str(key).strip().lower() == name)


def _text(yaml: YAML, script: Any) -> bytes:
    yaml.dump(script, text := io.StringIO())
    return text.getvalue().replace("\r", "").encode()
