/** Shows a match's scenes. A moving picture drops to fewer pixels to keep up, and one at rest has them all. */

import { byId, element } from "./dom.js";
import { Renderer } from "./renderer.js";

const SCALES = [1, 0.7, 0.5, 0.35, 0.25];
const MOST_PIXELS = 3840 * 2160;
const MOST_DENSITY = 2;
/** Where a software driver starts. */
const SOFTWARE_PIXELS = 640 * 360;
const SLOW_SECONDS = 1 / 18;
const QUICK_SECONDS = 1 / 50;
const FRAMES_TO_JUDGE = 6;

export class SceneScreen {
  /** @param {import("./session.js").Session} session */
  static async load(session) {
    const art = /** @type {ArtEntry} */ (session.page.art);
    const canvas = element("canvas");
    const usual = /** @type {Size} */ (
      [screen.width, screen.height].map((side) => side * Math.min(devicePixelRatio, MOST_DENSITY))
    );
    const renderer = await Renderer.load(canvas, art, session.world, usual);
    byId("picture").prepend(canvas);
    return new SceneScreen(renderer, session);
  }

  /** Whether the last picture was less fine than it could be. */
  isRough = false;
  /** The gaps between the latest frames of a moving picture. @type {number[]} */
  #gaps = [];
  /** The finest step that has not proved too slow. */
  #finest = 0;
  #step;

  /** @param {Renderer} renderer @param {import("./session.js").Session} session */
  constructor(renderer, session) {
    this.renderer = renderer;
    this.session = session;
    const fitting = SCALES.findIndex((scale) => this.#sizeAt(scale).reduce((a, b) => a * b) <= SOFTWARE_PIXELS);
    this.#step = renderer.device.onGpu ? 0 : fitting < 0 ? SCALES.length - 1 : fitting;
  }

  get isBusy() {
    return this.renderer.isBusy;
  }

  /** @param {import("./session.js").Shown[]} shown @param {boolean} atRest */
  async draw(shown, atRest) {
    const exposures = [];
    for (const { frame, camera, weight, take } of shown) {
      if (camera) exposures.push({ frame, camera, weight, pipeline: await this.renderer.pipeline(take.look) });
    }
    const smooth = atRest || this.renderer.device.onGpu;
    const scale = atRest ? 1 : SCALES[this.#step];
    this.isRough = scale < 1 || !smooth;
    this.renderer.draw(exposures, this.#sizeAt(scale), smooth);
    byId("picture").classList.toggle("light", shown[0].take.card?.light ?? exposures[0]?.pipeline.isLight ?? false);
  }

  /** Takes the time since the frame before, while the picture moves. A stall or two does not count.
   * @param {number} seconds */
  pace(seconds) {
    if (this.#gaps.push(seconds) < FRAMES_TO_JUDGE) return;
    const usual = this.#gaps.splice(0).sort((a, b) => a - b)[FRAMES_TO_JUDGE / 2 - 1];
    if (usual > SLOW_SECONDS) this.#step = Math.min(this.#step + 1, SCALES.length - 1);
    if (usual > 2 * SLOW_SECONDS) this.#finest = Math.max(this.#finest, this.#step - 1);
    if (usual < QUICK_SECONDS) this.#step = Math.max(this.#step - 1, this.#finest);
  }

  /** @returns {Promise<Blob | null>} */
  async still() {
    await this.draw(this.session.shown, true);
    return new Promise((resolve) => this.renderer.element.toBlob(resolve));
  }

  /** @param {number} scale @returns {Size} */
  #sizeAt(scale) {
    const [width, height] = this.session.size;
    const density = scale * Math.min(devicePixelRatio, MOST_DENSITY, Math.sqrt(MOST_PIXELS / (width * height)));
    return [Math.max(Math.round(width * density), 1), Math.max(Math.round(height * density), 1)];
  }
}
