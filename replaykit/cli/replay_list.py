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
_MOST_AGENT_COLUMNS = 4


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
    results, is_mixed = _result_names(found), _is_mixed(found)
    head = ["replay", "of", "ticks", "length", *results, "ending", "metadata"]
    rows = [
        [
            facts["path"],
            _shortened(_subject(facts)) if is_mixed else "",
            f"{facts['ticks']:,}",
            format_time(facts["seconds"]),
            *(format_number(facts["result"][name]) if name in facts["result"] else "" for name in results),
            _shortened(facts["end_reason"] or "truncated"),
            _shortened(pairs(facts["metadata"])),
        ]
        for facts in found
    ]
    filled = [column for column in range(len(head)) if any(row[column] for row in rows)]
    print_table([[row[column] or "-" for column in filled] for row in (head, *rows)])


def _result_names(found: Sequence[Facts]) -> list[str]:
    """A few agents get a column each, since the return of a zero-sum game says nothing."""
    others = dict.fromkeys(name for facts in found for name in facts["result"] if name != "return")
    return ["return", *others] if len(others) <= _MOST_AGENT_COLUMNS else ["return"]


def _subject(facts: Facts) -> str:
    """Return an episode's environment, or any other replay's simulation."""
    is_episode = facts["simulation"] in ("gymnasium", "pettingzoo")
    return str(facts["options"].get("id") if is_episode else facts["simulation"])


def _is_mixed(found: Sequence[Facts]) -> bool:
    return len(set(map(_subject, found))) > 1


def _print_extremes(found: Sequence[Facts]) -> None:
    """An episode that was stopped early may have the best or the worst return for that reason alone."""
    scored = [facts for facts in found if _has_return(facts)]
    finished = [facts for facts in scored if facts["end_reason"] == "finished"]
    if not finished or finished[0]["return"] == finished[-1]["return"] or _is_mixed(finished):
        return
    best, worst = (f"{facts['path']} ({format_number(facts['return'])})" for facts in (finished[0], finished[-1]))
    note = f"Of {counted(len(finished), 'finished episode')}, the best is {best} and the worst is {worst}."
    if unfinished := len(scored) - len(finished):
        note += f" That leaves out {counted(unfinished, 'episode')} that the environment did not end itself."
    print_note(note)


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}..."
