"""Writes what one player saw of a replay."""

from pathlib import Path
from typing import NamedTuple

from replaykit.core.errors import UsageError
from replaykit.core.output import atomic_write
from replaykit.core.progress import Progress
from replaykit.replay.journal import Journal
from replaykit.replay.playback import Playback
from replaykit.replay.reader import Replay
from replaykit.replay.records import SIGHTINGS
from replaykit.replay.writer import Writer
from replaykit.sightings.encoder import SightingsEncoder
from replaykit.sightings.simulation import Sightings
from replaykit.simulation.contract import Factory
from replaykit.survey.fog import check_viewable
from replaykit.survey.setting import Scenery


class Traffic(NamedTuple):
    kind: str
    packets: int
    bits: int


def export(replay: Replay, out: Path, sim: Factory | str | None, team: str, progress: Progress) -> list[Traffic]:
    """The file holds nothing but the view, not even of this machine, so the same view gives the same bytes."""
    if replay.header.simulation == SIGHTINGS:
        raise UsageError(f"{replay.name} holds sightings already; give the full replay")
    summary = replay.usable()
    ticks = summary.ticks - (summary.reason == "crashed")
    with Playback(replay, sim) as playback, atomic_write(out) as draft:
        player = Scenery.of(playback.sim).team_number(team)
        check_viewable(playback.sim, player, replay.header.setup.players)
        encoder = SightingsEncoder(playback.sim, replay.header, player)
        stream, writer, reason = (
            Sightings(encoder.replay_header.setup),
            Writer(draft, encoder.replay_header, overwrite=True),
            None,
        )
        try:
            journal = Journal(writer, replay.header.tick_rate, keyframes=True, synced=False)
            journal.reach(stream.state())
            while playback.tick < ticks and playback.step():
                journal.begin(commands := [encoder.report(playback.sim)])
                stream.step(commands)
                journal.reach(stream.state())
                progress("sightings", playback.tick, ticks)
            reason = "finished" if summary.reason == "finished" else "stopped"
        finally:
            writer.close(reason)
    return [
        Traffic(name, encoder.packets[name], encoder.packets[name] * kind.bits)
        for name, kind in encoder.header.kinds.items()
    ]
