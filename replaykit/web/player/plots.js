/** Plots of readouts, with a cursor. Teams' readouts share one, and a ghost's curve lies beside the match's. */

import { byId, checkbox, cssColor, drawing, element, setText } from "./dom.js";
import { clamp } from "./numbers.js";
import { formatTime } from "./times.js";

const USUAL_PLOTS = 2;

/** @typedef {{name: string, label: string, color: string, rows: Float32Array, replay: number}} Curve */

export class Plots {
  /** @type {{curve: Curve, figure: HTMLElement}[]} */
  #figures = [];

  /** @param {import("./session.js").Session} session @param {() => void} changed */
  constructor(session, changed) {
    const { page, replays } = session;
    const scripted = page.takes.flatMap((take) => take.plots);
    const names = [...new Set(page.replays.flatMap((replay) => replay.series.map(([name]) => name)))];
    const teams = names.filter((name) => this.#teamOf(session, name) >= 0);
    const usual = teams.length ? teams : names.filter((name) => name !== "step").slice(0, USUAL_PLOTS);
    this.session = session;
    this.changed = changed;
    this.names = names;
    this.isScripted = scripted.length > 0;
    this.chosen = new Set(this.isScripted ? scripted : usual);
    this.start = replays[0].start;
    this.length = Math.max(...replays.map((replay) => replay.end)) - this.start || 1;
    for (const name of names) {
      const { input, label } = checkbox(name, (on) => {
        this.chosen[on ? "add" : "delete"](name);
        this.#build();
        changed();
      });
      input.checked = this.chosen.has(name);
      byId("plot-choices").append(label);
    }
    this.#build();
  }

  /** @param {import("./session.js").Shown} shown */
  async update({ time }) {
    if (byId("plots").hidden) return;
    byId("plot-list").style.setProperty("--now", String(clamp((time - this.start) / this.length, 0, 1)));
    const moments = await Promise.all(this.session.replays.map((replay) => replay.moment(time)));
    const figures = moments.map((moment) => new Map(moment.values("readouts")[0]?.pairs));
    for (const { curve, figure } of this.#figures) setText(figure, figures[curve.replay].get(curve.name) ?? "–");
  }

  #build() {
    const chosen = this.names.filter((name) => this.chosen.has(name));
    const together =
      this.session.replays.length > 1 ? [] : chosen.filter((name) => this.#teamOf(this.session, name) >= 0);
    const groups = [together, ...chosen.filter((name) => !together.includes(name)).map((name) => [name])];
    this.#figures = [];
    byId("plot-list").replaceChildren(
      ...groups.filter((names) => names.length).map((names) => this.#plot(names.flatMap((name) => this.#curves(name)))),
    );
  }

  /** @param {string} name @returns {Curve[]} */
  #curves(name) {
    const { page, world } = this.session;
    const ghosts = page.takes.flatMap((take) => take.ghosts);
    const team = page.replays.length > 1 ? -1 : this.#teamOf(this.session, name);
    return page.replays.flatMap(({ series }, replay) => {
      const rows = series.find(([own]) => own === name)?.[1];
      const ghost = ghosts.find((each) => each.replay === replay);
      const own = team < 0 ? page.plotColor : cssColor(world.teamColor(team));
      return rows
        ? [{ name, rows, replay, label: ghost?.name ?? name, color: ghost ? cssColor(ghost.color) : own }]
        : [];
    });
  }

  /** @param {Curve[]} curves */
  #plot(curves) {
    const values = curves.flatMap(({ rows }) => [...rows].filter((value, at) => at % 3 && Number.isFinite(value)));
    const low = values.reduce((a, b) => Math.min(a, b), values[0] ?? 0);
    const high = values.reduce((a, b) => Math.max(a, b), low);
    const paths = curves.map(({ rows, color }) => ({ color, outline: this.#outline(rows, low, high) }));
    const area = element("div", { className: "area" }, drawing(paths));
    area.onpointerdown = ({ offsetX }) => {
      this.session.seekReplay(this.start + (this.length * offsetX) / area.clientWidth);
      this.changed();
    };
    const entries = curves.map((curve) => {
      const figure = element("b");
      const entry = element("span", {}, curve.label, figure);
      entry.style.setProperty("--team", curve.color);
      this.#figures.push({ curve, figure });
      return entry;
    });
    /** @param {string} className @param {string[]} marks */
    const axis = (className, marks) => element("div", { className }, ...marks.map((mark) => element("span", {}, mark)));
    const marks = [high, low].map((value) =>
      value.toLocaleString("en", { maximumSignificantDigits: 4, notation: notationOf(value) }),
    );
    const times = [this.start, this.start + this.length].map((time) => formatTime(time, 1));
    return element(
      "figure",
      {},
      element("figcaption", {}, ...entries),
      axis("values", marks),
      area,
      axis("times", times),
    );
  }

  /** A curve breaks where there is no value. @param {Float32Array} rows @param {number} low @param {number} high */
  #outline(rows, low, high) {
    /** @param {number} value */
    const down = (value) => (high > low ? 98 - (96 * (value - low)) / (high - low) : 50).toFixed(1);
    let outline = "";
    for (let at = 0; at < rows.length; at += 3) {
      if (!Number.isFinite(rows[at + 1] + rows[at + 2])) continue;
      const across = ((1000 * (rows[at] - this.start)) / this.length).toFixed(1);
      const joins = at > 0 && Number.isFinite(rows[at - 2] + rows[at - 1]);
      outline += `${joins ? "L" : "M"}${across} ${down(rows[at + 1])}L${across} ${down(rows[at + 2])}`;
    }
    return outline;
  }

  /** @param {import("./session.js").Session} session @param {string} name */
  #teamOf({ page }, name) {
    return page.teams.findIndex((team) => team.toLowerCase() === name.toLowerCase());
  }
}

/** @param {number} value */
function notationOf(value) {
  return value && Math.abs(Math.log10(Math.abs(value)) - 1.5) > 4.5 ? "scientific" : "standard";
}
