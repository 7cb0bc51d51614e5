/** The pose of a model's skeleton, as in scene/skeleton.py. */

import { lastAtMost } from "./numbers.js";

const BONE = 10;
const MATRIX = 12;

/** Returns rows of four floats, as shaders/pose.glsl reads them: three for each joint, and one for each morph target.
 * @param {Skeleton} skeleton @param {Playing} playing */
export function poseOf(skeleton, { clip, time, lastClip, lastTime, fade }) {
  const { parents, offsets, jointBones, jointOffsets } = skeleton;
  const key = keyAt(skeleton, clip, time);
  if (fade) mixIn(key, keyAt(skeleton, lastClip, lastTime), fade, parents.length);
  const bones = new Float32Array(MATRIX * parents.length);
  const own = new Float32Array(2 * MATRIX);
  parents.forEach((parent, bone) => {
    writePlacement(key, BONE * bone, own);
    multiply(offsets, bone, own, 0, own, 1);
    multiply(bones, parent, own, 1, bones, bone);
  });
  const weights = key.subarray(BONE * parents.length);
  const pose = new Float32Array(MATRIX * jointBones.length + 4 * weights.length);
  for (const [joint, bone] of jointBones.entries()) multiply(bones, bone, jointOffsets, joint, pose, joint);
  for (const [target, weight] of weights.entries()) pose[MATRIX * jointBones.length + 4 * target] = weight;
  return pose;
}

/** @param {Skeleton} skeleton @param {number} clip @param {number} time */
function keyAt({ rest, clips }, clip, time) {
  if (clip < 0) return rest.slice();
  const { times, keys } = clips[clip];
  const seconds = times[times.length - 1];
  if (!seconds) return keys.slice(0, rest.length);
  // A time that stops at the clip's length holds its end.
  const within = Math.abs(time - seconds) <= 1e-4 * seconds ? seconds : time - seconds * Math.floor(time / seconds);
  const before = Math.min(lastAtMost(times, within), times.length - 2);
  const share = (within - times[before]) / Math.max(times[before + 1] - times[before], 1e-12);
  const start = before * rest.length;
  return keys
    .slice(start, start + rest.length)
    .map((first, at) => first + (keys[start + rest.length + at] - first) * share);
}

/** @param {Float32Array} key @param {Float32Array} other @param {number} share @param {number} bones */
function mixIn(key, other, share, bones) {
  for (let at = 3; at < BONE * bones; at += BONE) {
    const rotation = other.subarray(at, at + 4);
    const cosine = rotation.reduce((sum, part, axis) => sum + part * key[at + axis], 0);
    if (cosine < 0) rotation.set(rotation.map((part) => -part));
  }
  for (let at = 0; at < key.length; at++) key[at] += (other[at] - key[at]) * share;
}

/** Writes the matrix of a translation, a rotation and a scale.
 * @param {Float32Array} key @param {number} at @param {Float32Array} out */
function writePlacement(key, at, out) {
  const [tx, ty, tz, x, y, z, w, sx, sy, sz] = key.subarray(at, at + BONE);
  const k = 2 / (x * x + y * y + z * z + w * w || 1);
  out.set([(1 - k * (y * y + z * z)) * sx, k * (x * y - z * w) * sy, k * (x * z + y * w) * sz, tx], 0);
  out.set([k * (x * y + z * w) * sx, (1 - k * (x * x + z * z)) * sy, k * (y * z - x * w) * sz, ty], 4);
  out.set([k * (x * z - y * w) * sx, k * (y * z + x * w) * sy, (1 - k * (x * x + y * y)) * sz, tz], 8);
}

/** Writes the product of two matrices, each given by its number in an array. A left one of -1 is the identity.
 * @param {Float32Array} lefts @param {number} left @param {Float32Array} rights @param {number} right
 * @param {Float32Array} products @param {number} product */
function multiply(lefts, left, rights, right, products, product) {
  const b = MATRIX * right;
  for (let row = 0; row < MATRIX; row += 4) {
    const a = MATRIX * left + row;
    for (let column = 0; column < 4; column++) {
      products[MATRIX * product + row + column] =
        left < 0
          ? rights[b + row + column]
          : lefts[a] * rights[b + column] +
            lefts[a + 1] * rights[b + 4 + column] +
            lefts[a + 2] * rights[b + 8 + column] +
            (column === 3 ? lefts[a + 3] : 0);
    }
  }
}
