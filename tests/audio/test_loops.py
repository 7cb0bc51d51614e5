import numpy as np
import pytest

import media
import replaykit as rk
from games import Restorable, record
from pictures import looking

RATE = 48_000
TONE = 0.1 * np.sin(np.arange(4800) * 2 * np.pi * 1000 / RATE)
BESIDE = looking((0, 1, 6), (0, 0, 0))


def sound_of(loops, place=lambda tick: (0, 0, 0), shots=(BESIDE,), ticks=40, **options):
    """Film a box whose loops and place are functions of the tick."""
    members = {
        "stage": lambda _: rk.Stage(cues={"hum": rk.CueStyle(sound=TONE)}),
        "scene": lambda self: [rk.Actors("box", [7], [place(self.tick)]), *loops(self.tick)],
    }
    replay = record("a.rkr", Restorable, ticks, overwrite=True)
    rk.render(replay, "a.wav", sim=type("Game", (Restorable,), members), camera={"shots": list(shots)}, **options)
    return media.samples("a.wav")


def humming(**columns):
    return lambda tick: [rk.Loops("hum", [7], **columns)]


def pitch(sound, start):
    return 2 * np.abs(np.fft.rfft(sound[int(start * RATE) :][: RATE // 2].sum(axis=1))).argmax()


def level(sound, start):
    return np.sqrt(np.square(sound[int(start * RATE) :][: RATE // 4]).mean(axis=0))


def test_a_loop_has_its_pitch_and_its_volume_and_no_click():
    sound = sound_of(
        lambda tick: [rk.Loops("hum", 7, pitches=1 + tick // 10 % 2 / 2, volumes=1 if tick < 20 else 0.5)] * (tick < 30)
    )
    assert [pitch(sound, time) for time in (0.3, 1.3, 2.3)] == [1000, 1500, 1000]
    assert (
        level(sound, 2.6) == pytest.approx(level(sound, 0.6) / 2, rel=0.1)
        and level(sound, 3.7).max() < 0.03 * level(sound, 0.6).max()
    )
    assert np.abs(np.diff(sound, axis=0)).max() < 0.21 * np.abs(sound).max()


def test_a_passing_actor_has_the_doppler_shift_and_crosses_from_left_to_right():
    sound = sound_of(humming(), lambda tick: (4 * (tick - 20), 0, 0))
    assert [pitch(sound, 0.3), pitch(sound, 3.2)] == pytest.approx([1000 * 343 / 303, 1000 * 343 / 383], abs=5)
    assert level(sound, 1.4).argmax() == 0 and level(sound, 2.4).argmax() == 1


def test_a_camera_that_rides_along_hears_no_shift():
    assert (
        pitch(
            sound_of(
                humming(),
                lambda tick: (4 * tick, 0, 0),
                [{"follow": {"target": {"unit": 7}, "distance": 6}}],
                200,
                start=9,
                end=11,
            ),
            1,
        )
        == 1000
    )


def test_slow_motion_keeps_the_pitch_unless_it_is_stretched_and_a_freeze_is_silent():
    shots = [
        BESIDE | {"duration": 2} | each for each in ({"speed": 0.5}, {"speed": 0.5, "sound": "stretched"}, {"speed": 0})
    ]
    sound = sound_of(humming(), shots=shots)
    assert [pitch(sound, 1), pitch(sound, 3)] == [1000, 500] and level(sound, 5.7).max() < 1e-4


def test_a_part_of_a_film_sounds_as_in_the_whole():
    def revving(tick):
        return [rk.Loops("hum", [7], pitches=1.3 + np.sin(tick / 7))]

    arguments = (
        revving,
        lambda tick: (9 * np.sin(tick / 9), 0, 0),
        [{"orbit": {"around": [0, 0, 0], "radius": 12}}],
        480,
    )
    whole, part = sound_of(*arguments), sound_of(*arguments, start=45.5, end=47)
    assert np.abs(part[300:-300] - whole[int(45.5 * RATE) :][: len(part)][300:-300]).max() < 1e-4 < 0.01 < part.max()


@pytest.mark.parametrize(
    ("loops", "message"),
    [
        (rk.Loops("hun", [7]), "no sound 'hun' in Stage.cues; did you mean 'hum'"),
        (rk.Loops("hum", [8]), "the id 8, and no actor has that"),
    ],
)
def test_a_wrong_loop_is_named(loops, message):
    with pytest.raises(rk.ReplaykitError, match=message):
        sound_of(lambda _: [loops])
