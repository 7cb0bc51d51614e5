import numpy as np
import pytest

from replaykit.audio.beats import beat_times

RATE = 48_000


def struck(times, seconds, sound):
    samples = np.zeros(seconds * RATE + len(sound), np.float32)
    for time in times:
        samples[round(time * RATE) :][: len(sound)] += sound
    return samples[: seconds * RATE]


def tone(hertz, seconds, decay):
    times = np.arange(int(seconds * RATE)) / RATE
    return np.sin(2 * np.pi * hertz * times) * np.exp(-decay * times)


def misses(found, wanted):
    return np.abs(found[:, None] - wanted).min(axis=1)


@pytest.mark.parametrize(("tempo", "first", "volume"), [(30, 1, 1), (60, 0, 0.001), (97.3, 0.21, 0.5), (174, 3, 1)])
def test_the_clicks_of_a_click_track_are_found(tempo, first, volume):
    clicks = np.arange(first, 19.9, 60 / tempo)
    found = beat_times(volume * struck(clicks, 20, tone(1000, 0.03, 150)))
    assert misses(found, clicks).max() < 0.008 and len(found) >= len(clicks) // 2


def test_beats_are_found_under_chords_and_off_beats_and_as_the_tempo_drifts():
    dice, beats = np.random.default_rng(0), 0.3 + np.cumsum(np.linspace(0.52, 0.46, 38))
    hiss = dice.normal(0, 0.06, 2400) * np.exp(-np.arange(2400) / 500)
    music = struck(beats, 20, tone(60, 0.2, 20) + 0.5 * tone(900, 0.2, 80)) + struck(beats + 0.25, 20, hiss)
    music += 0.1 * sum(tone(hertz, 20, 0) for hertz in (220, 277, 330)) + dice.normal(0, 0.005, len(music))
    found = beat_times(music)
    assert np.sort(misses(found, beats))[-2] < 0.015 and len(found) >= 36


@pytest.mark.parametrize("samples", [np.zeros(5 * RATE), tone(440, 5, 0), np.zeros(0), np.ones(100)], ids=len)
def test_sound_with_no_attack_has_no_beat(samples):
    assert len(beat_times(samples)) == 0
