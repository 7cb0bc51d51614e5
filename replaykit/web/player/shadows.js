/** The shadow map and its four windows, as in rendering/shadow_windows.py and rendering/shadow_map.py. */

import { GL } from "./gl.js";
import { grouped, loadInstances } from "./models.js";
import { clamp, cross, distance, dot, plus, range, rotated, scaled } from "./numbers.js";
import { ROTATION, ROW, SCALE, SIZE } from "./tracks.js";

const WINDOWS = 4;
const GROWTH = 2.5;
const STEPS = 8;
const USED_SHARE = 0.42;
const DEPTH = 32;
const BLURRED_TEXELS = 48;

/** @typedef {import("./models.js").Batch} Batch */
/** @typedef {import("./models.js").Instance} Instance */
/** @typedef {import("./world.js").World} World */
/** Places are in the sun's space. @typedef {{middle: Vector, stepped: Vector, side: number}} ShadowWindow */

/** Returns a window's side for a picture. @param {Size} size */
export const windowTexels = (size) => clamp(Math.round((0.8 * Math.max(...size)) / 128) * 128, 640, 2048);

export class ShadowMap {
  /** @param {import("./device.js").Device} device @param {World} world @param {number} texels */
  constructor(device, world, texels) {
    const { gl } = device;
    this.device = device;
    this.world = world;
    this.texels = texels;
    this.block = device.buffer();
    this.target = gl.createFramebuffer();
    const depths = device.texture("shadow_map");
    gl.texStorage2D(GL.TEXTURE_2D, 1, GL.DEPTH_COMPONENT24, 2 * texels, 2 * texels);
    gl.texParameteri(GL.TEXTURE_2D, GL.TEXTURE_COMPARE_MODE, GL.COMPARE_REF_TO_TEXTURE);
    gl.bindFramebuffer(GL.FRAMEBUFFER, this.target);
    gl.framebufferTexture2D(GL.FRAMEBUFFER, GL.DEPTH_ATTACHMENT, GL.TEXTURE_2D, depths, 0);
  }

  /** Fills it, and lets shaders look it up.
   * @param {import("./programs.js").Programs} programs @param {import("./camera.js").View} view @param {Vector} sun
   * @param {Batch[]} casters */
  draw(programs, view, sun, casters) {
    const { device, texels } = this;
    const sideways = cross(sun, [0, 1e-3, 1]);
    const across = scaled(sideways, 1 / Math.hypot(...sideways));
    const axes = [across, cross(across, sun), scaled(sun, -1)];
    const windows = windowsOf(view, this.world, axes);
    device.setBlock("Shadows", this.block, blockOf(windows, axes));
    device.gl.bindFramebuffer(GL.FRAMEBUFFER, this.target);
    device.gl.clear(GL.DEPTH_BUFFER_BIT);
    for (const batch of casters) {
      this.#byWindow(batch.instances, windows, axes).forEach((instances, number) => {
        device.gl.viewport((number % 2) * texels, (number >> 1) * texels, texels, texels);
        this.#cast(programs, { ...batch, instances }, number, texels / windows[number].side);
      });
    }
  }

  /** No larger window is asked about what a smaller one wholly holds.
   * @param {Instance[]} instances @param {ShadowWindow[]} windows @param {Vector[]} axes */
  #byWindow(instances, windows, axes) {
    const lists = windows.map(() => /** @type {Instance[]} */ ([]));
    const margin = 8 / this.texels;
    for (const instance of instances) {
      const x = dot(instance.centre, axes[0]);
      const y = dot(instance.centre, axes[1]);
      for (let number = 0; number < WINDOWS; number++) {
        const { middle, side } = windows[number];
        const room = USED_SHARE * side - Math.max(Math.abs(x - middle[0]), Math.abs(y - middle[1]));
        if (room > -instance.radius - margin * side) lists[number].push(instance);
        if (room > instance.radius + margin * (windows[number + 1]?.side ?? 0)) break;
      }
    }
    return lists;
  }

  /** @param {import("./programs.js").Programs} programs @param {Batch} batch @param {number} number
   * @param {number} density in texels a metre */
  #cast(programs, batch, number, density) {
    const { model, rows } = batch;
    /** @param {Instance} instance */
    const levelOf = ({ row }) => {
      const texels = rows[ROW * row + SIZE] * density;
      return model.levelAt(texels < BLURRED_TEXELS ? 0.6 * texels : texels);
    };
    /** @param {Instance} each */
    const keyOf = (each) =>
      8 * levelOf(each) + 4 * Number(each.mirrored) + 2 * Number(each.faded) + Number(this.#isGrounded(batch, each));
    for (const some of grouped(batch.instances, keyOf)) {
      const [first] = some;
      loadInstances(batch, some);
      for (const part of model.levels[levelOf(first)]) {
        const shader = ["caster", ...part.casterSwitches, ...(first.faded ? ["TRANSLUCENT"] : [])];
        const corners = this.#isGrounded(batch, first) ? part.raisedCorners : part.corners;
        this.device.cull(part.isSolid ? GL.BACK : null, first.mirrored);
        model.drawPart(programs, part, shader, some.length, { window_number: number }, corners);
      }
    }
  }

  /** Returns whether it is a piece of ground that lies level on the floor. @param {Batch} batch @param {Instance} instance */
  #isGrounded({ model, rows }, { row }) {
    const { terrain, measures, actorSize } = this.world;
    if (!model.plan.isGround || terrain || !measures.hasFloor) return false;
    const height = rows[ROW * row + SCALE + 1];
    const isLevel = rotated(rows, ROW * row + ROTATION, [0, height, 0])[1] > 0.9999 * Math.abs(height);
    return isLevel && rows[ROW * row + 1] + model.plan.low[1] * height < measures.level + 0.02 * actorSize;
  }
}

/** @param {import("./camera.js").View} view @param {World} world @param {Vector[]} axes @returns {ShadowWindow[]} */
function windowsOf({ camera, size, focal, forward }, { actorSize, measures }, axes) {
  const spread = Math.max(...size) / 2 / focal;
  const first = Math.ceil(Math.log((0.5 * camera.focus * Math.min(spread, 1.5)) / actorSize) / Math.log(GROWTH));
  const radii = range(WINDOWS).map((number) => actorSize * GROWTH ** (first + number));
  if (1.85 * radii[WINDOWS - 1] < distance(camera.position, measures.centre) + measures.extent)
    radii[WINDOWS - 1] *= GROWTH;
  return radii.map((radius) => {
    const place = plus(camera.position, forward, Math.max(0.85 * radius, Math.min(camera.focus, radius / spread)));
    const middle = axes.map((axis) => dot(place, axis));
    const side = radius / USED_SHARE;
    const steps = [side / STEPS, side / STEPS, (side * DEPTH) / 2];
    return { middle, side, stepped: steps.map((step, axis) => Math.round(middle[axis] / step) * step) };
  });
}

/** Returns the `Shadows` block of shaders/shadow.glsl. @param {ShadowWindow[]} windows @param {Vector[]} axes */
function blockOf(windows, axes) {
  const columns = windows.map(({ middle, stepped, side }, number) => {
    const scale = 0.5 / side;
    const corner = [0.25 + 0.5 * (number % 2), 0.25 + 0.5 * (number >> 1), 0.5];
    return [middle[0], middle[1], scale, ...plus(corner, [stepped[0], stepped[1], stepped[2] / DEPTH], -scale)];
  });
  const matrix = range(3).flatMap((part) => [...axes.map((axis) => axis[part]), 0]);
  return Float32Array.from([...matrix, 0, 0, 0, 1, ...range(6).flatMap((row) => columns.map((column) => column[row]))]);
}
