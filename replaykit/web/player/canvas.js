/** The framebuffers for pictures of one size, and their bloom, as in rendering/canvas.py and rendering/bloom.py. */

import { ADD, GL, SCREEN } from "./gl.js";
import { range } from "./numbers.js";
import { Shape } from "./programs.js";

const PATCH_TEXELS = 8;
const BLOOM_ROWS = 216;
const BLOOM_LEVELS = 4;

/** @typedef {{size: Size, buffer: WebGLFramebuffer, texture: WebGLTexture}} Target */

/** Passes draw in it after `begin`. After `finish`, the picture can be added to others or shown. */
export class Canvas {
  /** @type {(() => void)[]} */
  #releases = [];

  /** @param {import("./programs.js").Programs} programs with no world compiled in @param {Size} size
   * @param {boolean} smooth whether edges are anti-aliased */
  constructor(programs, size, smooth) {
    const { device } = programs;
    const { gl } = device;
    const samples = smooth ? Math.min(4, gl.getParameter(GL.MAX_SAMPLES)) : 0;
    this.programs = programs;
    this.device = device;
    this.size = size;
    this.smooth = smooth;
    this.shape = new Shape(device);
    this.mixed = this.#target(size);
    this.copied = this.#target(size);
    this.depths = this.#texture(GL.DEPTH_COMPONENT24, size, GL.NEAREST);
    gl.framebufferTexture2D(GL.FRAMEBUFFER, GL.DEPTH_ATTACHMENT, GL.TEXTURE_2D, this.depths, 0);
    this.finished = this.#target(size);
    this.drawn = samples ? { ...this.finished, buffer: this.#framebuffer() } : this.finished;
    if (samples) this.#attach(GL.COLOR_ATTACHMENT0, GL.RGBA8, samples);
    this.#attach(GL.DEPTH_ATTACHMENT, GL.DEPTH_COMPONENT24, samples);

    const scale = BLOOM_ROWS / Math.min(...size);
    const sizes = range(BLOOM_LEVELS).map((level) => size.map((side) => Math.ceil((side * scale) / 2 ** level)));
    this.shrunk = sizes.map(([width, height]) => this.#target([width, height]));
    this.spread = this.shrunk.slice(0, -1).map((target) => this.#target(target.size));
  }

  begin() {
    this.#aim(this.drawn);
    this.device.gl.depthMask(true);
    this.device.gl.clear(GL.COLOR_BUFFER_BIT | GL.DEPTH_BUFFER_BIT);
  }

  /** Lets shaders read what has been drawn so far, as `source` and `source_depths`. */
  copy(withDepths = false) {
    this.#blit(this.drawn, this.copied, GL.COLOR_BUFFER_BIT | (withDepths ? GL.DEPTH_BUFFER_BIT : 0));
    this.#aim(this.drawn);
    this.device.use("source", this.copied.texture);
    this.device.use("source_depths", this.depths);
  }

  /** @param {number} bloom its strength, or 0 if nothing glows */
  finish(bloom) {
    const { device, shrunk, spread, finished } = this;
    if (this.drawn !== finished) this.#blit(this.drawn, finished, GL.COLOR_BUFFER_BIT);
    device.enable(GL.DEPTH_TEST, false);
    device.blend(null);
    device.cull(null);
    if (!bloom) return;
    const taps = Math.ceil(this.size[1] / shrunk[0].size[1] / 2.5);
    this.#bloom("GATHER", finished, shrunk[0], { taps, extent: [1, 1] });
    for (let level = 1; level < BLOOM_LEVELS; level++) this.#bloom("SHRINK", shrunk[level - 1], shrunk[level]);
    for (let level = BLOOM_LEVELS - 2; level >= 0; level--) {
      device.use("finer", shrunk[level].texture);
      this.#bloom("SPREAD", spread[level + 1] ?? shrunk[level + 1], spread[level]);
    }
    const patches = spread[0].size.map((side) => Math.ceil(side / PATCH_TEXELS));
    device.blend(SCREEN);
    this.#bloom(
      "ADD",
      spread[0],
      finished,
      { patches, window: [1, 1, 0, 0], strength: bloom },
      6 * patches[0] * patches[1],
    );
  }

  /** Adds a share of the finished picture to `mixed`, or with `first`, begins that afresh.
   * @param {number} opacity @param {boolean} first */
  mix(opacity, first) {
    this.#aim(this.mixed);
    this.device.blend(first ? null : ADD);
    this.device.use("image", this.finished.texture);
    const uniforms = { box: [0, 0, ...this.size], picture_size: this.size, opacity };
    this.shape.draw(this.programs.get(["paste"]), uniforms, GL.TRIANGLE_STRIP, 4);
  }

  /** Puts one of its pictures on screen, the right way up. @param {Target} picture */
  show(picture) {
    const { gl } = this.device;
    gl.bindFramebuffer(GL.READ_FRAMEBUFFER, picture.buffer);
    gl.bindFramebuffer(GL.DRAW_FRAMEBUFFER, null);
    const [width, height] = [gl.drawingBufferWidth, gl.drawingBufferHeight];
    gl.blitFramebuffer(0, 0, ...this.size, 0, height, width, 0, GL.COLOR_BUFFER_BIT, GL.NEAREST);
  }

  release() {
    for (const release of this.#releases) release();
  }

  /** @param {string} step @param {Target} source @param {Target} target @param {Uniforms} uniforms */
  #bloom(step, source, target, uniforms = {}, corners = 3) {
    this.device.use("source", source.texture);
    this.#aim(target);
    const texel = target.size.map((side) => 1 / side);
    this.shape.draw(this.programs.get(["bloom", step]), { texel, ...uniforms }, GL.TRIANGLES, corners);
  }

  /** @param {Target} target */
  #aim({ buffer, size }) {
    this.device.gl.bindFramebuffer(GL.FRAMEBUFFER, buffer);
    this.device.gl.viewport(0, 0, ...size);
  }

  /** @param {Target} source @param {Target} target @param {number} mask */
  #blit(source, target, mask) {
    const { gl } = this.device;
    gl.bindFramebuffer(GL.READ_FRAMEBUFFER, source.buffer);
    gl.bindFramebuffer(GL.DRAW_FRAMEBUFFER, target.buffer);
    gl.blitFramebuffer(0, 0, ...this.size, 0, 0, ...this.size, mask, GL.NEAREST);
  }

  /** It is left bound. @param {Size} size @returns {Target} */
  #target(size) {
    const target = { size, buffer: this.#framebuffer(), texture: this.#texture(GL.RGBA8, size, GL.LINEAR) };
    this.device.gl.framebufferTexture2D(GL.FRAMEBUFFER, GL.COLOR_ATTACHMENT0, GL.TEXTURE_2D, target.texture, 0);
    return target;
  }

  #framebuffer() {
    const { gl } = this.device;
    const buffer = gl.createFramebuffer();
    gl.bindFramebuffer(GL.FRAMEBUFFER, buffer);
    this.#releases.push(() => gl.deleteFramebuffer(buffer));
    return buffer;
  }

  /** @param {number} kind @param {Size} size @param {number} filter */
  #texture(kind, size, filter) {
    const { gl } = this.device;
    const texture = this.device.texture("source", filter);
    gl.texStorage2D(GL.TEXTURE_2D, 1, kind, ...size);
    this.#releases.push(() => gl.deleteTexture(texture));
    return texture;
  }

  /** @param {number} attachment @param {number} kind @param {number} samples */
  #attach(attachment, kind, samples) {
    const { gl } = this.device;
    const buffer = gl.createRenderbuffer();
    gl.bindRenderbuffer(GL.RENDERBUFFER, buffer);
    gl.renderbufferStorageMultisample(GL.RENDERBUFFER, samples, kind, ...this.size);
    gl.framebufferRenderbuffer(GL.FRAMEBUFFER, attachment, GL.RENDERBUFFER, buffer);
    this.#releases.push(() => gl.deleteRenderbuffer(buffer));
  }
}
