from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import media
import replaykit as rk
from games import Restorable, record
from pictures import looking
from replaykit.audio import master, mixer
from replaykit.audio.placing import VOICE
from replaykit.audio.synth import RECIPES, built_in
from replaykit.encode.sound_files import decode_sound
from replaykit.scene.cues import BUILT_IN_CUES

HIGHLANDS = Path(__file__).parents[2] / "sample_replays/highlands.rkr"
FRONT = looking((0, 2, 20), (0, 0, 0))


def heard(cues, shots=(FRONT,), seconds=4, **options):
    scene = lambda _: [rk.Actors("figure", [0], [(0, 0, 0)], scales=1.8)]  # noqa: E731
    game = type("Game", (Restorable,), {"scene": scene, "cues": lambda self: cues(self.tick)})
    record("a.rkr", game, 10 * seconds, overwrite=True)
    rk.render("a.rkr", "a.wav", sim=game, camera={"shots": list(shots)}, **options)
    return media.samples("a.wav")


def once(kind, place):
    return lambda tick: [rk.Cues(kind, [place])] if tick == 5 else []


def level(sound):
    return np.sqrt(np.mean(np.square(sound)))


def brightness(sound):
    power = np.abs(np.fft.rfft(sound[:, 0])) ** 2
    return power[np.fft.rfftfreq(len(sound), 1 / 48_000) > 2000].sum() / power.sum()


@pytest.mark.parametrize("kind", RECIPES)
def test_each_sound_varies_and_starts_and_ends_on_zero(kind):
    first, second = built_in(kind, 0), built_in(kind, 1)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.8
    assert first[0] == pytest.approx(0, abs=0.01) and first[-1] == 0


def test_a_cue_is_heard_from_its_side_and_fainter_and_duller_from_afar():
    left, right, far = (heard(once("shot", place)) for place in ((-8, 0, 0), (8, 0, 0), (0, 0, -150)))
    assert level(left[:, 0]) > 1.7 * level(left[:, 1])
    assert level(right[:, 1]) > 1.7 * level(right[:, 0])
    assert 0 < level(far) < 0.2 * level(left)
    assert brightness(far) < 0.3 * brightness(left)


def test_what_is_on_screen_is_heard_however_far_off_the_camera_is():
    near, far = (heard(once("explosion", (0, 0, 0)), [looking((0, out, out), (0, 0, 0))]) for out in (20, 2000))
    assert level(far) > 0.3 * level(near)


def test_a_thousand_shots_a_second_are_a_battle_and_not_a_buzz():
    def volley(tick):
        dice = np.random.default_rng(tick)
        return [rk.Cues("shot", dice.normal(0, 15, (100, 3)), offsets=dice.random(100))]

    sound = heard(volley, seconds=8)[48_000:]
    envelope = np.abs(sound[:, 0]).reshape(-1, 96).mean(axis=1)
    rhythm = np.abs(np.fft.rfft(envelope - envelope.mean())) / envelope.sum()
    assert rhythm[14:].max() < 0.06
    assert np.abs(sound).max() < 0.89


def test_voices_are_bounded_and_the_rest_become_a_muffled_bed():
    played = []
    shot = mixer.load_instruments(BUILT_IN_CUES)["shot"]
    silent = shot._replace(sound=lambda variation: played.append(variation) or np.zeros(1, np.float32))
    voices = np.zeros(20_000, VOICE)
    voices["time"], voices["gain"], voices["pitch"] = np.linspace(0, 0.999, len(voices)), 0.1, 1
    block = next(mixer.mix(lambda _: {"shot": voices}, {"shot": silent}, 0))
    assert len(played) <= 50
    assert level(block) > 0.01 and brightness(block.T) < 0.02


def test_nothing_clicks_at_a_cut_a_block_edge_or_the_films_ends():
    hum = rk.Stage(
        cues={"hum": rk.CueStyle(sound=np.sin(np.arange(144_000) * 2 * np.pi * 50 / 48_000) * np.hanning(144_000))}
    )
    game = type(
        "Game",
        (Restorable,),
        {
            "scene": lambda _: [rk.Actors("box", [0], [(0, 0, 0)])],
            "stage": lambda _: hum,
            "cues": lambda self: [rk.Cues("hum", [(0, 0, 0)], strengths=9)] if self.tick % 10 == 3 else [],
        },
    )
    shots = [
        FRONT | {"duration": 2.31},
        FRONT | {"from": 0, "duration": 1.5, "volume": 0.2},
        {"duration": 1, "card": "red"},
        FRONT,
    ]
    rk.render(record("a.rkr", game, 60), "a.wav", sim=game, camera={"shots": shots}, start=1.505, end=7.505)
    sound = media.samples("a.wav")
    assert np.abs(sound).max() > 0.1
    assert np.abs(np.diff(sound, axis=0, prepend=0, append=0)).max() < 0.05 * np.abs(sound).max()


def test_a_part_of_a_film_sounds_as_it_does_in_the_whole():
    def cues(tick):
        return [rk.Cues("explosion", [(tick % 7, 0, 0)], strengths=3)] if tick % 6 == 0 else []

    whole, part = heard(cues, seconds=16), heard(cues, seconds=16, start=12.5, end=14)
    assert np.abs(part - whole[600_000:672_000])[200:-200].max() < 1e-3


@pytest.mark.parametrize(("camera", "name"), [("orbit", "a.wav"), ("overview", "a.mp4")])
def test_a_battle_is_at_about_minus_16_lufs_with_peaks_under_minus_1_db(camera, name):
    rk.render(HIGHLANDS, name, camera=camera, start=15, end=35, size="32x18", fps=1, quality="draft")
    lufs, peak = media.loudness(name)
    assert -17.5 < lufs < -14.5
    assert peak < -1


def test_a_quiet_scene_stays_quiet_but_has_ambience():
    rk.render(HIGHLANDS, "a.wav", camera="overview", end=2.5)
    assert -55 < media.loudness("a.wav")[0] < -28


def test_the_limiter_holds_peaks_between_samples():
    # At a quarter of the sample rate and this phase, samples reach only 0.71 of the wave's height.
    block = np.tile(np.sin(np.arange(mixer.BLOCK) * np.pi / 2 + np.pi / 4), (2, 1)) * 1.05
    limited = list(master.limited([block] * 3))[1]
    assert np.abs(limited).max() * np.sqrt(2) == pytest.approx(10 ** (master.CEILING_DB / 20), rel=0.03)


@pytest.mark.parametrize("ending", ["ogg", "opus", "mp3", "m4a", "flac"])
@pytest.mark.parametrize("seconds", [0.2, 0.5, 1.5])
def test_a_sound_file_is_decoded_to_its_exact_length_so_that_it_loops_without_a_click(seconds, ending):
    media.ffmpeg("-f", "lavfi", "-i", f"sine=440:r=44100:d={seconds}", f"tone.{ending}")
    for skip in (0, Fraction(1, 10)):
        decode_sound(Path(f"tone.{ending}"), Path("raw"), 1, skip, Fraction(9))
        tone = np.sin(np.arange(round((seconds - skip) * 48_000)) * 2 * np.pi * 440 / 48_000) / 8
        assert np.fromfile("raw", "<f4") == pytest.approx(tone, abs=0.05)
