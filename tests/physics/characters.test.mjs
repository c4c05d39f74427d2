import assert from "node:assert/strict";
import { test } from "node:test";

import RAPIER from "@dimforge/rapier3d-deterministic-compat";
import * as ft from "foretick";

import {
  DIVIDE,
  HALL,
  hall,
  hills,
  mesh,
  physicsOf,
  schema,
  solo,
  stairs,
  strip,
  TALL,
  walk,
} from "./level.mjs";

const { ColliderDesc } = RAPIER;

/** Walks for some seconds, and returns each tick's place and movement. */
function stroll(scenery, from, input, seconds, options) {
  const path = [];
  const { world, run } = solo(physicsOf(scenery), (scene, { dt }) => {
    const movement = walk(scene, hero, input, dt, options);
    scene.step();
    path.push({ ...hero.pos, ...movement });
  });
  const hero = world.spawn("hero", { pos: from });
  run(30 * seconds);
  return path;
}

const along = (points) => (world) => world.createCollider(mesh(strip(points)));
const heading = (angle) => ({
  run: { x: Math.cos(angle), y: Math.sin(angle) },
});
const strides = (path) =>
  path.slice(1).map((to, n) => Math.hypot(to.x - path[n].x, to.z - path[n].z));

test("stairs are climbed and descended without a stop or a fall", () => {
  for (const [rise, tread] of [
    [0.15, 0.3],
    [0.2, 0.25],
    [0.3, 0.4],
    [0.38, 0.6],
  ]) {
    const [top, end] = [10 * rise, 2 + 10 * tread];
    const blocks = (world) => {
      world.createCollider(
        ColliderDesc.cuboid(40, 1, 40).setTranslation(0, -1, 0),
      );
      for (let n = 0; n < 10; n++)
        world.createCollider(
          ColliderDesc.cuboid(20, rise / 2, 20).setTranslation(
            22 + n * tread,
            (n + 0.5) * rise,
            0,
          ),
        );
    };
    for (const scenery of [
      along([[-40, 0], ...stairs(2, 10, rise, tread), [40, top]]),
      blocks,
    ]) {
      for (const angle of [0, 0.5, 1]) {
        const where = `steps of ${rise} by ${tread}, at ${angle}`;
        const up = stroll(scenery, [0, TALL + 0.01, -9], heading(angle), 5);
        assert.ok(
          up.at(-1).x > 0.8 * 20 * Math.cos(angle) && up.at(-1).x > end,
          `${where}: ${up.at(-1).x}`,
        );
        assert.ok(Math.abs(up.at(-1).y - top - TALL) < 0.03, where);
        const down = stroll(
          scenery,
          [end + 1, top + TALL + 0.01, -9],
          heading(Math.PI - angle),
          5,
        );
        assert.ok(Math.abs(down.at(-1).y - TALL) < 0.03, where);
        assert.equal(
          [...up, ...down].filter((it) => !it.ground).length,
          0,
          where,
        );
      }
    }
  }
});

test("a gentle slope is walked and stood on, and a steep one or a high step is not climbed", () => {
  const slope = (degrees) =>
    along([
      [-9, 0],
      [2, 0],
      [32, 30 * Math.tan((degrees * Math.PI) / 180)],
    ]);
  const start = [0, TALL + 0.01, 0];
  for (const degrees of [10, 30, 43]) {
    const path = stroll(slope(degrees), start, heading(0), 3);
    assert.ok(path.at(-1).x > 6 && path.every((it) => it.ground), `${degrees}`);
    const { x, y, z } = path.at(-1);
    const still = stroll(
      slope(degrees),
      [x, y, z],
      { run: { x: 0, y: 0 } },
      3,
    ).at(-1);
    assert.ok(
      Math.hypot(still.x - x, still.y - y) < 0.02,
      `it stands on ${degrees}`,
    );
    const down = stroll(slope(degrees), [x, y, z], heading(Math.PI), 3);
    assert.ok(
      down.every((it) => it.ground),
      `it keeps its footing down ${degrees}`,
    );
  }
  for (const scenery of [
    slope(55),
    slope(75),
    along([[-9, 0], ...stairs(2, 1, 0.6, 1), [9, 0.6]]),
  ]) {
    const path = stroll(scenery, start, heading(0.3), 4);
    assert.ok(path.every((it) => it.y < TALL + 0.45 && it.x < 2.3));
    assert.ok(path.at(-1).z > 4, "it slides along the foot");
  }
  const dropped = stroll(slope(60), [5, 7, 0], { run: { x: 0, y: 0 } }, 3).at(
    -1,
  );
  assert.ok(dropped.y < TALL + 0.1, "it slides off");
});

test("a jump ends at a ceiling, and the run goes on", () => {
  const room = (world) => ({
    floor: along([
      [-9, 0],
      [40, 0],
    ])(world),
    roof: along([
      [-9, 2],
      [40, 2],
    ])(world),
  });
  const path = stroll(
    room,
    [0, TALL + 0.01, 0],
    { ...heading(0), jump: true },
    4,
  );
  assert.ok(path.every((it) => it.y <= 2 - TALL) && path.at(-1).x > 15.5);
  assert.ok(path.filter((it) => it.ceiling?.collider === "roof").length > 4);
  assert.ok(path.filter((it) => it.ground?.collider === "floor").length > 4);
});

test("no seam between triangles stops a character, on the ground or along a wall", () => {
  for (let angle = 0; angle < 6.3; angle += Math.PI / 8) {
    const path = stroll(
      (world) => world.createCollider(hills(5000)),
      [0, 1, 0],
      heading(angle),
      5,
    ).slice(10);
    assert.ok(
      Math.min(...strides(path)) > 0.12 && path.every((it) => it.ground),
      `${angle}`,
    );
  }
  const panels = Array.from({ length: 80 }, (_, n) =>
    strip(
      [
        [-9, 0],
        [1, 0],
        [1, 3],
      ],
      n / 2 - 20,
      n / 2 - 19.5,
    ),
  );
  for (const angle of [0.3, 0.8, 1.3]) {
    const path = stroll(
      (world) => world.createCollider(mesh(panels.flat())),
      [0.6, TALL + 0.01, -19],
      heading(angle),
      8,
    );
    assert.ok(
      Math.min(...strides(path)) > 0.9 * (4 / 30) * Math.sin(angle),
      `${angle}`,
    );
    assert.ok(path.every((it) => it.x < 0.71 && it.y < TALL + 0.03));
  }
});

test("a move honours collision groups and a filter", () => {
  const walls = (world) => ({
    floor: along([
      [-9, 0],
      [40, 0],
    ])(world),
    veil: world.createCollider(
      ColliderDesc.cuboid(0.1, 5, 5)
        .setTranslation(3, 0, 0)
        .setCollisionGroups(0x0002_0002),
    ),
    wall: world.createCollider(
      ColliderDesc.cuboid(0.1, 5, 5).setTranslation(6, 0, 0),
    ),
  });
  const reached = (options) =>
    Math.round(
      stroll(walls, [0, TALL + 0.01, 0], heading(0), 3, options).at(-1).x,
    );
  const only = ({ collider }) => collider === "floor";
  assert.deepEqual(
    [undefined, { groups: 0x0001_0001 }, { only }].map(reached),
    [3, 6, 12],
  );
});

// MINUTES=10 gives the long run.
test("of sixteen who wander, one who touches no other is never corrected, and nobody passes a wall", () => {
  const physics = physicsOf(hall);
  /** The last tick in which each player's hero touched another, on any side. */
  const met = new Map();
  const step = (world) =>
    physics.scene(world, (scene) => {
      for (const [hero, input, player] of world.controlled("hero")) {
        const before = { ...hero.pos };
        const { touched, ground } = walk(scene, hero, input, world.dt);
        const isNear = ({ id, pos }) =>
          id !== hero.id &&
          Math.hypot(pos.x - before.x, pos.z - before.z) < 0.62;
        if (
          [...touched, ground].some((it) => it?.kind) ||
          world.all("hero").some(isNear)
        )
          met.set(player, world.tick);
      }
      scene.step();
    });
  const startOf = (player) => [
    [-17, -11, -2, 14][player % 4],
    1,
    9 * (player >> 2) - 15,
  ];
  const server = new ft.Server(schema, step, {
    onJoin: (world, player) =>
      world.spawnFor(player, "hero", { pos: startOf(player) }),
  });
  const match = new ft.Match(server);
  const seats = Array.from({ length: 16 }, () =>
    match.join(new ft.Client(schema, step), "clean"),
  );
  match.run(2000);
  let highest = 0;
  const wrong = [];
  for (let second = 0; second < 60 * (process.env.MINUTES ?? 0.5); second++) {
    seats.forEach((seat, n) => {
      seat.input = {
        ...heading(n * 2.4 + Math.floor((second + n) / 4) * 1.9),
        jump: (second + n) % 7 === 0,
      };
    });
    match.run(1000, ({ client }) => {
      const isAlone = ({ tick }) => tick > (met.get(client.player) ?? 0) + 15;
      wrong.push(...client.mispredictions().filter(isAlone));
    });
    for (const hero of server.world.all("hero")) {
      const { x, y, z } = hero.pos;
      assert.ok(
        Math.max(Math.abs(x), Math.abs(z)) < HALL && y > TALL - 0.02,
        JSON.stringify(hero),
      );
      assert.equal(x < DIVIDE, startOf(server.world.owner(hero))[0] < DIVIDE);
      highest = Math.max(highest, y);
    }
  }
  assert.deepEqual(wrong, []);
  assert.ok(highest > 1.6 + TALL, "some reached the terrace");
});
