// Snakes race for apples on a walled lawn. One that crashes starts again, and the first to eat enough apples wins.
// The one command is `turn`, with `to`: north, east, south or west.

/**
 * @typedef {[player: number, kind: string, args: Record<string, unknown>]} Command
 * @typedef {{ body: number[], way: number, growth: number, rest: number, eaten: number }} Snake
 *   `body` lists its cells from the head, and is empty while it rests after a crash.
 * @typedef {{ tick: number, dice: number, apples: number[], snakes: Snake[] }} State
 */

export const IDENTITY = { name: "snakes", rules_version: 1, tick_rate: 8 };

const TEAMS = ["Coral", "Sky", "Honey", "Mint", "Plum", "Snow"];
const COLORS = [0xf2705a, 0x4aa3f0, 0xf5c238, 0x4fd6a0, 0xa66be0, 0xeeeeee];
const WAYS = ["north", "east", "south", "west"];
const [STEP_X, STEP_Z] = [
  [0, 1, 0, -1],
  [-1, 0, 1, 0],
];
const WALL = -1;
const REST_TICKS = 12;

export class SetupError extends Error {}

/** @param {string} name @param {unknown} value @param {number} least @param {number} most */
function within(name, value, least, most) {
  if (typeof value === "number" && Number.isInteger(value) && least <= value && value <= most) return value;
  throw new SetupError(`${name} must be a whole number from ${least} to ${most}`);
}

/** @param {number} color */
function rgb(color) {
  return [16, 8, 0].map((shift) => ((color >> shift) & 255) / 255);
}

export class Snakes {
  /** @type {{ kind: string, positions: number[][], teams: number }[]} */
  cues = [];

  /** @param {{ seed: number | bigint, players: number, options: Record<string, unknown> }} setup */
  constructor({ seed, players, options }) {
    this.size = within("size", options.size ?? 18, 6, 64);
    this.goal = within("goal", options.goal ?? 30, 1, 1000);
    const length = within("players", players, 1, TEAMS.length);
    /** All that changes. It holds only integers, so every machine plays alike. @type {State} */
    this.state = {
      tick: 0,
      dice: Number(BigInt.asUintN(32, BigInt(seed))),
      apples: [],
      snakes: Array.from({ length }, () => ({ body: [], way: 0, growth: 0, rest: 0, eaten: 0 })),
    };
    for (const snake of this.state.snakes) this.#hatch(snake);
    this.#growApples();
  }

  get finished() {
    return this.state.snakes.some((snake) => snake.eaten >= this.goal);
  }

  /** @param {State} state */
  restore(state) {
    this.state = state;
    this.cues = [];
  }

  /** @param {Command} command */
  refuse([player, kind, args]) {
    if (!this.state.snakes[player]) return "there is no such player";
    if (kind !== "turn") return "the only command is turn";
    return WAYS.some((way) => way === args.to) ? null : `give \`to\`, one of ${WAYS.join(", ")}`;
  }

  /** @param {Command[]} commands */
  step(commands) {
    const { snakes } = this.state;
    this.cues = [];
    for (const [player, , args] of commands.filter((command) => !this.refuse(command))) {
      snakes[player].way = WAYS.indexOf(String(args.to));
    }
    // Whoever moves first wins a contested cell, so they take turns at it.
    for (const index of snakes.keys()) this.#move((this.state.tick + index) % snakes.length);
    this.#growApples();
    this.state.tick += 1;
  }

  /** Heads for the nearest apple, and looks only one cell ahead. @param {number} player @returns {Command[]} */
  bot(player) {
    const { body, way } = this.state.snakes[player];
    if (!body.length) return [];
    const costs = WAYS.map((_, each) => {
      const cell = this.#neighbour(body[0], each);
      if (this.#isBlocked(cell)) return Infinity;
      return Math.min(2 * this.size, ...this.state.apples.map((apple) => this.#distance(cell, apple)));
    });
    const least = Math.min(...costs);
    return costs[way] === least ? [] : [[player, "turn", { to: WAYS[costs.indexOf(least)] }]];
  }

  /** What must never be true. */
  violations() {
    const { apples, snakes } = this.state;
    const cells = [...apples, ...snakes.flatMap((snake) => snake.body)];
    const found = [];
    if (new Set(cells).size < cells.length) found.push("two things share a cell");
    if (cells.some((cell) => cell < 0 || cell >= this.size ** 2)) found.push("something is off the lawn");
    for (const [player, { body }] of snakes.entries()) {
      const broken = body.slice(1).some((cell, index) => this.#distance(cell, body[index]) !== 1);
      if (broken) found.push(`${TEAMS[player]} is in pieces`);
    }
    return found;
  }

  readouts() {
    return Object.fromEntries(this.state.snakes.map((snake, player) => [TEAMS[player], snake.eaten]));
  }

  stage() {
    const edge = this.size / 2 + 0.25;
    const walls = {
      model: "box",
      ids: [0, 1, 2, 3],
      positions: WAYS.map((_, way) => [edge * STEP_X[way], 0.2, edge * STEP_Z[way]]),
      scales: WAYS.map((_, way) => (way % 2 ? [0.5, 0.4, this.size] : [this.size + 1, 0.4, 0.5])),
      colors: rgb(0xcbb994),
    };
    const lawn = { model: "box", ids: [4], positions: [[0, -0.1, 0]], colors: rgb(0x4f8a43) };
    return {
      kind: "board",
      floor: -0.2,
      teams: this.state.snakes.map((_, player) => ({ name: TEAMS[player], color: rgb(COLORS[player]) })),
      scenery: [walls, { ...lawn, scales: [[this.size, 0.2, this.size]] }],
    };
  }

  /** A segment keeps its id as it moves, so replaykit slides it from cell to cell. */
  scene() {
    const { apples, snakes } = this.state;
    const batches = snakes.map(({ body }, player) => ({
      model: "sphere",
      ids: body.map((_, index) => (player + 1) * this.size ** 2 + index),
      positions: body.map((cell) => this.#position(cell, 0.5)),
      scales: body.map((_, index) => [index ? 1.05 - (0.35 * index) / body.length : 1.25]),
      teams: player,
    }));
    const positions = apples.map((cell) => this.#position(cell, 0.3));
    const fruit = { model: "sphere", ids: apples, positions, scales: 0.6, colors: rgb(0xd81e2c) };
    return [...batches, fruit].filter((batch) => batch.ids.length);
  }

  /** @param {number} player */
  #move(player) {
    const { apples, snakes } = this.state;
    const snake = snakes[player];
    if (!snake.body.length) {
      if (snake.rest > 0) snake.rest -= 1;
      else this.#hatch(snake);
      return;
    }
    const head = this.#neighbour(snake.body[0], snake.way);
    if (this.#isBlocked(head)) {
      this.cues.push({ kind: "death", positions: snake.body.map((cell) => this.#position(cell, 0)), teams: player });
      snake.body = [];
      snake.rest = REST_TICKS;
      return;
    }
    if (apples.includes(head)) {
      this.cues.push({ kind: "spawn", positions: [this.#position(head, 0)], teams: player });
      apples.splice(apples.indexOf(head), 1);
      snake.eaten += 1;
      snake.growth += 1;
    }
    snake.body.unshift(head);
    if (snake.growth > 0) snake.growth -= 1;
    else snake.body.pop();
  }

  /** @param {Snake} snake */
  #hatch(snake) {
    snake.body = this.#freeCell();
    snake.growth = 3;
  }

  #growApples() {
    const { apples, snakes } = this.state;
    for (let count = apples.length; count <= snakes.length; count++) apples.push(...this.#freeCell());
  }

  /** A list of one cell, chosen at random. It is empty if the lawn is full. */
  #freeCell() {
    const { state } = this;
    const taken = new Set([...state.apples, ...state.snakes.flatMap((snake) => snake.body)]);
    const free = [...Array(this.size ** 2).keys()].filter((cell) => !taken.has(cell));
    state.dice = (Math.imul(state.dice, 1664525) + 1013904223) >>> 0;
    return free.length ? [free[(state.dice >>> 12) % free.length]] : [];
  }

  /** @param {number} cell */
  #isBlocked(cell) {
    return cell === WALL || this.state.snakes.some((snake) => snake.body.includes(cell));
  }

  /** @param {number} cell */
  #columnAndRow(cell) {
    return [cell % this.size, Math.floor(cell / this.size)];
  }

  /** @param {number} cell @param {number} way */
  #neighbour(cell, way) {
    const [column, row] = this.#columnAndRow(cell);
    const [x, z] = [column + STEP_X[way], row + STEP_Z[way]];
    return Math.min(x, z) < 0 || Math.max(x, z) >= this.size ? WALL : z * this.size + x;
  }

  /** @param {number} from @param {number} to */
  #distance(from, to) {
    const [a, b] = [this.#columnAndRow(from), this.#columnAndRow(to)];
    return Math.abs(a[0] - b[0]) + Math.abs(a[1] - b[1]);
  }

  /** @param {number} cell @param {number} height */
  #position(cell, height) {
    const [x, z] = this.#columnAndRow(cell).map((each) => each - (this.size - 1) / 2);
    return [x, height, z];
  }
}
