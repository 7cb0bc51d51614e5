/** The cues of one chunk, as rows that shaders/cue.glsl takes. */

import { column } from "./columns.js";
import { lastAtMost } from "./numbers.js";

/** A row begins with the cue's age, which is left to whoever draws it. */
export const CUE = 13;
export const CUE_POSITION = 1;
export const CUE_STRENGTH = 4;
export const CUE_END = 5;
export const CUE_DURATION = 8;
const CUE_COLOR = 9;
export const CUE_SEED = 12;

/** @type {Layout} */
export const CUE_LAYOUT = [
  ["age", 1],
  ["position", 3],
  ["strength", 1],
  ["end", 3],
  ["duration", 1],
  ["color", 3],
  ["seed", 1],
];

/** The cues of one kind, in order of tick. */
export class CueList {
  /** @param {Page["cues"][number]} style @param {BakedCues["columns"][number]} baked
   * @param {{ticks: number[], seeds: number[]}} order @param {number} rate @param {import("./world.js").World} world */
  constructor(style, baked, { ticks, seeds }, rate, world) {
    const steps = column(baked.exponents).map((exponent) => 2 ** exponent);
    const values = baked.values.map(column);
    const rows = new Float32Array(CUE * ticks.length);
    const sums = [0, 0, 0];
    this.style = style;
    this.rate = rate;
    this.rows = rows;
    this.ticks = Float64Array.from(ticks);
    this.times = this.ticks.map((tick, cue) => (tick + values[7][cue] * steps[7]) / rate);
    this.longest = 0;
    for (let cue = 0, at = 0; cue < ticks.length; cue++, at += CUE) {
      for (let axis = 0; axis < 3; axis++) {
        sums[axis] += values[axis][cue];
        rows[at + CUE_POSITION + axis] = sums[axis] * steps[axis];
        rows[at + CUE_END + axis] = (sums[axis] + values[3 + axis][cue]) * steps[3 + axis];
      }
      rows[at + CUE_POSITION + 1] += world.land(rows[at + CUE_POSITION], rows[at + CUE_POSITION + 2]);
      rows[at + CUE_END + 1] += world.land(rows[at + CUE_END], rows[at + CUE_END + 2]);
      rows[at + CUE_STRENGTH] = Math.max(values[6][cue] * steps[6], 0);
      rows[at + CUE_DURATION] = Math.min(values[8][cue] * steps[8], style.longest) || style.usualSeconds;
      rows.set(world.teamColor(values[9][cue] * steps[9]), at + CUE_COLOR);
      rows[at + CUE_SEED] = seeds[cue];
      this.longest = Math.max(this.longest, rows[at + CUE_DURATION]);
    }
  }

  /** Returns the first and the end of a run of cues that holds all those between two replay times.
   * @param {number} start @param {number} end */
  round(start, end) {
    return [lastAtMost(this.ticks, start * this.rate - 1.001), lastAtMost(this.ticks, end * this.rate + 0.001) + 1];
  }
}

/** @param {{first: number, cues: BakedCues}} parcel @param {Page["cues"]} styles @param {number} rate
 * @param {import("./world.js").World} world */
export function cueLists({ first, cues }, styles, rate, world) {
  const kinds = column(cues.kind);
  const counts = column(cues.count);
  /** @type {{ticks: number[], seeds: number[]}[]} */
  const orders = cues.kinds.map(() => ({ ticks: [], seeds: [] }));
  let batch = 0;
  column(cues.batches).forEach((batches, since) => {
    for (let end = batch + batches, number = 0; batch < end; batch++) {
      const { ticks, seeds } = orders[kinds[batch]];
      for (let left = counts[batch]; left > 0; left--) {
        ticks.push(first + since);
        seeds.push(seedOf(first + since, number++));
      }
    }
  });
  return styles.flatMap((style) => {
    const kind = cues.kinds.indexOf(style.kind);
    return kind < 0 ? [] : [new CueList(style, cues.columns[kind], orders[kind], rate, world)];
  });
}

/** As in scene/cues.py, so that a cue has the variations that it has in a film.
 * @param {number} tick @param {number} number */
function seedOf(tick, number) {
  const mixed = BigInt.asUintN(64, BigInt(number + tick * 7919 + 1) * 0x9e3779b97f4a7c15n);
  return Number(BigInt.asUintN(64, (mixed ^ (mixed >> 31n)) * 0xd6e8feb86659fd93n) >> 40n) / 2 ** 24;
}
