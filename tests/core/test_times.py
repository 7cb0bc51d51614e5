from fractions import Fraction

import pytest

from replaykit.core.errors import UsageError
from replaykit.core.options import parse_fps, parse_size
from replaykit.core.times import format_time, parse_time

NAMES = {"end": Fraction(100), "Wave 2": Fraction(30), "re-match": Fraction(50)}


@pytest.mark.parametrize(
    ("seconds", "spellings"),
    [
        (90, [90, 90.0, "90", "90s", "90 S", "1:30", "01:30", "0:01:30", "1m30s", "1.5 min", "tick 900", "900 ticks"]),
        (Fraction(1, 4), [0.25, ".25", "250ms", "0:00.25"]),
        (3723, ["1:02:03", "62:03", "1h 2m 3s"]),
        (92, ["end - 8s", "END-8", "end \u2212 80 ticks", "wave 2 + 1:02", "re-match+42"]),
    ],
)
def test_every_spelling_gives_the_same_time(seconds, spellings):
    assert [parse_time(text, Fraction(10), NAMES) for text in spellings] == [seconds] * len(spellings)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,5s", "comma"),
        ("1:75", "more than 59"),
        ("5 parsecs", "unknown unit 'parsecs'"),
        ("-3", "negative"),
        ("wave2", "did you mean 'Wave 2'"),
        (float("nan"), "not a time"),
        ("", "not a time"),
        ("1m30", "not a time"),
    ],
)
def test_a_wrong_time_names_its_cause(text, cause):
    with pytest.raises(UsageError, match=cause):
        parse_time(text, Fraction(10), NAMES)


@pytest.mark.parametrize("text", ["0:00", "0:10", "0:30.5", "1:00", "1:02:03.004"])
def test_a_time_is_written_as_it_is_read(text):
    assert format_time(parse_time(text, Fraction(10), {})) == text


def test_sizes_and_rates_as_people_type_them():
    assert {parse_size(each) for each in ("1920x1080", "1920 \u00d7 1080", "1920X1080", "1080P", (1920, 1080))} == {
        (1920, 1080)
    }
    assert {parse_fps(each) for each in ("30000/1001", "29.97", 29.97, Fraction(30000, 1001))} == {
        Fraction(30000, 1001)
    }
    assert parse_fps("60 fps") == 60


@pytest.mark.parametrize(
    ("parse", "text"), [(parse_size, "0x0"), (parse_size, "big"), (parse_fps, "0"), (parse_fps, "1/0")]
)
def test_impossible_sizes_and_rates_are_refused(parse, text):
    with pytest.raises(UsageError):
        parse(text)
