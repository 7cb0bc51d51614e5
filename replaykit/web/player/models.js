/** A model on the device, and some actors of it that are drawn together. */

import { placed } from "./actors.js";
import { GL } from "./gl.js";
import { cached, load } from "./parcels.js";
import { Shape } from "./programs.js";
import { OPACITY, ROW, SCALE } from "./tracks.js";

/** @type {Layout} */
const ACTOR_LAYOUT = ["position_phase", "rotation", "scale_size", "color_opacity"].map((name) => [name, 4]);

/** @typedef {import("./device.js").Device} Device */
/** @typedef {import("./programs.js").Programs} Programs */
/** @typedef {PartPlan & {shape: Shape, corners: number, textures: [string, WebGLTexture][]}} Part */

export class Model {
  /** @param {Device} device @param {ModelPlan} plan */
  static async load(device, plan) {
    const model = new Model(device, plan);
    const geometry = cached(Infinity, async (/** @type {Parcel} */ parcel) => {
      const { vertices, indices } = await load(parcel);
      return { buffer: device.buffer(vertices), indices: device.buffer(indices), corners: indices.length };
    });
    const parts = await Promise.all(plan.parts.map(async (part) => model.#part(part, await geometry(part.geometry))));
    model.levels = plan.levels.map((numbers) => numbers.map((number) => parts[number]));
    return model;
  }

  /** @type {Part[][]} */
  levels = [];
  #gathered = new Float32Array(0);

  /** @param {Device} device @param {ModelPlan} plan */
  constructor(device, plan) {
    this.device = device;
    this.plan = plan;
    this.actors = { buffer: device.buffer(), layout: ACTOR_LAYOUT, perInstance: true };
    this.points = new Shape(device, [{ ...this.actors, perInstance: false }]);
    this.quads = new Shape(device, [this.actors]);
  }

  /** Returns the coarsest level of detail that is true to a pixel, at a size on screen. @param {number} pixels */
  levelAt(pixels) {
    return this.plan.levelPixels.findIndex((most) => !(pixels > most));
  }

  /** Makes some rows the actors to draw next. @param {Float32Array} rows @param {number[]} picks */
  load(rows, picks) {
    if (this.#gathered.length < ROW * picks.length) this.#gathered = new Float32Array(2 * ROW * picks.length);
    const gathered = this.#gathered;
    for (let number = 0, to = 0; number < picks.length; number++) {
      for (let from = ROW * picks[number], end = from + ROW; from < end; from++) gathered[to++] = rows[from];
    }
    this.device.upload(this.actors.buffer, gathered.subarray(0, ROW * picks.length));
  }

  /** Draws a point for each of some actors if the shader is `sprite`, and else a quad.
   * @param {Programs} programs @param {string[]} shader @param {Float32Array} rows @param {number[]} picks
   * @param {Uniforms} uniforms */
  drawFlat(programs, shader, rows, picks, uniforms) {
    const program = programs.get([...shader, this.plan.shape]);
    const all = { ...this.plan.uniforms, ...uniforms };
    this.load(rows, picks);
    if (shader[0] === "sprite") this.points.draw(program, all, GL.POINTS, picks.length);
    else this.quads.draw(program, all, GL.TRIANGLE_STRIP, 4, picks.length);
  }

  /** Draws one part of the actors that were loaded.
   * @param {Programs} programs @param {Part} part @param {string[]} shader @param {number} count
   * @param {Uniforms} uniforms */
  drawPart(programs, part, shader, count, uniforms, corners = part.corners) {
    for (const [name, texture] of part.textures) this.device.use(name, texture);
    const all = { ...this.plan.uniforms, ...part.uniforms, ...uniforms };
    part.shape.draw(programs.get([...shader, this.plan.shape]), all, GL.TRIANGLES, corners, count);
  }

  /** @param {PartPlan} plan @param {{buffer: WebGLBuffer, indices: WebGLBuffer, corners: number}} geometry
   * @returns {Promise<Part>} */
  async #part(plan, { buffer, indices, corners }) {
    const { device } = this;
    /** @type {[string, WebGLTexture][]} */
    const textures = [];
    for (const [name, entry] of Object.entries(plan.maps)) textures.push([name, await device.image(entry)]);
    if (plan.morphs) {
      textures.push(["morphs", device.texture("morphs", GL.NEAREST)]);
      device.writeTable(plan.morphs);
    }
    return {
      ...plan,
      corners,
      textures,
      shape: new Shape(device, [{ buffer, layout: plan.layout }, this.actors], indices),
    };
  }
}

/** An actor that is drawn as a mesh or casts a shadow, with a sphere that holds it in every pose. */
export class Instance {
  depth = 0;
  level = 0;

  /** @param {Float32Array} rows @param {number} row @param {ModelPlan} plan */
  constructor(rows, row, plan) {
    const at = ROW * row + SCALE;
    this.row = row;
    this.centre = placed(rows, row, plan.centre);
    this.radius = plan.radius * Math.max(Math.abs(rows[at]), Math.abs(rows[at + 1]), Math.abs(rows[at + 2]));
    this.mirrored = rows[at] * rows[at + 1] * rows[at + 2] < 0;
    this.faded = rows[ROW * row + OPACITY] < 1;
  }
}

/** Some actors of one model. `handover` is the sizes on screen over which their sprites give way to meshes.
 * @typedef {{model: Model, rows: Float32Array, instances: Instance[], switches: string[], handover: number[]}} Batch */

/** Returns the sets of some items that have the same key, in the order of each one's first.
 * @template Item @param {Item[]} items @param {(item: Item) => number} keyOf */
export function grouped(items, keyOf) {
  /** @type {Map<number, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return [...groups.values()];
}

/** Makes some of a batch the actors that its model draws next. @param {Batch} batch @param {Instance[]} some */
export function loadInstances({ model, rows }, some) {
  const picks = some.map((instance) => instance.row);
  model.load(rows, picks);
}
