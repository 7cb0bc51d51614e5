/** Moves labels up or down to keep them clear of each other, as in rendering/label_layout.py. */

import { clamp, range, smoothstep } from "./numbers.js";

const ROUNDS = 12;
const REACH = 2.5;
const MARGIN = 0.7;
const LEAN = 0.4;
const TURN = 0.15;
const CROWDED = [4, 7];
const MOST_PAIRS = 100_000;

/** In pixels. One with a `way` of 1 or -1 goes only that way.
 * @typedef {{x: number, y: number, across: number, down: number, way: number}} LabelBox */

/** Returns how far down to move each. @param {LabelBox[]} boxes */
export function shiftsOf(boxes) {
  const crowding = new Float64Array(boxes.length);
  const touching = neighbours(boxes).map(([first, second]) => {
    const [a, b] = [boxes[first], boxes[second]];
    const room = a.down + b.down;
    const drop = a.y - b.y;
    const sideways = smoothstep((a.across + b.across - Math.abs(a.x - b.x)) / (MARGIN * room) + 1);
    const touch = sideways * smoothstep(2 * (1.3 - Math.abs(drop) / room));
    crowding[first] += touch;
    crowding[second] += touch;
    return { first, second, room, drop, sideways };
  });
  const freedom = crowding.map((count) => smoothstep((CROWDED[1] - count) / (CROWDED[1] - CROWDED[0])));
  const loads = new Float64Array(boxes.length);
  const pairs = touching.flatMap(({ first, second, room, drop, sideways }) => {
    const lean = clamp((drop / room + LEAN) / TURN, -1, 1);
    const strength =
      sideways * Math.abs(lean) * smoothstep(REACH - Math.abs(drop) / room) * freedom[first] * freedom[second];
    const lack = room - Math.sign(lean) * drop;
    loads[first] += strength;
    loads[second] += strength;
    return strength > 0
      ? [{ first, second, side: Math.sign(lean), strength, wanted: lack > 0 ? strength * lack : lack }]
      : [];
  });
  let shifts = new Float64Array(boxes.length);
  for (let round = 0; round < ROUNDS && pairs.length; round++) {
    const next = shifts.slice();
    for (const { first, second, side, strength, wanted } of pairs) {
      const [one, other] = [Math.max(loads[first], 1), Math.max(loads[second], 1)];
      const rate = (strength / (one + other)) * (2 - 1 / Math.max(one, other));
      const push = side * rate * Math.max(wanted - side * (shifts[first] - shifts[second]), 0);
      next[first] += push;
      next[second] -= push;
    }
    shifts = next.map((shift, number) => (shift * boxes[number].way < 0 ? 0 : shift));
  }
  return shifts;
}

/** Returns the earlier and the later of each pair that is near, or no pairs if there are too many to part.
 * @param {LabelBox[]} boxes */
function neighbours(boxes) {
  const lefts = boxes.map((box) => box.x - box.across);
  const order = range(boxes.length).sort((a, b) => lefts[a] - lefts[b]);
  const margin = 2 * MARGIN * boxes.reduce((most, box) => Math.max(most, box.down), 0);
  const pairs = [];
  let tried = 0;
  for (const [rank, one] of order.entries()) {
    const { x, y, across, down } = boxes[one];
    for (let next = rank + 1; lefts[order[next]] < x + across + margin; next++) {
      const other = order[next];
      if (++tried > MOST_PAIRS) return [];
      if (Math.abs(y - boxes[other].y) < REACH * (down + boxes[other].down))
        pairs.push([Math.min(one, other), Math.max(one, other)]);
    }
  }
  return pairs;
}
