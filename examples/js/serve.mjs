// Answers replaykit's calls on stdin and stdout, as docs/protocol.md specifies.
//
//     replaykit record -o snakes.rkr --sim-command 'node serve.mjs' --players 4 --set size=24

import { stdin, stdout } from "node:process";
import { join, littleEndian, utf8, viewOf } from "./bytes.mjs";
import { pack, unpack } from "./msgpack.mjs";
import { IDENTITY, SetupError, Snakes } from "./snakes.mjs";

/** @type {Snakes} */
let game;

/** @type {Record<string, (request: any) => unknown>} */
const OPTIONAL_CALLS = {
  restore: ({ state }) => game.restore(state),
  bot: ({ player }) => game.bot(player),
  refuse: ({ command }) => game.refuse(command),
  violations: () => game.violations(),
  readouts: () => game.readouts(),
  stage: () => game.stage(),
  scene: () => game.scene(),
  cues: () => game.cues,
};

/** @type {typeof OPTIONAL_CALLS} */
const CALLS = {
  ...OPTIONAL_CALLS,
  start(setup) {
    game = new Snakes(setup);
    return { ...IDENTITY, calls: Object.keys(OPTIONAL_CALLS) };
  },
  step: ({ commands }) => game.step(commands),
  state: () => game.state,
};

/** @param {{ call: string }} request */
function answer(request) {
  try {
    return { result: CALLS[request.call](request), finished: game.finished };
  } catch (error) {
    if (error instanceof SetupError) return { error: error.message, kind: "setup" };
    return { error: String(error instanceof Error ? error.stack : error) };
  }
}

/** @param {object} message */
function send(message) {
  const body = pack(message);
  stdout.write(join([littleEndian(body.length, 4), body]));
}

stdout.write(utf8("RKSIM\r\n\0"));
send({ protocol: 1 });
let unread = new Uint8Array();
for await (const chunk of stdin) {
  unread = join([unread, chunk]);
  // replaykit waits for each answer, so the bytes are never more than one request.
  if (unread.length >= 4 && unread.length === 4 + viewOf(unread).getUint32(0, true)) {
    send(answer(unpack(unread.subarray(4))));
    unread = new Uint8Array();
  }
}
