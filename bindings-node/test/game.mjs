// A small game that the tests share.
import assert from "node:assert/strict";

import * as ft from "foretick";

assert.equal(
  ft.backend,
  process.env.FORETICK_BACKEND?.split("-")[0] ?? "native",
);

export const schema = new ft.Schema({
  tickRate: 30,
  input: {
    speed: ft.real(),
    aim: ft.angle({ latched: true }),
    fire: ft.button(),
  },
  entities: {
    ship: {
      pos: ft.vec2({ position: true }),
      shots: ft.integer(0, 1000),
      seen: ft.real(),
      dash: ft.rootMotion(),
    },
    rock: {
      pos: ft.vec2({ position: true }),
      hp: ft.integer(0, 100, { watched: true }),
    },
    ball: ft.kind({ x: ft.real() }, { capacity: 1, predict: "everyone" }),
  },
  singletons: { score: { goals: ft.array(ft.integer(0, 99), 2) } },
  messages: { chat: { text: ft.text(16) } },
  effects: { bang: { loudness: ft.integer(0, 9) } },
});

export const onJoin = (world, player) => world.spawnFor(player, "ship");

export function move(world) {
  for (const [ship, input] of world.controlled("ship")) {
    ship.pos.x += input.speed * world.dt;
    if (input.fire) ship.shots += 1;
  }
}

/** A settled match. `game.extra` runs after each step, on both sides. */
export function start({
  link = "clean",
  extra = () => {},
  server: serverOptions,
  client: clientOptions,
} = {}) {
  const game = { extra };
  const step = (world) => {
    move(world);
    game.extra(world);
  };
  const [server, client] = [
    new ft.Server(schema, step, { onJoin, ...serverOptions }),
    new ft.Client(schema, step, clientOptions),
  ];
  const match = new ft.Match(server);
  const seat = match.join(client, link);
  match.run(2000);
  const events = (duration, ...types) => {
    const seen = [];
    match.run(duration, () =>
      seen.push(...client.events.filter((event) => types.includes(event.type))),
    );
    return seen;
  };
  return Object.assign(game, {
    server,
    client,
    match,
    seat,
    events,
    ship: server.world.all("ship")[0],
  });
}

export const plain = (value) => JSON.parse(JSON.stringify(value));

/** Calls `frame` until `isDone`, on real time. The limit only ends a test that would hang. */
export async function until(isDone, frame = () => {}) {
  for (let frames = 0; !isDone(); frames++) {
    assert.ok(frames < 6000, `gave up waiting for ${isDone}`);
    frame();
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
}
