// The state checksum of docs/format.md. It leaves out 16-bit floats, and arrays of records or complex numbers.

import { compare, fromHex, join, littleEndian, utf8, viewOf, wideInteger } from "./bytes.mjs";
import { Extension, entriesOf, isInteger, NARROW_FLOAT, unpack } from "./msgpack.mjs";
import { xxh3 } from "./xxh3.mjs";

/** A state's checksum, its fields' names in order, and their hashes. @param {Record<string, unknown>} state */
export function fingerprint(state) {
  const fields = Object.keys(state).sort((a, b) => compare(utf8(a), utf8(b)));
  const hashes = fields.map((name) => xxh3(canonical(state[name])));
  const checksum = xxh3(join([canonical(fields), ...hashes.map((hash) => littleEndian(hash, 8))]));
  return { checksum, fields, hashes };
}

/** @param {any} value @returns {Uint8Array} */
export function canonical(value) {
  if (value === null || value === undefined) return utf8("N");
  if (typeof value === "boolean") return utf8(value ? "T" : "F");
  if (isInteger(value)) {
    const integer = BigInt(value);
    if (BigInt.asIntN(64, integer) === integer) return join([utf8("i"), littleEndian(integer, 8)]);
    return counted("I", wideInteger(integer));
  }
  if (typeof value === "number") {
    const bytes = new Uint8Array(8);
    viewOf(bytes).setFloat64(0, value, true);
    return join([utf8("d"), withPlainNans(bytes, 8)]);
  }
  if (typeof value === "string") return counted("s", utf8(value));
  if (value instanceof Uint8Array) return counted("b", value);
  if (value instanceof Extension) {
    if (value.type !== NARROW_FLOAT) return canonicalArray(value.data);
    if (value.data.length !== 4) throw new Error("cannot checksum a 16-bit float");
    return join([utf8("f"), withPlainNans(value.data, 4)]);
  }
  if (Array.isArray(value)) return join([utf8("l"), littleEndian(value.length, 8), ...value.map(canonical)]);
  const entries = entriesOf(value).map((entry) => join(entry.map(canonical)));
  return join([utf8("m"), littleEndian(entries.length, 8), ...entries.sort(compare)]);
}

/** @param {string} letter @param {Uint8Array} bytes */
function counted(letter, bytes) {
  return join([utf8(letter), littleEndian(bytes.length, 8), bytes]);
}

/** @param {Uint8Array} data */
function canonicalArray(data) {
  const start = 4 + viewOf(data).getUint32(0, true);
  const [type, shape] = unpack(data.subarray(4, start));
  if (typeof type !== "string" || /^<(c|f2)/.test(type)) throw new Error(`cannot checksum an array of ${type}`);
  const stored = data.subarray(start);
  const elements = type.startsWith("<f") ? withPlainNans(stored, Number(type[2])) : stored;
  return join([utf8("a"), canonical(type), canonical(shape), littleEndian(xxh3(elements), 8)]);
}

/** A copy of some floats, in which every NaN has the same bits. @param {Uint8Array} floats @param {number} size */
function withPlainNans(floats, size) {
  const copy = Uint8Array.from(floats);
  const view = viewOf(copy);
  for (let at = 0; at < copy.length; at += size) {
    const value = size === 4 ? view.getFloat32(at, true) : view.getFloat64(at, true);
    if (Number.isNaN(value)) copy.set(fromHex(size === 4 ? "0000c07f" : "000000000000f87f"), at);
  }
  return copy;
}
