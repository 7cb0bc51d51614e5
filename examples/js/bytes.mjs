// Builds and reads strings of bytes.

/** @param {ArrayLike<number>[]} parts */
export function join(parts) {
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/** The low bytes of an integer, in two's complement. @param {number | bigint} value @param {number} size */
export function littleEndian(value, size) {
  return Uint8Array.from({ length: size }, (_, at) => Number((BigInt(value) >> BigInt(8 * at)) & 255n));
}

/** An integer of any size, in as many bytes as the format gives it. @param {bigint} value */
export function wideInteger(value) {
  const bits = (value < 0n ? -value : value).toString(2).length;
  return littleEndian(value, Math.floor(bits / 8) + 1);
}

/** @param {Uint8Array} bytes */
export function viewOf(bytes) {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** @param {string} text */
export function utf8(text) {
  return new TextEncoder().encode(text);
}

/** @param {string} hex */
export function fromHex(hex) {
  return Uint8Array.from(hex.match(/\w\w/g) ?? [], (pair) => Number.parseInt(pair, 16));
}

/** Orders byte strings, for `sort`. @param {Uint8Array} a @param {Uint8Array} b */
export function compare(a, b) {
  const at = a.findIndex((byte, index) => byte !== b[index]);
  return at < 0 || at >= b.length ? a.length - b.length : a[at] - b[at];
}
