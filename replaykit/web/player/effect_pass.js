/** Draws cues, as in rendering/effect_pass.py. The shaders make each particle from its cue and its age. */

import { MOST_LIGHTS, targetOf } from "./camera.js";
import { CUE, CUE_DURATION, CUE_END, CUE_LAYOUT, CUE_POSITION, CUE_STRENGTH } from "./cues.js";
import { GL } from "./gl.js";
import { distance, plus, scaled, vectorAt } from "./numbers.js";
import { Shape } from "./programs.js";

const FIRE_LIGHT = [10, 3.4, 0.7];

/** @typedef {import("./cues.js").CueList} CueList */
/** @typedef {import("./camera.js").View} View */

export class EffectPass {
  #rows = new Float32Array(1024 * CUE);

  /** @param {import("./programs.js").Programs} programs @param {EffectLayer[]} layers @param {number} actorSize */
  constructor(programs, layers, actorSize) {
    const { device } = programs;
    this.programs = programs;
    this.actorSize = actorSize;
    this.flash = layers.find((layer) => layer.name === "FLASH");
    this.layers = layers.map((layer) => {
      const cues = { buffer: device.buffer(), layout: CUE_LAYOUT, perInstance: true };
      const corners = { buffer: device.buffer(layer.shape), layout: Object.entries({ corner: 3, part: 1 }) };
      return { ...layer, buffer: cues.buffer, particles: new Shape(device, [corners, cues]), count: 0 };
    });
  }

  get showing() {
    return this.layers.some((layer) => layer.count);
  }

  /** Uploads the cues that show at a replay time. @param {CueList[]} lists @param {number} time @param {View} view */
  load(lists, time, view) {
    for (const layer of this.layers) {
      layer.count = 0;
      eachAlive(lists, layer, time, (rows, at, age) => {
        if (this.#isSeen(layer, rows, at, view)) this.#keep(layer.count++, rows, at, age);
      });
      if (layer.count) this.programs.device.upload(layer.buffer, this.#rows.subarray(0, CUE * layer.count));
    }
  }

  /** Returns the strongest lights that blasts cast, as the `Frame` block has them.
   * @param {CueList[]} lists @param {number} time @param {View} view */
  lights(lists, time, view) {
    const { flash } = this;
    if (!flash) return [];
    const target = targetOf(view.camera);
    /** @type {{worth: number, light: number[]}[]} */
    const found = [];
    eachAlive(lists, flash, time, (rows, at, age) => {
      const life = age / flash.seconds;
      const radius = 3 * this.actorSize * rows[at + CUE_STRENGTH];
      const power = Math.min(life * 25, 1) * (1 - life) ** 2;
      const place = plus(vectorAt(rows, at + CUE_POSITION), [0, radius, 0], 0.6);
      const worth = (power * radius) / (distance(place, target) + view.camera.focus);
      found.push({ worth, light: [...place, 4.5 * radius + 1e-9, ...scaled(FIRE_LIGHT, power), 0] });
    });
    found.sort((a, b) => b.worth - a.worth);
    return found.slice(0, MOST_LIGHTS).map(({ light }) => light);
  }

  /** @param {string} group */
  draw(group) {
    for (const layer of this.layers) {
      if (layer.group !== group || !layer.count) continue;
      const program = this.programs.get([layer.shader, layer.name]);
      const uniforms = { lifetime: layer.seconds, least_pixels: layer.pixels };
      layer.particles.draw(program, uniforms, GL.TRIANGLES, layer.shape.length / 4, layer.count);
    }
  }

  /** @param {EffectLayer} layer @param {Float32Array} rows @param {number} at @param {View} view */
  #isSeen({ reach, pixels }, rows, at, view) {
    const from = at + CUE_POSITION;
    const to = at + CUE_END;
    const x = (rows[from] + rows[to]) / 2;
    const y = (rows[from + 1] + rows[to + 1]) / 2;
    const z = (rows[from + 2] + rows[to + 2]) / 2;
    const scale = this.actorSize * Math.max(rows[at + CUE_STRENGTH], 1);
    const half = Math.abs(rows[to] - x) + Math.abs(rows[to + 1] - y) + Math.abs(rows[to + 2] - z);
    return view.depth(x, y, z) * pixels < scale * view.focal && view.inside(x, y, z) > -half - reach * scale;
  }

  /** @param {number} number @param {Float32Array} rows @param {number} at @param {number} age */
  #keep(number, rows, at, age) {
    if (CUE * number === this.#rows.length) {
      const larger = new Float32Array(2 * this.#rows.length);
      larger.set(this.#rows);
      this.#rows = larger;
    }
    this.#rows[CUE * number] = age;
    for (let part = 1; part < CUE; part++) this.#rows[CUE * number + part] = rows[at + part];
  }
}

/** @param {CueList[]} lists @param {EffectLayer} layer @param {number} time
 * @param {(rows: Float32Array, at: number, age: number) => void} visit */
function eachAlive(lists, { effect, seconds }, time, visit) {
  for (const list of lists) {
    if (list.style.effect !== effect) continue;
    const [first, end] = list.round(time - seconds - list.longest, time);
    for (let cue = first; cue < end; cue++) {
      const age = time - list.times[cue];
      if (age >= 0 && age < list.rows[CUE * cue + CUE_DURATION] + seconds) visit(list.rows, CUE * cue, age);
    }
  }
}
