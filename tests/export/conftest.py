import json
import subprocess
from pathlib import Path

import pytest

from exported import SIM, Export
from systems import lacks_program

_WARNING = 1


@pytest.fixture(scope="session")
def validate():
    """Return a function that lists the errors and the warnings of Khronos's validator. `npm install` provides it."""
    if lacks_program("node"):
        pytest.skip("node is not installed")
    command = ["node", Path(__file__).with_name("validate.mjs")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:

        def problems(path):
            print(path.absolute(), file=node.stdin, flush=True)
            return [each for each in json.loads(node.stdout.readline()) if each["severity"] <= _WARNING]

        yield problems


@pytest.fixture
def attempt(cli):
    """Run `export` with some shots, or with None for the director's."""

    def run(replay, shots, *flags, sim=SIM):
        Path("shots.yaml").write_text(json.dumps({"shots": shots}))
        flags = [*(["--camera", "shots.yaml"] if shots else []), *(["--sim", sim] if sim else []), *flags]
        return cli("export", replay, "-o", "out.glb", "--fps", 10, *flags)

    return run


@pytest.fixture
def export(attempt, validate):
    """Every export that a test makes goes through the validator."""

    def run(*given, **named):
        result = attempt(*given, **named)
        assert result.exit_code == 0, result.output
        assert validate(Path("out.glb")) == []
        return Export(Path("out.glb").absolute(), result.output)

    return run
