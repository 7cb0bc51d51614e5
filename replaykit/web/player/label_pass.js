/** Draws labels, a quad for each piece, as in rendering/label_pass.py. */

import { GL } from "./gl.js";
import { shiftsOf } from "./label_layout.js";
import { dot, plus } from "./numbers.js";
import { Shape } from "./programs.js";

const LEAST_PIXELS = 10;
const LEAST_PINNED_PIXELS = 7;
const OUTSIDE = 0.2;
const LUMINANCE = [0.3, 0.59, 0.11];
const QUAD = 12;

/** @typedef {import("./camera.js").View} View */

export class LabelPass {
  /** @param {import("./programs.js").Programs} programs @param {import("./glyphs.js").Glyphs} glyphs
   * @param {import("./world.js").World} world @param {Vector} ink */
  constructor(programs, glyphs, world, ink) {
    /** @type {Layout} */
    const layout = ["box", "source", "color_depth"].map((name) => [name, 4]);
    this.programs = programs;
    this.glyphs = glyphs;
    this.world = world;
    this.ink = ink;
    this.hasLightInk = dot(ink, LUMINANCE) > 0.5;
    this.buffer = programs.device.buffer();
    this.quads = new Shape(programs.device, [{ buffer: this.buffer, layout, perInstance: true }]);
  }

  /** @param {Label[]} labels @param {GridSheet[]} grids @param {View} view */
  draw(labels, grids, view) {
    const boxes = labels.flatMap((label) => this.#box(label, view) ?? []);
    const moving = boxes.filter((box) => !box.label.pinned);
    for (const [number, shift] of shiftsOf(moving).entries()) moving[number].y += shift;
    // The earlier label lies over the later, and one that is pinned under them all.
    const pieces = [...moving, ...boxes.filter((box) => box.label.pinned)].reverse().flatMap((box) => {
      const { label, pixels } = box;
      const paint = [...this.#color(label), this.#depth(box, grids, view)];
      const { pieces } = this.glyphs.set(label.text);
      return pieces.map(({ piece, x, y }) => ({ piece, pixels, paint, x: box.x + x * pixels, y: box.y + y * pixels }));
    });
    if (!pieces.length) return;
    const rows = new Float32Array(QUAD * pieces.length);
    this.glyphs.slots(pieces).forEach((slot, number) => {
      const { x, y, paint } = pieces[number];
      if (!slot) return;
      rows.set([x + slot.left, y + slot.top, slot.width, slot.height, slot.x, slot.y, slot.density], QUAD * number);
      rows.set(paint, QUAD * number + 8);
    });
    const uniforms = { light_halo_below: this.hasLightInk ? 0.3 : 0.65 };
    this.programs.device.upload(this.buffer, rows);
    this.quads.draw(this.programs.get(["label"]), uniforms, GL.TRIANGLE_STRIP, 4, pieces.length);
  }

  /** Returns where a label would stand alone, or null if that is far out of the picture. @param {Label} label @param {View} view */
  #box(label, view) {
    const { size, offset, radius } = label;
    const pixels = Math.max(size * view.pixelScale, Math.min(size, label.pinned ? LEAST_PINNED_PIXELS : LEAST_PIXELS));
    const [across, down] = this.glyphs.set(label.text).halves.map((half) => half * pixels);
    const seen = view.project(label.position);
    const lift = radius ? 1.2 * down + radius * seen.scale * view.forward[1] ** 2 : 0;
    const x = seen.x + (offset[0] * pixels) / size;
    const y = seen.y + (offset[1] * pixels) / size - lift;
    const [width, height] = view.size;
    const beyond = Math.max(Math.abs(x - width / 2) - across - width / 2, Math.abs(y - height / 2) - down - height / 2);
    if (!seen.scale || !across || beyond >= OUTSIDE * Math.min(width, height)) return null;
    return { label, pixels, x, y, across, down, way: radius ? -1 : Math.sign(offset[1]) };
  }

  /** A team's colour is mixed with the look's ink until it stands out from its halo. @param {Label} label */
  #color({ color, ofTeam }) {
    if (color[0] < 0) return this.ink;
    const [own, ink] = [dot(color, LUMINANCE), dot(this.ink, LUMINANCE)];
    const wanted = this.hasLightInk ? 0.62 : 0.5;
    const lacks = ofTeam && (wanted - own) * (ink - wanted) > 0;
    return lacks ? plus(color, plus(this.ink, color, -1), (wanted - own) / (ink - own)) : color;
  }

  /** Returns the metres along the view at which a label is hidden. None sinks into the ground or a grid under it.
   * @param {{label: Label, y: number, down: number}} box @param {GridSheet[]} grids @param {View} view */
  #depth({ label, y, down }, grids, view) {
    if (label.onTop) return 0;
    const { position } = label;
    const depth = dot(plus(position, view.eye, -1), view.forward);
    const levels = grids.map((grid) => grid.centre[1]).filter((level) => level <= position[1]);
    const head = view.eye[1] - Math.max(Math.min(this.world.ground(position[0], position[2]), position[1]), ...levels);
    const fall = view.forward[1] + (view.up[1] * (view.size[1] / 2 - y - down - 2)) / view.focal;
    const landing = fall < 0 && head > 0 ? head / -fall : Infinity;
    return Math.min(depth - label.depth - (down * depth) / view.focal, 0.999 * landing);
  }
}
