// XXH3 with 64 bits and no seed. It uses BigInt, which is plain and slow: give a large state a native library.

import { fromHex, viewOf } from "./bytes.mjs";

const SECRET = viewOf(
  fromHex(`
    b8fe6c3923a44bbe7c01812cf721ad1cded46de9839097db7240a4a4b7b3671fcb79e64eccc0e578825ad07dccff7221
    b8084674f743248ee03590e6813a264c3c2852bb91c300cb88d0658b1b532ea371644897a20df94e3819ef46a9deacd8
    a8fa763fe39c343ff9dcbbc7c70b4f1d8a51e04bcdb45931c89f7ec9d9787364eac5ac8334d3ebc3c581a0fffa1363eb
    170ddd51b7f0da49d316552629d4689e2b16be587d47a1fc8ff8b8d17ad031ce45cb3a8f95160428afd7fbcabb4b407e`),
);
const [SMALL_1, SMALL_2, SMALL_3] = [0x9e3779b1n, 0x85ebca77n, 0xc2b2ae3dn];
const [PRIME_1, PRIME_2, PRIME_3] = [0x9e3779b185ebca87n, 0xc2b2ae3d27d4eb4fn, 0x165667b19e3779f9n];
const [PRIME_4, PRIME_5] = [0x85ebca77c2b2ae63n, 0x27d4eb2f165667c5n];
const STRIPE_BYTES = 64;
const BLOCK_STRIPES = 16;

/** @param {bigint} x */
const wrap = (x) => BigInt.asUintN(64, x);
/** @param {bigint} x @param {bigint} bits */
const shiftIn = (x, bits) => x ^ (x >> bits);
/** @param {bigint} x @param {bigint} bits */
const rotate = (x, bits) => wrap(x << bits) | (x >> (64n - bits));
/** @param {bigint} a @param {bigint} b */
const fold = (a, b) => wrap(shiftIn(a * b, 64n));
/** @param {bigint} x */
const avalanche = (x) => shiftIn(wrap(shiftIn(wrap(x), 37n) * 0x165667919e3779f9n), 32n);
/** @param {bigint} x */
const shortAvalanche = (x) => shiftIn(wrap(shiftIn(wrap(shiftIn(x, 33n) * PRIME_2), 29n) * PRIME_3), 32n);
/** @param {DataView} view @param {number} at */
const read32 = (view, at) => BigInt(view.getUint32(at, true));
/** @param {DataView} view @param {number} at */
const read64 = (view, at) => view.getBigUint64(at, true);
/** @param {number} at */
const key = (at) => read64(SECRET, at);

/** @param {Uint8Array} bytes */
export function xxh3(bytes) {
  if (bytes.length <= 16) return hashShort(viewOf(bytes), bytes.length);
  if (bytes.length <= 240) return hashMedium(viewOf(bytes), bytes.length);
  return hashLong(viewOf(bytes), bytes.length);
}

/** @param {DataView} data @param {number} length */
function hashShort(data, length) {
  if (length === 0) return shortAvalanche(key(56) ^ key(64));
  if (length <= 3) {
    const [first, middle, last] = [0, length >> 1, length - 1].map((at) => BigInt(data.getUint8(at)));
    const word = last | (BigInt(length) << 8n) | (first << 16n) | (middle << 24n);
    return shortAvalanche(word ^ read32(SECRET, 0) ^ read32(SECRET, 4));
  }
  if (length <= 8) {
    const prime = 0x9fb21c651e98df25n;
    const word = (read32(data, length - 4) | (read32(data, 0) << 32n)) ^ key(8) ^ key(16);
    const mixed = wrap((word ^ rotate(word, 49n) ^ rotate(word, 24n)) * prime);
    return shiftIn(wrap((mixed ^ ((mixed >> 35n) + BigInt(length))) * prime), 28n);
  }
  const low = read64(data, 0) ^ key(24) ^ key(32);
  const high = read64(data, length - 8) ^ key(40) ^ key(48);
  const swapped = data.getBigUint64(0) ^ SECRET.getBigUint64(24) ^ SECRET.getBigUint64(32);
  return avalanche(BigInt(length) + swapped + high + fold(low, high));
}

/** @param {DataView} data @param {number} length */
function hashMedium(data, length) {
  /** @param {number} at @param {number} keyAt */
  const mix = (at, keyAt) => fold(read64(data, at) ^ key(keyAt), read64(data, at + 8) ^ key(keyAt + 8));
  let sum = BigInt(length) * PRIME_1;
  if (length <= 128) {
    for (let at = 0; 2 * at < length; at += 16) sum += mix(at, 2 * at) + mix(length - 16 - at, 2 * at + 16);
    return avalanche(sum);
  }
  for (let at = 0; at < 128; at += 16) sum += mix(at, at);
  sum = avalanche(sum);
  for (let at = 128; at + 16 <= length; at += 16) sum += mix(at, at - 125);
  return avalanche(sum + mix(length - 16, 119));
}

/** @param {DataView} data @param {number} length */
function hashLong(data, length) {
  let lanes = [SMALL_3, PRIME_1, PRIME_2, PRIME_3, PRIME_4, SMALL_2, PRIME_5, SMALL_1];
  /** @param {number} at @param {number} keyAt */
  function addStripe(at, keyAt) {
    lanes = lanes.map((sum, lane) => {
      const keyed = read64(data, at + 8 * lane) ^ key(keyAt + 8 * lane);
      return wrap(sum + read64(data, at + 8 * (lane ^ 1)) + (keyed & 0xffffffffn) * (keyed >> 32n));
    });
  }
  for (let stripe = 0; (stripe + 1) * STRIPE_BYTES < length; stripe++) {
    addStripe(stripe * STRIPE_BYTES, 8 * (stripe % BLOCK_STRIPES));
    if ((stripe + 1) % BLOCK_STRIPES === 0) {
      lanes = lanes.map((sum, lane) => wrap((shiftIn(sum, 47n) ^ key(128 + 8 * lane)) * SMALL_1));
    }
  }
  addStripe(length - STRIPE_BYTES, 121);
  let sum = BigInt(length) * PRIME_1;
  for (let lane = 0; lane < 8; lane += 2) {
    sum += fold(lanes[lane] ^ key(11 + 8 * lane), lanes[lane + 1] ^ key(19 + 8 * lane));
  }
  return avalanche(sum);
}
