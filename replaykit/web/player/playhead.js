/** The present time, and how it moves, as in player/playhead.py. */

import { clamp } from "./numbers.js";

export const SPEEDS = [1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16, 32];

export class Playhead {
  time = 0;
  speed = 1;
  playing = false;
  backward = false;
  clock = { start: 0, end: 0 };

  get velocity() {
    return Number(this.playing) * this.speed * (this.backward ? -1 : 1);
  }

  get #isSpent() {
    return this.backward ? this.time <= this.clock.start : this.time >= this.clock.end;
  }

  /** @param {number} time */
  seek(time) {
    this.time = clamp(time, this.clock.start, this.clock.end);
  }

  /** @param {number} seconds of real time */
  advance(seconds) {
    this.seek(this.time + this.velocity * seconds);
    this.playing &&= !this.#isSpent;
  }

  /** At the end of its way, playing starts again from the other. @param {boolean} playing */
  play(playing) {
    if (playing && this.#isSpent) this.time = this.backward ? this.clock.end : this.clock.start;
    this.playing = playing;
  }

  /** @param {number} change */
  gear(change) {
    const gear = SPEEDS.findLastIndex((speed) => speed <= this.speed);
    this.speed = SPEEDS[clamp(gear + change, 0, SPEEDS.length - 1)];
  }

  reverse() {
    this.backward = !this.backward;
    this.play(true);
  }
}
