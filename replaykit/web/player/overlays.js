/** What lies over the picture: the scores, a script's titles and cards, legends, and the followed actor's numbers. */

import { View } from "./camera.js";
import { byId, cssColor, element, filler } from "./dom.js";
import { rounded } from "./moments.js";
import { smoothstep } from "./numbers.js";
import { cached, loadBlob } from "./parcels.js";
import { formatTime } from "./times.js";

const FADE_SECONDS = 0.4;
const MOST_SCORES = 40;
const MOST_PINNED_PIXELS = 80;
const MOST_PADDED_DIGITS = 12;
const PLACES = ["top_left", "top", "top_right", "center", "bottom_left", "bottom", "bottom_right"];

/** @typedef {import("./session.js").Shown} Shown */
/** @typedef {{name: string, figure: string, digits?: number, color?: string, kind?: string}} Score */

export class Overlays {
  /** The elements of the notes and the cards that show. @type {Map<object, HTMLElement>} */
  #showing = new Map();
  /** @type {Map<string, number>} */
  #widths = new Map();

  /** @param {import("./session.js").Session} session */
  constructor(session) {
    this.session = session;
    this.places = new Map(
      PLACES.map((place) => [place, byId("overlays").appendChild(element("div", { className: place }))]),
    );
    this.scores = element("div", { id: "scores" });
    this.imageAddress = cached(Infinity, async (/** @type {Parcel} */ parcel) =>
      URL.createObjectURL(await loadBlob(parcel, "image/webp")),
    );
    this.fillScores = filler(this.scores, (/** @type {Score[]} */ cells) => cells.map(scorePanel));
    this.fillLegends = filler(this.#panel("bottom_right", "legends"), (/** @type {Legend[]} */ legends) =>
      legends.map(legendPanel),
    );
    this.fillKey = filler(this.#panel("bottom_left", "key"), (/** @type {string[][]} */ entries) =>
      entries.map(keyEntry),
    );
    this.fillActor = filler(this.#panel("bottom_left", "actor"), (/** @type {string[][]} */ facts) =>
      facts.flatMap(([name, value]) => [element("span", {}, name), element("b", {}, value)]),
    );
  }

  /** @param {Shown[]} shown */
  update(shown) {
    const { layers, page } = this.session;
    const [{ take, frame }] = shown;
    const hasLegends = !take.card && layers.shows("legend", take);
    const legends = hasLegends ? frame.grids.flatMap((grid) => grid.legend ?? []) : [];
    const ghosts = hasLegends && layers.shows("ghosts", take) ? take.ghosts : [];
    this.#updateScores(shown[0]);
    this.#updateNotes(shown);
    this.fillLegends([...new Map(legends.map((legend) => [JSON.stringify(legend), legend])).values()]);
    this.fillKey(ghosts.length ? [[page.title], ...ghosts.map((ghost) => [ghost.name, cssColor(ghost.color)])] : []);
    this.fillActor(this.#actorFacts(frame));
    this.#updatePin(shown[0]);
  }

  /** A pin stands over the followed actor while that is small. @param {Shown} shown */
  #updatePin({ frame: { actors }, camera }) {
    const { followedRow: row, size } = this.session;
    const pin = byId("pin");
    pin.hidden = true;
    if (!actors || !camera || row < 0) return;
    const { x, y, scale } = new View(camera, size, 0).project(actors.middle(row));
    const pixels = actors.size(row) * scale;
    pin.hidden = pixels > MOST_PINNED_PIXELS;
    Object.assign(pin.style, { left: `${x}px`, top: `${y - pixels / 2}px` });
  }

  /** @param {Shown} shown */
  #updateScores({ take, frame, weight }) {
    const { layers, page, world } = this.session;
    const { names, place, size, clock, tick } = take.hud ?? {
      names: null,
      place: "top",
      size: 0.04,
      clock: true,
      tick: true,
    };
    const figures = new Map(frame.values("readouts")[0]?.pairs);
    /** @type {Score[]} */
    const cells = (names ?? [...figures.keys()]).map((name) => {
      const team = page.teams.findIndex((own) => own.toLowerCase() === name.toLowerCase());
      const figure = figures.get(name) ?? "–";
      return {
        name,
        figure,
        digits: this.#digits(name, figure),
        color: team < 0 ? "" : cssColor(world.teamColor(team)),
      };
    });
    if (cells.length > MOST_SCORES)
      cells.splice(MOST_SCORES, Infinity, { name: "more", figure: `+${cells.length - MOST_SCORES}` });
    const count = tick && !figures.has("step") ? `tick ${frame.tick.toLocaleString("en")}` : "";
    const middle = !place.includes("_") && cells.length <= 8 ? Math.ceil(cells.length / 2) : 0;
    const time = clock ? formatTime(Math.floor(frame.time + 1e-6)) : "";
    if (time || count) cells.splice(middle, 0, { name: count, figure: time, kind: "clock" });
    const isShown = !take.card && layers.shows("scores", take) && (!page.video || figures.size > 0);
    const parent = this.places.get(place);
    if (this.scores.parentNode !== parent) parent?.prepend(this.scores);
    this.scores.style.setProperty("--size", String(size));
    this.scores.style.opacity = this.session.shown.length > 1 ? "1" : String(weight);
    this.fillScores(isShown ? cells : []);
  }

  /** A figure keeps the most room that it has had, so that the row does not shuffle.
   * @param {string} name @param {string} figure */
  #digits(name, figure) {
    const width = Math.max(this.#widths.get(name) ?? 3, Math.min(figure.length, MOST_PADDED_DIGITS));
    this.#widths.set(name, width);
    return width;
  }

  /** Notes are part of the cut, so they go when a person takes the camera. @param {Shown[]} shown */
  #updateNotes(shown) {
    const { viewpoint, layers, playhead, edit } = this.session;
    const time = Math.min(playhead.time, edit.end - 1e-6) - edit.origin;
    const stale = new Set(this.#showing.keys());
    /** @param {object} key @param {() => HTMLElement} make @param {number} opacity */
    const show = (key, make, opacity) => {
      const made = this.#showing.get(key) ?? make();
      this.#showing.set(key, made);
      stale.delete(key);
      made.style.opacity = String(opacity);
      return made;
    };
    for (const { take, weight, frame } of viewpoint ? [] : shown) {
      const { card } = take;
      if (card) show(card, () => this.#card(card), weight);
      for (const note of layers.shows("titles", take) ? take.notes : []) {
        if (time < note.start || time >= note.end) continue;
        const made = show(note, () => this.#note(note), weight * opacityOf(note, time));
        if (note.template !== undefined) made.textContent = frame.values("texts")[0].texts[note.template];
      }
    }
    for (const key of stale) {
      this.#showing.get(key)?.remove();
      this.#showing.delete(key);
    }
  }

  /** @param {NonNullable<Take["card"]>} card */
  #card({ color, image }) {
    const made = element("div", { className: "card" }, ...(image ? [this.#image(image)] : []));
    made.style.background = color;
    byId("overlays").before(made);
    return made;
  }

  /** @param {Note} note */
  #note({ kind, place, size, color, text, image }) {
    const made = image ? this.#image(image) : element("div", { dir: "auto" }, text);
    made.className = `note ${kind}`;
    made.style.setProperty("--size", String(size));
    made.style.color = color ?? "";
    this.places.get(place)?.append(made);
    return made;
  }

  /** @param {Parcel} parcel */
  #image(parcel) {
    const image = element("img", { alt: "" });
    this.imageAddress(parcel).then((address) => image.setAttribute("src", address));
    return image;
  }

  /** @param {string} place @param {string} id */
  #panel(place, id) {
    const made = element("div", { id });
    this.places.get(place)?.append(made);
    return made;
  }

  /** @param {import("./frames.js").Frame} frame */
  #actorFacts({ actors }) {
    const { following, followedRow, page, world } = this.session;
    if (following === null) return [];
    if (!actors || followedRow < 0) return [["id", `${following}, not here now`]];
    const { name, team, model, position, speed } = actors.describe(followedRow);
    /** @param {number} metres */
    const written = (metres) => String(rounded(metres, 100 * world.actorSize));
    const facts = {
      name,
      id: String(following),
      team: team < 0 ? "" : (page.teams[team] ?? String(team)),
      model,
      at: world.outward(position).map(written).join(", "),
      speed: speed === null ? "" : `${written(speed)} m/s`,
    };
    return Object.entries(facts).filter(([, value]) => value);
  }
}

/** @param {Note} note @param {number} time */
function opacityOf({ start, end, fades = [false, false] }, time) {
  const fade = Math.min(FADE_SECONDS, (end - start) / 4);
  return (fades[0] ? smoothstep((time - start) / fade) : 1) * (fades[1] ? smoothstep((end - time) / fade) : 1);
}

/** @param {Score} score */
function scorePanel({ name, figure, digits = 0, color = "", kind = "" }) {
  const panel = element("div", { className: kind }, element("span", {}, name), element("b", {}, figure));
  panel.style.setProperty("--digits", String(digits));
  if (color) panel.style.setProperty("--team", color);
  return panel;
}

/** @param {Legend} legend */
function legendPanel({ heading, marks, colors }) {
  const bar = element("i");
  bar.style.background = `linear-gradient(to right, ${colors})`;
  return element("div", {}, element("b", {}, heading), bar, ...marks.map((mark) => element("span", {}, mark)));
}

/** @param {string[]} entry */
function keyEntry([name, color]) {
  if (!color) return element("b", {}, name);
  const dot = element("i");
  dot.style.background = color;
  return element("span", {}, dot, name);
}
