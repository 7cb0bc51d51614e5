"""Replays that are written from a host's letters and checksums, without playing them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from replaykit.core.checksum import fingerprint
from replaykit.core.errors import ReplaykitError
from replaykit.core.match import Letter
from replaykit.core.output import atomic_write
from replaykit.live.desyncs import Desync
from replaykit.replay.journal import keyframe_of
from replaykit.replay.playback import Seeker
from replaykit.replay.reader import Replay, read_keyframe
from replaykit.replay.records import CHECKSUM_BYTES, KIB, Checksums, Letters, sums_of
from replaykit.replay.writer import Writer, encode, encode_body
from replaykit.simulation.contract import Factory

Posts = Iterable[tuple[Letter, bytes]]

_BATCH_BYTES = 64 * KIB


def transcribe(writer: Writer, opening: int, posts: Posts, keyframe: bytes) -> None:
    """Write a match from tick 0, and then the keyframe of its last tick if there is one."""
    writer.checksums(Checksums(0, sums_of([opening])))
    for letters, sums in _batches(posts):
        writer.letters(record := Letters(letters), encode_body(record))
        writer.checksums(Checksums(writer.record_order.checked, sums))
    if keyframe:
        writer.keyframe(keyframe)


def save_desync(desync: Desync, recording: Path, sim: Factory) -> list[Path]:
    """Write the host's and the client's side of a desync beside the host's recording, each ending on its state."""
    replay, tick = Replay(recording), desync.tick
    posts = list(_cut(((post.open(), post.sums) for post in desync.posts), tick))
    ours = theirs = b""
    with suppress(ReplaykitError), Seeker(replay, sim) as playback:  # the host's own game may be the erratic one
        playback.seek(tick)
        ours = keyframe_of(playback.game)
    with suppress(ReplaykitError, ValueError):  # a client may send a state that has no checksum
        keyframe = read_keyframe(desync.keyframe)
        if (keyframe.tick, keyframe.checksum, fingerprint(keyframe.state).checksum) == (tick, *[desync.checksum] * 2):
            theirs = encode(keyframe)
    wrong = [(letter, sums[:-CHECKSUM_BYTES] + sums_of([desync.checksum])) for letter, sums in posts[-1:]]
    client = "-".join(re.findall(r"\w+", desync.client)[:2])
    sides = {
        "host": (desync.opening, posts, ours),
        client: (desync.opening if tick else desync.checksum, posts[:-1] + wrong, theirs),
    }
    paths = []
    for side, (opening, letters, frame) in sides.items():
        paths.append(recording.with_name(f"{recording.stem}.tick-{tick}.{side}.desync"))
        with atomic_write(paths[-1]) as draft:
            writer = Writer(draft, replay.header, overwrite=True)
            transcribe(writer, opening, letters, frame)
            writer.close("stopped")
    return paths


def _cut(posts: Posts, ticks: int) -> Iterator[tuple[Letter, bytes]]:
    for letter, sums in posts:
        yield letter._replace(ticks=min(letter.ticks, ticks)), sums[: ticks * CHECKSUM_BYTES]
        ticks -= letter.ticks


def _batches(posts: Posts) -> Iterator[tuple[list[Letter], bytes]]:
    letters, sums, size = list[Letter](), bytearray(), 0
    for letter, own_sums in posts:
        own_size = len(own_sums) + (len(encode_body(Letters([letter]))) if letter.commands else 0)
        if letters and size + own_size > _BATCH_BYTES:
            yield letters, bytes(sums)
            letters, sums, size = [], bytearray(), 0
        letters.append(letter)
        sums += own_sums
        size += own_size
    if letters:
        yield letters, bytes(sums)
