"""Commands that take several replays, and write a file for each in a folder."""

from collections.abc import Callable, Sequence
from pathlib import Path

from replaykit.cli.terminal import print_error
from replaykit.core.errors import ReplaykitError, UsageError, disk_errors
from replaykit.core.paths import shortest


def each_replay(paths: Sequence[Path], folder: Path, work: Callable[[Path, Path], None]) -> None:
    """Call `work` with each replay and its name under the folder. If one fails, the others go on."""
    from replaykit.check.batch import find_replays

    names = {
        file.absolute(): file.relative_to(path) if file != path else Path(file.name)
        for path in paths
        for file in find_replays([path])
    }
    if len({(name.parent, name.stem) for name in names.values()}) < len(names):
        raise UsageError("two of these replays have the same name; rename one, or run the command once for each")
    folder = folder.absolute()
    worst = 0
    for path, name in names.items():
        file = shortest(path)
        try:
            with disk_errors(folder):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
            work(file, shortest(folder / name))
        except ReplaykitError as error:
            print_error(error, file)
            worst = max(worst, error.exit_code)
    if worst:
        raise SystemExit(worst)
