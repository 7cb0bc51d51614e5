/** From a replay time to all that there is to draw then. */

import { labelsOf, nameLabels, segmentsOf, trailSegments } from "./drawings.js";
import { fogBetween } from "./fog.js";

/** @type {Subject} */
const EVERYONE = { kind: "all", team: 0, ids: [], names: [] };
/** @type {Trail} */
const USUAL_TRAIL = { of: EVERYONE, seconds: 3, width: 4, color: null };

/** @typedef {import("./replay.js").Replay} Replay */
/** @typedef {Awaited<ReturnType<typeof frameAt>>} Frame */

/** @param {Replay[]} replays the match, and then its ghosts @param {number} time @param {Take} take
 * @param {import("./layers.js").Layers} layers */
export async function frameAt(replays, time, take, layers) {
  const [replay] = replays;
  const [moment, cues] = await Promise.all([replay.moment(time), replay.cuesAt(time)]);
  const { actors, fraction, values } = moment;
  /** @param {{layer: string}} drawing */
  const shows = ({ layer }) => layers.showsDrawing(layer, take);
  const ownTrails = take.trails.length ? take.trails : [USUAL_TRAIL];
  const trails = layers.shows("trails", take) ? ownTrails : [];

  const ghosts = [];
  const lines = [];
  for (const ghost of layers.shows("ghosts", take) ? take.ghosts : []) {
    const other = await replays[ghost.replay].moment(time);
    if (other.actors) ghosts.push(other.actors.haunt(ghost, actors));
    for (const trail of trails)
      lines.push(await trailSegments(replays[ghost.replay], other, { ...trail, color: ghost.color }));
  }
  for (const trail of trails) lines.push(await trailSegments(replay, moment, trail));
  for (const table of values("lines").filter(shows)) lines.push(...segmentsOf(table, fraction));

  const drawn = values("labels")
    .filter(shows)
    .flatMap((table) => labelsOf(table, fraction));
  const names = layers.shows("names", take) ? nameLabels(moment, take.names ?? EVERYONE) : [];
  const [vision] = values("fog");
  return {
    ...moment,
    ghosts,
    lines,
    labels: [...drawn, ...names],
    grids: values("grid").filter(shows),
    heard: cues,
    cues: layers.shows("effects", take) ? cues : [],
    fog: vision ? fogBetween(vision, values("fog", 1)[0] ?? vision, fraction) : null,
  };
}
