/** Cameras, and what one sees in a picture of some size. */

import { DEGREE, distance, dot, plus, scaled, vectorAt } from "./numbers.js";
import { ROW } from "./tracks.js";

const PARALLEL_FOV = 2.02 * Math.atan(1 / 250);
const FEW_ACTORS = 1000;
const NO_GAINS = new Float64Array(4);
export const MOST_LIGHTS = 12;

/** Returns unit vectors: right, up and forward. @param {{yaw: number, pitch: number, roll?: number}} camera */
export function axesOf({ yaw, pitch, roll = 0 }) {
  const [sy, cy, sp, cp] = [Math.sin(yaw), Math.cos(yaw), Math.sin(pitch), Math.cos(pitch)];
  const right = [-cy, 0, sy];
  const up = [-sy * sp, cp, -cy * sp];
  return [
    plus(scaled(right, Math.cos(roll)), up, -Math.sin(roll)),
    plus(scaled(up, Math.cos(roll)), right, Math.sin(roll)),
    [sy * cp, sp, cy * cp],
  ];
}

/** @param {Camera} camera */
export const targetOf = (camera) => plus(camera.position, axesOf(camera)[2], camera.focus);

/** Returns a camera, or for one that looks straight down from very far off, one with a plain lens in its place.
 * @param {Camera} camera @returns {Camera} */
export function nearby(camera) {
  if (camera.fov > PARALLEL_FOV) return camera;
  const fov = 45 * DEGREE;
  const focus = (camera.focus * Math.tan(camera.fov / 2)) / Math.tan(fov / 2);
  return { ...camera, fov, focus, position: plus(targetOf(camera), axesOf(camera)[2], -focus) };
}

/** Returns a camera that was framed for one shape of picture, with a wider lens if another shape would crop it.
 * One that looks straight down keeps all that it saw. Any other would show too little of its subject, and keeps half.
 * @param {Camera} camera @param {number} framedAspect @param {number} aspect @returns {Camera} */
export function refitted(camera, framedAspect, aspect) {
  const wider = Math.max(framedAspect, 1) / Math.max(aspect, 1);
  const taller = Math.max(1 / framedAspect, 1) / Math.max(1 / aspect, 1);
  const gain = Math.max(wider, taller, 1);
  if (camera.fov > PARALLEL_FOV) return { ...camera, fov: 2 * Math.atan(Math.tan(camera.fov / 2) * Math.sqrt(gain)) };
  return {
    ...camera,
    focus: camera.focus * gain,
    position: plus(targetOf(camera), axesOf(camera)[2], -camera.focus * gain),
  };
}

/** Returns a near plane as far out as is safe, for the sake of depth precision.
 * @param {Camera} camera @param {import("./world.js").World} world @param {import("./actors.js").Actors | null} actors */
export function nearPlane({ position, fov, pitch, focus }, world, actors) {
  if (fov < DEGREE && pitch < -1) return focus / 2;
  let safe = Math.min(0.02 * focus, 0.25 * (position[1] - world.ground(position[0], position[2])));
  let smallest = world.actorSize;
  for (let row = 0; actors && actors.tracks.length <= FEW_ACTORS && row < actors.tracks.length; row++) {
    const size = actors.size(row);
    if (!size) continue;
    safe = Math.min(safe, Math.max((distance(vectorAt(actors.rows, ROW * row), position) - size) / 2, 0.02 * size));
    smallest = Math.min(smallest, size);
  }
  return Math.max(safe, 0.02 * smallest);
}

/** As `TileView`, for a picture that is one tile. It too is drawn upside down. */
export class View {
  /** @param {Camera} camera @param {Size} size @param {number} near */
  constructor(camera, size, near) {
    const [right, up, forward] = axesOf(camera);
    this.camera = camera;
    this.eye = camera.position;
    this.size = size;
    this.near = near;
    this.right = right;
    this.up = up;
    this.forward = forward;
    this.focal = Math.min(...size) / 2 / Math.tan(camera.fov / 2);
    this.pixelScale = Math.min(...size) / 1080;
    this.depthPlane = this.#plane(forward);
    this.across = scaled(right, (2 * this.focal) / size[0]);
    this.down = scaled(up, (-2 * this.focal) / size[1]);
    const sides = [this.across, this.down].flatMap((axis) => [plus(forward, axis), plus(forward, axis, -1)]);
    this.planes = Float64Array.from(sides.flatMap((side) => this.#plane(scaled(side, 1 / Math.hypot(...side)))));
  }

  /** @param {number} x @param {number} y @param {number} z */
  depth(x, y, z) {
    const plane = this.depthPlane;
    return Math.max(plane[0] * x + plane[1] * y + plane[2] * z + plane[3], this.near);
  }

  /** Returns how far inside the picture's pyramid a point is, or with `gains`, how far any of a line from it is.
   * @param {number} x @param {number} y @param {number} z */
  inside(x, y, z, gains = NO_GAINS, length = 0) {
    const { planes } = this;
    let least = Infinity;
    for (let at = 0; at < 16; at += 4) {
      const depth = planes[at] * x + planes[at + 1] * y + planes[at + 2] * z + planes[at + 3] + gains[at / 4] * length;
      if (depth < least) least = depth;
    }
    return least;
  }

  /** Returns how far a metre along some way leads in past each side of the pyramid. @param {Vector} way */
  gains(way) {
    return NO_GAINS.map((_, side) => Math.max(dot(way, this.planes.subarray(4 * side)), 0));
  }

  /** Returns whether any of a box may be in view. @param {Vector} low @param {Vector} high */
  meets(low, high) {
    return [0, 4, 8, 12].every((at) => {
      const normal = vectorAt(this.planes, at);
      const farthest = normal.map((part, axis) => (part > 0 ? high : low)[axis]);
      return dot(normal, farthest) + this.planes[at + 3] > 0;
    });
  }

  /** Returns a point's pixel, and the pixels that a metre spans there, which is 0 behind the camera.
   * @param {Vector} point */
  project(point) {
    const offset = plus(point, this.eye, -1);
    const depth = dot(offset, this.forward);
    const scale = depth > 1e-6 ? this.focal / depth : 0;
    const x = this.size[0] / 2 + dot(offset, this.right) * scale;
    return { x, y: this.size[1] / 2 - dot(offset, this.up) * scale, scale };
  }

  /** Returns the `Frame` block of shaders/frame.glsl. @param {number} time @param {number[][]} lights */
  block(time, lights) {
    const depth = this.depthPlane.map((part) => part * (1 - 1e-6));
    depth[3] -= 2 * this.near;
    const rows = [this.#plane(this.across), this.#plane(this.down), depth, this.depthPlane];
    const block = new Float32Array(40 + 8 * MOST_LIGHTS);
    block.set([0, 1, 2, 3].flatMap((column) => rows.map((row) => row[column])));
    block.set(
      [...this.eye, time, ...this.right, this.focal, ...this.up, lights.length, ...this.forward, this.near],
      16,
    );
    block.set(this.size, 32);
    block.set(lights.flat(), 40);
    return block;
  }

  /** Returns the plane through the eye that has some normal. @param {Vector} normal */
  #plane(normal) {
    return [...normal, -dot(normal, this.eye)];
  }
}
