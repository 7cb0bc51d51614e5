/** The columns and the curves of docs/baked-format.md. */

import { lastAtMost, range } from "./numbers.js";

/** @param {ByteArray} planes */
export function column({ shape: [width, count], data }) {
  const values = new Float64Array(count);
  for (let row = 0; row < count; row++) {
    let half = 0;
    for (let byte = width - 1; byte > 0; byte--) half = 256 * half + data[byte * count + row];
    half = 128 * half + (data[row] >> 1);
    values[row] = data[row] & 1 ? -half - 1 : half;
  }
  return values;
}

/** Returns the sums of a column of differences, which may need all 64 bits. @param {ByteArray} planes */
export function wideSums({ shape: [width, count], data }) {
  const sums = new BigInt64Array(count);
  for (let row = 0; row < count; row++) {
    let zigzag = 0n;
    for (let byte = width - 1; byte >= 0; byte--) zigzag = (zigzag << 8n) | BigInt(data[byte * count + row]);
    sums[row] = (row ? sums[row - 1] : 0n) + ((zigzag >> 1n) ^ -(zigzag & 1n));
  }
  return sums;
}

export class Curves {
  /** @param {BakedCurve} baked @param {ArrayLike<number>} lengths of its tracks, in ticks */
  constructor(baked, lengths) {
    const counts = column(baked.counts);
    const gaps = column(baked.gaps);
    this.width = baked.firsts.length;
    this.firstKeys = new Int32Array(counts.length + 1);
    for (let track = 0; track < counts.length; track++)
      this.firstKeys[track + 1] = this.firstKeys[track] + counts[track];
    this.lastKeys = this.firstKeys.slice();
    this.ticks = new Int32Array(this.firstKeys[counts.length]);
    for (let track = 0, gap = 0; track < counts.length; track++) {
      const last = this.firstKeys[track + 1] - 1;
      for (let key = this.firstKeys[track] + 1; key <= last; key++) {
        this.ticks[key] = key === last ? lengths[track] - 1 : this.ticks[key - 1] + gaps[gap++];
      }
    }
    this.values = new Float64Array(this.ticks.length * this.width);
    const steps = column(baked.exponents).map((exponent) => 2 ** exponent);
    for (let part = 0; part < this.width; part++) {
      this.#fill(part, column(baked.firsts[part]), column(baked.changes[part]), steps);
    }
  }

  /** Returns whether a track keeps its value. @param {number} track */
  isStill(track) {
    return this.firstKeys[track + 1] - this.firstKeys[track] === 1;
  }

  /** Writes a track's numbers, at so many ticks after its first, from some place in an array.
   * @param {number} track @param {number} tick @param {Float32Array} out @param {number} start */
  read(track, tick, out, start) {
    const { width, ticks, values } = this;
    const key = this.#keyAt(track, tick);
    const share = key + 1 < this.firstKeys[track + 1] ? (tick - ticks[key]) / (ticks[key + 1] - ticks[key]) : 0;
    for (let part = 0, at = key * width; part < width; part++, at++) {
      out[start + part] = share ? values[at] + (values[at + width] - values[at]) * share : values[at];
    }
  }

  /** Returns the numbers of the only track, in full precision. @param {number} tick which need not be whole */
  at(tick) {
    const { width, ticks, values } = this;
    const key = lastAtMost(ticks, tick);
    const next = Math.min(key + 1, ticks.length - 1);
    const share = next > key ? (tick - ticks[key]) / (ticks[next] - ticks[key]) : 0;
    return range(width).map((part) => values[key * width + part] * (1 - share) + values[next * width + part] * share);
  }

  /** It walks from the key that it last found, which is mostly the right one. @param {number} track @param {number} tick */
  #keyAt(track, tick) {
    const { ticks, lastKeys } = this;
    const last = this.firstKeys[track + 1] - 1;
    let key = lastKeys[track];
    while (ticks[key] > tick) key--;
    while (key < last && ticks[key + 1] <= tick) key++;
    lastKeys[track] = key;
    return key;
  }

  /** @param {number} part @param {Float64Array} firsts @param {Float64Array} changes @param {Float64Array} steps */
  #fill(part, firsts, changes, steps) {
    for (let track = 0, first = 0, change = 0; track < firsts.length; track++) {
      first += firsts[track];
      for (let key = this.firstKeys[track], value = first; key < this.firstKeys[track + 1]; key++) {
        if (key > this.firstKeys[track]) value += changes[change++];
        this.values[key * this.width + part] = value * steps[track];
      }
    }
  }
}
