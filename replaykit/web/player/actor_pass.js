/** Sorts the actors and the scenery of a frame into meshes, sprites and shadows, as in rendering/actor_pass.py. */

import { GL } from "./gl.js";
import { drawSolid, drawTranslucent } from "./meshes.js";
import { Instance } from "./models.js";
import { clamp, range, scaled, vectorAt } from "./numbers.js";
import { poseOf } from "./poses.js";
import { OPACITY, PHASE, ROW, SCALE, SIZE } from "./tracks.js";

const SPECK_PIXELS = 5;
const BLEND_FROM = 0.86;
const CROWD_TRIANGLES = [8000, 20_000];
const LEAST_SHADED_PIXELS = 4;
const LEAST_TOUCHING_PIXELS = 64;
const SKETCHED_FIGURE = 2.5;
const POINT_SIZES = 3.6;
const NO_HANDOVER = [-2, -1];
/** A key for sorting has an actor's row below this, and its depth above. */
const ROWS = 2 ** 21;

/** @typedef {import("./actors.js").Actors} Actors */
/** @typedef {import("./camera.js").View} View */
/** @typedef {import("./models.js").Batch} Batch */
/** @typedef {import("./models.js").Model} Model */
/** Actors that are drawn as points or as quads, and the sizes on screen that their shader needs to know.
 * @typedef {{model: Model, rows: Float32Array, picks: number[], pixels: number[]}} Flat */

export class ActorPass {
  /** @type {Batch[]} */ shown = [];
  /** @type {Batch[]} */ casters = [];
  /** @type {Flat[]} */ sprites = [];
  /** @type {Flat[]} */ shades = [];
  /** @type {Flat[]} */ touching = [];
  /** @type {Float32Array[]} */ #poses = [];
  #poseRows = 0;

  /** @param {import("./programs.js").Programs} programs @param {import("./world.js").World} world
   * @param {Model[]} models @param {SceneryBatch[]} scenery @param {Vector} sun */
  constructor(programs, world, models, scenery, sun) {
    const { hasFloor, level, centre, extent } = world.measures;
    this.programs = programs;
    this.world = world;
    this.models = models;
    this.sun = sun;
    this.lowest = hasFloor ? level : centre[1] - 2 * extent;
    this.poseTable = programs.device.texture("poses", GL.NEAREST);
    this.scenery = scenery.map(({ model: name, rows, playing }) => {
      const model = models[world.modelNames.indexOf(name)];
      const instances = range(rows.length / ROW).map((row) => new Instance(rows, row, model.plan));
      return { model, rows, instances, switches: ["SCENERY"], handover: NO_HANDOVER, playing };
    });
  }

  get glows() {
    return this.shown.some((batch) => batch.model.plan.glows);
  }

  get hasSprites() {
    return this.sprites.some((flat) => flat.pixels[1] > SPECK_PIXELS);
  }

  /** @param {import("./frames.js").Frame} frame @param {View} view */
  load({ actors, ghosts, time }, view) {
    for (const list of [this.shown, this.casters, this.sprites, this.shades, this.touching, this.#poses])
      list.length = 0;
    this.#poseRows = 0;
    for (const span of actors?.spans ?? []) if (actors) this.#loadModel(actors, span, view);
    for (const each of ghosts) for (const span of each.spans) this.#loadModel(each, span, view, true);
    for (const batch of this.scenery) {
      this.#pose(batch, (row) => {
        const [clip, own] = batch.playing.subarray(2 * row);
        return { clip, time: Number.isNaN(own) ? time : own, lastClip: -1, lastTime: 0, fade: 0 };
      });
      this.casters.push(batch);
      this.#show(batch, view, LEAST_TOUCHING_PIXELS);
    }
    if (!this.#poseRows) return;
    const table = new Float32Array(4 * this.#poseRows);
    let start = 0;
    for (const pose of this.#poses) {
      table.set(pose, start);
      start += pose.length;
    }
    this.programs.device.use("poses", this.poseTable);
    this.programs.device.writeTable(table);
  }

  /** Returns the shaders that its models will most likely need. @param {string[]} lighting @param {string[]} shadowing */
  likelyShaders(lighting, shadowing) {
    return this.models.flatMap(({ plan }, number) => {
      const own = this.scenery.some((batch) => batch.model === this.models[number]) ? ["SCENERY"] : [];
      const solid = plan.parts.filter((part) => !part.blends);
      const meshes = solid.flatMap((part) => [
        ["mesh", ...part.meshSwitches, ...own, ...lighting],
        ["caster", ...part.casterSwitches],
      ]);
      return [...meshes, ["sprite", ...shadowing], ["shade"], ["contact"]].map((shader) => [...shader, plan.shape]);
    });
  }

  /** @param {string[]} switches */
  drawMeshes(switches) {
    drawSolid(this.programs, this.shown, switches);
  }

  /** @param {string[]} switches @param {View} view */
  drawTranslucent(switches, view) {
    drawTranslucent(this.programs, this.shown, switches, view.eye);
  }

  drawContacts() {
    for (const { model, rows, picks, pixels } of this.touching) {
      model.drawFlat(this.programs, ["contact"], rows, picks, { least_pixels: pixels[0] });
    }
  }

  drawShades() {
    for (const { model, rows, picks, pixels } of this.shades) {
      model.drawFlat(this.programs, ["shade"], rows, picks, { sketched: pixels });
    }
  }

  /** Sprites are sorted only within a model. Where that will not do, or they must hide drawings, they write depth.
   * @param {string[]} switches @param {boolean} hideDrawings */
  drawSprites(switches, hideDrawings) {
    const large = this.sprites.filter((flat) => flat.pixels[1] > SPECK_PIXELS).map((flat) => flat.model.plan.shape);
    const withDepth = large.length > 1 || large.includes("BOX") || hideDrawings;
    const shader = ["sprite", ...switches, ...(withDepth ? ["WRITES_DEPTH"] : [])];
    this.programs.device.gl.depthMask(withDepth);
    for (const { model, rows, picks, pixels } of this.sprites) {
      model.drawFlat(this.programs, shader, rows, picks, { handover: pixels });
    }
  }

  /** @param {Actors} actors @param {import("./tracks.js").Span} span @param {View} view */
  #loadModel(actors, span, view, ghostly = false) {
    const { rows } = actors;
    const model = this.models[span.model];
    const [sprite, sketched] = this.#limits(
      model,
      span.end - span.start,
      view,
      ghostly || this.#isRaised(actors, span),
    );
    const handover = ghostly ? [sprite, 1.001 * sprite] : [BLEND_FROM * sprite, sprite];
    const leastCasting = ghostly ? Infinity : Math.max(BLEND_FROM * sketched, LEAST_SHADED_PIXELS);
    const [small, shaded, showing, casting, meshes] = /** @type {any[][]} */ ([[], [], [], [], []]);
    for (const key of this.#farthestFirst(rows, span, model.plan.reach, view)) {
      const row = key - ROWS * Math.floor(key / ROWS);
      const at = ROW * row;
      const pixels = (rows[at + SIZE] * view.focal) / view.depth(rows[at], rows[at + 1], rows[at + 2]);
      if (pixels <= sprite) small.push(row);
      if (pixels > LEAST_SHADED_PIXELS && pixels <= sketched) shaded.push(row);
      if (pixels <= Math.min(handover[0], leastCasting)) continue;
      const instance = new Instance(rows, row, model.plan);
      meshes.push(instance);
      if (pixels > handover[0]) showing.push(instance);
      if (pixels > leastCasting) casting.push(instance);
    }
    if (small.length) this.sprites.push({ model, rows, picks: small, pixels: handover });
    if (shaded.length) this.shades.push({ model, rows, picks: shaded, pixels: [LEAST_SHADED_PIXELS, sketched] });
    const batch = {
      model,
      rows,
      instances: meshes,
      switches: ghostly ? ["GHOST"] : [],
      handover: ghostly ? NO_HANDOVER : handover,
    };
    this.#pose(batch, (row) => actors.playing(row));
    if (casting.length) this.casters.push({ ...batch, instances: casting });
    const leastTouching = ghostly ? Infinity : Math.max(BLEND_FROM * sketched, LEAST_TOUCHING_PIXELS);
    this.#show({ ...batch, instances: showing }, view, leastTouching);
  }

  /** Returns a key for each actor that is in view, or may cast its shadow into it.
   * @param {Float32Array} rows @param {import("./tracks.js").Span} span @param {number} reach @param {View} view */
  #farthestFirst(rows, { start, end }, reach, view) {
    const keys = new Float64Array(end - start);
    const away = view.gains(scaled(this.sun, -1));
    // A float's bits rise as it does.
    const float = new Float32Array(1);
    const bits = new Int32Array(float.buffer);
    let count = 0;
    for (let row = start, at = ROW * start; row < end; row++, at += ROW) {
      const margin = rows[at + SIZE] * reach;
      const depth = view.depth(rows[at], rows[at + 1], rows[at + 2]);
      const shadow = (rows[at + 1] + margin - this.lowest) / this.sun[1];
      if (view.inside(rows[at], rows[at + 1], rows[at + 2], away, shadow) + margin + (2 * depth) / view.focal <= 0)
        continue;
      float[0] = depth;
      keys[count++] = (2 ** 31 - bits[0]) * ROWS + row;
    }
    return keys.subarray(0, count).sort();
  }

  /** Returns whether a model's actors are mostly off the floor, and so may stand on others.
   * @param {Actors} actors @param {import("./tracks.js").Span} span */
  #isRaised({ rows, spans }, { model, start, end }) {
    if (this.world.terrain || spans.length === 1) return false;
    const sole = this.models[model].plan.low[1];
    let raised = 0;
    for (let at = ROW * start; at < ROW * end; at += ROW) {
      if (rows[at + 1] + sole * rows[at + SCALE + 1] > this.lowest + 0.04 * rows[at + SIZE]) raised++;
    }
    return raised > (end - start) / 2;
  }

  /** Returns the sizes on screen up to which a model's actors are sprites, and have sketched shadows or 0.
   * @param {Model} model @param {number} count @param {View} view @param {boolean} raised */
  #limits({ plan, device }, count, view, raised) {
    const [few, many] = CROWD_TRIANGLES;
    const crowding = clamp((count * plan.triangles - few) / (many - few), 0, 1);
    const stretch = Math.hypot(1, Math.hypot(...view.size) / 2 / view.focal);
    const sprite = Math.min(crowding * plan.spritePixels, device.largestPoint / (POINT_SIZES * stretch));
    if (sprite <= SPECK_PIXELS || raised || this.scenery.length) return [Math.max(sprite, SPECK_PIXELS), 0];
    return [sprite, sprite * (plan.shape === "FIGURE" ? SKETCHED_FIGURE : 1)];
  }

  /** Puts in each actor's `phase` the first row of its pose. Actors that play alike share one.
   * @param {Batch} batch @param {(row: number) => Playing} playingOf */
  #pose({ model, rows, instances }, playingOf) {
    const { skeleton } = model.plan;
    if (!skeleton) return;
    const firsts = new Map();
    for (const { row } of instances) {
      const playing = playingOf(row);
      const key = Object.values(playing).join();
      if (!firsts.has(key)) {
        const pose = poseOf(skeleton, playing);
        firsts.set(key, this.#poseRows);
        this.#poses.push(pose);
        this.#poseRows += pose.length / 4;
      }
      rows[ROW * row + PHASE] = firsts.get(key);
    }
  }

  /** @param {Batch} batch @param {View} view @param {number} leastTouching */
  #show(batch, view, leastTouching) {
    const { model, rows } = batch;
    const { plan } = model;
    const instances = [];
    const picks = [];
    for (const instance of batch.instances) {
      const { centre, radius, row } = instance;
      const depth = view.depth(centre[0], centre[1], centre[2]);
      const isInView = view.inside(centre[0], centre[1], centre[2]) > -1.5 * radius;
      if (!isInView || !rows[ROW * row + OPACITY] || radius * view.focal <= 0.4 * depth) continue;
      const size = rows[ROW * row + SIZE];
      const pixels = (size * view.focal) / Math.max(depth - radius, view.near);
      instance.depth = depth;
      instance.level = model.levelAt(pixels);
      instances.push(instance);
      if (pixels <= leastTouching || size >= 4 * this.world.actorSize) continue;
      const sides = vectorAt(rows, ROW * row + SCALE).map((scale, axis) => Math.abs(scale) * plan.sides[axis]);
      if (Math.min(...sides) > 0.04 * size) picks.push(row);
    }
    if (instances.length) this.shown.push({ ...batch, instances: instances.sort((a, b) => a.depth - b.depth) });
    if (picks.length && plan.uniforms.solidity[0] && !plan.isGround) {
      this.touching.push({ model, rows, picks, pixels: [leastTouching] });
    }
  }
}
