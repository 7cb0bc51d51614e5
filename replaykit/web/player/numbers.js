/** Arithmetic on numbers and on vectors of three. */

export const DEGREE = Math.PI / 180;

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @param {number} share */
export function smoothstep(share) {
  const x = clamp(share, 0, 1);
  return x * x * (3 - 2 * x);
}

/** @param {ArrayLike<number>} a @param {ArrayLike<number>} b */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @param {Vector} a @param {Vector} b */
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

/** Returns `a` plus so many times `b`. @param {Vector} a @param {Vector} b @param {number} times */
export const plus = (a, b, times = 1) => [a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]];

/** @param {Vector} a @param {number} times */
export const scaled = (a, times) => [a[0] * times, a[1] * times, a[2] * times];

/** @param {Vector} a @param {Vector} b */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);

/** @param {ArrayLike<number>} numbers @param {number} start */
export const vectorAt = (numbers, start) => [numbers[start], numbers[start + 1], numbers[start + 2]];

/** Turns a vector by the quaternion, of any length, that stands at a place among some numbers.
 * @param {ArrayLike<number>} numbers @param {number} start @param {Vector} vector */
export function rotated(numbers, start, vector) {
  const axis = vectorAt(numbers, start);
  const w = numbers[start + 3];
  const twist = scaled(cross(axis, vector), 2 / (dot(axis, axis) + w * w));
  return plus(plus(vector, twist, w), cross(axis, twist));
}

/** Returns the last place from `low` and before `high` whose number is at most `value`, or `low` if none is.
 * @param {ArrayLike<number>} rising @param {number} value */
export function lastAtMost(rising, value, low = 0, high = rising.length) {
  while (high - low > 1) {
    const middle = (low + high) >>> 1;
    if (rising[middle] <= value) low = middle;
    else high = middle;
  }
  return low;
}

/** @param {number} count */
export const range = (count) => Array.from({ length: count }, (_, number) => number);
