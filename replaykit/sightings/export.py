"""Writes what one player saw of a replay."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from replaykit.assets.stage import load_stage
from replaykit.core.errors import UsageError
from replaykit.core.output import atomic_write
from replaykit.core.progress import Progress
from replaykit.replay.building import game_for, restore_opening
from replaykit.replay.journal import Journal, take_keyframe
from replaykit.replay.playback import Seeker
from replaykit.replay.reader import Replay
from replaykit.replay.records import SIGHTINGS, Keyframe
from replaykit.replay.writer import Writer
from replaykit.sightings.encoder import SightingsEncoder
from replaykit.sightings.simulation import Sightings
from replaykit.simulation.contract import SimLike
from replaykit.simulation.game import Game, check_viewable


class Traffic(NamedTuple):
    kind: str
    packets: int
    bits: int


def export(replay: Replay, out: Path, sim: SimLike, team: str, progress: Progress) -> list[Traffic]:
    """The file holds nothing but the view, not even of this machine, so the same view gives the same bytes."""
    if replay.header.simulation == SIGHTINGS:
        raise UsageError(f"{replay.name} holds sightings already; give the full replay")
    summary = replay.usable()
    ticks = summary.ticks - (summary.reason == "crashed")
    with Seeker(replay, sim) as playback, atomic_write(out) as draft:
        game, header = playback.game, replay.header
        player = load_stage(game.stage()).team_number(team)
        check_viewable(header.simulation, player, header.setup.players, has_view=game.has_method("view"))
        encoder = SightingsEncoder(game, header, player, opening=header.opening is None)
        opening = _opening(encoder, game) if header.opening else None
        stream = game_for(Sightings(encoder.replay_header.setup), opening)
        restore_opening(stream, opening)
        writer, reason = Writer(draft, replace(encoder.replay_header, opening=opening), overwrite=True), None
        try:
            journal = Journal(stream, writer, keyframes=True, synced=False)
            while playback.tick < ticks and playback.step():
                journal.play([encoder.report(playback.game)])
                progress("sightings", playback.tick - header.first_tick, ticks - header.first_tick)
            reason = "finished" if summary.reason == "finished" else "stopped"
        finally:
            writer.close(reason)
    return [
        Traffic(name, encoder.packets[name], encoder.packets[name] * kind.bits)
        for name, kind in encoder.header.kinds.items()
    ]


def _opening(encoder: SightingsEncoder, game: Game) -> Keyframe:
    """Return the keyframe of a stream whose first view is that of a game as it stands."""
    sightings = Sightings(encoder.replay_header.setup)
    stream = Game(sightings)
    stream.tick = sightings.table.tick = encoder.table.tick = game.tick - 1
    stream.step([encoder.report(game)])
    return take_keyframe(stream)
