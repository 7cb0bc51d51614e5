"""What the benchmarks share. A machine's speed drifts, so rivals take turns and ratios are taken within a round."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median

Rounds = dict[str, list[float]]


def interleaved(rivals: Mapping[str, Callable[[], float]], rounds: int) -> Rounds:
    results: Rounds = {name: [] for name in rivals}
    for number in range(rounds):
        for name in list(rivals)[:: -1 if number % 2 else 1]:
            results[name].append(rivals[name]())
    return results


def spread(values: list[float]) -> str:
    return f"{median(values):8.2f}  ({min(values):.2f} to {max(values):.2f})"


def report(results: Rounds, unit: str, *ratios: tuple[str, str]) -> None:
    for name, values in results.items():
        print(f"{name:52}{spread(values)} {unit}")
    for top, bottom in ratios:
        if top in results and bottom in results:
            quotients = [a / b for a, b in zip(results[top], results[bottom], strict=True)]
            print(f"{f'{top} / {bottom}':52}{spread(quotients)}")


def peak_megabytes(pid: int | str = "self") -> float:
    """Read from Linux's /proc, since getrusage would count the memory of the process that started this one."""
    return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024 / 1e6


def replaykit(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "replaykit", *map(str, arguments)]


def run(command: list[str]) -> str:
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    if done.returncode:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout
