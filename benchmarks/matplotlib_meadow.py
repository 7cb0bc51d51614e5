"""The wolf-sheep film by matplotlib's FuncAnimation: python matplotlib_meadow.py REPLAY SIM OUT.

It makes its artists once and only updates them, plays the match once, and uses replaykit's ffmpeg and settings.
"""

import sys

import imageio_ffmpeg
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.animation import FFMpegWriter, FuncAnimation
from matplotlib.colors import ListedColormap
from peer_encoding import X264_FLAGS

import replaykit as rk

FPS = 10
COLORS = {"Wolves": (0.85, 0.15, 0.1), "Sheep": (0.1, 0.35, 0.9)}


def main(replay: str, sim: str, out: str) -> None:
    with rk.Playback(replay, sim) as playback:
        states = [playback.sim.state() for _ in playback]
    times, counts = np.arange(len(states)) / FPS, np.array([list(map(len, state["herds"])) for state in states]).T
    plt.switch_backend("agg")
    plt.rcParams["animation.ffmpeg_path"] = imageio_ffmpeg.get_ffmpeg_exe()
    figure, (board, plot) = plt.subplots(2, figsize=(19.2, 10.8), dpi=100, height_ratios=(4, 1))
    figure.subplots_adjust(0.04, 0.05, 0.98, 0.98, hspace=0.05)
    board.set_axis_off()
    grass = board.imshow(states[0]["grass"], ListedColormap(["wheat", "yellowgreen"]), interpolation="nearest")
    herds = [board.scatter([], [], s=90, color=color) for color in COLORS.values()]
    for count, color in zip(counts, COLORS.values(), strict=True):
        plot.plot(times, count, color=color, alpha=0.3)
    curves = [plot.plot([], [], color=color, label=name)[0] for name, color in COLORS.items()]
    cursor, scores = plot.axvline(0, color="grey"), figure.text(0.02, 0.97, "", size=16, va="top")
    plot.legend(loc="upper left", ncols=2)
    plot.grid(axis="y")

    def show(tick: int) -> None:
        grass.set_data(states[tick]["grass"])
        for herd, rows, curve, count in zip(herds, states[tick]["herds"], curves, counts, strict=True):
            herd.set_offsets(rows[:, :0:-1])
            curve.set_data(times[: tick + 1], count[: tick + 1])
        cursor.set_xdata([times[tick]])
        scores.set_text(f"tick {tick}\nWolves {counts[0, tick]}\nSheep {counts[1, tick]}")

    writer = FFMpegWriter(
        FPS,
        "libx264",
        extra_args=[*X264_FLAGS, "-pix_fmt", "yuv420p"],
    )
    FuncAnimation(figure, show, len(states) - 1).save(out, writer)


if __name__ == "__main__":
    main(*sys.argv[1:])
