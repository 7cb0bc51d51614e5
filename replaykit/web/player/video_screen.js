/** Shows a game's own pictures, from a video that has one for each tick. */

import { byId, element } from "./dom.js";
import { PageError } from "./notice.js";
import { clamp } from "./numbers.js";
import { loadBlob } from "./parcels.js";

/** Within these a browser plays a video itself. At any other speed, the player seeks each picture. */
const RATES = [1 / 16, 16];
const MOST_DRIFT_SECONDS = 0.25;
/** How far into a picture's duration a paused video is sought. Chromium drops a picture that comes too soon after
 * another, so the player seeks again at rest. The two differ, since a browser may skip a seek to the time that it has. */
const FRACTIONS = { first: 0.4, atRest: 0.5 };

export class VideoScreen {
  /** @param {NonNullable<Page["video"]>} entry @param {import("./session.js").Session} session */
  static async load(entry, session) {
    const src = URL.createObjectURL(await loadBlob(entry.mp4, "video/mp4"));
    const video = element("video", {
      src,
      muted: true,
      playsInline: true,
      preload: "auto",
      disablePictureInPicture: true,
    });
    await new Promise((resolve, reject) => {
      video.onloadedmetadata = resolve;
      video.onerror = () =>
        reject(new PageError("This browser cannot play the H.264 video in this page. Try another."));
    });
    byId("picture").prepend(video);
    document.addEventListener("visibilitychange", () => video.pause());
    return new VideoScreen(video, entry, session);
  }

  /** Whether the picture must be sought again at rest. */
  isRough = false;

  /** @param {HTMLVideoElement} video @param {NonNullable<Page["video"]>} entry @param {import("./session.js").Session} session */
  constructor(video, entry, session) {
    this.video = video;
    this.entry = entry;
    this.session = session;
  }

  get isBusy() {
    return this.video.seeking;
  }

  /** @param {import("./session.js").Shown[]} shown @param {boolean} atRest */
  async draw(shown, atRest) {
    const { video, session } = this;
    const [replay] = session.replays;
    const { frame, time, crop, weight } = shown.find((layer) => !layer.take.card) ?? { ...shown[0], weight: 0 };
    const ahead = session.edit.layers(session.playhead.time + 0.01)[0].time;
    const rate = (((ahead - time) / 0.01) * session.playhead.velocity * replay.rate) / this.entry.fps;
    const plays = RATES[0] <= rate && rate <= RATES[1] && frame.tick < replay.entry.last;
    const fraction = plays ? frame.fraction : atRest ? FRACTIONS.atRest : FRACTIONS.first;
    const wanted = (frame.tick - replay.entry.first + fraction) / this.entry.fps;
    this.isRough = !atRest;
    if (!plays) video.pause();
    if (Math.abs(video.currentTime - wanted) > (plays ? MOST_DRIFT_SECONDS * rate : 1e-3)) video.currentTime = wanted;
    if (plays && Math.abs(video.playbackRate / rate - 1) > 0.02) video.playbackRate = rate;
    // A pause may come before playing has begun, which is no fault.
    if (plays && video.paused) video.play().catch(() => {});
    video.style.opacity = String(shown.length > 1 && !shown.some((layer) => layer.take.card) ? 1 : weight);
    byId("picture").classList.toggle("light", shown[0].take.card?.light ?? false);
    this.#place(crop);
  }

  pace() {}

  /** @returns {Promise<Blob | null>} */
  still() {
    const [width, height] = this.entry.size;
    const canvas = element("canvas", { width, height });
    canvas.getContext("2d")?.drawImage(this.video, 0, 0);
    return new Promise((resolve) => canvas.toBlob(resolve));
  }

  /** Fits it within the picture, or zooms in on it. A pan stops at its edges. @param {Vector} crop */
  #place([x, y, zoom]) {
    const { size } = this.entry;
    const room = this.session.size;
    const scale = zoom * Math.min(room[0] / size[0], room[1] / size[1]);
    const [width, height] = size.map((side) => side * scale);
    const [left, top] = [x, y].map((middle, axis) => {
      const spare = room[axis] - size[axis] * scale;
      return spare > 0 ? spare / 2 : clamp(room[axis] / 2 - middle * size[axis] * scale, spare, 0);
    });
    Object.assign(this.video.style, { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` });
  }
}
