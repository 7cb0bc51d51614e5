"""A render's peak memory, with ffmpeg's. It reads /proc, so it needs Linux."""

import argparse
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from measuring import peak_megabytes, replaykit, run

CASES = {
    "1080p, 4 s": ["--to", "0:34"],
    "1080p, 40 s": ["--to", "1:10"],
    "4K, 2 s": ["--to", "0:32", "--size", "4k"],
}


def measure(command: list[str]) -> tuple[float, float]:
    own = encoder = 0.0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(OSError, IndexError):
                own = peak_megabytes(process.pid)
                children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
                encoder = max(encoder, peak_megabytes(int(children[0])))
            time.sleep(0.1)
        assert process.returncode == 0
        return own, encoder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of: {'; '.join(CASES)}")
    cases = parser.parse_args().cases or CASES
    with tempfile.TemporaryDirectory() as folder:
        run(replaykit("record", "-o", f"{folder}/a.rkr", "--seed", "7", "--players", "4", "--duration", "3:00"))
        render = replaykit("render", f"{folder}/a.rkr", "-o", f"{folder}/a.mp4", "--camera", "orbit", "--from", "0:30")
        for case in cases:
            own, encoder = measure([*render, *CASES[case]])
            print(f"{case:12} {own + encoder:5.0f} MB, of which ffmpeg {encoder:.0f}")


if __name__ == "__main__":
    main()
