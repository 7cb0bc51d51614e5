// Writes a replay, as docs/format.md specifies it. It compresses nothing and writes no index, since both are optional.

import { appendFileSync, closeSync, openSync } from "node:fs";
import { fromHex, join, littleEndian } from "./bytes.mjs";
import { fingerprint } from "./checksum.mjs";
import { pack } from "./msgpack.mjs";

const PREAMBLE = fromHex("89524b520d0a1a0a0100feff");
const [HEADER, LETTERS, CHECKSUMS, KEYFRAME, END] = [0x81, 0x82, 0x83, 0x04, 0x87];
const KEYFRAME_TICKS = 100;

/** Call `letter` before each step, `checksum` after it, and `close` at the end. */
export class ReplayWriter {
  #file;
  #ticks = 0;
  #commands = 0;

  /** @param {string} path @param {object} header @param {Record<string, unknown>} state of tick 0 */
  constructor(path, header, state) {
    this.#file = openSync(path, "wx");
    appendFileSync(this.#file, PREAMBLE);
    this.#write(HEADER, { ...header, hash: "xxh3-64" });
    this.checksum(state);
  }

  /** Each letter covers one tick, so a letter's number is the tick that it starts from. @param {unknown[]} commands */
  letter(commands) {
    this.#write(LETTERS, [this.#ticks, [commands.length ? [1, commands] : 1]]);
    this.#ticks += 1;
    this.#commands += commands.length;
  }

  /** @param {Record<string, unknown>} state */
  checksum(state) {
    const tick = this.#ticks;
    const { checksum, fields, hashes } = fingerprint(state);
    const digests = join(hashes.map((hash) => littleEndian(hash, 2)));
    this.#write(CHECKSUMS, [tick, littleEndian(checksum, 8), 1, digests, fields]);
    if (tick > 0 && tick % KEYFRAME_TICKS === 0) this.#write(KEYFRAME, { tick, checksum, state });
  }

  /** @param {"finished" | "stopped"} reason @param {Record<string, number>} result */
  close(reason, result) {
    const counts = { ticks: this.#ticks, letters: this.#ticks, commands: this.#commands };
    this.#write(END, { reason, ...counts, index: null, result });
    closeSync(this.#file);
  }

  /** @param {number} tag @param {unknown} value */
  #write(tag, value) {
    const body = pack(value);
    const head = join([[tag], littleEndian(body.length, 4)]);
    appendFileSync(this.#file, join([head, littleEndian(crc16(head), 2), body, littleEndian(crc32(body), 4)]));
  }
}

/** @param {Uint8Array} bytes */
function crc16(bytes) {
  let crc = 0xffff;
  for (const byte of bytes) {
    crc ^= byte << 8;
    for (let bit = 0; bit < 8; bit++) crc = ((crc << 1) ^ (crc & 0x8000 ? 0x1021 : 0)) & 0xffff;
  }
  return crc;
}

/** @param {Uint8Array} bytes */
function crc32(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}
