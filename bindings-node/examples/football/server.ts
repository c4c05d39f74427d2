// Serves the page and one match, with bots.
import { parseArgs } from "node:util";

import * as ft from "foretick";

import { botCount, run, serve, text } from "../shared/serve.js";
import { PITCH } from "./arena.js";
import {
  MAX_PLAYERS,
  onJoin,
  schema,
  setUp,
  step,
  type Football,
} from "./rules.js";

/** Gets behind the ball, and then runs through it towards the goal. */
function decide(
  world: ft.World<Football>,
  bot: number,
): ft.Given<Football["input"]> {
  const [me, [{ pos: ball }]] = [
    world.all("player").find((player) => world.owner(player) === bot),
    world.all("ball"),
  ];
  if (!me) return {};
  const at = world.pose(me).position;
  const shot = Math.atan2(-ball.z, (me.team ? -PITCH.x : PITCH.x) - ball.x);
  const isBehind =
    Math.cos(Math.atan2(ball.z - at.z, ball.x - at.x) - shot) > 0.7;
  const back = isBehind ? 0 : 1.8;
  const heading =
    Math.atan2(
      ball.z - back * Math.sin(shot) - at.z,
      ball.x - back * Math.cos(shot) - at.x,
    ) +
    0.6 * (Math.random() - 0.5);
  return {
    run: [0.8 * Math.cos(heading), 0.8 * Math.sin(heading)],
    kick: isBehind && Math.random() < 0.3,
    jump: Math.random() < 0.04,
  };
}

run(async () => {
  const { values } = parseArgs({
    options: { port: text("8080"), host: text("127.0.0.1"), bots: text("3") },
  });
  const server = new ft.Server(schema, step, {
    players: MAX_PLAYERS,
    holdSeat: 15_000,
    onJoin,
    onMessage: (world, player, { values: { on } }) =>
      world.setPredictWithin(player, on ? undefined : 0),
  });
  const { world } = server;
  setUp(world);
  const bots = Array.from({ length: botCount(values.bots, MAX_PLAYERS) }, () =>
    server.addBot(),
  );
  setInterval(
    () => bots.forEach((bot) => server.setBotInput(bot, decide(world, bot))),
    200,
  );
  const state = (): object => ({
    players: world
      .all("player")
      .map((it) => ({ id: it.id, ...world.pose(it).position })),
    goals: world.singleton("score").goals,
  });
  console.log(`play at ${await serve(server.start(), values, state)}`);
}, "npm run football -- [--port 8080] [--host 127.0.0.1] [--bots 3]");
