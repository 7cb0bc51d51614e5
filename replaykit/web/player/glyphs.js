/** The pieces of labels: where each stands in its text, and its picture in a texture.
 * A piece is one character of ASCII text, or else a whole line, which the browser shapes. */

import { GL } from "./gl.js";
import { cached } from "./parcels.js";

const LEADING_EMS = 1.15;
const CAPITAL_EMS = 0.73;
const HALO_EMS = 0.055;
const FINE_BELOW_PIXELS = 48;
const MEASURING_PIXELS = 100;
const LARGEST_SIDE = 4096;

/** A piece's picture: its top left and its size, in pixels from its origin, and its place and density in the texture.
 * @typedef {{left: number, top: number, width: number, height: number, x: number, y: number, density: number}} Slot */

/** The texture has ink in red, and in green the halo that parts it from the background. */
export class Glyphs {
  /** @type {Map<string, Slot>} */
  #slots = new Map();
  #pen = { x: 0, y: 0, shelf: 0 };
  #isStale = false;

  /** @param {import("./device.js").Device} device */
  constructor(device) {
    this.device = device;
    this.texture = device.texture("image");
    this.paper = /** @type {CanvasRenderingContext2D} */ (
      document.createElement("canvas").getContext("2d", { willReadFrequently: true })
    );
    this.advance = cached(
      4096,
      (/** @type {string} */ piece) => this.#measured(piece, MEASURING_PIXELS).width / MEASURING_PIXELS,
    );
    this.set = cached(16_384, (/** @type {string} */ text) => this.#set(text));
    this.#beginAfresh(512);
  }

  /** Returns the slot of each of some pieces, and lets shaders read the texture as `image`.
   * Those that find no room even in the largest texture have none.
   * @param {{piece: string, pixels: number}[]} wanted */
  slots(wanted) {
    const { gl } = this.device;
    const find = () => wanted.map(({ piece, pixels }) => this.#slot(piece, Math.round(4 * pixels) / 4));
    let slots = find();
    for (let side = this.paper.canvas.width; slots.includes(null) && side <= LARGEST_SIDE; side *= 2) {
      this.#beginAfresh(side);
      slots = find();
    }
    this.device.use("image", this.texture);
    if (this.#isStale) gl.texImage2D(GL.TEXTURE_2D, 0, GL.RGBA8, GL.RGBA, GL.UNSIGNED_BYTE, this.paper.canvas);
    this.#isStale = false;
    return slots;
  }

  /** Returns a text's pieces, each in ems from its middle, and half its width and height. @param {string} text */
  #set(text) {
    const lines = text.split(/\r\n|[\n\r]/).map((line) => (/^[ -~]*$/.test(line) ? [...line] : [line]));
    const widths = lines.map((line) => line.reduce((sum, piece) => sum + this.advance(piece), 0));
    const pieces = lines.flatMap((line, number) => {
      const y = (number - (lines.length - 1) / 2) * LEADING_EMS + CAPITAL_EMS / 2;
      let end = -widths[number] / 2;
      return line.map((piece) => {
        const x = end;
        end += this.advance(piece);
        return { piece, x, y };
      });
    });
    const halves = [Math.max(...widths) / 2, (lines.length * LEADING_EMS) / 2];
    return { pieces: pieces.filter(({ piece }) => piece !== " "), halves };
  }

  /** @param {string} piece @param {number} pixels @returns {Slot | null} */
  #slot(piece, pixels) {
    const key = `${pixels} ${piece}`;
    const slot = this.#slots.get(key) ?? this.#drawn(piece, pixels);
    if (slot) this.#slots.set(key, slot);
    return slot;
  }

  /** @param {string} piece @param {number} pixels @returns {Slot | null} */
  #drawn(piece, pixels) {
    const { paper } = this;
    const density = pixels < FINE_BELOW_PIXELS ? 2 : 1;
    const spread = Math.max(HALO_EMS * density * pixels, 0.55 * density);
    const margin = Math.ceil(1.5 * spread) + 2;
    const box = this.#measured(piece, density * pixels);
    const [left, top] = [box.actualBoundingBoxLeft, box.actualBoundingBoxAscent].map(
      (reach) => Math.ceil(reach) + margin,
    );
    const width = left + Math.ceil(box.actualBoundingBoxRight) + margin;
    const height = top + Math.ceil(box.actualBoundingBoxDescent) + margin;
    const pen = this.#pen;
    const { x, y, shelf } = pen.x + width > paper.canvas.width ? { x: 0, y: pen.y + pen.shelf, shelf: 0 } : pen;
    if (Math.max(x + width, y + height) > paper.canvas.width) return null;
    this.#pen = { x: x + width, y, shelf: Math.max(shelf, height) };
    this.#isStale = true;
    paper.lineWidth = 2.2 * spread;
    paper.strokeText(piece, x + left, y + top);
    paper.fillText(piece, x + left, y + top);
    // The picture is taken from the middles of its outer texels, so that no neighbour bleeds into it.
    const size = { width: (width - 1) / density, height: (height - 1) / density };
    return { left: (0.5 - left) / density, top: (0.5 - top) / density, ...size, x: x + 0.5, y: y + 0.5, density };
  }

  /** @param {string} piece @param {number} pixels */
  #measured(piece, pixels) {
    this.paper.font = `620 ${pixels}px replaykit, system-ui, sans-serif`;
    return this.paper.measureText(piece);
  }

  /** @param {number} side */
  #beginAfresh(side) {
    const { paper } = this;
    paper.canvas.width = side;
    paper.canvas.height = side;
    paper.fillRect(0, 0, side, side);
    Object.assign(paper, {
      fillStyle: "#ff0",
      strokeStyle: "#0f0",
      lineJoin: "round",
      textRendering: "geometricPrecision",
    });
    this.#slots.clear();
    this.#pen = { x: 0, y: 0, shelf: 0 };
  }
}
