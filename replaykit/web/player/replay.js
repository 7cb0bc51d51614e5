/** One replay's chunks. Only those about the present time are kept unpacked. */

import { Actors } from "./actors.js";
import { cueLists } from "./cues.js";
import { unpack } from "./msgpack.js";
import { clamp, lastAtMost } from "./numbers.js";
import { cached, load } from "./parcels.js";
import { Tracks } from "./tracks.js";

const SPARE_CHUNKS = 2;

/** @typedef {{first: number, last: number, tracks: Tracks | null, tapes: Tape[]}} Chunk */

export class Replay {
  /** @param {ReplayEntry} entry @param {Page} page @param {import("./world.js").World} world */
  constructor(entry, page, world) {
    const { rate, chunks } = entry;
    const trails = page.takes.flatMap((take) => take.trails.map((trail) => trail.seconds));
    this.entry = entry;
    this.rate = rate;
    this.start = entry.first / rate;
    this.end = entry.last / rate;
    this.firsts = chunks.map((chunk) => chunk.first);
    this.chunk = cached(
      this.#mostWithin(trails.reduce((a, b) => Math.max(a, b), 0)),
      async (/** @type {number} */ number) => {
        const { first, actors, tapes } = await load(chunks[number].scenes);
        return /** @type {Chunk} */ ({
          ...chunks[number],
          tracks: actors && new Tracks(actors, first, rate, world),
          tapes: tapes.map((/** @type {[number[], Bytes[]]} */ [ticks, values]) => new Tape(ticks, values)),
        });
      },
    );
    this.cuesOf = cached(this.#mostWithin(entry.lingering), async (/** @type {number} */ number) => {
      const parcel = chunks[number].cues;
      return parcel ? cueLists(await load(parcel), page.cues, rate, world) : [];
    });
  }

  /** Returns a replay time in ticks. Outside the replay, it holds the nearest. @param {number} time */
  place(time) {
    const place = clamp(time * this.rate, this.entry.first, this.entry.last);
    return Math.abs(place - Math.round(place)) < 1e-3 ? Math.round(place) : place;
  }

  /** @param {number} time */
  async moment(time) {
    const place = this.place(time);
    const tick = Math.floor(place) | 0;
    const { tracks, tapes, last } = await this.chunk(this.#numberAt(time));
    /** @template {TapeValue["type"]} Type @param {Type} type */
    const values = (type, later = 0) =>
      /** @type {(TapeValue & {type: Type})[]} */ (
        tapes.map((tape) => tape.at(Math.min(tick + later, last))).filter((value) => value?.type === type)
      );
    const fraction = place - tick;
    return { time: place / this.rate, tick, fraction, actors: tracks && new Actors(tracks, tick, fraction), values };
  }

  /** @param {number} start @param {number} end */
  chunksBetween(start, end) {
    return Promise.all(this.#numbersBetween(start, end).map(this.chunk));
  }

  /** Returns lists that hold every cue that may show at a replay time. @param {number} time */
  async cuesAt(time) {
    const numbers = this.#numbersBetween(time - this.entry.lingering - 1 / this.rate, time);
    return (await Promise.all(numbers.map(this.cuesOf))).flat();
  }

  /** Begins to unpack what a replay time will need. Any fault is told when that time is shown. @param {number} time */
  prepare(time) {
    Promise.allSettled([this.chunk(this.#numberAt(time)), this.cuesOf(this.#numberAt(time))]);
  }

  /** @param {number} time */
  #numberAt(time) {
    return lastAtMost(this.firsts, this.place(time));
  }

  /** @param {number} start @param {number} end */
  #numbersBetween(start, end) {
    const first = lastAtMost(this.firsts, this.place(start) - 0.5);
    return Array.from({ length: this.#numberAt(end) - first + 1 }, (_, since) => first + since);
  }

  /** Returns how many chunks to keep, for frames that look back so far. @param {number} seconds */
  #mostWithin(seconds) {
    const reach = Math.max(seconds, 3) * this.rate + 1;
    const counts = this.firsts.map((first, number) => number + 1 - lastAtMost(this.firsts, first - reach));
    return counts.reduce((a, b) => Math.max(a, b)) + SPARE_CHUNKS;
  }
}

/** @typedef {Awaited<ReturnType<Replay["moment"]>>} Moment */

/** The values that one thing has, each from some tick on. */
class Tape {
  /** @param {number[]} ticks @param {Bytes[]} packed */
  constructor(ticks, packed) {
    for (let number = 1; number < packed.length; number++) {
      const [before, bytes] = packed.slice(number - 1, number + 1);
      if (bytes.length === before.length) for (let at = 0; at < bytes.length; at++) bytes[at] ^= before[at];
    }
    this.ticks = ticks;
    this.value = cached(2, (/** @type {number} */ number) => (packed[number].length ? unpack(packed[number]) : null));
  }

  /** @param {number} tick @returns {TapeValue | null} */
  at(tick) {
    return tick < this.ticks[0] ? null : this.value(lastAtMost(this.ticks, tick));
  }
}
