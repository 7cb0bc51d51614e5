/** The passes that draw one world in one look, in the order of rendering/pipeline.py. */

import { ActorPass } from "./actor_pass.js";
import { EffectPass } from "./effect_pass.js";
import { COVER, DARKEN, GL, GLOW, MULTIPLY } from "./gl.js";
import { GridPass } from "./grid_pass.js";
import { GroundPass } from "./ground_pass.js";
import { LabelPass } from "./label_pass.js";
import { LinePass } from "./line_pass.js";
import { Programs } from "./programs.js";

const SHADOWING = ["SHADOWED"];

/** What the pipelines of one renderer share.
 * @typedef {object} Shared
 * @property {import("./device.js").Device} device
 * @property {import("./world.js").World} world
 * @property {import("./models.js").Model[]} models
 * @property {SceneryBatch[]} scenery
 * @property {EffectLayer[]} effects
 * @property {import("./shadows.js").ShadowMap} shadows
 * @property {import("./glyphs.js").Glyphs} glyphs */

export class Pipeline {
  /** @param {Shared} shared @param {Look} look */
  static async load(shared, look) {
    const pipeline = new Pipeline(shared, look);
    for (const [name, entry] of Object.entries({ panorama: look.panorama, floor_map: look.floor })) {
      if (entry) pipeline.textures.set(name, await shared.device.image(entry));
    }
    return pipeline;
  }

  /** @type {Map<string, WebGLTexture>} */
  textures = new Map();

  /** @param {Shared} shared @param {Look} look */
  constructor({ device, world, models, scenery, effects, shadows, glyphs }, look) {
    const constants = {
      FINISH: "1",
      TEXTURE_BIAS: "0.0",
      LARGEST_POINT: device.largestPoint.toFixed(1),
      SHADOW_TEXEL: `(0.5 / ${shadows.texels}.0)`,
      SHADOW_TAPS: "4",
    };
    const defines = Object.entries(constants).map(([name, value]) => `#define ${name} ${value}\n`);
    const programs = new Programs(device, look.defines + defines.join(""));
    this.device = device;
    this.programs = programs;
    this.sun = look.sun;
    this.bloom = look.bloom;
    this.isLight = look.light;
    this.shadows = shadows;
    this.block = device.buffer();
    this.fog = device.texture("fog");
    this.ground = new GroundPass(programs, world, look);
    this.actors = new ActorPass(programs, world, models, scenery, look.sun);
    this.effects = new EffectPass(programs, effects, world.actorSize);
    this.grids = new GridPass(programs);
    this.lines = new LinePass(programs, look.ink);
    this.labels = new LabelPass(programs, glyphs, world, look.ink);
  }

  /** @param {import("./frames.js").Frame} frame @param {import("./camera.js").View} view
   * @param {import("./canvas.js").Canvas} canvas */
  draw(frame, view, canvas) {
    const { actors, effects, grids, ground } = this;
    this.#load(frame, view);
    // Each variant of a shader stalls the page while it compiles, so these vary as little as they can.
    const shadowing = actors.casters.length ? SHADOWING : [];
    const lighting = this.#lighting(shadowing);
    const translucent = () => this.#pass(COVER, () => actors.drawTranslucent(lighting, view));

    if (shadowing.length) this.#pass(null, () => this.shadows.draw(this.programs, view, this.sun, actors.casters));
    canvas.begin();
    this.#pass(null, () => actors.drawMeshes(lighting));
    this.#pass(null, () => grids.draw("opaque", shadowing));
    this.#pass(null, () => ground.drawGround(view, shadowing));
    this.#pass(null, () => ground.drawSky());
    this.#pass(COVER, () => grids.draw("translucent", shadowing));
    if (actors.touching.length) canvas.copy(true);
    this.#pass(DARKEN, () => actors.drawContacts());
    this.#pass(null, () => effects.draw("solid"), GL.BACK);
    if (!actors.hasSprites) translucent();
    if (actors.shades.length) canvas.copy();
    this.#pass(DARKEN, () => actors.drawShades());
    this.#pass(MULTIPLY, () => effects.draw("stain"));
    this.#pass(GLOW, () => effects.draw("mark"));
    this.#pass(COVER, () => actors.drawSprites(shadowing, frame.lines.length + frame.labels.length > 0));
    if (actors.hasSprites) translucent();
    this.#pass(COVER, () => effects.draw("smoke"));
    this.#pass(GLOW, () => effects.draw("glow"));
    this.#pass(COVER, () => grids.draw("on top", []));
    this.#pass(COVER, () => this.lines.draw(frame.lines, view));
    this.#pass(COVER, () => this.labels.draw(frame.labels, frame.grids, view));
    canvas.finish(actors.glows || effects.showing ? this.bloom : 0);
  }

  /** Has the browser begin to compile what later frames will most likely need. */
  prepare() {
    const effects = this.effects.layers.map((layer) => [layer.shader, layer.name]);
    const models = this.actors.likelyShaders(this.#lighting(SHADOWING), SHADOWING);
    for (const shader of [...effects, ...models]) this.programs.get(shader);
  }

  /** @param {import("./frames.js").Frame} frame @param {import("./camera.js").View} view */
  #load(frame, view) {
    const { device } = this;
    this.actors.load(frame, view);
    this.effects.load(frame.cues, frame.time, view);
    this.grids.load(frame.grids);
    this.ground.load();
    device.setBlock("Frame", this.block, view.block(frame.time, this.effects.lights(frame.cues, frame.time, view)));
    for (const [name, texture] of this.textures) device.use(name, texture);
    if (!frame.fog) return;
    device.use("fog", this.fog);
    device.write(GL.R8, 1, frame.fog.size, frame.fog.levels);
  }

  /** @param {string[]} shadowing */
  #lighting(shadowing) {
    return this.effects.flash ? [...shadowing, "FIRELIT"] : shadowing;
  }

  /** Only what is not blended writes its depth.
   * @param {number[] | null} blend @param {() => void} draw @param {number | null} hiddenSide */
  #pass(blend, draw, hiddenSide = null) {
    const { device } = this;
    device.enable(GL.DEPTH_TEST, true);
    device.gl.depthMask(blend === null);
    device.blend(blend);
    device.cull(hiddenSide);
    draw();
  }
}
