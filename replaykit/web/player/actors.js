/** Every actor of one moment, and what can be asked of them. */

import { plus, rotated, vectorAt } from "./numbers.js";
import { COLOR, OPACITY, ROTATION, ROW, SCALE, SIZE } from "./tracks.js";

/** @typedef {import("./tracks.js").Tracks} Tracks */

export class Actors {
  /** @param {Tracks} source @param {number} tick @param {number} fraction of the way to the next */
  constructor(source, tick, fraction) {
    const { rows, tracks, rowOf, spans } = source.table(tick);
    this.source = source;
    this.tick = tick;
    this.fraction = fraction;
    this.tracks = tracks;
    this.trackRows = rowOf;
    this.spans = spans;
    this.rows = fraction ? moved(rows, source.changes(tick), fraction) : rows.slice();
  }

  /** Returns the row of the actor with an id, or -1. @param {bigint} id */
  rowOf(id) {
    const { ids } = this.source;
    let track = 0;
    for (let high = ids.length; track < high; ) {
      const middle = (track + high) >>> 1;
      if (ids[middle] < id) track = middle + 1;
      else high = middle;
    }
    for (; ids[track] === id; track++) if (this.trackRows[track] >= 0) return this.trackRows[track];
    return -1;
  }

  /** @param {number} row */
  playing(row) {
    return this.source.playing(this.tracks[row], this.tick, this.fraction);
  }

  /** @param {number} row */
  isSeen(row) {
    return this.rows[ROW * row + OPACITY] > 0;
  }

  /** @param {number} row */
  size(row) {
    return this.rows[ROW * row + SIZE];
  }

  /** Returns the middle of the box round its model. @param {number} row */
  middle(row) {
    const { low, sides } = this.#model(row);
    return placed(this.rows, row, plus(low, sides, 0.5));
  }

  /** Returns half the sides of an upright box round that. @param {number} row */
  halves(row) {
    const { sides } = this.#model(row);
    const edges = sides.map((side, axis) => {
      const edge = [0, 0, 0];
      edge[axis] = (side * this.rows[ROW * row + SCALE + axis]) / 2;
      return rotated(this.rows, ROW * row + ROTATION, edge).map(Math.abs);
    });
    return edges.reduce((sum, edge) => plus(sum, edge));
  }

  /** @param {number} row */
  describe(row) {
    const { source, tick } = this;
    const track = this.tracks[row];
    const goesOn = source.onward(track, tick) >= 0;
    return {
      id: source.ids[track],
      name: source.names[track],
      team: source.teams[track],
      model: source.world.modelNames[source.models[track]],
      position: vectorAt(this.rows, ROW * row),
      speed: goesOn ? Math.hypot(...vectorAt(source.changes(tick), ROW * row)) * source.rate : null,
    };
  }

  /** Makes these a ghost's actors. One that stands just as its own actor does, such as a wall, is not seen.
   * @param {Ghost} ghost @param {Actors | null} hosts */
  haunt({ color, opacity }, hosts) {
    for (let row = 0; row < this.tracks.length; row++) {
      const own = hosts ? hosts.rowOf(this.source.ids[this.tracks[row]]) : -1;
      const isAsOne = hosts && own >= 0 && !this.#model(row).skeleton && standAlike(this.rows, row, hosts.rows, own);
      this.rows.set(color, ROW * row + COLOR);
      this.rows[ROW * row + OPACITY] *= isAsOne ? 0 : opacity;
    }
    return this;
  }

  /** @param {number} row */
  #model(row) {
    return this.source.world.models[this.source.models[this.tracks[row]]];
  }
}

/** Returns where a point of an actor's model is in the world.
 * @param {Float32Array} rows @param {number} row @param {Vector} point */
export function placed(rows, row, point) {
  const at = ROW * row;
  const stretched = [point[0] * rows[at + SCALE], point[1] * rows[at + SCALE + 1], point[2] * rows[at + SCALE + 2]];
  return plus(vectorAt(rows, at), rotated(rows, at + ROTATION, stretched));
}

/** Returns a test of whether a track is of a script's subject.
 * @param {Subject} subject @param {Tracks} tracks @param {string | undefined} lead @returns {(track: number) => boolean} */
export function memberOf({ kind, team, ids, names }, tracks, lead) {
  if (kind === "all") return () => true;
  if (kind === "team") return (track) => tracks.teams[track] === team;
  const wanted = (ids.length || names.length || !lead ? ids : [lead]).map(BigInt);
  return (track) => wanted.includes(tracks.ids[track]) || names.includes(tracks.names[track].trim().toLowerCase());
}

/** @param {Float32Array} rows @param {Float32Array} changes @param {number} fraction */
function moved(rows, changes, fraction) {
  const mixed = new Float32Array(rows.length);
  for (let place = 0; place < rows.length; place++) mixed[place] = rows[place] + changes[place] * fraction;
  return mixed;
}

/** @param {Float32Array} rows @param {number} row @param {Float32Array} others @param {number} other */
function standAlike(rows, row, others, other) {
  for (let part = 0; part < SIZE; part++) if (rows[ROW * row + part] !== others[ROW * other + part]) return false;
  return true;
}
