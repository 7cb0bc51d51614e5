/** Fog of war as it is drawn, as in scene/fog.py. */

import { cached } from "./parcels.js";

const LEVELS = [0, 128, 255];
const RIM = 3;
const BLURRED_FROM_CELLS = 128;

/** @typedef {{size: Size, levels: Bytes}} Fog */

/** Returns how clear each cell is, some way from one tick to the next.
 * @param {Vision} now @param {Vision} later @param {number} fraction @returns {Fog} */
export function fogBetween(now, later, fraction) {
  const { size, levels } = fogOf(now);
  const others = fogOf(later).levels;
  const mixed = new Uint8Array(levels.length);
  for (let cell = 0; cell < mixed.length; cell++) mixed[cell] = levels[cell] + (others[cell] - levels[cell]) * fraction;
  return { size, levels: mixed };
}

const fogOf = cached(3, (/** @type {Vision} */ { size: [columns, rows], cells }) => {
  const width = columns + 2 * RIM;
  const levels = new Uint8Array(width * (rows + 2 * RIM));
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      levels[(row + RIM) * width + column + RIM] = LEVELS[cells[row * columns + column]];
    }
  }
  /** @type {Fog} */
  const fog = { size: [width, rows + 2 * RIM], levels };
  return Math.min(columns, rows) < BLURRED_FROM_CELLS ? fog : blurred(blurred(fog));
});

/** Returns the mean of each square of nine cells. @param {Fog} fog @returns {Fog} */
function blurred({ size: [width, height], levels }) {
  const means = new Uint8Array((width - 2) * (height - 2));
  /** @param {number} at */
  const down = (at) => levels[at] + levels[at + width] + levels[at + 2 * width];
  for (let row = 0, cell = 0; row < height - 2; row++) {
    let left = down(row * width);
    let middle = down(row * width + 1);
    for (let column = 2; column < width; column++) {
      const right = down(row * width + column);
      means[cell++] = (left + middle + right) / 9;
      left = middle;
      middle = right;
    }
  }
  return { size: [width - 2, height - 2], levels: means };
}
