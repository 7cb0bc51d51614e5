/** A moment's labels, lines, trails and fog, as the passes take them. */

import { memberOf } from "./actors.js";
import { plus, vectorAt } from "./numbers.js";

const POINT = 8;
const LABEL = 13;
const NAME_PIXELS = 24;
const INK = [-1, -1, -1];
const MOST_TRAIL_STEPS = 300;
const MOST_TRAIL_SEGMENTS = 60_000;

/** @typedef {import("./replay.js").Moment} Moment */

/** @param {LabelTable} table @param {number} fraction @returns {Label[]} */
export function labelsOf({ rows, moves, texts }, fraction) {
  return texts.map((text, row) => {
    const at = LABEL * row;
    return {
      text,
      position: plus(vectorAt(rows, at), vectorAt(moves, 3 * row), fraction),
      color: vectorAt(rows, at + 3),
      size: rows[at + 6],
      offset: [rows[at + 7], rows[at + 8]],
      radius: 0,
      depth: rows[at + 9],
      ofTeam: rows[at + 10] > 0,
      pinned: rows[at + 11] > 0,
      onTop: rows[at + 12] > 0,
    };
  });
}

/** Returns a label over each of a subject's actors that has a name. In a game that names none, it is the id.
 * @param {Moment} moment @param {Subject} subject @returns {Label[]} */
export function nameLabels({ actors, values }, subject) {
  if (!actors) return [];
  const { source } = actors;
  const isMember = memberOf(subject, source, values("lead")[0]?.id);
  const hasNames = source.names.some(Boolean);
  const tracks = actors.tracks.filter((track, row) => actors.isSeen(row) && isMember(track));
  return tracks
    .filter((track) => source.names[track] || !hasNames)
    .sort((a, b) => a - b)
    .map((track) => {
      const row = actors.trackRows[track];
      const halves = actors.halves(row);
      const radius = Math.max(Math.min(Math.max(halves[0], halves[2]), actors.size(row) / 2), 1e-9);
      return {
        text: source.names[track] || String(source.ids[track]),
        position: plus(actors.middle(row), [0, halves[1], 0]),
        color: source.teams[track] < 0 ? INK : source.world.teamColor(source.teams[track]),
        size: NAME_PIXELS,
        offset: [0, 0],
        radius,
        depth: radius,
        ofTeam: true,
        pinned: false,
        onTop: false,
      };
    });
}

/** @param {LineTable} table @param {number} fraction @returns {Segments[]} */
export function segmentsOf({ points, moves, counts, arrows, onTop }, fraction) {
  const shafts = new SegmentList();
  const heads = new SegmentList();
  const now = points.slice();
  for (let place = 0; place < moves.length; place++) {
    now[POINT * Math.floor(place / 3) + (place % 3)] += moves[place] * fraction;
  }
  let start = 0;
  counts.forEach((count, path) => {
    const first = start;
    start += POINT * count;
    let list = arrows.data[path] ? heads : shafts;
    for (let at = start - 2 * POINT; at >= first; at -= POINT) {
      if (now[at] === now[at + POINT] && now[at + 1] === now[at + POINT + 1] && now[at + 2] === now[at + POINT + 2])
        continue;
      list.add(now.subarray(at, at + 2 * POINT));
      list = shafts;
    }
  });
  return [
    { rows: shafts.rows, shape: "SHAFT", onTop },
    { rows: heads.rows, shape: "ARROW", onTop },
  ];
}

/** Returns where some actors have been. The trails of a crowd have fewer points.
 * @param {import("./replay.js").Replay} replay @param {Moment} moment @param {Trail} trail @returns {Promise<Segments>} */
export async function trailSegments(replay, { time, values }, trail) {
  const now = replay.place(time);
  const length = trail.seconds * replay.rate;
  const list = new SegmentList();
  const pair = new Float32Array(2 * POINT);
  for (const { tracks, first, last } of await replay.chunksBetween(time - trail.seconds, time)) {
    if (!tracks) continue;
    const from = Math.max(Math.floor(now - length), first);
    const to = Math.min(now, last);
    const isMember = memberOf(trail.of, tracks, values("lead")[0]?.id);
    const chosen = tracks.byModel.filter(
      (track) => tracks.starts[track] < to && from < tracks.ends[track] && isMember(track),
    );
    const steps = Math.min(MOST_TRAIL_STEPS, MOST_TRAIL_SEGMENTS / chosen.length);
    const stride = 2 ** Math.max(Math.ceil(Math.log2(Math.min(length, replay.entry.last) / steps)), 0);

    /** Makes the later point of the pair the earlier, and puts another in its place.
     * @param {number} track @param {number} place */
    const advance = (track, place) => {
      const tick = Math.min(Math.floor(place), tracks.ends[track] - 1);
      const youth = 1 - (now - place) / length;
      pair.copyWithin(0, POINT);
      tracks.place(track, tick, pair, POINT);
      if (place > tick) {
        const here = vectorAt(pair, POINT);
        tracks.place(tracks.onward(track, tick), tick + 1, pair, POINT);
        pair.set(plus(here, plus(vectorAt(pair, POINT), here, -1), place - tick), POINT);
      }
      tracks.paint(track, tick, pair, POINT + 4);
      if (trail.color) pair.set(trail.color, POINT + 4);
      pair[POINT + 3] = trail.width * (0.45 + 0.55 * youth);
      pair[POINT + 7] *= youth / 0.7;
    };

    for (const track of chosen) {
      const lastTick = tracks.ends[track] - 1;
      const end = Math.min(to, tracks.onward(track, lastTick) < 0 ? lastTick : lastTick + 1);
      let place = Math.max(from, tracks.starts[track]);
      advance(track, place);
      while (place < end) {
        place = Math.min(stride * (Math.floor(place / stride) + 1), end);
        advance(track, place);
        if (pair[0] !== pair[POINT] || pair[1] !== pair[POINT + 1] || pair[2] !== pair[POINT + 2]) list.add(pair);
      }
    }
  }
  return { rows: list.rows, shape: "SHAFT", onTop: false };
}

class SegmentList {
  #floats = new Float32Array(64 * POINT);
  #length = 0;

  get rows() {
    return this.#floats.subarray(0, this.#length);
  }

  /** @param {Float32Array} pair */
  add(pair) {
    if (this.#length === this.#floats.length) {
      const larger = new Float32Array(2 * this.#length);
      larger.set(this.#floats);
      this.#floats = larger;
    }
    this.#floats.set(pair, this.#length);
    this.#length += pair.length;
  }
}
