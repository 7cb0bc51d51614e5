/** Draws grids, each as one textured square. Of grids at one height, the later lies on the earlier. */

import { GL } from "./gl.js";
import { Shape } from "./programs.js";

export class GridPass {
  /** @type {{grid: GridSheet, texture: WebGLTexture, share: number}[]} */
  #sheets = [];
  #count = 0;

  /** @param {import("./programs.js").Programs} programs */
  constructor(programs) {
    this.programs = programs;
    this.shape = new Shape(programs.device);
  }

  /** @param {GridSheet[]} grids */
  load(grids) {
    const { device } = this.programs;
    this.#count = grids.length;
    grids.forEach((grid, number) => {
      const held = this.#sheets[number];
      const texture = held?.texture ?? device.texture("image");
      // It is pushed back by less than the ground is, so that it lies between that and what lies on it.
      this.#sheets[number] = { grid, texture, share: 1 - (number + 1) / (grids.length + 1) };
      if (held?.grid === grid) return;
      device.use("image", texture);
      device.write(GL.RGBA8, 4, grid.size, grid.pixels);
      device.mipmap();
    });
  }

  /** @param {"opaque" | "translucent" | "on top"} kind @param {string[]} switches */
  draw(kind, switches) {
    const { device } = this.programs;
    const chosen = this.#sheets.slice(0, this.#count).filter(({ grid }) => kindOf(grid) === kind);
    if (kind === "translucent") chosen.sort((a, b) => a.grid.centre[1] - b.grid.centre[1]);
    device.enable(GL.DEPTH_TEST, kind !== "on top");
    for (const { grid, texture, share } of chosen) {
      const program = this.programs.get(["grid", ...switches, ...(kind === "opaque" ? [] : ["TRANSLUCENT"])]);
      device.pushBack(share);
      device.use("image", texture);
      this.shape.draw(
        program,
        { middle: grid.centre, cell_size: grid.cellSize, cell_counts: grid.size },
        GL.TRIANGLE_STRIP,
        4,
      );
    }
    device.pushBack(0);
  }
}

/** @param {GridSheet} grid */
function kindOf({ onTop, opaque }) {
  if (onTop) return "on top";
  return opaque ? "opaque" : "translucent";
}
