/** Runs a page: it draws whenever anything has changed, and tells the address and any page round it. */

import { Controls, isLinkable, toggle } from "./controls.js";
import { byId, toast } from "./dom.js";
import { watchKeys } from "./keys.js";
import { addressOf, apply, openAddress, stateOf } from "./moments.js";
import { PageError } from "./notice.js";
import { Overlays } from "./overlays.js";
import { Plots } from "./plots.js";
import { watchPointer } from "./pointer.js";
import { Speaker } from "./sound.js";
import { Timeline } from "./timeline.js";

/** After a longer stall, the match goes on from where it was. */
const LONGEST_FRAME_SECONDS = 0.5;
const REST_SECONDS = 0.2;
const TELLING_SECONDS = 0.25;

export class Player {
  #hasChanged = true;
  #isAwaited = false;
  /** @type {() => void} */
  #wake = () => {};
  /** When each of these last happened, in seconds. */
  #times = { frame: 0, telling: -Infinity };

  /** @param {import("./session.js").Session} session
   * @param {import("./scene_screen.js").SceneScreen | import("./video_screen.js").VideoScreen} screen */
  constructor(session, screen) {
    const picture = byId("picture");
    const changed = () => {
      this.#hasChanged = true;
      if (document.body.dataset.state === "still") document.body.dataset.state = "moving";
      this.#wake();
    };
    this.session = session;
    this.screen = screen;
    this.speaker = new Speaker(session.page.sounds, session.world.actorSize);
    this.controls = new Controls(session, this.speaker, changed, () => screen.still());
    this.timeline = new Timeline(session, changed);
    this.overlays = new Overlays(session);
    this.plots = new Plots(session, changed);
    if (this.plots.isScripted) toggle("plots");
    watchPointer(picture, session, changed);
    watchKeys(picture, session, (action) => this.controls.act(action), changed);
    new ResizeObserver(() => {
      if (`${sizeOf(picture)}` === `${session.size}`) return;
      session.size = sizeOf(picture);
      changed();
    }).observe(picture);
    window.onhashchange = () => {
      this.#open(location.hash.slice(1));
      changed();
    };
    window.onmessage = ({ source, data }) => {
      if (source !== window.parent || !data?.replaykit || data.replaykit.event) return;
      this.#obey(data.replaykit);
      changed();
    };
    this.#open(location.hash.slice(1) || document.body.dataset.moment || "");
  }

  /** It goes on for as long as the page is open, and sleeps while nothing changes. */
  async run() {
    const { session, screen } = this;
    const times = this.#times;
    for (let event = "ready", wasMoving = false; ; ) {
      const now = (await new Promise(requestAnimationFrame)) / 1000;
      if (document.body.dataset.state === "failed") return;
      if (screen.isBusy) continue;
      if (this.#isAwaited) byId("notice").hidden = true;
      if (this.#isAwaited && !this.#hasChanged) {
        this.#tell({ event, ...stateOf(session) });
        event = "state";
        times.telling = now;
        this.#isAwaited = false;
      }
      if (this.#hasChanged || session.isMoving) {
        if (wasMoving) screen.pace(now - times.frame);
        session.advance(wasMoving ? Math.min(now - times.frame, LONGEST_FRAME_SECONDS) : 0);
        this.#isAwaited ||= this.#hasChanged || !session.isMoving || now - times.telling > TELLING_SECONDS;
        this.#hasChanged = false;
        times.frame = now;
        wasMoving = true;
        await this.#draw(false);
        continue;
      }
      wasMoving = false;
      if (now - times.frame < REST_SECONDS) continue;
      if (screen.isRough) await this.#draw(true);
      else await this.#sleep();
    }
  }

  /** @param {boolean} atRest */
  async #draw(atRest) {
    const shown = await this.session.sample();
    await this.screen.draw(shown, atRest);
    this.overlays.update(shown);
    this.timeline.update();
    this.controls.update();
    this.speaker.hear(shown[0], this.session.playhead.velocity);
    await this.plots.update(shown[0]);
  }

  #sleep() {
    if (isLinkable()) history.replaceState(null, "", `#${addressOf(this.session)}`);
    document.body.dataset.state = "still";
    return new Promise((resolve) => {
      this.#wake = () => resolve(null);
    });
  }

  /** With no address, it plays from its start, unless the person has asked their system for less motion.
   * @param {string} address */
  #open(address) {
    try {
      if (address) openAddress(this.session, address);
      else this.session.playhead.play(!matchMedia("(prefers-reduced-motion: reduce)").matches);
    } catch (error) {
      if (!(error instanceof PageError)) throw error;
      toast(`This link cannot be followed. ${error.message}`);
    }
  }

  /** @param {import("./moments.js").Wish} wish */
  #obey(wish) {
    try {
      apply(this.session, wish);
    } catch (error) {
      if (!(error instanceof PageError)) throw error;
      this.#tell({ event: "error", message: error.message });
    }
  }

  /** @param {object} message */
  #tell(message) {
    window.parent.postMessage({ replaykit: message }, "*");
  }
}

/** @param {HTMLElement} picture @returns {Size} */
export const sizeOf = (picture) => [Math.max(picture.clientWidth, 1), Math.max(picture.clientHeight, 1)];
