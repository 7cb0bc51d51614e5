/** Which layers show. What a person has not switched is as each take has it. */

/** @type {Record<string, (take: Take) => boolean>} */
const BUILT_IN = {
  scores: (take) => take.hud !== null,
  titles: () => true,
  effects: () => true,
  names: (take) => take.names !== null,
  trails: (take) => take.trails.length > 0,
  ghosts: () => true,
  legend: (take) => !take.hidden.includes("legend"),
};
const UNNAMED = "drawings";

export class Layers {
  /** @type {Map<string, boolean>} */
  switched = new Map();

  /** @param {Page} page */
  constructor({ layers, takes, cues, replays, video }) {
    const offered = {
      scores: true,
      titles: takes.some((take) => take.notes.length),
      effects: !video && cues.some((style) => style.effect),
      names: !video,
      trails: !video,
      ghosts: replays.length > 1,
      legend: layers.length > 0,
    };
    this.keys = new Map(layers.map(({ name, key }) => [name, key]));
    /** A game's layer that has a built-in one's name is switched with that. */
    this.drawn = [...this.keys.keys()].map((name) => name || UNNAMED);
    this.names = [...new Set([...Object.entries(offered).flatMap(([name, is]) => (is ? [name] : [])), ...this.drawn])];
  }

  /** @param {string} name @param {Take} take @returns {boolean} */
  shows(name, take) {
    if (!Object.hasOwn(BUILT_IN, name))
      return this.showsDrawing(name === UNNAMED && !this.keys.has(name) ? "" : name, take);
    return this.switched.get(name) ?? BUILT_IN[name](take);
  }

  /** @param {string} layer one of the game's @param {Take} take */
  showsDrawing(layer, take) {
    return this.switched.get(layer || UNNAMED) ?? !take.hidden.includes(this.keys.get(layer) ?? layer);
  }

  /** Goes from the game's own drawings to those with names and trails, then to none, and then back. */
  cycle() {
    if (!this.names.includes("names")) return;
    const hadNames = this.switched.get("names");
    for (const name of ["names", "trails", ...this.drawn]) {
      if (hadNames) this.switched.set(name, false);
      else this.switched.delete(name);
    }
    if (hadNames === undefined) this.switched.set("names", true).set("trails", true);
  }
}
