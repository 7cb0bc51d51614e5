/** Sounds each cue as the picture passes it, and the loops that ride on actors, as the window does. */

import { axesOf, nearby } from "./camera.js";
import { CUE, CUE_POSITION, CUE_SEED, CUE_STRENGTH } from "./cues.js";
import { toast } from "./dom.js";
import { dot, plus, vectorAt } from "./numbers.js";
import { load } from "./parcels.js";
import { ROW } from "./tracks.js";

const LEVEL = 0.45;
const QUIETEST = 0.01;
const LEAN = 0.7;
const MOST_VOICES = 48;
const FASTEST = 8;
/** More replay time than this between two frames is a jump, unless the speed accounts for it. */
const LONGEST_PASS_SECONDS = 0.5;
const EASING_SECONDS = 0.03;

/** @typedef {Sounds["instruments"][number]} Instrument */
/** @typedef {{source: AudioBufferSourceNode, volume: GainNode, side: StereoPannerNode}} Voice */

export class Speaker {
  muted = false;
  /** @type {{context: AudioContext, out: AudioNode, samples: AudioBuffer, sounds: Sounds} | null} */
  #audio = null;
  /** @type {Map<string, Voice>} */
  #loops = new Map();
  #voices = 0;
  #heard = Number.NaN;

  /** A browser makes no sound until a person has clicked or pressed a key.
   * @param {Parcel | null} parcel @param {number} actorSize */
  constructor(parcel, actorSize) {
    this.actorSize = actorSize;
    const listening = new AbortController();
    const open = () => {
      if (!parcel || navigator.userActivation?.hasBeenActive === false) return;
      listening.abort();
      this.#open(new AudioContext(), parcel).catch(() => toast("This page's sound cannot be played here."));
    };
    for (const type of ["click", "pointerup", "keydown"]) addEventListener(type, open, { signal: listening.signal });
    document.addEventListener("visibilitychange", () => this.#keepLoops(new Set()));
  }

  toggle() {
    this.muted = !this.muted;
  }

  /** @param {import("./session.js").Shown} shown @param {number} velocity of the playhead */
  hear({ frame, camera, weight, take }, velocity) {
    const [start, end] = [Math.min(this.#heard, frame.time), Math.max(this.#heard, frame.time)];
    const isAudible = !this.muted && velocity !== 0 && Math.abs(velocity) <= FASTEST && !take.card;
    const passes = start < end && end - start < LONGEST_PASS_SECONDS * Math.max(Math.abs(velocity), 1);
    const hearing = camera ? this.#hearing(camera) : () => ({ gain: 1, pan: 0 });
    /** @type {Set<string>} */
    const looping = new Set();
    this.#heard = frame.time;
    for (const instrument of isAudible ? (this.#audio?.sounds.instruments ?? []) : []) {
      /** @param {Vector} place @param {number} level */
      const placed = (place, level) => {
        const { gain, pan } = hearing(place, instrument.carry);
        return { gain: gain * level * weight * take.volume, pan };
      };
      if (passes) this.#playCues(instrument, frame.heard, start, end, placed);
      for (const key of this.#playLoops(instrument, frame, placed)) looping.add(key);
    }
    this.#keepLoops(looping);
  }

  /** @param {AudioContext} context @param {Parcel} parcel */
  async #open(context, parcel) {
    /** @type {Sounds} */
    const sounds = await load(parcel);
    const samples = await context.decodeAudioData(sounds.mp3.slice().buffer);
    const out = new GainNode(context, { gain: LEVEL * sounds.gain });
    out.connect(new DynamicsCompressorNode(context, { threshold: -9 })).connect(context.destination);
    this.#audio = { context, out, samples, sounds };
  }

  /** @typedef {(place: Vector, level: number) => {gain: number, pan: number}} Placing */

  /** @param {Instrument} instrument @param {import("./cues.js").CueList[]} lists @param {number} start
   * @param {number} end @param {Placing} placed */
  #playCues({ kind, spans, voices }, lists, start, end, placed) {
    const passed = [];
    for (const list of lists.filter((each) => each.style.kind === kind)) {
      for (let [cue, stop] = list.round(start, end); cue < stop; cue++) {
        if (list.times[cue] < start || list.times[cue] >= end) continue;
        const seed = list.rows[CUE * cue + CUE_SEED];
        const level = Math.sqrt(Math.min(list.rows[CUE * cue + CUE_STRENGTH], 9)) * (0.7 + 0.3 * ((seed * 97) % 1));
        passed.push({ seed, ...placed(vectorAt(list.rows, CUE * cue + CUE_POSITION), level) });
      }
    }
    for (const { seed, gain, pan } of passed.sort((a, b) => b.gain - a.gain).slice(0, voices)) {
      if (gain < QUIETEST || this.#voices >= MOST_VOICES) break;
      // A page holds only a few variations of a built-in sound, and their pitch makes up for the rest.
      const playbackRate = spans.length > 1 ? 0.92 + 0.16 * ((seed * 31) % 1) : 1;
      const { source } = this.#voice({ playbackRate }, gain, pan);
      source.onended = () => this.#voices--;
      source.start(0, ...spans[Math.floor(seed * spans.length)]);
      this.#voices++;
    }
  }

  /** Yields the key of each loop that sounds.
   * @param {Instrument} instrument @param {import("./frames.js").Frame} frame @param {Placing} placed */
  *#playLoops({ kind, spans: [[loopStart, length]] }, { values, actors }, placed) {
    const loops = values("loops").find((each) => each.sound === kind);
    if (!loops || !actors) return;
    for (const [number, id] of loops.ids.entries()) {
      const { gain, pan } = placed(vectorAt(actors.rows, ROW * actors.rowOf(BigInt(id))), loops.levels[2 * number]);
      const key = `${id} ${kind}`;
      if (!(gain > QUIETEST)) continue;
      const voice = this.#loops.get(key) ?? this.#voice({ loop: true, loopStart, loopEnd: loopStart + length }, 0, pan);
      if (!this.#loops.has(key)) voice.source.start(0, loopStart);
      this.#loops.set(key, voice);
      ease(voice, voice.volume.gain, gain);
      ease(voice, voice.side.pan, pan);
      ease(voice, voice.source.playbackRate, loops.levels[2 * number + 1]);
      yield key;
    }
  }

  /** @param {Set<string>} keys */
  #keepLoops(keys) {
    for (const [key, voice] of this.#loops) {
      if (keys.has(key)) continue;
      ease(voice, voice.volume.gain, 0);
      voice.source.stop(voice.source.context.currentTime + 5 * EASING_SECONDS);
      this.#loops.delete(key);
    }
  }

  /** @param {AudioBufferSourceOptions} options @param {number} gain @param {number} pan @returns {Voice} */
  #voice(options, gain, pan) {
    if (!this.#audio) throw new Error("there is no sound yet");
    const { context, out, samples } = this.#audio;
    const source = new AudioBufferSourceNode(context, { buffer: samples, ...options });
    const [volume, side] = [new GainNode(context, { gain }), new StereoPannerNode(context, { pan })];
    source.connect(volume).connect(side).connect(out);
    return { source, volume, side };
  }

  /** Returns how a place is heard from a camera, as in audio/placing.py. @param {Camera} shown */
  #hearing(shown) {
    const camera = nearby(shown);
    const { position, focus } = camera;
    const axes = axesOf(camera);
    const halfView = Math.tan(camera.fov / 2);
    const across = Math.max(focus * halfView, 2 * this.actorSize);
    return (/** @type {Vector} */ place, /** @type {number} */ carry) => {
      const offset = plus(place, position, -1);
      const [x, y, z] = axes.map((axis) => dot(axis, offset));
      const apart = Math.min(Math.hypot(x, y, z - LEAN * focus), Math.hypot(x, y, z));
      const remove = apart / (1.3 * carry * Math.max(across, (1 - LEAN) * focus));
      const height = across / (across + 60 * this.actorSize * carry);
      const pan = 0.9 * Math.tanh(x / (1.3 * Math.max(Math.abs(z), 0.3 * focus) * halfView));
      return { gain: (1 - 0.55 * height) / (1 + remove ** 2) ** 0.75, pan };
    };
  }
}

/** @param {Voice} voice @param {AudioParam} parameter @param {number} value */
function ease({ source }, parameter, value) {
  parameter.setTargetAtTime(value, source.context.currentTime, EASING_SECONDS);
}
