/** A session as a plain record, as an address, and as a shot for a script. */

import { nearby, targetOf } from "./camera.js";
import { PageError } from "./notice.js";
import { clamp, DEGREE } from "./numbers.js";
import { SPEEDS } from "./playhead.js";
import { formatTime, parseTime } from "./times.js";
import { Viewpoint } from "./viewpoint.js";

/** @typedef {import("./session.js").Session} Session */

/** @typedef {{t?: number | string, playing?: boolean, speed?: number, camera?: number[] | null,
 *   follow?: number | string | null, layers?: Record<string, boolean>}} Wish */

/** For each key of a wish, what its value must be, and a test of that.
 * @type {Record<string, [string, (value: any) => boolean]>} */
const RULES = {
  t: ["seconds, a time or a marker", (time) => Number.isFinite(time) || typeof time === "string"],
  playing: ["true or false", isBoolean],
  speed: ["a number other than 0", (speed) => Number.isFinite(speed) && speed !== 0],
  camera: [
    "seven numbers: x, y, z, yaw, pitch, distance and field of view",
    (camera) => camera === null || (Array.isArray(camera) && camera.length === 7 && camera.every(Number.isFinite)),
  ],
  follow: ["an actor's id", (id) => id === null || (typeof id !== "object" && /^-?\d{1,19}$/.test(id))],
  layers: ["names with true or false", (layers) => layers instanceof Object && Object.values(layers).every(isBoolean)],
};

/** `camera` is its target in the game's coordinates, then its yaw, pitch, distance and field of view; or null for the cut.
 * @param {Session} session */
export function stateOf({ playhead, viewpoint, following, layers, world, take, replayTime, replays }) {
  const { time, clock, playing, speed, backward } = playhead;
  const angles = viewpoint && [viewpoint.yaw, viewpoint.pitch].map((angle) => rounded((angle / DEGREE) % 360, 1));
  const place = viewpoint && world.outward(viewpoint.target).map((part) => rounded(part, viewpoint.distance));
  return {
    t: time,
    start: clock.start,
    end: clock.end,
    tick: Math.floor(replays[0].place(replayTime)),
    playing,
    speed: backward ? -speed : speed,
    camera: place &&
      angles && [
        ...place,
        ...angles,
        rounded(viewpoint.distance, viewpoint.distance),
        rounded(viewpoint.fov / DEGREE, 1),
      ],
    follow: following === null ? null : String(following),
    layers: Object.fromEntries(layers.names.map((name) => [name, layers.shows(name, take)])),
  };
}

/** Changes what a record names, and leaves the rest. If any of it is wrong, nothing changes.
 * @param {Session} session @param {Wish} wish */
export function apply(session, wish) {
  check(session, wish);
  const { t, playing, speed, camera, follow, layers = {} } = wish;
  const { playhead } = session;
  const time = t === undefined ? null : timeOf(session, t);
  const viewpoint = camera ? viewpointOf(session, camera) : null;

  if (camera !== undefined && Boolean(viewpoint) !== Boolean(session.viewpoint)) session.switchCamera();
  if (viewpoint) session.stand(viewpoint);
  if (time?.isMarker) session.seekReplay(time.seconds);
  else if (time) playhead.seek(time.seconds);
  if (follow !== undefined) session.letGo();
  if (follow != null && session.steer()) session.following = BigInt(follow);
  for (const [name, shows] of Object.entries(layers)) session.layers.switched.set(name, shows);
  if (speed !== undefined) {
    playhead.speed = clamp(Math.abs(speed), SPEEDS[0], Math.max(...SPEEDS));
    playhead.backward = speed < 0;
  }
  if (playing !== undefined) playhead.play(playing);
}

/** Returns what follows the `#` of a link to this moment. @param {Session} session */
export function addressOf(session) {
  const { t, camera, follow } = stateOf(session);
  const layers = [...session.layers.switched].map(
    ([name, shows]) => `${shows ? "show" : "hide"}=${encodeURIComponent(name)}`,
  );
  // Rounding down would land on the tick before.
  const digits = 3 + Math.ceil(Math.log10(session.replays[0].rate));
  const time = formatTime(Math.ceil(t * 10 ** digits - 0.01) / 10 ** digits, digits);
  return [`t=${time}`, camera && `camera=${camera}`, follow && `follow=${follow}`, ...layers].filter(Boolean).join("&");
}

/** Goes to the moment of a link. It is paused there, unless the link says `play`.
 * @param {Session} session @param {string} address */
export function openAddress(session, address) {
  const query = new URLSearchParams(address);
  const layers = ["show", "hide"].flatMap((way) => query.getAll(way).map((name) => [name, way === "show"]));
  session.layers.switched.clear();
  apply(session, {
    t: query.get("t") ?? undefined,
    camera: query.get("camera")?.split(",").map(Number) ?? null,
    follow: query.get("follow"),
    layers: Object.fromEntries(layers),
    playing: query.has("play"),
  });
}

/** Returns this view as an item of a script's `shots`, or null if no camera is shown. @param {Session} session */
export function shotOf({ shown, world, following, followedRow, replayTime }) {
  if (!shown[0]?.camera) return null;
  const camera = nearby(shown[0].camera);
  /** @param {Vector} place */
  const point = (place) =>
    `[${world
      .outward(place)
      .map((part) => rounded(part, camera.focus))
      .join(", ")}]`;
  const degrees = (/** @type {number} */ angle) => rounded(angle / DEGREE, 1);
  // A camera that looks straight down needs its yaw, to know which way is up.
  const place =
    camera.pitch < -89 * DEGREE
      ? `yaw: ${degrees(camera.yaw) % 360}, pitch: -90`
      : `look_at: ${point(targetOf(camera))}`;
  const aim = followedRow >= 0 ? `look_at: {unit: ${following}}` : place;
  const roll = degrees(camera.roll) ? `, roll: ${degrees(camera.roll)}` : "";
  return [
    `  - from: "${formatTime(replayTime)}"`,
    "    duration: 3s",
    `    fixed: {position: ${point(camera.position)}, ${aim}, fov: ${degrees(camera.fov)}${roll}}\n`,
  ].join("\n");
}

/** Rounds a number to what matters at a scale. @param {number} number @param {number} scale */
export function rounded(number, scale) {
  return Number(number.toFixed(clamp(3 - Math.floor(Math.log10(scale)), 0, 6))) + 0;
}

/** @param {Session} session @param {Wish} wish which may hold anything */
function check({ page, layers }, wish) {
  for (const [key, value] of Object.entries(wish)) {
    if (value === undefined) continue;
    if (!Object.hasOwn(RULES, key)) throw new PageError(`"${key}" is none of ${Object.keys(RULES).join(", ")}.`);
    const [wanted, isRight] = RULES[key];
    if (!isRight(value)) throw new PageError(`"${key}" must be ${wanted}.`);
  }
  const unknown = Object.keys(wish.layers ?? {}).find((name) => !layers.names.includes(name));
  if (unknown !== undefined) throw new PageError(`There is no layer "${unknown}".`);
  if (page.video && (wish.camera || wish.follow != null)) {
    throw new PageError("This game draws its own picture, so it has no camera.");
  }
}

/** @param {unknown} value */
function isBoolean(value) {
  return typeof value === "boolean";
}

/** @param {Session} session @param {number | string} time */
function timeOf({ page, replays, playhead }, time) {
  const name = String(time).trim().toLowerCase();
  const marker = page.markers.find(([own]) => own.toLowerCase() === name);
  const ends = new Map(Object.entries({ start: -Infinity, end: Infinity }));
  const seconds = typeof time === "number" ? time : (ends.get(name) ?? parseTime(name, replays[0].rate));
  if (!Number.isNaN(seconds)) return { seconds, isMarker: false };
  if (marker) return { seconds: marker[1], isMarker: true };
  throw new PageError(
    `"${time}" is neither a time nor a marker. Write a time like ${formatTime(playhead.clock.end, 0)}.`,
  );
}

/** @param {Session} session @param {number[]} camera */
function viewpointOf({ world }, [x, y, z, yaw, pitch, distance, fov]) {
  return new Viewpoint(world.inward([x, y, z]), yaw * DEGREE, pitch * DEGREE, distance, fov * DEGREE);
}
