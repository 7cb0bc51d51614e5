"""Commands that take several replays, and write a file for each in a folder."""

from collections.abc import Callable, Sequence
from pathlib import Path

from replaykit.cli.terminal import print_problem
from replaykit.core.errors import ReplaykitError, UsageError, disk_errors


def each_replay(paths: Sequence[Path], folder: Path, work: Callable[[Path, Path], None]) -> None:
    """Call `work` with each replay and its name under the folder. One that fails stops no other."""
    from replaykit.check.batch import find_replays

    names = {
        file: file.relative_to(path) if file != path else Path(file.name)
        for path in paths
        for file in find_replays([path])
    }
    if len({(name.parent, name.stem) for name in names.values()}) < len(names):
        raise UsageError("two of these replays have the same name; take them apart")
    worst = 0
    for file, name in names.items():
        try:
            with disk_errors(folder):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
            work(file, folder / name)
        except ReplaykitError as error:
            print_problem("error", f"{file}: {str(error).removeprefix(f'{file}: ')}")
            worst = max(worst, error.exit_code)
    if worst:
        raise SystemExit(worst)
