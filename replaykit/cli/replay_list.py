"""What `info` prints for several replays: a row for each, from the best return to the worst."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from replaykit.cli.terminal import counted, pairs, print_error, print_json, print_note, print_table
from replaykit.core.errors import ReplaykitError
from replaykit.core.text import format_number
from replaykit.core.times import format_time

Facts = dict[str, Any]

_LONGEST_CELL = 200


def list_replays(paths: Sequence[Path], as_json: bool) -> None:
    """If one replay cannot be read, the others are still listed, and the exit code is not 0."""
    from replaykit.check.batch import find_replays
    from replaykit.replay.describe import summarise
    from replaykit.replay.reader import Replay

    found, failed = [], {}
    for path in find_replays(paths):
        try:
            found.append(summarise(Replay(path)))
        except ReplaykitError as error:
            failed[path] = error
    found.sort(key=_best_first)
    if as_json:
        print_json([*found, *({"path": str(path), "error": str(error)} for path, error in failed.items())])
    elif found:
        _print_rows(found)
        _print_extremes(found)
    for path, fault in failed.items():
        print_error(fault, path)
    if failed:
        raise SystemExit(max(fault.exit_code for fault in failed.values()))


def _has_return(facts: Facts) -> bool:
    return facts["return"] is not None and not math.isnan(facts["return"])


def _best_first(facts: Facts) -> tuple[bool, float, str]:
    """Equal returns go by name, with `episode-9` before `episode-10`."""
    name = re.sub(r"\d+", lambda digits: digits[0].zfill(20), facts["path"])
    return (False, -facts["return"], name) if _has_return(facts) else (True, 0, name)


def _print_rows(found: Sequence[Facts]) -> None:
    rows = [
        {
            "replay": facts["path"],
            "ticks": f"{facts['ticks']:,}",
            "length": format_time(facts["seconds"]),
            "return": "" if facts["return"] is None else format_number(facts["return"]),
            "ending": _shortened(facts["end_reason"] or "truncated"),
            "metadata": _shortened(pairs(facts["metadata"])),
        }
        for facts in found
    ]
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
    print_table([columns, *([row[name] or "-" for name in columns] for row in rows)])


def _print_extremes(found: Sequence[Facts]) -> None:
    """An episode that was stopped early may have the best or the worst return for that reason alone."""
    finished = [facts for facts in found if _has_return(facts) and facts["end_reason"] == "finished"]
    if len(finished) > 1:
        best, worst = (f"{facts['path']} ({format_number(facts['return'])})" for facts in (finished[0], finished[-1]))
        print_note(f"Of {counted(len(finished), 'finished episode')}, the best is {best} and the worst is {worst}.")


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}..."
