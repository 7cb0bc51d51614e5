/** Draws the sky, the land and the sea, as in rendering/ground_pass.py. */

import { GL } from "./gl.js";
import { interleaved } from "./msgpack.js";
import { clamp, distance, range, vectorAt } from "./numbers.js";
import { Shape } from "./programs.js";

const PATCH_CELLS = 16;
const ERROR_PIXELS = 1.5;
const CELL_PIXELS = [4, 120];

/** @typedef {import("./camera.js").View} View */
/** @typedef {import("./programs.js").Programs} Programs */
/** @typedef {import("./world.js").World} World */

export class GroundPass {
  /** @param {Programs} programs @param {World} world @param {Look} look */
  constructor(programs, world, { dome, ground }) {
    const { device } = programs;
    this.programs = programs;
    this.sky = new Shape(device, [{ buffer: device.buffer(dome), layout: [["toward", 3]] }]);
    this.skyCorners = dome.length / 3;
    this.patches =
      ground?.patches && world.terrain
        ? new Patches(programs, ground.patches, world.terrain, world.measures.seaLevel)
        : null;
    this.facets = (ground?.facets ?? []).map(({ shader, layout, vertices, starts, boxes }) => ({
      shader,
      shape: new Shape(device, [{ buffer: device.buffer(vertices), layout }]),
      chunks: range(starts.length - 1).map((number) => {
        const [low, high] = [vectorAt(boxes, 6 * number), vectorAt(boxes, 6 * number + 3)];
        return { low, high, first: starts[number], end: starts[number + 1] };
      }),
    }));
    this.field = device.texture("height_field");
    if (ground) device.write(device.filtersFloats ? GL.RG32F : GL.RG16F, 2, ground.fieldSize, ground.field);
  }

  /** Lets shaders look up the ground's height. */
  load() {
    this.programs.device.use("height_field", this.field);
  }

  /** It is pushed back by a hair, so that what lies flat on it always shows. @param {View} view @param {string[]} switches */
  drawGround(view, switches) {
    const { programs } = this;
    programs.device.cull(GL.BACK);
    programs.device.pushBack(1);
    this.patches?.draw(view, switches);
    for (const { shader, shape, chunks } of this.facets) {
      const seen = chunks.filter((chunk) => view.meets(chunk.low, chunk.high));
      // Neighbours in the buffer share a draw call.
      for (let first = 0, last = 0; first < seen.length; first = ++last) {
        while (seen[last + 1]?.first === seen[last].end) last++;
        const corners = seen[last].end - seen[first].first;
        shape.draw(programs.get([shader, ...switches]), {}, GL.TRIANGLES, corners, 1, seen[first].first);
      }
    }
    programs.device.pushBack(0);
  }

  drawSky() {
    this.sky.draw(this.programs.get(["sky"]), {}, GL.TRIANGLES, this.skyCorners);
  }
}

/** A large terrain, as a tree of patches that are coarser further off, and the sea over it. */
class Patches {
  /** @param {Programs} programs @param {PatchesEntry} entry @param {Terrain} terrain @param {number | null} seaLevel */
  constructor(programs, entry, terrain, seaLevel) {
    const { device } = programs;
    this.programs = programs;
    this.levels = entry.levels;
    this.corners = { land: entry.indices.length, sea: entry.surfaceCorners };
    this.terrain = terrain;
    this.seaLevel = seaLevel ?? -Infinity;
    this.textures = new Map([["land_heights", device.texture("land_heights", GL.NEAREST)]]);
    device.write(GL.R32F, 1, terrain.size, terrain.heights);
    for (const [name, planes] of Object.entries({ land_colors: entry.colors, land_light: entry.light })) {
      this.textures.set(name, device.texture(name));
      device.write(GL.RGBA8, 4, terrain.size, interleaved(planes.data, 4));
      device.mipmap();
    }
    this.rows = device.buffer();
    /** @type {import("./device.js").Stream[]} */
    const streams = [
      { buffer: device.buffer(entry.vertices), layout: [["corner", 3]] },
      { buffer: this.rows, layout: Object.entries({ first: 2, stride: 1, drop: 1 }), perInstance: true },
    ];
    this.shape = new Shape(device, streams, device.buffer(entry.indices));
  }

  /** @param {View} view @param {string[]} switches */
  draw(view, switches) {
    const { programs, seaLevel } = this;
    const patches = this.#covering(view, this.levels.length - 1, 0, 0);
    /** @param {Vector} corner */
    const afloat = ([x, , z]) => [x, seaLevel, z];
    const chosen = {
      land: patches.filter(({ low, high }) => high[1] > seaLevel && view.meets(low, high)),
      sea: patches.filter(({ low, high }) => low[1] <= seaLevel && view.meets(afloat(low), afloat(high))),
    };
    for (const [name, texture] of this.textures) programs.device.use(name, texture);
    for (const shader of /** @type {const} */ (["land", "sea"])) {
      if (!chosen[shader].length) continue;
      programs.device.upload(this.rows, Float32Array.from(chosen[shader].flatMap((patch) => patch.row)));
      const program = programs.get([shader, "PATCHES", ...switches]);
      this.shape.draw(program, {}, GL.TRIANGLES, this.corners[shader], chosen[shader].length);
    }
  }

  /** Returns one patch, or the finer ones that it needs from where it is seen.
   * @param {View} view @param {number} level @param {number} column @param {number} row
   * @returns {{row: number[], low: Vector, high: Vector}[]} */
  #covering(view, level, column, row) {
    const { stride, size, bounds } = this.levels[level];
    if (column >= size[0] || row >= size[1]) return [];
    const { cellSize, size: sides } = this.terrain;
    const [lowest, highest, error] = vectorAt(bounds, 3 * (row * size[0] + column));
    const first = [column, row].map((number) => number * PATCH_CELLS * stride);
    const [near, far] = [0, PATCH_CELLS * stride].map((reach) =>
      sides.map((side, axis) => (Math.min(first[axis] + reach, side - 1) - (side - 1) / 2) * cellSize),
    );
    const low = [near[0], lowest, near[1]];
    const high = [far[0], highest, far[1]];
    const nearest = view.eye.map((part, axis) => clamp(part, low[axis], high[axis]));
    const scale = view.focal / Math.max(distance(nearest, view.eye), 1e-9);
    const pixels = stride * cellSize * scale;
    if (level && pixels > CELL_PIXELS[0] && (error * scale > ERROR_PIXELS || pixels > CELL_PIXELS[1])) {
      return range(4).flatMap((part) =>
        this.#covering(view, level - 1, 2 * column + (part & 1), 2 * row + (part >> 1)),
      );
    }
    return [{ row: [...first, stride, 4 * error + stride * cellSize], low, high }];
  }
}
