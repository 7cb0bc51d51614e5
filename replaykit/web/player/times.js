/** Times as people read and type them. */

/** @param {number} seconds @param {number} digits the most after the point */
export function formatTime(seconds, digits = 3) {
  const parts = Math.round(Math.max(seconds, 0) * 10 ** digits);
  const whole = Math.floor(parts / 10 ** digits);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  /** @param {number} number */
  const padded = (number) => String(number).padStart(2, "0");
  const fraction = `.${String(parts % 10 ** digits).padStart(digits, "0")}`.replace(/\.?0*$/, "");
  return `${hours ? `${hours}:${padded(minutes)}` : minutes}:${padded(whole % 60)}${fraction}`;
}

/** Reads `90`, `90s`, `1:30`, `1m30s`, `900 ticks` or `tick 900`. Returns NaN for anything else.
 * @param {string} text @param {number} tickRate */
export function parseTime(text, tickRate) {
  const plain = text
    .trim()
    .toLowerCase()
    .replace(/^tick *(\d+)$/, "$1 ticks");
  if (/^(\d+:){0,2}\d+(\.\d*)?$/.test(plain)) return plain.split(":").reduce((sum, part) => 60 * sum + Number(part), 0);
  /** @type {Record<string, number>} */
  const units = { h: 3600, min: 60, m: 60, s: 1, ms: 0.001, ticks: 1 / tickRate, tick: 1 / tickRate };
  const amount = /(\d+(?:\.\d+)?) *(h|min|ms|m|s|ticks?) */g;
  if (!plain || plain.replace(amount, "")) return Number.NaN;
  return [...plain.matchAll(amount)].reduce((sum, [, count, unit]) => sum + Number(count) * units[unit], 0);
}
