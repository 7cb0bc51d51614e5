"""The `replaykit` command. Each subcommand imports what it needs when it runs, so that `--help` is quick."""

import io
import os
import signal
import sys
import warnings
from functools import cache, partial
from typing import Any

import click

from replaykit.cli import (
    cameras,
    checking,
    exporting,
    filming,
    fuzzing,
    live,
    machine,
    player,
    replays,
    rewriting,
    sharing,
)
from replaykit.cli.terminal import print_error, print_exception, print_note, print_problem
from replaykit.core.errors import MachineError, ReplaykitError, ReplaykitWarning
from replaykit.core.log import logging_to
from replaykit.core.streams import forgive_streams

INTERRUPTED = 128 + signal.SIGINT


class _Commands(click.Group):
    """Turns errors into messages and exit codes."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings(), logging_to(print_note):
                warnings.simplefilter("always", ReplaykitWarning)
                once = cache(partial(print_problem, "warning"))
                warnings.showwarning = lambda message, *_, **__: once(str(message))
                return super().invoke(ctx)
        except ReplaykitError as error:
            print_error(error)
            ctx.exit(error.exit_code)
        except MemoryError:
            print_problem("error", "out of memory; try a smaller size or a smaller match")
            ctx.exit(MachineError.exit_code)
        except OSError as error:
            print_problem("error", str(error))
            ctx.exit(MachineError.exit_code)
        except KeyboardInterrupt:
            print_problem("error", "interrupted")
            ctx.exit(INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="replaykit", message="replaykit %(version)s")
def replaykit() -> None:
    """Record deterministic simulations, check that they still play the same, and film them.

    A time T is written like 90, 12.5s, 1:30 or 'tick 450'. `replaykit COMMAND --help` explains each command.

    \b
    Example:
      replaykit record -o match.rkr --seed 7 --players 4 --duration 3:00
      replaykit verify match.rkr
      replaykit render match.rkr --from 1:00 --to 1:20 -o match.mp4
    """


for _module in (replays, checking, fuzzing, rewriting, filming, sharing, exporting, cameras, player, live, machine):
    for _command in _module.COMMANDS:
        replaykit.add_command(_command)


def main() -> None:
    # replaykit's matrices are tiny, and BLAS threads would only spin on cores that drawing and encoding need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:  # `nohup` has it ignored
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    forgive_streams()
    sys.excepthook = lambda _kind, error, _trace: print_exception(error)
    replaykit(prog_name="replaykit")
