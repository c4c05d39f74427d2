// Other players' inputs, attachment, bots and spectators, through the binding.
import assert from "node:assert/strict";
import { test } from "node:test";

import * as ft from "foretick";

const place = {
  pos: ft.vec2({ position: true }),
  turn: ft.angle({ rotation: true }),
};
const schema = new ft.Schema({
  tickRate: 30,
  input: { run: ft.real(), secret: ft.integer(0, 9, { audience: "owner" }) },
  entities: {
    runner: ft.kind(place, {
      predict: "withInputs",
      predictWithin: 50,
      attachable: true,
    }),
    tower: ft.kind(place, { outlivesOwner: true }),
  },
});

function step(world) {
  for (const [runner, { run }] of world.controlled("runner"))
    runner.pos.x += run * world.dt;
}

function start(clientStep = step, options = {}) {
  const server = new ft.Server(schema, step, {
    radius: 100,
    onJoin: (world, player) => world.spawnFor(player, "runner"),
  });
  const match = new ft.Match(server);
  const { client } = match.join(
    new ft.Client(schema, clientStep, options),
    "lossy",
  );
  match.run(2000);
  return { match, server, client, world: server.world };
}

const rounded = ({ x, y }) =>
  [x, y].map((axis) => Math.round(100 * axis) / 100);

test("a bot is predicted with its input until that is switched off", () => {
  let seen;
  const { match, server, client, world } = start((predicted) => {
    step(predicted);
    if (predicted.players().includes(1))
      seen = { ...predicted.input(1), isGuess: predicted.isGuess(1) };
  });
  const bot = server.addBot();
  server.setBotInput(bot, { run: 2, secret: 7 });
  match.run(2000);
  assert.deepEqual(seen, { run: 2, secret: 0, isGuess: true });
  const [, runner] = world.all("runner");
  const isAhead = () => {
    match.run(1500);
    return client.drawn("runner", runner.id).pos.x > runner.pos.x - 0.05;
  };
  assert.ok(isAhead());
  world.setPredicted(runner, false);
  assert.ok(!isAhead());
  world.setPredicted(runner);
  assert.ok(isAhead());
  world.setPredictWithin(0, 0);
  assert.ok(!isAhead());

  const tower = world.spawnFor(bot, "tower");
  server.kick(bot);
  match.run(500);
  assert.deepEqual(
    [world.all("runner").length, world.contains(tower), world.owner(tower)],
    [1, true, undefined],
  );
  assert.throws(() => server.setBotInput(0, {}), /not a bot/);
});

test("a rider turns with its parent", () => {
  const { match, client, world } = start();
  const [[runner], tower] = [
    world.all("runner"),
    world.spawn("tower", { pos: [-2, 0] }),
  ];
  world.attach(runner, tower);
  tower.turn = Math.PI / 2;
  match.run(2000);
  assert.equal(world.parent(runner), tower.id);
  assert.deepEqual(
    [runner.pos, world.pose(runner).position, client.mine("runner")[0].pos].map(
      rounded,
    ),
    [
      [2, 0],
      [-2, 2],
      [-2, 2],
    ],
  );
  assert.throws(() => world.attach(runner, runner), /circle/);
  world.detach(runner);
  assert.deepEqual(
    [world.parent(runner), rounded(runner.pos)],
    [undefined, [-2, 2]],
  );
});

test("what is followed or revealed is seen at any distance", () => {
  const { match, client, world } = start();
  const [east, west] = [500, -500].map((x) =>
    world.spawn("tower", { pos: [x, 0] }),
  );
  const towers = () => {
    match.run(1000);
    return client
      .view("tower")
      .map((tower) => tower.pos.x)
      .toSorted((a, b) => a - b);
  };
  assert.deepEqual(towers(), []);
  world.follow(0, east);
  world.reveal(0, west);
  assert.deepEqual(towers(), [-500, 500]);
  world.reveal(0, west, false);
  assert.deepEqual(towers(), [500]);
});

test("all that was mispredicted is listed", () => {
  const { match, client, world } = start(step, { inputDelay: 50 });
  Object.assign(world.all("runner")[0], { pos: [0, 3], turn: 1 });
  const wrong = [];
  match.run(1000, () => wrong.push(...client.mispredictions()));
  assert.deepEqual(
    wrong.map((it) => [it.field, Math.round(it.actual)]),
    [
      ["pos", 3],
      ["turn", 1],
    ],
  );
});
