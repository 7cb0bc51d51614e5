"""Scripts as people type them."""

import json
import re
from fractions import Fraction
from pathlib import Path

import jsonschema
import pytest
from PIL import Image
from ruamel.yaml import YAML

import media
import replaykit as rk
from games import Restorable, Swatches, Walkers, record
from replaykit.camera.loading import read_script, ready_made
from replaykit.film.inputs import open_film

ROOT = Path(__file__).parents[2]
EXAMPLES = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/cameras.md").read_text(encoding="utf-8"), re.DOTALL)
CLEAN = """\
video: {size: 1920x1080, quality: high}
shots:
  - from: 0:02
    duration: 1:30
    speed: 0.05
    transition: {dissolve: 0.5s}
    orbit: {around: action, radius: 120, ease: in_out}
    title: {text: Café, color: red}
"""


def script(text, encoding="utf-8"):
    Path("a.yaml").write_bytes(text.encode(encoding))
    return "a.yaml"


def timeline(replay, text):
    with open_film(replay, sim=Walkers, camera=script(text)) as film:
        return film.edit.timeline


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN, "utf-16"),
        (CLEAN.replace("\n", "\r\n"), "utf-8"),
        (CLEAN.upper().replace("CAFÉ", "Café"), "utf-8"),
        *((CLEAN.replace("1:30", time), "utf-8") for time in ("90", "90s", "90 s", "'90'", "1.5min")),
        (CLEAN.replace("1920x1080", "1920\u00d71080").replace("120", '"120"').replace("in_out", "in-out"), "utf-8"),
        (CLEAN.replace("red", "'#f00'").replace("120", "120 m").replace("0.05", "1/20"), "utf-8"),
        ("anchors: [&wide {around: action, radius: 5}]\n" + CLEAN.replace("around: action", "<<: *wide"), "utf-8"),
    ],
)
def test_a_script_as_it_is_really_saved_reads_as_the_clean_one(text, encoding):
    clean, typed = (read_script(script(*each)).whole() for each in ((CLEAN,), (text, encoding)))
    assert (typed.video, typed.shots) == (clean.video, clean.shots)


@pytest.mark.parametrize(
    ("shot", "message"),
    [
        ("orbit: {radious: 3}", r"a.yaml:3: shots\[0\].orbit.radious: unknown key; did you mean 'radius'"),
        ("title: {text: a, colour: red}", "did you mean 'color'"),
        ("orbit: {radius:3}", "put a space after the colon"),
        ("\torbit: all", "a.yaml:3: there is a tab"),
        ("from:\u00a01\n    to: 2", "no-break space"),
        ("Duration: 2s", "a.yaml:3: .*duplicates the key on line 2"),
        ("card:\n      color: #ff0000", "a.yaml:4: .*a # starts a comment"),
        ("speed: 0,5", "has a comma"),
        ("orbit: {radius: 1,5}", "write decimals with a point"),
        ("fixed: {position: [1,5, 2, 3]}", "write decimals with a point"),
        ("speed: .nan", "not a finite number"),
        ("speed: true", "not a number"),
        ("orbit: {radius: 30ft}", "unknown unit 'ft'"),
        ("fade_in: 3 fortnights", "unknown unit 'fortnights'"),
        ("from: frist blood", "did you mean 'First blood'"),
        ("from: 0:11", "starts at 0:11, and the replay runs from 0:00 to 0:10"),
        ("to: 5\n    speed: 2", "give two of the three"),
        (
            "path:\n      - {at: 1, position: [0, 0, 0]}\n      - {at: 0, position: [0, 0, 0]}",
            r"a.yaml:5: .*\[1\].at: .*out of order",
        ),
        ("orbit: all\n    overview: all", "either orbit or overview"),
        ("follow: {team: Green}", "no team 'Green'"),
        ("transition: {dissolve: 5s}", "longer than its shot"),
        ("transition: wipe", "no transition 'wipe'"),
        ("pan: {zoom: 2}", "pan is for games that draw their own picture"),
        ("card: {image: a.yaml}", "cannot read the image"),
        ("title: {text: a, font: a.yaml}", "is not a font"),
        ("title: Act one: the field", "put text that holds a colon in quotes"),
        ("title: a\naudio: {music: theme.mp3}", "a.yaml:4: audio.music: there is no file theme.mp3"),
    ],
)
def test_an_error_gives_file_line_key_and_cause(shot, message, replay_of):
    with pytest.raises(rk.ReplaykitError, match=message):
        timeline(replay_of(Walkers), f"shots:\n  - duration: 1s\n    {shot}\n")


def test_all_errors_come_at_once(replay_of):
    with pytest.raises(rk.ReplaykitError) as caught:
        timeline(
            replay_of(Walkers), "video: {fps: 0}\nshots:\n- {sped: 1}\n- {from: never}\n- {duration: 1, fade_in: 2}\n"
        )
    assert re.findall(r"a.yaml:(\d)", str(caught.value)) == ["1", "3", "4", "5"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#" * 4_000_001, "at most 4 MB"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 20)),
            "past 1,000,000 nodes",
        ),
        (
            "a0: &a0 {x: 1}\n" + "".join(f"a{n}: &a{n} {{<<: [{f'*a{n - 1},' * 9}]}}\n" for n in range(1, 12)),
            "past 1,000,000",
        ),
        ("shots: &a [*a]", "past 1,000,000"),
        ("[" * 5000, "nests more than"),
        ("", "empty"),
        ("\0\1", "not YAML text"),
    ],
    ids=["long", "aliases", "merges", "cycle", "deep", "empty", "binary"],
)
def test_what_is_no_script_is_refused(text, message):
    with pytest.raises(rk.ReplaykitError, match=message):
        read_script(script(text))


@pytest.mark.parametrize(
    ("shot", "duration", "start", "end"),
    [
        ("{from: 1, to: 3, speed: 0.25}", 8, 1, 3),
        ("{from: 1, to: 9, duration: 2}", 2, 1, 9),
        ("{from: first blood, duration: 2, speed: -1.5}", 2, 4, 1),
        ("{from: end - 8s}", 8, 2, 10),
        ("{from: tick 45, speed: -1}", 4.5, 4.5, 0),
        ("{from: 25%, duration: 2, speed: 0}", 2, 2.5, 2.5),
        ("{duration: 3, speed: [{at: 0s, speed: 1}, {at: 1s, speed: 0.25}]}", 3, 0, 1.125),
        ("{to: 1, speed: [{at: 0s, speed: 0}, {at: 4s, speed: 2}]}", 2, 0, 1),
        ("{from: 5, duration: 2, speed: [{at: 0s, speed: 1}, {at: 2s, speed: -1}]}", 2, 5, 5),
    ],
)
def test_any_two_of_to_duration_and_speed_fix_the_third(shot, duration, start, end, replay_of):
    laid = timeline(replay_of(Walkers), f"shots: [{shot}, {{duration: 1, speed: 0}}]")
    first, second = laid.takes
    assert (first.duration, first.clock.at(0), second.clock.at(0)) == (duration, start, end)


def test_a_shot_that_runs_past_the_end_holds_the_last_tick_with_a_warning(replay_of):
    with pytest.warns(rk.ReplaykitWarning, match="runs 2s past the replay's end"):
        laid = timeline(replay_of(Walkers), "shots: [{from: 9, duration: 3}]")
    assert laid.replay_time(laid.takes[0], Fraction(3)) == 10


class Pong(Restorable):
    def scene(self):
        return [rk.Actors("sphere", [0], [(self.tick % 20 / 10, self.tick % 7 / 7, 0)], scales=0.1)]


@pytest.mark.parametrize("name", ready_made())
@pytest.mark.filterwarnings("ignore:.*past the replay's")
def test_a_ready_made_script_suits_any_replay(name, replay_of):
    for game, ticks in ((Walkers, 100), (Pong, 5), (Swatches, 20)):
        rk.still(replay_of(game, ticks), "a.png", sim=game, camera=name, at="50%", size="64x36", quality="draft")
        assert len(Image.open("a.png").getcolors(9999)) > 3


@pytest.mark.parametrize(
    "path", [*ready_made().values(), ROOT / "sample_replays/highlands-trailer.yaml"], ids=lambda path: path.stem
)
def test_a_shipped_script_has_no_warnings_on_a_sample(path, cli):
    replay = ROOT / "sample_replays/highlands.rkr"
    if "trailer" not in path.name:  # the march and the first clash
        assert cli("trim", replay, "--end", 36, "-o", "start.rkr").exit_code == 0
        replay = "start.rkr"
    result = cli("camera", "check", path, "--replay", replay, "--strict", "--json")
    assert result.exit_code == 0, result.stderr
    assert "trailer" not in path.name or json.loads(result.stdout)["seconds"] == 45


@pytest.mark.parametrize("text", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_references_examples_run(text, cli):
    Image.new("RGB", (8, 8), "red").save("logo.png")
    media.ffmpeg("-f", "lavfi", "-i", "sine=d=1", "theme.mp3")
    flat = " pan:" in text
    replay = record("a.rkr", Swatches) if flat else ROOT / "sample_replays/highlands.rkr"
    result = cli(
        "storyboard",
        replay,
        "--camera",
        script(text),
        "--quality",
        "draft",
        "-o",
        "a.png",
        *["--sim", "games:Swatches"] * flat,
    )
    assert (result.exit_code, result.stderr) == (0, "")


def test_the_schema_accepts_every_example_and_catches_a_misspelling(cli):
    validator = jsonschema.Draft202012Validator(json.loads(cli("camera", "schema").stdout))
    validator.check_schema(validator.schema)
    assert len(EXAMPLES) >= 5
    for text in [*EXAMPLES, *(path.read_text() for path in ready_made().values())]:
        validator.validate(YAML(typ="safe").load(text))
    assert not validator.is_valid({"shots": [{"orbit": {"radious": 3}}]})
