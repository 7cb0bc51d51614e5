"""What a client and a worker must agree on, though they run different systems."""

import pickle
import sys
from pathlib import Path, PureWindowsPath

from replaykit.workers.code import facts_of, loose_files
from replaykit.workers.pool import Shipment


def test_a_path_of_another_system_arrives_as_one_of_this():
    from replaykit.workers.sealed import Sealed

    foreign = PureWindowsPath(r"C:\films\before.rkr")
    sealed = pickle.loads(pickle.dumps(Sealed.of(({foreign: 1}, [foreign]))))
    numbers, (path,) = sealed.value
    assert (isinstance(path, Path), path.name, numbers[path]) == (True, "before.rkr", 1)


def test_line_endings_are_no_part_of_a_games_code():
    facts = []
    for name, source in {
        "lf": b"class Game:\n x = 1\n",
        "crlf": b"class Game:\r\n x = 1\r\n",
        "other": b"class Game:\n x = 2\n",
    }.items():
        Path(f"game_{name}.py").write_bytes(source)
        facts.append(facts_of([], Shipment(f"game_{name}.py:Game")))
    assert facts[0] == facts[1] != facts[2]


def test_a_class_is_not_taken_for_a_file_whose_name_differs_only_in_case(monkeypatch, request):
    Path("troops").mkdir()
    Path("troops/__init__.py").write_text("from .army import Army")
    Path("troops/army.py").write_text("class Army: pass")
    Path("war.py").write_text("from troops import Army")
    request.addfinalizer(lambda: [sys.modules.pop(name, None) for name in ("troops", "troops.army")])
    is_file = Path.is_file
    monkeypatch.setattr(Path, "is_file", lambda path: is_file(path.with_name(path.name.lower())))
    assert [path.name for path in loose_files("war.py:Army")] == ["war.py", "__init__.py", "army.py"]
