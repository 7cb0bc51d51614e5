/** The keys, which are the window's. Each does what one of the page's actions does. */

import { plus } from "./numbers.js";

/** @type {Record<string, string>} */
const ACTIONS = {
  " ": "play",
  arrowleft: "skipBack",
  arrowright: "skip",
  ",": "stepBack",
  ".": "step",
  home: "start",
  end: "end",
  "-": "slower",
  arrowdown: "slower",
  "=": "faster",
  "+": "faster",
  arrowup: "faster",
  b: "reverse",
  "shift arrowleft": "orbitLeft",
  "shift arrowright": "orbitRight",
  "shift arrowup": "orbitUp",
  "shift arrowdown": "orbitDown",
  pageup: "zoomIn",
  pagedown: "zoomOut",
  f: "follow",
  escape: "letGo",
  tab: "camera",
  c: "camera",
  k: "shot",
  l: "link",
  "ctrl d": "marks",
  p: "still",
  m: "sound",
  h: "help",
};
/** @type {Record<string, Vector>} */
const FLIGHTS = { w: [0, 0, 1], s: [0, 0, -1], a: [-1, 0, 0], d: [1, 0, 0], q: [0, -1, 0], e: [0, 1, 0] };

/** @param {HTMLElement} picture @param {import("./session.js").Session} session @param {(action: string) => void} act
 * @param {() => void} changed */
export function watchKeys(picture, session, act, changed) {
  /** @type {Map<string, Vector>} */
  const held = new Map();
  // Tab is the window's only after a pointer has chosen the picture. So a keyboard alone is never trapped.
  let ownsTab = false;
  const fly = () => {
    session.flight = [...held.values()].reduce((sum, way) => plus(sum, way), [0, 0, 0]);
    changed();
  };

  picture.addEventListener("pointerdown", () => {
    ownsTab = !session.page.video;
  });
  picture.addEventListener("blur", () => {
    ownsTab = false;
  });
  window.onkeydown = (event) => {
    const name = nameOf(event);
    if (isForBrowser(event, name) || (name === "tab" && !ownsTab)) return;
    if (Object.hasOwn(ACTIONS, name)) {
      event.preventDefault();
      act(ACTIONS[name]);
    } else if (Object.hasOwn(FLIGHTS, name) && !session.page.video) {
      held.set(event.code, FLIGHTS[name]);
      fly();
    }
  };
  window.onkeyup = (event) => {
    if (held.delete(event.code)) fly();
  };
  window.onblur = () => {
    held.clear();
    fly();
  };
}

/** @param {KeyboardEvent} event */
function nameOf({ key, ctrlKey, metaKey, shiftKey }) {
  const held = (ctrlKey || metaKey ? "ctrl " : "") + (shiftKey && key.length > 1 ? "shift " : "");
  return held + key.toLowerCase();
}

/** Returns whether a key belongs to the control that has the focus. @param {KeyboardEvent} event @param {string} name */
function isForBrowser({ target, altKey }, name) {
  if (altKey || document.querySelector("dialog[open]")) return true;
  if (target instanceof HTMLSelectElement) return name.length > 1 || name === " ";
  return name === " " && target instanceof Element && target.matches("button, [type=checkbox]");
}
