/** Draws actors as meshes, as in rendering/instances.py. */

import { placed } from "./actors.js";
import { COVER, GL, KEEP } from "./gl.js";
import { grouped, loadInstances } from "./models.js";
import { distance } from "./numbers.js";

/** Up to so many translucent actors are drawn one by one, each as one skin. More show their insides. */
const MOST_SKINS = 200;

/** @typedef {import("./models.js").Batch} Batch */
/** @typedef {import("./models.js").Instance} Instance */
/** @typedef {import("./models.js").Part} Part */
/** @typedef {import("./programs.js").Programs} Programs */

/** Draws all that is opaque, from near to far. @param {Programs} programs @param {Batch[]} shown @param {string[]} switches */
export function drawSolid(programs, shown, switches) {
  const draws = shown.flatMap((batch) => {
    const solid = batch.instances.filter((instance) => !instance.faded);
    return grouped(solid, (instance) => 2 * instance.level + Number(instance.mirrored)).map((some) => ({
      batch,
      some,
    }));
  });
  for (const { batch, some } of draws.sort((a, b) => a.some[0].depth - b.some[0].depth)) {
    const parts = batch.model.levels[some[0].level].filter((part) => !part.blends);
    drawParts(programs, batch, some, parts, switches);
  }
}

/** Draws from far to near. Neighbours in that order that are alike share a draw call.
 * @param {Programs} programs @param {Batch[]} shown @param {string[]} switches @param {Vector} eye */
export function drawTranslucent(programs, shown, switches, eye) {
  const { device } = programs;
  const pieces = shown.flatMap((batch) => batch.instances.flatMap((instance) => piecesOf(batch, instance, eye)));
  const hasSkins = pieces.filter((piece) => piece.instance.faded).length <= MOST_SKINS;
  const own = [...switches, "TRANSLUCENT"];
  pieces.sort((a, b) => b.away - a.away);
  for (let first = 0, end = 1; first < pieces.length; first = end++) {
    const { batch, instance, part } = pieces[first];
    const { plan, levels } = batch.model;
    const parts = part ? [part] : levels[instance.level];
    if (!part && hasSkins && (plan.isOwn || plan.shape === "FIGURE")) {
      // Its depth goes first, so that only its nearest surface shows.
      const solid = parts.filter((each) => !each.blends);
      device.gl.depthMask(true);
      device.blend(KEEP);
      drawParts(programs, batch, [instance], solid, own);
      device.gl.depthMask(false);
      device.blend(COVER);
    } else {
      while (end < pieces.length && areAlike(pieces[first], pieces[end])) end++;
    }
    const some = pieces.slice(first, end).map((piece) => piece.instance);
    drawParts(programs, batch, some, parts, own);
  }
}

/** One part of one actor, or with no part, the whole of a translucent actor.
 * @typedef {{batch: Batch, instance: Instance, part: Part | null, away: number}} Piece */

/** @param {Batch} batch @param {Instance} instance @param {Vector} eye @returns {Piece[]} */
function piecesOf(batch, instance, eye) {
  if (instance.faded) return [{ batch, instance, part: null, away: distance(instance.centre, eye) }];
  if (!batch.model.plan.blends) return [];
  const parts = batch.model.levels[instance.level].filter((part) => part.blends);
  return parts.map((part) => ({
    batch,
    instance,
    part,
    away: distance(placed(batch.rows, instance.row, part.middle), eye),
  }));
}

/** @param {Piece} a @param {Piece} b */
function areAlike(a, b) {
  const isSameMesh = a.batch === b.batch && a.part === b.part && a.instance.level === b.instance.level;
  return isSameMesh && a.instance.mirrored === b.instance.mirrored;
}

/** @param {Programs} programs @param {Batch} batch @param {Instance[]} some @param {Part[]} parts
 * @param {string[]} switches */
function drawParts(programs, batch, some, parts, switches) {
  if (parts.length) loadInstances(batch, some);
  for (const part of parts) {
    const shader = ["mesh", ...part.meshSwitches, ...batch.switches, ...switches];
    for (const side of part.doubleSided ? [-1, 1] : [1]) {
      programs.device.cull(side > 0 ? GL.BACK : GL.FRONT, some[0].mirrored);
      batch.model.drawPart(programs, part, shader, some.length, { handover: batch.handover, side });
    }
  }
}
