"""Coverage-guided fuzzing of the reader. It needs `pip install atheris`, and takes flags like -max_total_time=300.

An input is a row of tags, lengths and bodies. The frames' checks are added here, so that mutations get past them.
"""

import contextlib
import sys
import tempfile
import warnings
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["replaykit"]):
    import replaykit as rk
    from replaykit.cli.terminal import jsonable
    from replaykit.replay import container, rewrite
    from replaykit.replay.describe import listing, summarise
    from replaykit.replay.reader import Replay

    rk.verify, rk.Playback, rk.Recorder  # noqa: B018 (loads them while imports are instrumented)

FOLDER = Path(tempfile.mkdtemp(prefix="fuzz-"))
CASE, CORPUS = FOLDER / "case.rkr", FOLDER / "corpus"


class Game:
    name, rules_version, tick_rate = "game", 1, 1

    def __init__(self, setup: rk.Setup) -> None:
        self.tick = 0

    def step(self, commands: list[rk.Command]) -> None:
        self.tick += 1

    def state(self) -> dict[str, object]:
        return {"tick": self.tick, "mixed": [np.arange(2, dtype="f4"), 2**70, np.float32(1), np.zeros(1, "i1,M8[s]")]}

    def restore(self, state: dict[str, int]) -> None:
        self.tick = state["tick"]


def seed() -> bytes:
    with rk.Recorder(CASE, Game, options={"a": np.eye(2)}) as recorder:
        for _ in range(2):
            recorder.step([rk.Command(0, "go", {"to": [1.5, b"x"]})], ticks=3)
            recorder.mark("here")
    data, with_lengths = CASE.read_bytes(), b""
    with CASE.open("rb") as file:
        at = file.seek(len(container.PREAMBLE))
        while at < len(data):
            frame = container.read_head(file, at)
            body, at = container.read_body(file, frame, 2**20), frame.end
            with_lengths += bytes([frame.tag & ~container.COMPRESSED]) + len(body).to_bytes(2, "little") + body
    return with_lengths


def attempt(data: bytes) -> None:
    file = container.PREAMBLE
    while len(data) >= 3:
        end = 3 + int.from_bytes(data[1:3], "little")
        file, data = file + container.framed(data[0], data[3:end], level=0), data[end:]
    CASE.write_bytes(file)
    with contextlib.suppress(rk.ReplaykitError):
        replay = Replay(CASE)
        if replay.summary.ticks > 2000:
            return
        rk.verify(CASE, Game)
        rewrite.repair(replay, FOLDER / "repaired.rkr")
        assert Replay(FOLDER / "repaired.rkr").scan().fault is None
        jsonable([summarise(replay), replay.named_times, *listing(replay, states=True)])
        with rk.Playback(CASE, Game) as playback:
            playback.seek(playback.ticks)


if __name__ == "__main__":
    warnings.simplefilter("ignore", rk.ReplaykitWarning)
    CORPUS.mkdir()
    (CORPUS / "seed").write_bytes(seed())
    atheris.Setup([*sys.argv, str(CORPUS)], attempt)
    atheris.Fuzz()
