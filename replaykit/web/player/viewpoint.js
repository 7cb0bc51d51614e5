/** The camera that a person steers, as in player/viewpoint.py. It looks at `target` from `distance` away. */

import { axesOf, nearby, targetOf } from "./camera.js";
import { clamp, DEGREE, plus } from "./numbers.js";

const STEEPEST = 90 * DEGREE;
const CLEARANCE_SIZES = 0.1;

export class Viewpoint {
  /** @param {Camera} camera */
  static of(camera) {
    const near = nearby(camera);
    return new Viewpoint(targetOf(near), near.yaw, near.pitch, near.focus, near.fov);
  }

  /** @param {Vector} target @param {number} yaw @param {number} pitch @param {number} distance @param {number} fov */
  constructor(target, yaw, pitch, distance, fov) {
    this.target = target;
    this.yaw = yaw;
    this.pitch = clamp(pitch, -STEEPEST, STEEPEST);
    this.distance = clamp(distance, 1e-6, 1e9);
    this.fov = clamp(fov, 0.5 * DEGREE, 170 * DEGREE);
  }

  /** It keeps out of the ground. @param {import("./world.js").World} world @returns {Camera} */
  camera(world) {
    const { target, yaw, fov } = this;
    const position = plus(target, axesOf(this)[2], -this.distance);
    position[1] = Math.max(position[1], world.ground(position[0], position[2]) + CLEARANCE_SIZES * world.actorSize);
    const [x, y, z] = plus(target, position, -1);
    return { position, yaw, pitch: Math.atan2(y, Math.hypot(x, z)), roll: 0, fov, focus: Math.hypot(x, y, z) || 1 };
  }

  /** Both are shares of the picture's shorter side, as for `pan`. @param {number} across @param {number} down */
  orbit(across, down) {
    this.yaw -= 3.5 * across;
    this.pitch = clamp(this.pitch - 2.5 * down, -STEEPEST, STEEPEST);
  }

  /** Drags the ground along with the pointer. @param {number} across @param {number} down */
  pan(across, down) {
    const side = 2 * Math.tan(this.fov / 2);
    if (Math.abs(this.pitch) < 12 * DEGREE) this.fly([-across * side, down * side, 0]);
    else this.fly([-across * side, 0, (down * side) / Math.sin(-this.pitch)]);
  }

  /** Moves level with the ground. @param {Vector} way right, up and ahead, in multiples of `distance` */
  fly(way) {
    const axes = axesOf({ yaw: this.yaw, pitch: 0 });
    this.target = axes.reduce((target, axis, number) => plus(target, axis, way[number] * this.distance), this.target);
  }

  /** @param {number} notches */
  zoom(notches) {
    this.distance = clamp(this.distance * 0.85 ** notches, 1e-6, 1e9);
  }
}
