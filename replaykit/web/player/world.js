/** What stays the same all through a match: its ground, its teams and its models. */

import { clamp, vectorAt } from "./numbers.js";
import { load } from "./parcels.js";

export class World {
  /** @param {Page} page */
  static async load(page) {
    const listed = page.art?.models ?? [];
    const [terrain, ...models] = await Promise.all([
      page.world.terrain && load(page.world.terrain),
      ...listed.map(([, parcel]) => load(parcel)),
    ]);
    return new World(page, terrain, models);
  }

  /** @param {Page} page @param {Terrain | null} terrain @param {ModelPlan[]} models */
  constructor(page, terrain, models) {
    this.measures = page.world;
    this.actorSize = page.world.actorSize;
    this.palette = page.palette;
    this.terrain = terrain;
    this.models = models;
    this.modelNames = (page.art?.models ?? []).map(([name]) => name);
  }

  /** Returns the height of the terrain, or 0 without one. @param {number} x @param {number} z */
  land(x, z) {
    if (!this.terrain) return 0;
    const { heights, size, cellSize } = this.terrain;
    const columns = size[0];
    const rows = size[1];
    let u = clamp(x / cellSize + (columns - 1) / 2, 0, columns - 1);
    let v = clamp(z / cellSize + (rows - 1) / 2, 0, rows - 1);
    const i = Math.min(Math.floor(u), columns - 2);
    const j = Math.min(Math.floor(v), rows - 2);
    u -= i;
    v -= j;
    const here = heights[j * columns + i];
    const east = heights[j * columns + i + 1];
    const south = heights[(j + 1) * columns + i];
    const beyond = heights[(j + 1) * columns + i + 1];
    return here + (east - here) * u + (south - here) * v + (here + beyond - east - south) * Math.max(u + v - 1, 0);
  }

  /** Returns the height of the land, the sea or the floor, whichever is on top. @param {number} x @param {number} z */
  ground(x, z) {
    return this.terrain ? Math.max(this.land(x, z), this.measures.seaLevel ?? -Infinity) : this.measures.level;
  }

  /** Returns where in `palette` a team's colour starts. @param {number} team */
  colorPlace(team) {
    const count = this.palette.length / 3 - 1;
    return 3 * (team < 0 ? count : team % count);
  }

  /** @param {number} team */
  teamColor(team) {
    return vectorAt(this.palette, this.colorPlace(team));
  }

  /** Returns a point in the game's own coordinates. @param {Vector} point */
  outward([x, y, z]) {
    return this.measures.up === "z" ? [z, x, y] : [x, y, z];
  }

  /** @param {Vector} point */
  inward([x, y, z]) {
    return this.measures.up === "z" ? [y, z, x] : [x, y, z];
  }
}
