"""The names of all that a film has and its export lacks."""

from collections.abc import Iterator

from replaykit.assets.looks import Look
from replaykit.camera.edit import Edit, FilmSpan
from replaykit.camera.shot_cameras import ShotCameras
from replaykit.camera.timeline import Take
from replaykit.export.ground import MAX_TERRAIN_CELLS, terrain_stride
from replaykit.scene.cues import EFFECT_SECONDS
from replaykit.scene.frame import Frame
from replaykit.scene.world import World


def lost_from_frame(frame: Frame) -> Iterator[str]:
    ages = (
        (frame.time - cues["time"], cues["duration"] + EFFECT_SECONDS[name]) for name, cues in frame.effects.items()
    )
    yield from _present(
        {
            "effects": any(((age >= 0) & (age < lasting)).any() for age, lasting in ages),
            "labels": any(len(each.rows) for each in frame.drawings.labels),
            "lines": any(len(each.points) for each in frame.drawings.lines),
            "grids": frame.drawings.grids,
            "the fog on the ground": frame.fog,
        }
    )


def lost_from_edit(cameras: ShotCameras, span: FilmSpan) -> Iterator[str]:
    edit = cameras.edit
    takes = [take for take in edit.timeline.takes_between(*span) if take.start < span[1] and take.end > span[0]]
    for take in takes:
        yield from _lost_from_take(edit, take)
    video, audio = edit.script.video, edit.script.audio
    shots = [edit.pane(take).take.shot for take in takes if edit.is_3d(take)]
    looks = {(shot.look or edit.info.stage.look, shot.background) for shot in shots}
    yield from _present(
        {
            "looks and backgrounds after the first": len(looks) > 1,
            "depth of field": video.quality == "high" and video.aperture,
            "sound": _has_sound(cameras) and any(shot.volume for shot in shots),
            "music": audio.music,
        }
    )


def lost_from_stage(world: World, look: Look, *, has_ground: bool) -> Iterator[str]:
    terrain = world.stage.terrain
    yield from _present(
        {
            "the panorama": look.panoramic,
            "the sky": not (look.backdrop or look.panoramic),
            "haze": look.haze,
            "the ground's grid lines": has_ground and look.grid_lines and (terrain or world.stage.sea_level is None),
            "waves": world.stage.sea_level is not None,
            f"the terrain's detail past {MAX_TERRAIN_CELLS:,} cells a side": terrain
            and terrain_stride(terrain.heights) > 1,
        }
    )


def _has_sound(cameras: ShotCameras) -> bool:
    info, audio = cameras.edit.info, cameras.edit.script.audio
    has_wind = info.has_cues and (info.stage.terrain is not None or info.stage.sea_level is not None)
    styles = [info.stage.cue_styles.get(kind) for each in cameras.surveys.values() for kind in each.traces.cues.kinds]
    has_cues = any(style and style.sound is not None for style in styles)
    return bool((audio.ambience and has_wind) or (audio.volume and (has_cues or info.stage.own_sounds)))


def _lost_from_take(edit: Edit, take: Take) -> Iterator[str]:
    shot, pane = edit.shot(take), edit.pane(take)
    blends = take.blend and take.transition != "cut" and not edit.glides(take)
    fades = any(map(edit.timeline.seconds, (take.shot.fade_in, take.shot.fade_out)))
    return _present(
        {
            "titles": take.shot.title or pane.take.shot.title,
            "the scores and the clock": pane.hud,
            "overlays": shot.overlays or shot.beside or pane.overlays,
            "names over actors": pane.annotations.names,
            "trails": pane.annotations.trails,
            "ghosts": pane.ghosts,
            "all but the first pane of a split screen": len(shot.panes) > 1,
            "cards (the scene is frozen during them)": pane.take.shot.card,
            "a game's own picture (the scene is frozen during it)": not (pane.is_3d or pane.take.shot.card),
            "dissolves and fades (they become cuts)": blends or fades,
        }
    )


def _present(things: dict[str, object]) -> Iterator[str]:
    return (name for name, thing in things.items() if thing)
