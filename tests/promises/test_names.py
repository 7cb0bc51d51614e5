"""One name means one thing."""

import ast
from collections import defaultdict
from pathlib import Path

import replaykit


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for path in Path(replaykit.__file__).parent.rglob("*.py"):
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(path.name)
    assert len(homes) > 100
    for name in ("RecordReplay", "Remade"):  # each means the same for Gymnasium and for PettingZoo
        assert len(homes.pop(name)) == 2
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
