/** The timeline: how fierce the action is, the markers, a script's shots, and the present time. */

import { byId, drawing, element, inputById, setText } from "./dom.js";
import { clamp, range } from "./numbers.js";
import { formatTime } from "./times.js";

const BARS = 200;
const MOST_MARKERS = 200;

export class Timeline {
  /** @type {boolean | null} */
  #showsFilm = null;

  /** @param {import("./session.js").Session} session @param {() => void} changed */
  constructor(session, changed) {
    this.session = session;
    this.changed = changed;
    this.slider = inputById("seek");
    this.slider.oninput = () => {
      session.playhead.seek(this.slider.valueAsNumber);
      changed();
    };
  }

  update() {
    const { playhead, viewpoint, edit } = this.session;
    const { start, end } = playhead.clock;
    if (this.#showsFilm !== (edit.scripted && !viewpoint)) this.#build(edit.scripted && !viewpoint);
    const digits = end - start < 20 ? 2 : 1;
    const written = formatTime(Math.floor(playhead.time * 10 ** digits + 1e-3) / 10 ** digits, digits);
    this.slider.value = String(playhead.time);
    this.slider.ariaValueText = written;
    byId("timeline").style.setProperty("--now", String(this.#shareOf(playhead.time)));
    setText(
      byId("time"),
      `${written}${written.includes(".") ? "" : "."}`.padEnd(written.split(".")[0].length + 1 + digits, "0"),
    );
    setText(byId("length"), formatTime(end, digits));
  }

  /** @param {boolean} showsFilm whether it runs in a script's own time */
  #build(showsFilm) {
    const { page, playhead, edit, replays } = this.session;
    const { start, end } = playhead.clock;
    this.#showsFilm = showsFilm;
    Object.assign(this.slider, { min: start, max: end });
    const heights = range(page.heat.length ? BARS + 1 : 0).map((bar) => {
      const time = start + ((end - start) * bar) / BARS;
      const share =
        ((showsFilm ? edit.layers(time)[0].time : time) - replays[0].start) / (replays[0].end - replays[0].start);
      const place = clamp(share * page.heat.length - 0.5, 0, page.heat.length - 1);
      const [before, after] = [Math.floor(place), Math.ceil(place)].map((number) => page.heat[number]);
      return `L${(1000 * bar) / BARS} ${100 - 100 * (before + (after - before) * (place % 1))}`;
    });
    const shots = showsFilm ? page.takes.slice(1).map((take) => this.#placed(element("i"), take.start)) : [];
    const markers = page.markers.slice(0, MOST_MARKERS).flatMap(([name, replayTime]) => {
      const time = showsFilm ? edit.showing(replayTime) : replayTime;
      if (time === null) return [];
      const onclick = () => {
        playhead.seek(time);
        this.changed();
      };
      return [this.#placed(element("button", { title: name, ariaLabel: `Go to ${name}`, onclick }), time)];
    });
    byId("action").replaceChildren(drawing([{ outline: `M0 100${heights.join("")}L1000 100`, color: "" }]), ...shots);
    byId("markers").replaceChildren(...markers);
  }

  /** @param {HTMLElement} mark @param {number} time */
  #placed(mark, time) {
    mark.style.left = `${100 * this.#shareOf(time)}%`;
    return mark;
  }

  /** @param {number} time */
  #shareOf(time) {
    const { start, end } = this.session.playhead.clock;
    return (time - start) / (end - start || 1);
  }
}
