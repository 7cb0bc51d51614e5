"""Stems, lists of music, and a film as shots with a timeline."""

import json
import shutil
import wave
from pathlib import Path

import numpy as np
import opentimelineio as otio
import pytest
from PIL import Image

import media
import replaykit as rk
from games import Forgetful, Hill, Swatches
from pictures import looking

RATE = 48_000
SCRIPT = {
    "video": {"size": "96x54", "fps": 5, "quality": "draft"},
    "shots": [
        {
            "from": 0.8,
            "duration": 1,
            "name": "Act 1: <go>/100%",
            "orbit": {"around": "all", "ease": "in"},
            "title": "A",
        },
        {"from": 4.5, "duration": 1.3, "speed": -1, "transition": {"dissolve": 0.5}, "follow": {"unit": 0}},
        {"from": 3.5, "duration": 0.8, "transition": {"glide": 0.4}, "overview": {"team": 1}},
        {"from": 9.4, "transition": {"fade": 0.6}, "orbit": "all"},
    ],
}


def tone(name, hertz, seconds):
    media.ffmpeg("-f", "lavfi", "-i", f"sine={hertz}:d={seconds}", "-af", "volume=8", name)
    return name


def pcm(path):
    with wave.open(str(path)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2").reshape(-1, 2).astype(int)


def pitch(sound):
    return np.abs(np.fft.rfft(sound[:, 0])).argmax() * RATE / len(sound)


def test_stems_sum_to_the_mix_even_where_it_is_turned_down(replay_of):
    music = [
        {"file": tone("theme.wav", 220, 1), "loop": True},
        {"file": tone("voice.wav", 880, 1), "at": 2, "volume": 3},
    ]
    camera = {"audio": {"music": music}, "shots": [looking((20, 5, 30), (20, 0, 20), duration=4)]}
    rk.render(replay_of(Hill), "alone.wav", sim=Hill, camera=camera)
    rk.render(replay_of(Hill), "a.wav", sim=Hill, camera=camera, stems=True)
    effects, ambience, music = stems = [pcm(f"a-{name}.wav") for name in ("effects", "ambience", "music")]
    assert np.array_equal(pcm("a.wav"), pcm("alone.wav"))
    assert np.abs(sum(stems) - pcm("a.wav")).max() <= 2
    assert (effects[: RATE // 2].any(), effects[RATE:].any(), ambience[: RATE // 2].any()) == (False, True, True)
    assert [pitch(music[second * RATE :][:RATE]) for second in range(4)] == [220, 220, 880, 220]
    assert media.loudness("a.wav")[1] < -1


@pytest.mark.parametrize(("music", "message"), [("[a.wav, b.wav]", "music[1]: there is no file"), ("", "")])
def test_a_fault_in_a_list_of_music_names_its_place(cli, music, message):
    tone("a.wav", 220, 0.1)
    Path("a.yaml").write_text(f"audio:\n  music: {music}\nshots: [{{duration: 1s}}]")
    result = cli("camera", "check", "a.yaml")
    assert (result.exit_code, message in result.stderr) == (2 if message else 0, True), result.stderr


def frames_of(clip, folder):
    used, reference = clip.source_range, clip.media_reference
    if isinstance(reference, otio.schema.ImageSequenceReference):
        names = map(reference.target_url_for_image_number, range(reference.number_of_images_in_sequence()))
        held = np.array([Image.open(folder / name) for name in names])
    else:
        held = media.frames(folder / reference.target_url)
    assert len(held) == reference.available_range.duration.to_frames()
    return held[used.start_time.to_frames() : used.end_time_exclusive().to_frames()]


def sound_of(clip, folder):
    ends = (
        round(time.to_seconds() * RATE)
        for time in (clip.source_range.start_time, clip.source_range.end_time_exclusive())
    )
    return media.samples(folder / clip.media_reference.target_url)[slice(*ends)]


def cut(track, read, folder=Path()):
    return np.concatenate([read(clip, folder) for clip in track])


@pytest.mark.parametrize(("game", "jobs"), [(Hill, 2), (Forgetful, 1)])
def test_the_shots_cut_as_the_timeline_says_are_the_film(replay_of, game, jobs):
    Path("out").mkdir()
    rk.render(replay_of(game), "whole.mkv", sim=game, camera=SCRIPT, chunk=0)
    rk.render(replay_of(game), "out/my film.mkv", sim=game, camera=SCRIPT, shots=True, handles=3, jobs=jobs, chunk=1)
    folder = Path(shutil.move("out", "moved"))
    timeline = otio.adapters.read_from_file(str(folder / "my film.otio"))
    picture, sound = timeline.tracks
    assert np.array_equal(cut(picture, frames_of, folder), media.frames("whole.mkv"))
    assert np.array_equal(cut(sound, sound_of, folder), media.samples("whole.mkv"))
    assert np.array_equal(media.frames(folder / "my film.mkv"), media.frames("whole.mkv"))
    assert [clip.name for clip in picture] == [
        "Act 1: <go>/100%",
        "dissolve to Shot 2",
        "Shot 2",
        "Shot 3",
        "fade to Shot 4",
    ]
    assert sorted(path.name for path in folder.glob("my film-shots/*")) == [
        *("01_Act-1-go-100.mkv", "02-dissolve-in.mkv", "02.mkv", "03.mkv", "04-fade-in.mkv", "04.mkv")
    ]
    markers = [(each.name, each.marked_range.start_time.to_frames()) for each in timeline.tracks.markers]
    assert markers == [("First blood", 8), ("First blood", 14)]


def test_handles_carry_the_match_and_the_camera_on(replay_of):
    def orbit(start, seconds):
        rig = {"around": {"unit": 0}, "radius": 9, "height": 4, "start": 20 * start, "degrees": 20 * seconds}
        return {"from": start, "duration": seconds, "orbit": rig, "title": "A"}

    other = {"duration": 1, "card": {"color": "red"}}
    shots = [other, orbit(2, 1) | {"transition": {"dissolve": 0.6}}, other]
    rk.render(replay_of(Hill), "a.mkv", sim=Hill, camera=SCRIPT | {"shots": shots}, shots=True)
    rk.render(replay_of(Hill), "longer.mkv", sim=Hill, camera=SCRIPT | {"shots": [orbit(1, 3)]})
    assert np.abs(media.frames("a-shots/02.mkv") - media.frames("longer.mkv")).mean(axis=(1, 2, 3)).max() < 0.05


@pytest.mark.parametrize(("out", "name"), [("take_%03d.png", "take"), ("a.mp4", "a")])
def test_part_of_a_film_as_frames_or_lossy_files_with_stems(replay_of, out, name):
    camera = {"video": {"size": "32x18", "fps": "29.97"}, "shots": [{"duration": 1}, {"from": 5, "duration": 1}]}
    rk.render(replay_of(Swatches), out, sim=Swatches, camera=camera, start=0.7, end=1.4, shots=True, stems=True)
    timeline = otio.adapters.read_from_file(f"{name}.otio")
    assert [track.name for track in timeline.tracks] == ["Picture", "Effects", "Ambience", "Music"]
    assert np.array_equal(cut(timeline.tracks[0], frames_of), media.frames(out))
    assert len(cut(timeline.tracks[3], sound_of)) == round(timeline.duration().to_seconds() * RATE)


def test_shots_use_the_chunks_of_the_film_and_go_on_from_their_own(cli, replay_of):
    Path("a.yaml").write_text(json.dumps({"shots": [{"duration": 1}, {"duration": 1, "from": 5}]}))
    flags = replay_of(Swatches), "--sim", "games:Swatches", "--size", "32x18", "--camera", "a.yaml", "--keep-chunks"
    cli("render", *flags, "-o", "a.mkv")
    assert "continuing from 2 of 6 chunks" in cli("render", *flags, "-o", "a.mkv", "--shots").stderr
    assert "continuing from 6 of 6 chunks" in cli("render", *flags, "-o", "a.mkv", "--shots").stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o a.mp4 --handles 1s", "--handles is for the files of --shots"),
        ("-o a.mp4 --shots --handles 2:00", "give at most 60s"),
        ("-o a.gif --shots", "needs a format that an editor can cut"),
        ("-o taken.mp4 --shots", "taken-shots is a file"),
        ("-o taken.mp4 --stems", "taken-music.wav is also an input"),
    ],
)
def test_what_would_fail_or_destroy_an_input_is_refused(cli, replay_of, flags, message):
    Path("taken-shots").touch()
    Path("a.yaml").write_text(f"audio: {{music: {tone('taken-music.wav', 220, 0.1)}}}\nshots: [{{duration: 1s}}]")
    result = cli("render", replay_of(Swatches), "--sim", "games:Swatches", "--camera", "a.yaml", *flags.split())
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_a_camera_that_draws_back_starts_its_handle_outside_its_target(replay_of):
    rig = {"around": [0, 1, 15], "radius": [6, 60], "height": [3, 30]}
    camera = {"video": {"size": "16x16", "fps": 2}, "shots": [{"from": 3, "duration": 1, "orbit": rig}]}
    rk.render(replay_of(Hill), "%d.npy", sim=Hill, camera=camera, shots=True, render_pass="ids")
    assert 3 in np.load("film-shots/01/00000.npy")


def test_files_of_an_earlier_film_are_named_and_the_timeline_has_true_urls(replay_of):
    options = {"sim": Swatches, "size": "32x18", "fps": 2, "end": 1, "shots": True}
    rk.render(replay_of(Swatches), "#1-%d.png", **options)
    with pytest.warns(
        rk.ReplaykitWarning, match=r"still has files of an earlier film: 4, such as .1-shots.01.00002\.png"
    ):
        rk.render(replay_of(Swatches), "#1-%d.png", handles=0, **options)
    (clip,) = otio.adapters.read_from_file("#1.otio").find_clips()
    assert clip.media_reference.target_url_base == "%231-shots/01/"
