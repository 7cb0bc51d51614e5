// Plays a match of four bots in its own loop, and writes the replay with no Python.
//
//     node record.mjs snakes.rkr [SEED]

import { argv, exit } from "node:process";
import { ReplayWriter } from "./replay.mjs";
import { IDENTITY, Snakes } from "./snakes.mjs";

const MOST_TICKS = 5 * 60 * IDENTITY.tick_rate;

const [path, seed = "0"] = argv.slice(2);
if (!path || !/^-?\d+$/.test(seed)) {
  console.error("usage: node record.mjs NEW_FILE.rkr [SEED]");
  exit(2);
}

const setup = { seed: BigInt(seed), players: 4, options: {} };
const game = new Snakes(setup);
const { name, rules_version, tick_rate } = IDENTITY;
const header = { simulation: name, rules_version, tick_rate: [tick_rate, 1], ...setup };
const replay = new ReplayWriter(path, header, game.state);

while (!game.finished && game.state.tick < MOST_TICKS) {
  const commands = game.state.snakes.flatMap((_, player) => game.bot(player));
  replay.letter(commands);
  game.step(commands);
  replay.checksum(game.state);
}
replay.close(game.finished ? "finished" : "stopped", game.readouts());
console.log(`${path}: ${game.state.tick} ticks`, game.readouts());
