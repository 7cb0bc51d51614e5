/** Reads the msgpack that Python writes for a page. */

const ARRAY = 1;
const TABLE = 4;
const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** @param {Bytes} bytes @returns {any} */
export function unpack(bytes) {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let place = 0;

  /** @param {number} count */
  const skip = (count) => {
    place += count;
    return place - count;
  };
  /** @param {number} count */
  const take = (count) => bytes.subarray(skip(count), place);
  /** @param {number} width */
  const unsigned = (width) => take(width).reduce((sum, byte) => 256 * sum + byte, 0);
  /** @param {number} count */
  const list = (count) => Array.from({ length: count }, next);
  /** @param {number} count */
  const mapping = (count) => Object.fromEntries(Array.from({ length: count }, () => [next(), next()]));
  /** @param {number} count */
  const extension = (count) => fromExtension(unsigned(1), take(count));

  /** @returns {any} */
  function next() {
    const tag = bytes[place++];
    if (tag < 0x80) return tag;
    if (tag < 0x90) return mapping(tag - 0x80);
    if (tag < 0xa0) return list(tag - 0x90);
    if (tag < 0xc0) return utf8.decode(take(tag - 0xa0));
    if (tag < 0xc2) return null;
    if (tag < 0xc4) return tag === 0xc3;
    if (tag < 0xc7) return take(unsigned(2 ** (tag - 0xc4)));
    if (tag < 0xca) return extension(unsigned(2 ** (tag - 0xc7)));
    if (tag < 0xcc) return tag === 0xca ? view.getFloat32(skip(4)) : view.getFloat64(skip(8));
    if (tag < 0xd0) return unsigned(2 ** (tag - 0xcc));
    if (tag < 0xd3) return (unsigned(2 ** (tag - 0xd0)) << (32 - 2 ** (tag - 0xcd))) >> (32 - 2 ** (tag - 0xcd));
    if (tag < 0xd4) return Number(view.getBigInt64(skip(8)));
    if (tag < 0xd9) return extension(2 ** (tag - 0xd4));
    if (tag < 0xdc) return utf8.decode(take(unsigned(2 ** (tag - 0xd9))));
    if (tag < 0xde) return list(unsigned(2 ** (tag - 0xdb)));
    if (tag < 0xe0) return mapping(unsigned(2 ** (tag - 0xdd)));
    return tag - 0x100;
  }

  return next();
}

/** Returns items of some width, from all their first bytes, then all their second bytes, and so on.
 * @param {Bytes} planes @param {number} width */
export function interleaved(planes, width) {
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0, from = 0; plane < width; plane++) {
    for (let to = plane; to < bytes.length; to += width) bytes[to] = planes[from++];
  }
  return bytes;
}

/** @param {number} type @param {Bytes} body */
function fromExtension(type, body) {
  const view = new DataView(body.buffer, body.byteOffset, body.length);
  if (type === ARRAY) {
    const start = 4 + view.getUint32(0, true);
    return { shape: unpack(body.subarray(4, start))[1], data: body.subarray(start) };
  }
  if (type !== TABLE) throw new Error(`it holds a value of the unknown type ${type}`);
  const { buffer } = interleaved(body.subarray(5), view.getUint32(1, true));
  return body[0] ? new Uint32Array(buffer) : new Float32Array(buffer);
}
