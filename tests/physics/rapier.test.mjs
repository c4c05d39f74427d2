import assert from "node:assert/strict";
import { test } from "node:test";

import FLAT from "@dimforge/rapier2d-deterministic-compat";
import RAPIER from "@dimforge/rapier3d-deterministic-compat";
import * as ft from "foretick";
import { Physics } from "foretick/rapier";

import { physics, push, schema, start } from "./heap.mjs";

const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);
const places = (world) => world.all("crate").map(({ pos }) => ({ ...pos }));

function bytesAndReplays({ match, client }) {
  const before = client.stats();
  match.run(5000);
  return {
    bytes: client.stats().receivedBytes - before.receivedBytes,
    replays: client.stats().replays - before.replays,
  };
}

test("pushing a heap of 50 crates is predicted, and at rest they cost nothing", () => {
  const game = start();
  const [before, resting, bare] = [
    places(game.server.world),
    bytesAndReplays(game),
    bytesAndReplays(start({ crates: 0 })),
  ];
  assert.deepEqual([places(game.server.world), resting.replays], [before, 0]);
  // A kind at rest takes a few bits in each snapshot to say so, however many there are.
  assert.ok(
    resting.bytes - bare.bytes < 150 * 6,
    `${resting.bytes} against ${bare.bytes}`,
  );

  const sizes = push(game, 60);
  assert.ok(
    sizes.length <= 60 && sizes.every((size) => size <= 0.01),
    `${sizes}`,
  );
  assert.ok(
    places(game.server.world).filter((at, n) => apart(at, before[n]) > 1)
      .length >= 20,
    "the heap was pushed over",
  );
  game.seat.input = {};
  game.match.run(8000);
  assert.equal(bytesAndReplays(game).replays, 0);
  assert.deepEqual(places(game.client.world), places(game.server.world));
});

test("what the game writes to a body within a scene is kept", () => {
  const step = (world) =>
    physics.scene(world, (scene) => {
      const [[ball], [hero]] = [world.all("ball"), world.all("hero")];
      Object.assign(ball, { pos: [10, 20, 0], vel: [3, 0, 0] });
      hero.pos = [-7, 5, 0];
      scene.step();
      scene.step();
    });
  const server = new ft.Server(schema, step);
  const [ball, hero] = [
    server.world.spawn("ball", { pos: [0, 5, 0] }),
    server.world.spawn("hero", { pos: [3, 1, 0] }),
  ];
  server.update(0);
  assert.ok(
    apart(ball.pos, { x: 10.2, y: 20, z: 0 }) < 0.03,
    JSON.stringify(ball.pos),
  );
  assert.deepEqual({ ...hero.pos }, { x: -7, y: 5, z: 0 });
});

test("a thrown ball is a body from its predicted spawn, through a change of owner, to its end", () => {
  const touched = new Set();
  const more = (world, scene) => {
    for (const ball of world.each("ball")) {
      if (world.isServer)
        scene
          .contacts(ball)
          .forEach(({ kind, impulse }) => impulse > 0 && touched.add(kind));
      if (ball.pos.x < -9) world.despawn(ball);
    }
    for (const [, { fire }, player] of world.controlled("hero"))
      if (fire)
        world.spawnFor(player, "ball", { pos: [-4, 1, 0], vel: [9, 1, 0] });
    const [remote] = world
      .all("ball")
      .filter((ball) => world.role(ball) === "remote");
    if (remote) touched.add(scene.body(remote).isKinematic() && "kinematic");
  };
  const { server, match, seat, client } = start({
    link: { rtt: 150 },
    crates: 1,
    more,
  });
  const { corrections } = client.stats();
  seat.input = { fire: true };
  match.run(2000);
  const [ball] = server.world.all("ball");
  server.world.setOwner(ball, undefined);
  match.run(500);
  assert.deepEqual(
    [[...touched].sort(), client.stats().corrections],
    [["crate", "kinematic", null], corrections],
  );
  ball.pos.x = -20;
  match.run(500);
  assert.deepEqual(client.view("ball"), []);
});

test("a ray and a shape hit a moving ball where the player saw it", () => {
  const hits = [];
  let aimedAt;
  const more = (world) => {
    for (const ball of world.each("ball")) ball.vel = { x: 0, y: 0, z: 9 };
    for (const [hero, { fire }, player] of world.controlled("hero")) {
      if (!fire || !world.isServer) continue;
      const [from, along] = [
        { ...aimedAt, x: -9 },
        { x: 1, y: 0, z: 0 },
      ];
      const cast = (scene) => [
        scene.castRay(from, along, 99, hero),
        scene.castShape(
          new RAPIER.Ball(0.1),
          from,
          { x: 0, y: 0, z: 0, w: 1 },
          along,
          99,
          hero,
        ),
      ];
      hits.push(
        [world.rewind(player), world].map((source) =>
          physics
            .scene(source, cast)
            .map((hit) => hit && [hit.kind, hit.distance.toFixed(1)]),
        ),
      );
    }
  };
  const { server, match, seat, client } = start({
    link: { rtt: 200 },
    crates: 0,
    more,
  });
  server.world.spawn("ball", { pos: [10, 5, 0] });
  match.run(1000);
  aimedAt = { ...client.view("ball")[0].pos };
  seat.input = { fire: true };
  match.run(1000);
  assert.deepEqual(hits, [
    [
      [
        ["ball", "18.7"],
        ["ball", "18.6"],
      ],
      [undefined, undefined],
    ],
  ]);
});

test("a character rides a remote lift that moves and turns, and is drawn on it by everyone", () => {
  const { server, match, seat, client } = start({
    link: { rtt: 150 },
    crates: 0,
    clients: 2,
  });
  const [hero] = server.world.all("hero");
  const lift = server.world.spawn("lift", { pos: [-6, 2, 1.5] });
  hero.pos.y = 3.5;
  match.run(2000);
  Object.assign(lift, { vel: [6, 0.5, 0], spin: [0, 1, 0] });
  match.run(1000);
  seat.input = { run: [0.2, 0] };
  match.run(1000);
  seat.input = {};
  match.run(1000);
  const { corrections } = client.stats();
  const radius = Math.hypot(hero.pos.x, hero.pos.y, hero.pos.z);
  match.run(3000, (it) =>
    assert.ok(
      Math.abs(
        apart(
          it.client.drawn("hero", hero).pos,
          it.client.view("lift")[0].pos,
        ) - radius,
      ) < 0.02,
    ),
  );
  assert.ok(
    lift.pos.x > 25 && Math.abs(hero.pos.y - 1.01) < 0.03 && radius < 3,
  );
  assert.equal(
    client.stats().corrections,
    corrections,
    "standing on it needs no correction",
  );
});

test("a character runs without sticking, and what runs into it pushes it aside", () => {
  const { server, match, seat } = start({ link: { rtt: 50 }, crates: 0 });
  const [hero] = server.world.all("hero");
  seat.input = { run: [0.6, 0.8] };
  match.run(500);
  const [from, tick] = [{ ...hero.pos }, server.world.tick];
  match.run(20_000);
  assert.ok(
    Math.abs(apart(hero.pos, from) - (4 * (server.world.tick - tick)) / 30) <
      0.05,
  );
  seat.input = {};
  match.run(500);
  const lift = server.world.spawn("lift", {
    pos: [hero.pos.x - 5, 1, hero.pos.z],
    vel: [3, 0, 0],
  });
  match.run(4000);
  assert.ok(
    hero.pos.x > lift.pos.x + 3.2 && Math.abs(hero.pos.y - 0.92) < 0.02,
  );
});

test("in 2D a tower that is knocked over is predicted exactly", async () => {
  await FLAT.init();
  const block = {
    at: ft.vec2(),
    rot: ft.angle(),
    vel: ft.vec2(),
    spin: ft.real(),
  };
  const flat = new ft.Schema({
    tickRate: 60,
    input: { kick: ft.button() },
    entities: { block: ft.kind(block, { predict: "everyone" }) },
  });
  const yard = new Physics(FLAT, flat, {
    gravity: { x: 0, y: -9.81 },
    scenery: (world) =>
      world.createCollider(
        FLAT.ColliderDesc.cuboid(50, 0.5).setTranslation(0, -0.5),
      ),
    bodies: {
      block: {
        collider: () => FLAT.ColliderDesc.cuboid(0.5, 0.5),
        fields: { position: "at" },
      },
    },
  });
  const step = (world) =>
    yard.scene(world, (scene) => {
      const hit =
        world.players().some((player) => world.input(player).kick) &&
        scene.castRay({ x: -5, y: 2.5 }, { x: 1, y: 0 }, 10);
      if (hit) scene.body(hit.entity).applyImpulse({ x: 9, y: 0 }, true);
      scene.step();
    });
  const server = new ft.Server(flat, step);
  const blocks = [0, 1, 2, 3, 4].map((n) =>
    server.world.spawn("block", { at: [0, 0.5 + n] }),
  );
  const match = new ft.Match(server);
  const seat = match.join(new ft.Client(flat, step), { rtt: 200 });
  match.run(2000);
  seat.input = { kick: true };
  match.run(6000);
  assert.ok(
    blocks[4].at.y < 4 &&
      blocks.every(({ vel, spin }) => vel.x === 0 && spin === 0),
  );
  assert.equal(seat.client.stats().corrections, 0);
});

test("mistakes are named", () => {
  const [gravity, collider] = [
    { x: 0, y: 0, z: 0 },
    () => RAPIER.ColliderDesc.ball(1),
  ];
  assert.throws(
    () =>
      new Physics(RAPIER, schema, { gravity, bodies: { box: { collider } } }),
    /no kind 'box'/,
  );
  assert.throws(
    () =>
      new Physics(RAPIER, schema, {
        gravity,
        bodies: { crate: { collider, fields: { spin: "twirl" } } },
      }),
    /crate has no field 'twirl'/,
  );
  assert.throws(
    () => new Physics({}, schema, { gravity, bodies: {} }),
    /RAPIER.init/,
  );
  assert.throws(
    () =>
      physics.scene(new ft.Server(schema, () => {}).world, (scene) =>
        scene.body(7),
      ),
    /entity 7 has no body/,
  );
});

/** A server alone, with a box, a wall and a character among its kinds. */
function alone({ tickRate = 30, gravity = 9.81, before = () => {} }) {
  const rigid = ft.kind(
    { pos: ft.vec3({ position: true }), vel: ft.vec3() },
    { attachable: true },
  );
  const kinds = new ft.Schema({
    tickRate,
    input: { run: ft.real() },
    entities: { box: rigid, hero: rigid },
  });
  const [{ ColliderDesc, RigidBodyDesc }, collider] = [
    RAPIER,
    () => RAPIER.ColliderDesc.cuboid(0.5, 0.5, 0.5),
  ];
  const engine = new Physics(RAPIER, kinds, {
    gravity: { x: 0, y: -gravity, z: 0 },
    scenery: (world) =>
      world.createCollider(
        ColliderDesc.cuboid(0.05, 9, 9).setTranslation(20, 0, 0),
      ),
    bodies: {
      box: { collider },
      hero: { collider, body: () => RigidBodyDesc.kinematicPositionBased() },
    },
  });
  const server = new ft.Server(kinds, (world) =>
    engine.scene(world, (scene) => scene.step(before(world, scene))),
  );
  return { world: server.world, match: new ft.Match(server) };
}

test("a body falls under weak gravity at a high tick rate", () => {
  const { world, match } = alone({ tickRate: 128, gravity: 1.62 });
  const box = world.spawn("box");
  match.run(2000);
  assert.ok(Math.abs(box.pos.y + 3.24) < 0.1, `${box.pos.y}`);
});

test("a child does not hold its parent back", () => {
  const { world, match } = alone({ gravity: 0 });
  const [parent, child] = [
    world.spawn("box", { vel: [5, 0, 0] }),
    world.spawn("box", { pos: [0.8, 0, 0] }),
  ];
  world.attach(child, parent);
  match.run(2000);
  assert.ok(Math.abs(parent.pos.x - 10) < 0.2, `${parent.pos.x}`);
});

test("several moves in one tick stop at a wall", () => {
  const before = (world, scene) =>
    [1, 2, 3, 4].forEach(() =>
      scene.move(world.all("hero")[0], { x: 0.3, y: 0, z: 0 }),
    );
  const { world, match } = alone({ before });
  const hero = world.spawn("hero");
  match.run(2000);
  assert.ok(Math.abs(hero.pos.x - 19.44) < 0.02, `${hero.pos.x}`);
});
