// The values of docs/format.md, to msgpack and back.
//
// JavaScript has one type of number, so a whole number is an integer here, and any other is a 64-bit float.
// A mapping is an object, or a Map if it needs integer keys. Binary is a Uint8Array.

import { join, littleEndian, utf8, viewOf, wideInteger } from "./bytes.mjs";

export const [ARRAY, WIDE_INTEGER, NARROW_FLOAT] = [1, 2, 3];

/** An array or a narrow float, as it is stored. */
export class Extension {
  /** @param {number} type @param {Uint8Array} data */
  constructor(type, data) {
    this.type = type;
    this.data = data;
  }
}

/** An array, on a little-endian machine. @param {string} type @param {number[]} shape @param {ArrayBufferView} items */
export function array(type, shape, items) {
  const head = pack([type, shape]);
  const elements = new Uint8Array(items.buffer, items.byteOffset, items.byteLength);
  return new Extension(ARRAY, join([littleEndian(head.length, 4), head, elements]));
}

/** @param {unknown} value @returns {value is number | bigint} */
export function isInteger(value) {
  return typeof value === "bigint" || Number.isSafeInteger(value);
}

/** @param {object} mapping @returns {[unknown, unknown][]} */
export function entriesOf(mapping) {
  return mapping instanceof Map ? [...mapping] : Object.entries(mapping);
}

/** @param {any} value @returns {Uint8Array} */
export function pack(value) {
  if (value === null || value === undefined) return Uint8Array.of(0xc0);
  if (typeof value === "boolean") return Uint8Array.of(value ? 0xc3 : 0xc2);
  if (isInteger(value)) return packInteger(BigInt(value));
  if (typeof value === "number") {
    const bytes = join([[0xcb], new Uint8Array(8)]);
    viewOf(bytes).setFloat64(1, value);
    return bytes;
  }
  if (typeof value === "string") {
    const bytes = utf8(value);
    return join([bytes.length < 32 ? [0xa0 + bytes.length] : head(0xdb, bytes.length, 4), bytes]);
  }
  if (value instanceof Uint8Array) return join([head(0xc6, value.length, 4), value]);
  if (value instanceof Extension) return join([head(0xc9, value.data.length, 4), [value.type], value.data]);
  if (Array.isArray(value)) {
    return join([value.length < 16 ? [0x90 + value.length] : head(0xdd, value.length, 4), ...value.map(pack)]);
  }
  const entries = entriesOf(value);
  const start = entries.length < 16 ? [0x80 + entries.length] : head(0xdf, entries.length, 4);
  return join([start, ...entries.flat().map(pack)]);
}

/** @param {bigint} value */
function packInteger(value) {
  if (value >= -32n && value < 128n) return littleEndian(value, 1);
  const kind = [8, 16, 32, 64].findIndex((bits) => BigInt.asIntN(bits, value) === value);
  if (kind >= 0) return head(0xd0 + kind, value, 2 ** kind);
  if (BigInt.asUintN(64, value) === value) return head(0xcf, value, 8);
  return pack(new Extension(WIDE_INTEGER, wideInteger(value)));
}

/** A code, and then a big-endian integer. @param {number} code @param {number | bigint} value @param {number} size */
function head(code, value, size) {
  return join([[code], littleEndian(value, size).reverse()]);
}

/** @param {Uint8Array} bytes @returns {any} */
export function unpack(bytes) {
  let at = 0;
  /** @param {number} size */
  function take(size) {
    at += size;
    if (at > bytes.length) throw new Error("the msgpack is cut short");
    return bytes.subarray(at - size, at);
  }
  /** @param {number} size */
  const count = (size) => Number(integer(take(size), false));
  /** @param {number} size */
  const text = (size) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(take(size));
  /** @param {number} length */
  const list = (length) => Array.from({ length }, next);
  /** @param {number} length */
  const mapping = (length) => Object.fromEntries(Array.from({ length }, () => list(2)));
  /** @param {number} size */
  function extension(size) {
    const type = count(1);
    return type === WIDE_INTEGER ? integer([...take(size)].reverse(), true) : new Extension(type, take(size));
  }
  /** @returns {any} */
  function next() {
    const [code] = take(1);
    if (code < 0x80) return code;
    if (code < 0x90) return mapping(code - 0x80);
    if (code < 0xa0) return list(code - 0x90);
    if (code < 0xc0) return text(code - 0xa0);
    if (code === 0xc0) return null;
    if (code <= 0xc3) return code === 0xc3;
    if (code <= 0xc6) return take(count(2 ** (code - 0xc4)));
    if (code <= 0xc9) return extension(count(2 ** (code - 0xc7)));
    if (code === 0xca) return viewOf(take(4)).getFloat32(0);
    if (code === 0xcb) return viewOf(take(8)).getFloat64(0);
    if (code <= 0xcf) return integer(take(2 ** (code - 0xcc)), false);
    if (code <= 0xd3) return integer(take(2 ** (code - 0xd0)), true);
    if (code <= 0xd8) return extension(2 ** (code - 0xd4));
    if (code <= 0xdb) return text(count(2 ** (code - 0xd9)));
    if (code <= 0xdd) return list(count(2 ** (code - 0xdb)));
    if (code <= 0xdf) return mapping(count(2 ** (code - 0xdd)));
    return code - 256;
  }
  return next();
}

/** Big-endian bytes as a number, or as a BigInt if need be. @param {Uint8Array | number[]} bytes @param {boolean} signed */
function integer(bytes, signed) {
  let value = 0n;
  for (const byte of bytes) value = (value << 8n) | BigInt(byte);
  if (signed) value = BigInt.asIntN(8 * bytes.length, value);
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}
