/** Draws lines and their arrowheads, a quad for each segment. */

import { GL } from "./gl.js";
import { Shape } from "./programs.js";

/** @type {Layout} */
const SEGMENT_LAYOUT = ["start_width", "start_color", "end_width", "end_color"].map((name) => [name, 4]);

export class LinePass {
  /** @param {import("./programs.js").Programs} programs @param {Vector} ink */
  constructor(programs, ink) {
    this.programs = programs;
    this.ink = ink;
    this.buffer = programs.device.buffer();
    this.quads = new Shape(programs.device, [{ buffer: this.buffer, layout: SEGMENT_LAYOUT, perInstance: true }]);
  }

  /** @param {Segments[]} lists @param {import("./camera.js").View} view */
  draw(lists, view) {
    for (const { rows, shape, onTop } of [...lists].sort((a, b) => Number(a.onTop) - Number(b.onTop))) {
      if (!rows.length) continue;
      const uniforms = { pixel_scale: view.pixelScale, ink: this.ink, on_top: Number(onTop) };
      this.programs.device.upload(this.buffer, rows);
      this.quads.draw(this.programs.get(["line", shape]), uniforms, GL.TRIANGLE_STRIP, 4, rows.length / 16);
    }
  }
}
