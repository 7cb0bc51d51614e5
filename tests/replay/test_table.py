import csv
import json
from pathlib import Path

import pytest

import replaykit as rk
from explained import Explained
from games import Counter

TEXTS = ["=1+1", "+a", "-b", "@c", " =d", "\te", 'plain, "quoted"\nε']


@pytest.fixture
def odd():
    with rk.Recorder("a.rkr", Counter) as recorder:
        for tick, text in enumerate(TEXTS):
            recorder.log("tick", -tick)
            recorder.log("=said", text)
            recorder.log("total", float("nan") if tick else 0.1)
            recorder.step()
        recorder.log("late", 2**60)
    return ["table", "a.rkr", "--sim", "games:Counter", "--field", "total", "--field", "cells", "-o"]


def test_a_row_for_each_tick_has_its_time_and_readouts(cli, replay_of):
    assert cli("table", replay_of(Explained), "--sim", "explained:Explained", "-o", "a.CSV").exit_code == 0
    lines = Path("a.CSV").read_text(encoding="utf-8").splitlines()
    assert (len(lines), lines[0], lines[4]) == (102, "tick,seconds,Red,ε,mood", "3,0.3,3,3e-06,calm")


def test_csv_has_every_column_and_no_text_that_a_spreadsheet_would_run(cli, odd):
    assert cli(*odd, "a.csv").exit_code == 0
    with Path("a.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["'=said"] for row in rows[:7]] == [f"'{text}" for text in TEXTS[:6]] + TEXTS[6:]
    assert [rows[3][name] for name in ("tick", "readout:tick", "total", "readout:total", "cells[3]")] == [
        "3",
        "-3",
        "0",
        "nan",
        "3",
    ]
    assert [row["late"] for row in rows[-2:]] == ["", str(2**60)]


def test_json_lines_keep_texts_and_arrays_as_they_are(cli, odd):
    assert cli(*odd, "a.jsonl").exit_code == 0
    row = json.loads(Path("a.jsonl").read_text(encoding="utf-8").splitlines()[1])
    assert (row["=said"], row["readout:total"], row["cells"]) == ("+a", None, [0, 1, 0, 0, 0, 0, 0, 0])


@pytest.mark.parametrize(
    ("more", "message"), [(["a.txt"], "choose from .csv"), (["a.csv", "--field", "cell"], "did you mean 'cells'")]
)
def test_a_table_that_cannot_be_written_leaves_no_file(cli, odd, more, message):
    result = cli(*odd, *more)
    assert (result.exit_code, message in result.stderr, Path(more[0]).exists()) == (2, True, False)
