/** The one entrance to WebGL2: draw these frames from these cameras. */

import { nearPlane, View } from "./camera.js";
import { Canvas } from "./canvas.js";
import { Device } from "./device.js";
import { GL } from "./gl.js";
import { Glyphs } from "./glyphs.js";
import { Model } from "./models.js";
import { cached, load } from "./parcels.js";
import { Pipeline } from "./pipeline.js";
import { Programs } from "./programs.js";
import { ShadowMap, windowTexels } from "./shadows.js";

const KEPT_SIZES = 2;

/** @typedef {{frame: import("./frames.js").Frame, camera: Camera, weight: number, pipeline: Pipeline}} Exposure */

export class Renderer {
  /** @param {HTMLCanvasElement} element @param {ArtEntry} art @param {import("./world.js").World} world
   * @param {Size} size which fixes how fine shadows are */
  static async load(element, art, world, size) {
    const [shaders, scenery, effects] = await Promise.all([art.shaders, art.scenery, art.effects].map(load));
    const device = new Device(element, shaders);
    const models = await Promise.all(world.models.map((plan) => Model.load(device, plan)));
    const shadows = new ShadowMap(device, world, windowTexels(size));
    return new Renderer(element, art, { device, world, models, scenery, effects, shadows, glyphs: new Glyphs(device) });
  }

  /** @type {Canvas[]} */
  #canvases = [];
  /** @type {WebGLSync | null} */
  #fence = null;
  /** @type {Map<Pipeline, number>} */
  #drawings = new Map();

  /** @param {HTMLCanvasElement} element @param {ArtEntry} art @param {import("./pipeline.js").Shared} shared */
  constructor(element, art, shared) {
    this.element = element;
    this.device = shared.device;
    this.world = shared.world;
    this.programs = new Programs(shared.device, "");
    this.pipeline = cached(Infinity, async (/** @type {number} */ look) =>
      Pipeline.load(shared, await load(art.looks[look])),
    );
  }

  /** Whether a software driver is still at work on the last picture. More would only queue up behind it. */
  get isBusy() {
    const { gl } = this.device;
    if (this.#fence && gl.getSyncParameter(this.#fence, GL.SYNC_STATUS) !== GL.UNSIGNALED) {
      gl.deleteSync(this.#fence);
      this.#fence = null;
    }
    return this.#fence !== null;
  }

  /** @param {Exposure[]} exposures whose weights add up to 1, less what has faded to black @param {Size} size
   * @param {boolean} smooth whether edges are anti-aliased */
  draw(exposures, size, smooth) {
    const { element, device } = this;
    const canvas = this.#canvas(size, smooth);
    const isPlain = exposures.length === 1 && exposures[0].weight > 0.998;
    if (element.width !== size[0] || element.height !== size[1]) [element.width, element.height] = size;
    // The first frame in a look does not wait for this.
    for (const { pipeline } of exposures) {
      const drawings = this.#drawings.get(pipeline) ?? 0;
      if (drawings === 1) pipeline.prepare();
      this.#drawings.set(pipeline, drawings + 1);
    }
    exposures.forEach(({ frame, camera, weight, pipeline }, number) => {
      pipeline.draw(frame, new View(camera, size, nearPlane(camera, this.world, frame.actors)), canvas);
      if (!isPlain) canvas.mix(weight, number === 0);
    });
    if (exposures.length) {
      canvas.show(isPlain ? canvas.finished : canvas.mixed);
    } else {
      device.gl.bindFramebuffer(GL.FRAMEBUFFER, null);
      device.gl.clear(GL.COLOR_BUFFER_BIT);
    }
    if (!device.onGpu) this.#fence = device.gl.fenceSync(GL.SYNC_GPU_COMMANDS_COMPLETE, 0);
    device.gl.flush();
  }

  /** @param {Size} size @param {boolean} smooth */
  #canvas(size, smooth) {
    const canvas =
      this.#canvases.find((each) => `${each.size}` === `${size}` && each.smooth === smooth) ??
      new Canvas(this.programs, size, smooth);
    this.#canvases = [canvas, ...this.#canvases.filter((each) => each !== canvas)];
    for (const oldest of this.#canvases.splice(KEPT_SIZES)) oldest.release();
    return canvas;
  }
}
