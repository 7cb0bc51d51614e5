/** All that a person has chosen: the time, the camera, whom to follow, and what shows. */

import { refitted, View } from "./camera.js";
import { Cut } from "./cut.js";
import { frameAt } from "./frames.js";
import { Layers } from "./layers.js";
import { plus, scaled } from "./numbers.js";
import { Playhead } from "./playhead.js";
import { Run } from "./run.js";
import { Viewpoint } from "./viewpoint.js";

const FRAME_SECONDS = 1 / 30;
const NEAR_PIXELS = 16;
const SETTLING_SECONDS = 0.12;
const FLIGHT_SPEED = 0.8;

/** @typedef {import("./cut.js").Layer & {frame: import("./frames.js").Frame}} Shown */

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
    this.cut = new Cut(page);
    this.runs = page.runs.map((entry) => new Run(entry, page, world));
    this.layers = new Layers(page);
    this.#take = page.takes.find((take) => take.curves.position) ?? page.takes[0];
    this.#setClock();
    this.playhead.seek(this.cut.start);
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
    const stand = camera ?? this.#layersOfCut(this.cut.origin + (this.#take.start + this.#take.end) / 2)[0].camera;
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
    const time = this.cut.showing(this.playhead.time) ?? this.cut.start;
    this.stand(null);
    this.playhead.seek(time);
  }

  /** Goes to a moment of the match. If the cut never shows it, that takes the camera over. @param {number} time */
  seekReplay(time) {
    const showing = this.viewpoint ? null : this.cut.showing(time);
    if (showing === null && !this.steer()) return;
    this.playhead.seek(showing ?? time);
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
    const frames = await Promise.all(layers.map(({ time, take }) => frameAt(this.runs, time, take, this.layers)));
    const { viewpoint, following } = this;
    const { actors } = frames[0];
    const row = actors && following !== null ? actors.rowOf(following) : -1;
    if (viewpoint && actors && row >= 0) viewpoint.target = plus(actors.middle(row), this.#lag);
    this.shown = layers.map((layer, number) => ({
      ...layer,
      camera: viewpoint?.camera(this.world) ?? layer.camera,
      frame: frames[number],
    }));
    if (this.playhead.playing) for (const run of this.runs) run.prepare(layers[0].time + this.playhead.velocity);
    return this.shown;
  }

  /** @returns {import("./cut.js").Layer[]} */
  #layers() {
    const { time } = this.playhead;
    return this.viewpoint ? [{ take: this.#take, time, weight: 1, camera: null, crop: [] }] : this.#layersOfCut(time);
  }

  /** @param {number} time */
  #layersOfCut(time) {
    const aspect = this.size[0] / this.size[1];
    return this.cut
      .layers(time)
      .map((layer) => ({ ...layer, camera: layer.camera && refitted(layer.camera, layer.take.aspect, aspect) }));
  }

  #setClock() {
    const { cut, playhead } = this;
    const [run] = this.runs;
    const ends = this.runs.map((each) => each.end);
    const own = { start: run.start, end: Math.max(...ends), step: 1 / run.rate };
    playhead.clock = this.viewpoint
      ? own
      : { start: cut.start, end: cut.end, step: cut.scripted && !this.page.video ? FRAME_SECONDS : own.step };
    playhead.seek(playhead.time);
  }
}
