"""What the host does when a client's state is not its own."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

from replaykit.core.times import format_time
from replaykit.live.messages import MAX_EVIDENCE_BYTES, PART_BYTES, Evidence, Post, Report
from replaykit.live.peers import Peer
from replaykit.live.settings import MAX_SAVED_DESYNCS
from replaykit.replay.journal import BEGINNING
from replaykit.replay.records import SIGHTINGS


class Desync(NamedTuple):
    """A client's first wrong tick, its checksum and keyframe there, and the match up to it."""

    client: str
    tick: int
    checksum: int
    keyframe: bytes
    opening: int
    posts: Iterator[Post]


class Desyncs:
    """`found` holds those whose evidence has come, for the transport to save."""

    def __init__(self, logger: logging.Logger) -> None:
        self.found: list[Desync] = []
        self._logger, self._saves_left = logger, MAX_SAVED_DESYNCS

    def agrees(self, peer: Peer, report: Report, now: float) -> bool:
        """Check a report, and set about resynchronising the client if it is wrong."""
        feed = peer.feed
        assert feed
        if report.checksum == feed.checksum(report.tick):
            if peer.doubts_restore and not report.restored and report.tick >= peer.wrong_tick:
                self._logger.info(
                    f"{peer.label} plays correctly from tick 0, so restore() may be incomplete; "
                    "try `replaykit selftest`"
                )
                peer.doubts_restore = False
                feed.restores &= peer.seat is None  # a spectator's word is not enough to slow everyone's joining
            return True
        when = format_time(report.tick / feed.header.tick_rate)
        self._logger.info(f"desync: {peer.label} diverged at tick {report.tick} ({when})")
        peer.wrong_tick, peer.wrong_checksum, peer.doubts_restore = report
        peer.resyncs, peer.parts_left = peer.resyncs + 1, MAX_EVIDENCE_BYTES // PART_BYTES
        peer.evidence = bytearray() if self._saves_left > 0 and feed.header.simulation != SIGHTINGS else None
        self._saves_left -= 1
        if report.restored or not feed.tick:
            peer.restart(BEGINNING, now)
        else:  # only a keyframe from after the fault is sure to get past it
            feed.keep_keyframe_past(report.tick)
            peer.sent = None
        return False

    def collect(self, peer: Peer, evidence: Evidence) -> None:
        if not peer.parts_left:
            raise ValueError("its state is too large, or was not asked for")
        peer.parts_left = 0 if evidence.last else peer.parts_left - 1
        if peer.evidence is None or peer.feed is None:
            return
        peer.evidence += evidence.part
        if evidence.last:
            feed, tick, keyframe, peer.evidence = peer.feed, peer.wrong_tick, bytes(peer.evidence), None
            self.found.append(
                Desync(peer.label, tick, peer.wrong_checksum, keyframe, feed.checksum(0), feed.posts_up_to(tick))
            )
