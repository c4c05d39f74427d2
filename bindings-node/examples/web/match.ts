// What the server adds to the rules: teams, a pause, levels, and a save that outlasts it.
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";

import * as ft from "foretick";

import { MAX_PLAYERS, onJoin, schema, step, type Arena } from "./rules.ts";

const GOALS_PER_LEVEL = 3;
const SAVE_EVERY = 1000;

/** The level follows from the score, so a restored match needs nothing else. */
function changeLevel(world: ft.World<Arena>): void {
  const score = world.singleton("score");
  const number =
    1 + Math.floor((score.goals[0] + score.goals[1]) / GOALS_PER_LEVEL);
  if (score.mirrored === (number % 2 === 0)) return;
  const kills = new Map(
    world.all("ship").map((ship) => [world.owner(ship), ship.kills]),
  );
  score.mirrored = !score.mirrored;
  world.beginLevel("level", { number });
  for (const player of world.players())
    onJoin(world, player, kills.get(player));
}

/** Goes on from `save`, if one is given. */
export function openMatch(
  save?: Uint8Array,
  record?: ft.Sink,
): ft.Server<Arena> {
  const stepAndLevels = (world: ft.World<Arena>): void => {
    changeLevel(world);
    step(world);
  };
  const options: ft.ServerOptions<Arena> = {
    players: MAX_PLAYERS,
    teams: 2,
    levels: true,
    holdSeat: 15_000,
    record,
    onJoin(world, player) {
      world.setTeam(player, player % 2);
      onJoin(world, player);
    },
    onMessage(_, __, { name, values }) {
      if (name === "pause") server.setTimeScale(values.on ? 0 : 1);
    },
  };
  const server = save
    ? ft.Server.restore(schema, stepAndLevels, save, options)
    : new ft.Server(schema, stepAndLevels, options);
  return server;
}

/** The same for a match that is kept in that file. */
export function openKeptMatch(
  path: string,
  record?: ft.Sink,
): ft.Server<Arena> {
  const server = openMatch(
    existsSync(path) ? readFileSync(path) : undefined,
    record,
  );
  const save = (): void => {
    // A crash in the middle of this leaves the last save whole.
    writeFileSync(`${path}.new`, server.save(), { mode: 0o600 });
    renameSync(`${path}.new`, path);
  };
  save();
  setInterval(save, SAVE_EVERY);
  process.on("exit", save);
  return server;
}
