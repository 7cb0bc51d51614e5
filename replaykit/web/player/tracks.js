/** The actors of one chunk, from their tracks. */

import { Curves, column, wideSums } from "./columns.js";
import { clamp, range, smoothstep } from "./numbers.js";
import { cached } from "./parcels.js";

/** The floats of an actor's row, and where each part begins, as shaders/instance.glsl takes them. */
export const ROW = 16;
export const PHASE = 3;
export const ROTATION = 4;
export const SCALE = 8;
export const SIZE = 11;
export const COLOR = 12;
export const OPACITY = 15;

/** The scale, the size and the colour, which most actors keep. */
const APPEARANCE = ROW - SCALE;
const GROUNDED = 1;
const TILTS = 2;
const JUMPED = 4;
const FADE_SECONDS = 0.15;

/** @typedef {import("./world.js").World} World */
/** @typedef {{model: number, start: number, end: number}} Span */
/** The actors of one tick. Those of a model stand together. `rowOf` has each track's row, or -1.
 * @typedef {{rows: Float32Array, tracks: number[], rowOf: Int32Array, spans: Span[]}} Table */

export class Tracks {
  /** @param {BakedActors} baked @param {number} first its first tick @param {number} rate @param {World} world */
  constructor(baked, first, rate, world) {
    const lengths = column(baked.length);
    const models = baked.models.map((name) => world.modelNames.indexOf(name));
    this.world = world;
    this.rate = rate;
    this.ids = wideSums(baked.ids);
    this.models = Int32Array.from(column(baked.model), (number) => models[number]);
    this.names = Array.from(column(baked.name), (number) => baked.names[number]);
    this.teams = column(baked.team);
    this.clips = column(baked.clip);
    this.flags = Uint8Array.from(column(baked.flags));
    this.starts = Int32Array.from(column(baked.start), (start) => first + start);
    this.ends = this.starts.map((start, track) => start + lengths[track]);
    this.byModel = range(lengths.length).sort((a, b) => this.models[a] - this.models[b]);
    this.sizes = world.models.map((model) => Math.max(...model.sides));

    /** @param {string} name @param {(track: number) => unknown} covers */
    const curve = (name, covers = () => true) => new TrackCurve(baked.curves[name], lengths, this.starts, covers);
    this.position = curve("position");
    this.heading = curve("heading", (track) => !(this.flags[track] & TILTS));
    this.rotation = curve("rotation", (track) => this.flags[track] & TILTS);
    this.scale = curve("scale");
    this.shade = curve("shade");
    this.phase = curve("phase");
    this.clipTurns = curve("clip", (track) => this.clips[track] >= 0);

    this.keepsAppearance = Uint8Array.from(lengths, (_, track) =>
      Number(this.scale.isStill(track) && this.shade.isStill(track)),
    );
    this.appearances = new Float32Array(APPEARANCE * lengths.length);
    this.starts.forEach((start, track) => {
      this.#writeAppearance(track, start, this.appearances, APPEARANCE * track);
    });
    this.table = cached(3, (/** @type {number} */ tick) => this.#table(tick));
    this.changes = cached(1, (/** @type {number} */ tick) => this.#changes(tick));
  }

  /** Returns the track that an actor glides along to the next tick, or -1. @param {number} track @param {number} tick */
  onward(track, tick) {
    if (tick + 1 < this.ends[track]) return track;
    return this.#followsOn(track + 1) && !(this.flags[track + 1] & JUMPED) ? track + 1 : -1;
  }

  /** Writes an actor's position at a tick. @param {number} track @param {number} tick
   * @param {Float32Array} out @param {number} at */
  place(track, tick, out, at) {
    this.position.read(track, tick, out, at);
    if (this.flags[track] & GROUNDED) out[at + 1] += this.world.land(out[at], out[at + 2]);
  }

  /** Writes its colour and its opacity. @param {number} track @param {number} tick
   * @param {Float32Array} out @param {number} at */
  paint(track, tick, out, at) {
    const own = this.world.colorPlace(this.teams[track]);
    this.shade.read(track, tick, out, at);
    for (let part = 0; part < 3; part++) out[at + part] = clamp(out[at + part] + this.world.palette[own + part], 0, 1);
    out[at + 3] = clamp(1 - out[at + 3], 0, 1);
  }

  /** @param {number} track @param {number} tick @param {number} fraction of the way to the next @returns {Playing} */
  playing(track, tick, fraction) {
    const clip = this.clips[track];
    const time = this.#clipTime(track, tick);
    const next = this.onward(track, tick);
    let step = 1 / this.rate;
    if (clip >= 0 && next >= 0 && this.clips[next] === clip && this.models[next] === this.models[track]) {
      const seconds = this.#clipSeconds(track) || 1;
      step = this.#clipTime(next, tick + 1) - time;
      step -= seconds * Math.min(Math.round(step / seconds), 0); // it has wrapped round
    }
    const playing = { clip, time: time + step * fraction, lastClip: -1, lastTime: 0, fade: 0 };
    for (let later = track; this.#followsOn(later) && this.models[later - 1] === this.models[track]; later--) {
      const since = (tick + fraction - this.starts[later]) / this.rate;
      if (since >= FADE_SECONDS) break;
      if (this.clips[later - 1] === clip) continue;
      const lastTime = this.#clipTime(later - 1, this.starts[later] - 1) + since + 1 / this.rate;
      return { ...playing, lastClip: this.clips[later - 1], lastTime, fade: smoothstep(1 - since / FADE_SECONDS) };
    }
    return playing;
  }

  /** @param {number} track */
  #followsOn(track) {
    return this.ids[track] === this.ids[track - 1] && this.starts[track] === this.ends[track - 1];
  }

  /** @param {number} track */
  #clipSeconds(track) {
    return this.world.models[this.models[track]].skeleton?.clips[this.clips[track]].times.at(-1) ?? 0;
  }

  /** @param {number} track @param {number} tick */
  #clipTime(track, tick) {
    if (this.clips[track] < 0) return 0;
    const turns = new Float32Array(1);
    this.clipTurns.read(track, tick, turns, 0);
    return turns[0] * this.#clipSeconds(track);
  }

  /** @param {number} tick @returns {Table} */
  #table(tick) {
    const { byModel, starts, ends, models } = this;
    const rowOf = new Int32Array(byModel.length).fill(-1);
    const tracks = [];
    /** @type {Span[]} */
    const spans = [];
    let span = { model: -1, start: 0, end: 0 };
    for (const track of byModel) {
      if (tick < starts[track] || ends[track] <= tick) continue;
      if (span.model !== models[track]) {
        span = { model: models[track], start: span.end, end: span.end };
        spans.push(span);
      }
      rowOf[track] = span.end++;
      tracks.push(track);
    }
    const rows = new Float32Array(ROW * tracks.length);
    for (let row = 0; row < tracks.length; row++) this.#fill(tracks[row], tick, rows, ROW * row);
    return { rows, tracks, rowOf, spans };
  }

  /** @param {number} track @param {number} tick @param {Float32Array} rows @param {number} at */
  #fill(track, tick, rows, at) {
    const { appearances } = this;
    this.place(track, tick, rows, at);
    this.phase.read(track, tick, rows, at + PHASE);
    if (this.keepsAppearance[track]) {
      for (let part = 0; part < APPEARANCE; part++) rows[at + SCALE + part] = appearances[APPEARANCE * track + part];
    } else {
      this.#writeAppearance(track, tick, rows, at + SCALE);
    }
    if (this.flags[track] & TILTS) {
      this.rotation.read(track, tick, rows, at + ROTATION);
    } else {
      this.heading.read(track, tick, rows, at + ROTATION + 1);
      const half = rows[at + ROTATION + 1] / 2;
      rows[at + ROTATION + 1] = Math.sin(half);
      rows[at + ROTATION + 3] = Math.cos(half);
    }
  }

  /** @param {number} track @param {number} tick @param {Float32Array} out @param {number} at */
  #writeAppearance(track, tick, out, at) {
    this.scale.read(track, tick, out, at);
    out[at + 3] =
      Math.max(Math.abs(out[at]), Math.abs(out[at + 1]), Math.abs(out[at + 2])) * this.sizes[this.models[track]];
    this.paint(track, tick, out, at + 4);
  }

  /** Returns what is added to each row on its way to the next tick. @param {number} tick */
  #changes(tick) {
    const { rows, tracks } = this.table(tick);
    const later = this.table(tick + 1);
    const changes = new Float32Array(rows.length);
    for (let row = 0, at = 0; row < tracks.length; row++, at += ROW) {
      const next = this.onward(tracks[row], tick);
      if (next < 0) continue;
      const to = ROW * later.rowOf[next];
      for (let part = 0; part < ROW; part++) changes[at + part] = later.rows[to + part] - rows[at + part];
      if (turnsWrongWay(rows, at + ROTATION, later.rows, to + ROTATION)) {
        for (let part = ROTATION; part < SCALE; part++) changes[at + part] -= 2 * later.rows[to + part];
      }
      const phase = rows[at + PHASE];
      const cycles = changes[at + PHASE];
      const wrapsBackward = cycles > 0.75 && phase > 0 && phase + cycles < 1;
      changes[at + PHASE] -= wrapsBackward ? 1 : Math.min(Math.round(cycles), 0);
    }
    return changes;
  }
}

/** A curve that covers some of the tracks. */
class TrackCurve {
  /** @param {BakedCurve | undefined} baked @param {Float64Array} lengths @param {Int32Array} starts
   * @param {(track: number) => unknown} covers */
  constructor(baked, lengths, starts, covers) {
    let count = 0;
    this.starts = starts;
    this.numbers = Int32Array.from(lengths, (_, track) => (covers(track) ? count++ : -1));
    const covered = lengths.filter((_, track) => this.numbers[track] >= 0);
    this.curves = baked && new Curves(baked, covered);
  }

  /** @param {number} track */
  isStill(track) {
    return this.curves?.isStill(this.numbers[track]);
  }

  /** @param {number} track @param {number} tick @param {Float32Array} out @param {number} at */
  read(track, tick, out, at) {
    this.curves?.read(this.numbers[track], tick - this.starts[track], out, at);
  }
}

/** Returns whether it is the later quaternion's negative that turns the short way. A half turn goes left.
 * @param {Float32Array} a @param {number} i @param {Float32Array} b @param {number} j */
function turnsWrongWay(a, i, b, j) {
  const cosine = a[i] * b[j] + a[i + 1] * b[j + 1] + a[i + 2] * b[j + 2] + a[i + 3] * b[j + 3];
  if (Math.abs(cosine) >= 0.01) return cosine < 0;
  const [x, y, z, w] = a.subarray(i);
  const [p, q, r, s] = b.subarray(j);
  const axis = [w * p - s * x + y * r - z * q, w * q - s * y + z * p - x * r, w * r - s * z + x * q - y * p];
  return 0.1 * axis[0] + axis[1] + 0.01 * axis[2] < 0;
}
