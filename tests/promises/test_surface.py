"""What users' programs may rely on.

surface.txt has what is released: no line of it may be changed or taken out. unreleased.txt has what has been added
since, which may still change. REPLAYKIT_BLESS_SURFACE=1 writes that list afresh.
"""

import inspect
import json
import os
import sys
from pathlib import Path
from typing import get_args

import click
import numpy as np

import games
import replaykit as rk
from counters import FRAIL, game_with
from games import Changed, Maze, Restorable, record
from replaykit.adapters import gymnasium, mujoco, pettingzoo
from replaykit.camera.loading import ready_made
from replaykit.camera.script import json_schema
from replaykit.cli.main import replaykit
from replaykit.core.commands import join_command
from replaykit_sim import Skirmish

RELEASED, UNRELEASED = (Path(__file__).with_name(name) for name in ("surface.txt", "unreleased.txt"))
GOLDEN = Path(__file__).with_name("golden")
MADE_BY_THE_KIT = (rk.Connection, rk.Server, rk.Simulation, rk.ReplaykitError, rk.ReplaykitWarning, rk.SetupError)


def parameters(name, function):
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        default = "" if each.default is each.empty else f" = {each.default!r}"
        if each.kind is each.VAR_KEYWORD:
            (options,) = get_args(each.annotation)
            yield from (f"{name}({key}=)" for key in options.__optional_keys__)
        elif each.name != "self":
            yield f"{name}({each.name}{default})" + ("" if each.kind is each.KEYWORD_ONLY else f" at {place}")


def python_names():
    public = {f"rk.{name}": getattr(rk, name) for name in rk.__all__}
    public |= {f"gymnasium.{name}": getattr(gymnasium, name) for name in gymnasium.__all__} | {"Skirmish": Skirmish}
    public |= {f"pettingzoo.{name}": getattr(pettingzoo, name) for name in pettingzoo.__all__}
    public |= {f"mujoco.{name}": getattr(mujoco, name) for name in mujoco.__all__}
    for name, value in public.items():
        yield name
        if value not in MADE_BY_THE_KIT:
            yield from parameters(name, value)
        if inspect.isclass(value):
            yield from (f"{name}.{member}" for member in inspect.get_annotations(value) if not member.startswith("_"))
        for member, content in vars(value).items() if inspect.isclass(value) else ():
            if not member.startswith("_"):
                yield f"{name}.{member}"
                if inspect.isroutine(content):
                    yield from parameters(f"{name}.{member}", getattr(value, member))
    samples = [rk.Actors("box", [], []), rk.Cues("shot", []), rk.View(1, [[1]]), rk.Terrain(np.zeros((2, 2)), 1)]
    samples.append(rk.Model(np.eye(3), [(0, 1, 2)]))
    for sample in samples:
        yield from (f"rk.{type(sample).__name__}.{name}" for name in vars(sample) if not name.startswith("_"))


def flags(command=replaykit, name="replaykit"):
    yield name
    for each in command.params:
        if isinstance(each, click.Option):
            default = f" = {each.default}" if isinstance(each.default, str | int | float) and not each.is_flag else ""
            yield from (f"{name} {flag}{default}" for flag in (*each.opts, *each.secondary_opts))
    for word, inner in getattr(command, "commands", {}).items():
        yield from flags(inner, f"{name} {word}")


def script_keys():
    schema = json_schema()
    for name, part in {"Script": schema, **schema["$defs"]}.items():
        yield from (
            f"script {name}.{key}" for form in (part, *part.get("anyOf", ())) for key in form.get("properties", ())
        )
    yield from (f"camera {name}" for name in ready_made())


def json_keys(cli):
    def keys(place, value):
        for item in value if isinstance(value, list) else [value]:
            for key, inner in item.items() if isinstance(item, dict) else ():
                yield f"{place}.{key}"
                if (
                    key in ("commands", "values", "markers", "traffic", "faults", "keyframes", "finds")
                    and "log" not in place
                ):
                    yield from keys(f"{place}.{key}", inner)

    record("a.rkr", Restorable, marks={"m": 1}), record("b.rkr", Changed), record("maze.rkr", Maze, 10)
    for words in (
        "info a.rkr",
        "verify a.rkr b.rkr --sim games:Restorable",
        "diff a.rkr b.rkr",
        "selftest --sim zoo:Unseeded --duration 4s",
        "doctor",
        "camera list",
        "camera check orbit",
        "sightings maze.rkr --sim games:Maze --player 0 -o seen.rkr",
        "host -o c.rkr --sim games:Counter --bots 2 --duration 0.1 --port 0",
        f"fuzz --sim {game_with(FRAIL)} --runs 3 --duration 2s --jobs 1 -o finds",
        f"shrink {GOLDEN / 'find.rkr'} --sim {game_with(FRAIL)} -o small.rkr",
    ):
        name = " ".join(words.split()[: 1 + words.startswith("camera")])
        yield from keys(f"json {name}", json.loads(cli(*words.split(), "--json").stdout))
    other = join_command([sys.executable, "-m", "replaykit", "serve", "--sim", f"{games.__file__}:Restorable"])
    speed = cli("diff", "a.rkr", "--speed", "--rounds", 3, "--sim", "games:Restorable", "--against", other, "--json")
    yield from keys("json diff --speed", json.loads(speed.stdout))
    for replay in ("a.rkr", *(GOLDEN / f"{name}.rkr" for name in ("baked", "opening", "large-options"))):
        for line in map(json.loads, cli("dump", replay, "--states").stdout.splitlines()):
            yield from keys(f"json dump {line['type']}", line)
    cli("camera", "export", "orbit", "--replay", "maze.rkr", "--sim", "games:Maze", "-o", "camera.json")
    yield from keys("json camera export", json.loads(Path("camera.json").read_text()))


def test_the_public_surface_only_grows_and_only_on_purpose(cli):
    present = {*python_names(), *flags(), *script_keys(), *json_keys(cli)}
    released = set(RELEASED.read_text(encoding="utf-8").splitlines())
    assert sorted(released - present) == [], "users' programs rely on these"
    added = sorted(present - released)
    if os.environ.get("REPLAYKIT_BLESS_SURFACE"):
        UNRELEASED.write_text("".join(f"{line}\n" for line in added), encoding="utf-8")
    listed = UNRELEASED.read_text(encoding="utf-8").splitlines()
    assert added == listed, "if this change to the public names is meant, run with REPLAYKIT_BLESS_SURFACE=1"
