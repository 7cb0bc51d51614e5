/** The film's edit: what is on screen at each film time. */

import { Curves } from "./columns.js";
import { clamp } from "./numbers.js";
import { cached } from "./parcels.js";

/** A take at one time. The weights of a frame's layers add up to 1, less what has faded to black.
 * `crop` is for a game's own picture: the middle of the part that is shown, from 0 to 1, and a zoom.
 * @typedef {{take: Take, time: number, weight: number, camera: Camera | null, crop: Vector}} Layer */

export class Edit {
  /** @param {Page} page */
  constructor({ takes, origin, scripted }) {
    this.takes = takes;
    this.origin = origin;
    this.scripted = scripted;
    this.start = origin + takes[0].start;
    this.end = origin + takes[takes.length - 1].end;
    this.curves = cached(8, (/** @type {Take} */ take) => {
      return new Map(Object.entries(take.curves).map(([name, baked]) => [name, new Curves(baked, [take.steps + 1])]));
    });
  }

  /** Returns the layers at a time on the cut's clock, with the strongest first. @param {number} time */
  layers(time) {
    const at = clamp(time - this.origin + 1e-7, this.takes[0].start, this.end - this.origin - 1e-7);
    const layers = this.takes
      .filter((take) => take.start <= at && at < take.end)
      .map((take) => this.#layer(take, time));
    return layers.sort((a, b) => b.weight - a.weight).filter((layer, rank) => !rank || layer.weight > 0.002);
  }

  /** Returns the first time that shows a replay time, or null if none does. @param {number} replayTime */
  showing(replayTime) {
    if (!this.scripted) return replayTime;
    for (const take of this.takes) {
      const curve = this.curves(take).get("time");
      if (take.card || !curve) continue;
      const { ticks, values } = curve;
      for (let key = 0; key < ticks.length; key++) {
        const next = Math.min(key + 1, ticks.length - 1);
        const share =
          Math.abs(replayTime - values[key]) < 1e-3 ? 0 : (replayTime - values[key]) / (values[next] - values[key]);
        const step = ticks[key] + share * (ticks[next] - ticks[key]);
        if (share >= 0 && share <= 1) return take.start + (step / take.steps) * (take.end - take.start);
      }
    }
    return null;
  }

  /** @param {Take} take @param {number} time @returns {Layer} */
  #layer(take, time) {
    const step = clamp((time - this.origin - take.start) / (take.end - take.start), 0, 1) * take.steps;
    /** @param {string} name */
    const read = (name) => this.curves(take).get(name)?.at(step);
    const position = read("position");
    const [yaw, pitch, roll] = read("angles") ?? [];
    const [fov, focus] = [...(read("fov") ?? []), ...(read("focus") ?? [])];
    return {
      take,
      time: this.scripted ? (read("time")?.[0] ?? 0) : time,
      weight: clamp(read("weight")?.[0] ?? 1, 0, 1),
      camera: position ? { position, yaw, pitch, roll, fov, focus } : null,
      crop: read("crop") ?? [0.5, 0.5, 1],
    };
  }
}
