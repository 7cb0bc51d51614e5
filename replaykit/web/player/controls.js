/** The buttons under the picture, and the actions that they and the keys ask for. */

import { byId, checkbox, element, inputById, setText, toast } from "./dom.js";
import { addressOf, shotOf } from "./moments.js";
import { SPEEDS } from "./playhead.js";

const SKIP_SECONDS = 5;
const ORBIT_STEP = 0.04;

export class Controls {
  /** @param {import("./session.js").Session} session @param {import("./sound.js").Speaker} speaker
   * @param {() => void} changed @param {() => Promise<Blob | null>} still */
  constructor(session, speaker, changed, still) {
    const { playhead, layers, page } = session;
    this.session = session;
    this.speaker = speaker;
    this.changed = changed;
    /** @type {Record<string, () => unknown>} */
    this.actions = {
      play: () => playhead.play(!playhead.playing),
      skipBack: () => playhead.seek(playhead.time - SKIP_SECONDS),
      skip: () => playhead.seek(playhead.time + SKIP_SECONDS),
      stepBack: () => session.step(-1),
      step: () => session.step(1),
      start: () => playhead.seek(-Infinity),
      end: () => playhead.seek(Infinity),
      slower: () => playhead.gear(-1),
      faster: () => playhead.gear(1),
      reverse: () => playhead.reverse(),
      orbitLeft: () => session.steer()?.orbit(ORBIT_STEP, 0),
      orbitRight: () => session.steer()?.orbit(-ORBIT_STEP, 0),
      orbitUp: () => session.steer()?.orbit(0, ORBIT_STEP),
      orbitDown: () => session.steer()?.orbit(0, -ORBIT_STEP),
      zoomIn: () => session.steer()?.zoom(1),
      zoomOut: () => session.steer()?.zoom(-1),
      follow: () =>
        session.pick(
          session.size.map((side) => side / 2),
          Infinity,
        ),
      letGo: () => (byId("layers").hidden ? session.letGo() : toggle("layers")),
      camera: () => session.switchCamera(),
      marks: () => layers.cycle(),
      link: () => isLinkable() && copy(`${location.href.split("#")[0]}#${addressOf(session)}`, "The link"),
      shot: () => copy(shotOf(session), "The shot"),
      still: async () => save(await still(), `${page.title}.png`),
      sound: () => speaker.toggle(),
      layers: () => toggle("layers"),
      plots: () => toggle("plots"),
      fullscreen: () => (document.fullscreenElement ? document.exitFullscreen() : document.body.requestFullscreen()),
      help: showHelp,
    };
    const offered = {
      camera: !page.video,
      shot: !page.video,
      sound: page.sounds,
      link: isLinkable(),
      plots: page.replays.some((replay) => replay.series.length),
      fullscreen: document.fullscreenEnabled,
    };
    for (const [action, is] of Object.entries(offered)) buttonOf(action).hidden = !is;
    for (const action of Object.keys(this.actions)) {
      buttonOf(action)?.addEventListener("click", ({ detail: clicks }) => {
        // After a pointer has pressed a button, Space should still pause.
        if (clicks) byId("picture").focus();
        this.act(action);
      });
    }
    byId("scene-keys").hidden = Boolean(page.video);
    setText(byId("cut-name"), page.scripted ? "Script" : "Director");

    this.speed = inputById("speed");
    this.speed.append(...SPEEDS.map((speed) => new Option(`${speed < 1 ? `1/${1 / speed}` : speed}×`, String(speed))));
    this.speed.onchange = () => {
      playhead.speed = Number(this.speed.value);
      changed();
    };
    this.switches = layers.names.map((name) => {
      const { input, label } = checkbox(name, (on) => {
        layers.switched.set(name, on);
        changed();
      });
      byId("layers").append(label);
      return { name, input };
    });
  }

  /** @param {string} action */
  act(action) {
    this.actions[action]();
    this.changed();
  }

  update() {
    const { playhead, viewpoint, layers, take } = this.session;
    const pressed = {
      play: playhead.playing,
      reverse: playhead.backward,
      camera: !viewpoint,
      sound: !this.speaker.muted,
    };
    for (const [action, is] of Object.entries(pressed)) {
      if (buttonOf(action).ariaPressed !== String(is)) buttonOf(action).ariaPressed = String(is);
    }
    const gear = String(SPEEDS.findLast((speed) => speed <= playhead.speed));
    if (this.speed.value !== gear) this.speed.value = gear;
    for (const { name, input } of this.switches) input.checked = layers.shows(name, take);
  }
}

/** A page in a notebook has no address of its own. */
export const isLinkable = () => location.protocol !== "about:";

/** @param {string} id of a panel, which is also its button's action */
export function toggle(id) {
  byId(id).hidden = !byId(id).hidden;
  buttonOf(id).ariaExpanded = String(!byId(id).hidden);
}

/** @param {string} action */
const buttonOf = (action) => byId(`do-${action}`);

/** @param {string} id */
const dialogById = (id) => /** @type {HTMLDialogElement} */ (byId(id));

/** In a low window, giving the focus to its button scrolls it to the end. */
function showHelp() {
  dialogById("help").showModal();
  dialogById("help").scrollTop = 0;
}

/** Where a page may not use the clipboard, it shows the text to copy. @param {string | null} text @param {string} what */
async function copy(text, what) {
  if (text === null) return toast("No camera is shown now.");
  try {
    await navigator.clipboard.writeText(text);
    toast(`${what} is copied.`);
  } catch {
    dialogById("copy").showModal();
    Object.assign(inputById("copied"), { value: text }).select();
  }
}

/** @param {Blob | null} picture @param {string} name */
function save(picture, name) {
  if (!picture) return;
  const href = URL.createObjectURL(picture);
  element("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
