/** All that a person has chosen: the time, the camera, whom to follow, and what shows. */

import { refitted, View } from "./camera.js";
import { Edit } from "./edit.js";
import { frameAt } from "./frames.js";
import { Layers } from "./layers.js";
import { plus, scaled } from "./numbers.js";
import { Playhead } from "./playhead.js";
import { Replay } from "./replay.js";
import { Viewpoint } from "./viewpoint.js";

const NEAR_PIXELS = 16;
/** An address rounds a time up by less than this share of a tick. */
const TICK_SLACK = 0.01;
const SETTLING_SECONDS = 0.12;
const FLIGHT_SPEED = 0.8;

/** @typedef {import("./edit.js").Layer & {frame: import("./frames.js").Frame}} Shown */

export class Session {
  playhead = new Playhead();
  /** With none, the cut is shown, and the playhead is on its clock. @type {Viewpoint | null} */
  viewpoint = null;
  /** @type {bigint | null} */
  following = null;
  /** The way that keys are flying the camera. */
  flight = [0, 0, 0];
  /** What was last sampled, with the strongest first. @type {Shown[]} */
  shown = [];
  /** The picture's, in CSS pixels. @type {Size} */
  size = [1, 1];
  /** From the followed actor to the camera's target, which dies away. */
  #lag = [0, 0, 0];
  /** The take whose look and layers a person's own camera has. */
  #take;

  /** @param {Page} page @param {import("./world.js").World} world */
  constructor(page, world) {
    this.page = page;
    this.world = world;
    this.edit = new Edit(page);
    this.replays = page.replays.map((entry) => new Replay(entry, page, world));
    this.layers = new Layers(page);
    this.#take = page.takes.find((take) => take.curves.position) ?? page.takes[0];
    this.#setClock();
    this.playhead.seek(this.edit.start);
  }

  /** Whether the picture will change with no more input. */
  get isMoving() {
    return this.playhead.playing || this.flight.some(Boolean) || this.#lag.some(Boolean);
  }

  get replayTime() {
    return this.#layers()[0].time;
  }

  get take() {
    return this.#layers()[0].take;
  }

  /** The followed actor's row in the frame that was last sampled, or -1. */
  get followedRow() {
    return this.following === null ? -1 : (this.shown[0]?.frame.actors?.rowOf(this.following) ?? -1);
  }

  /** Takes the camera over from the cut, where it is. A game's own picture has none to take. */
  steer() {
    if (this.viewpoint || this.page.video) return this.viewpoint;
    const [{ take, camera, time }] = this.#layers();
    if (camera) this.#take = take;
    const stand = camera ?? this.#layersOfEdit(this.edit.origin + (this.#take.start + this.#take.end) / 2)[0].camera;
    const { centre, radius } = this.world.measures;
    this.stand(stand ? Viewpoint.of(stand) : new Viewpoint(centre, Math.PI, -0.7, 2.5 * radius, Math.PI / 4));
    this.playhead.seek(time);
    return this.viewpoint;
  }

  /** Puts the camera at a viewpoint, or with none, leaves it to the cut. The time stays as a number.
   * @param {Viewpoint | null} viewpoint */
  stand(viewpoint) {
    this.viewpoint = viewpoint;
    this.letGo();
    this.#setClock();
  }

  /** Hands the camera to the cut, at the same moment of the match if that shows it; or takes it over again. */
  switchCamera() {
    if (!this.viewpoint) return void this.steer();
    const time = this.edit.showing(this.playhead.time) ?? this.edit.start;
    this.stand(null);
    this.playhead.seek(time);
  }

  /** Goes to a moment of the match. If the cut never shows it, that takes the camera over. @param {number} time */
  seekReplay(time) {
    const showing = this.viewpoint ? null : this.edit.showing(time);
    if (showing === null && !this.steer()) return;
    this.playhead.seek(showing ?? time);
  }

  /** Pauses on the next whole tick that is shown, either way. A script may show ticks at any speed, so it is searched for.
   * @param {1 | -1} way */
  step(way) {
    const { playhead } = this;
    /** @param {number} seconds from now */
    const placeAfter = (seconds) => this.#layers(playhead.time + way * seconds)[0].time * this.replays[0].rate;
    const [low, high] = [Math.ceil(placeAfter(0) - TICK_SLACK) - 1, Math.floor(placeAfter(0) + TICK_SLACK) + 1];
    /** @param {number} seconds */
    const isShort = (seconds) => low < placeAfter(seconds) && placeAfter(seconds) < high;
    let [short, far] = [0, 1e-4];
    while (isShort(far) && far < playhead.clock.end) [short, far] = [far, 2 * far];
    while (far - short > 1e-9) {
      if (isShort((short + far) / 2)) short = (short + far) / 2;
      else far = (short + far) / 2;
    }
    // Where one shot gives way to another, the tidier time may still show the first.
    const tidy = Number((playhead.time + way * far).toFixed(7));
    const showsSame = Math.abs(placeAfter(way * (tidy - playhead.time)) - placeAfter(far)) < TICK_SLACK;
    playhead.seek(showsSame ? tidy : playhead.time + way * far);
    playhead.playing = false;
  }

  /** Follows the actor that is nearest a pixel, if one is near enough. @param {number[]} pixel */
  pick([x, y], reach = 1) {
    const [{ frame, camera } = { frame: null, camera: null }] = this.shown;
    const actors = frame?.actors;
    if (!actors || !camera) return;
    const view = new View(camera, this.size, 0);
    let best = { row: -1, miss: reach };
    for (let row = 0; row < actors.tracks.length; row++) {
      const seen = view.project(actors.middle(row));
      const pixels = (actors.size(row) * seen.scale) / 2;
      // Of two that the pointer is well within, the smaller stands on the larger.
      const miss = Math.max(
        Math.hypot(seen.x - x, seen.y - y) / Math.max(pixels, NEAR_PIXELS),
        0.9 - NEAR_PIXELS / pixels,
      );
      if (seen.scale && actors.isSeen(row) && miss < best.miss) best = { row, miss };
    }
    const viewpoint = best.row >= 0 && this.steer();
    if (!viewpoint) return this.letGo();
    this.following = actors.describe(best.row).id;
    this.#lag = plus(viewpoint.target, actors.middle(best.row), -1);
  }

  letGo() {
    this.following = null;
    this.#lag = [0, 0, 0];
  }

  /** @param {number} seconds of real time */
  advance(seconds) {
    this.playhead.advance(seconds);
    if (this.flight.some(Boolean)) {
      this.letGo();
      this.steer()?.fly(scaled(this.flight, FLIGHT_SPEED * seconds));
    }
    const isSettled = Math.hypot(...this.#lag) < 1e-3 * (this.viewpoint?.distance ?? 1);
    this.#lag = scaled(this.#lag, isSettled ? 0 : Math.exp(-seconds / SETTLING_SECONDS));
  }

  /** Returns what is on screen now. */
  async sample() {
    const layers = this.#layers();
    const frames = await Promise.all(layers.map(({ time, take }) => frameAt(this.replays, time, take, this.layers)));
    const { viewpoint, following } = this;
    const { actors } = frames[0];
    const row = actors && following !== null ? actors.rowOf(following) : -1;
    if (viewpoint && actors && row >= 0) viewpoint.target = plus(actors.middle(row), this.#lag);
    this.shown = layers.map((layer, number) => ({
      ...layer,
      camera: viewpoint?.camera(this.world) ?? layer.camera,
      frame: frames[number],
    }));
    if (this.playhead.playing)
      for (const replay of this.replays) replay.prepare(layers[0].time + this.playhead.velocity);
    return this.shown;
  }

  /** @returns {import("./edit.js").Layer[]} */
  #layers(time = this.playhead.time) {
    return this.viewpoint ? [{ take: this.#take, time, weight: 1, camera: null, crop: [] }] : this.#layersOfEdit(time);
  }

  /** @param {number} time */
  #layersOfEdit(time) {
    const aspect = this.size[0] / this.size[1];
    return this.edit
      .layers(time)
      .map((layer) => ({ ...layer, camera: layer.camera && refitted(layer.camera, layer.take.aspect, aspect) }));
  }

  #setClock() {
    const { edit, playhead, replays } = this;
    const ends = replays.map((replay) => replay.end);
    playhead.clock = this.viewpoint
      ? { start: replays[0].start, end: Math.max(...ends) }
      : { start: edit.start, end: edit.end };
    playhead.seek(playhead.time);
  }
}
