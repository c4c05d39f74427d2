import assert from "node:assert/strict";
import { test } from "node:test";

import FLAT from "@dimforge/rapier2d-deterministic-compat";
import RAPIER from "@dimforge/rapier3d-deterministic-compat";
import * as ft from "foretick";
import { Physics } from "foretick/rapier";

import {
  gravity,
  hall,
  hills,
  physicsOf,
  schema,
  solo,
  TALL,
  walk,
  walker,
} from "./level.mjs";

const { ColliderDesc, JointData, RigidBodyDesc } = RAPIER;
const at = (x, y, z) => ({ x, y, z });
const [DOWN, EAST] = [at(0, -1, 0), at(1, 0, 0)];
const floor = (world) =>
  world.createCollider(ColliderDesc.cuboid(99, 1, 99).setTranslation(0, -1, 0));
const block = (x, y, z) => (world) =>
  world.createCollider(ColliderDesc.cuboid(1, 1, 1).setTranslation(x, y, z));
const fieldsIn = ({ id: _id, ...fields }) => fields;
const stateOf = (world) =>
  JSON.stringify([world.all("hero"), world.all("ball")]);

test("a ball that lands does not stay sunk, and then needs no step", () => {
  for (const height of [0.45, 1, 2, 3.3, 7]) {
    const { world, run } = solo(physicsOf(floor));
    const ball = world.spawn("ball", { pos: [0, height, 0] });
    run(120);
    assert.ok(Math.abs(ball.pos.y - 0.5) < 0.01, `${ball.pos.y}`);
    assert.equal(
      stepsIn(() => run(30)),
      0,
    );
  }
});

/** How many times Rapier steps a world during `work`. */
function stepsIn(work) {
  const { step } = RAPIER.World.prototype;
  let count = 0;
  RAPIER.World.prototype.step = function () {
    count++;
    step.call(this);
  };
  try {
    work();
  } finally {
    RAPIER.World.prototype.step = step;
  }
  return count;
}

test("a pole that leans half a degree too far falls, and one that leans less stands", () => {
  const [half, tall] = [0.1, 1.5];
  const tipping = Math.atan(half / tall);
  const bodies = {
    ball: { collider: () => ColliderDesc.cuboid(half, tall, half) },
  };
  const heights = [0.5, -0.5].map((degrees) => {
    const lean = tipping + (degrees * Math.PI) / 180;
    const { world, run } = solo(physicsOf(floor, { bodies }));
    const pole = world.spawn("ball", {
      pos: [0, tall * Math.cos(lean) + half * Math.sin(lean), 0],
      rot: [0, 0, Math.sin(lean / 2), Math.cos(lean / 2)],
    });
    run(300);
    return pole.pos.y.toFixed(1);
  });
  assert.deepEqual(heights, ["0.1", "1.5"]);
});

test("a resting body wakes when its support goes, when it changes, and under a weak force", () => {
  let [radius, force] = [0.5, 0];
  const physics = physicsOf(floor, {
    bodies: { ball: { collider: () => ColliderDesc.ball(radius) } },
  });
  physics.addScenery("table", block(0, 1, 0));
  const { world, run } = solo(physics, (scene) => {
    if (force) scene.body(ball).addForce(at(force, 0, 0), true);
    scene.step();
  });
  const ball = world.spawn("ball", { pos: [0, 2.5, 0] });
  const heightAfter = (change) => {
    change();
    run(90);
    return ball.pos.y.toFixed(1);
  };
  const changes = [
    () => {},
    () => physics.removeScenery("table"),
    () => (radius = 0.7),
    () => physics.setScenery(block(0, -3, 0)),
  ];
  assert.deepEqual(changes.map(heightAfter), ["2.5", "0.5", "0.7", "-1.3"]);
  heightAfter(() => (force = 0.2));
  assert.ok(ball.pos.x > 0.2);
});

test("a step gives the same bits whatever its Physics did before, and whatever is far away", () => {
  for (let seed = 1; seed <= 4; seed++) {
    let state = seed;
    const random = (size) =>
      size * ((state = (state * 48271) % 0x7fffffff) / 0x7fffffff - 0.5);
    const pieces = { b: block(3, 0.5, 1), a: block(-2, 0, -3) };
    const bodies = {
      hero: walker,
      ball: { collider: () => ColliderDesc.cuboid(0.4, 0.3, 0.5) },
    };
    const inScene = (scene, world) => {
      const angle = world.all("hero")[0].pos.x * 3;
      for (const hero of world.all("hero"))
        walk(
          scene,
          hero,
          { run: { x: Math.cos(angle), y: Math.sin(angle) } },
          world.dt,
        );
      for (const ball of world.all("ball"))
        if (ball.pos.z > 1.5)
          scene.body(ball).applyImpulse(at(0, 0.1, -0.1), true);
      scene.step();
    };
    const used = physicsOf(hall, { bodies });
    for (const name of ["b", "a"]) used.addScenery(name, pieces[name]);
    // The used one also has far bodies and far scenery, and its game looks at Rapier's own objects.
    const lasting = solo(used, (scene, world) => {
      if (random(1) > 0.3)
        scene.body(world.all("ball")[Math.floor(random(20) + 10)]).mass();
      inScene(scene, world);
    });
    lasting.world.spawn("hero", { pos: [-3, 1, 0] });
    for (let n = 0; n < 25; n++)
      lasting.world.spawn("ball", {
        pos: [n < 20 ? random(7) : -15, 3 + 0.7 * n, random(5)],
      });
    for (let round = 0; round < 40; round++) {
      lasting.run(Math.floor(random(12) + 7));
      used.addScenery("far", block(500 + random(9), 0, 0));
      const fresh = physicsOf(hall, { bodies });
      for (const name of ["a", "b"]) fresh.addScenery(name, pieces[name]);
      const twin = solo(fresh, inScene);
      const near = [
        lasting.world.all("hero")[0],
        ...lasting.world.all("ball").slice(0, 20),
      ];
      const copies = near
        .map(fieldsIn)
        .map((fields, n) => twin.world.spawn(n ? "ball" : "hero", fields));
      [lasting, twin].forEach((it) => it.run(1));
      const fieldsOf = (all) => all.map((it) => JSON.stringify(fieldsIn(it)));
      assert.deepEqual(
        fieldsOf(near),
        fieldsOf(copies),
        `seed ${seed}, round ${round}`,
      );
    }
  }
});

test("what the game does to Rapier's own objects counts in the step", () => {
  const after = (change) => {
    const { world, run } = solo(physicsOf(floor), (scene) => {
      const body = scene.body(ball);
      change(body, scene);
      scene.step();
      assert.ok(Math.abs(body.translation().y - ball.pos.y) < 0.001);
    });
    const [ball] = [3, 0.5].map((y, x) =>
      world.spawn("ball", { pos: [9 * x, y, 0] }),
    );
    run(60);
    return Math.round(ball.pos.y - 0.1);
  };
  const changes = [
    (body) => body.setGravityScale(0, true),
    (body) => body.collider(0).setRadius(2),
    (body) => body.setTranslation(at(0, 7, 0), true),
    (body, { rapier }) => {
      const hook = rapier.createRigidBody(RigidBodyDesc.fixed());
      rapier.createImpulseJoint(
        JointData.rope(1, at(0, 3, 0), at(0, 0, 0)),
        hook,
        body,
        true,
      );
    },
    (_, { rapier }) =>
      assert.ok(
        rapier.castRay(new RAPIER.Ray(at(9, 2, 0), DOWN), 1.1, true) &&
          rapier.castRay(new RAPIER.Ray(at(5, 1, 0), DOWN), 2, true),
      ),
  ];
  assert.deepEqual(changes.map(after), [3, 2, 6, 2, 0]);
});

test("a replay has the scenery of its own tick", () => {
  const physics = physicsOf(floor, {
    hasScenery: (_, world) => world.tick % 40 < 20,
  });
  physics.addScenery("gate", block(2, 1, 0));
  const step = (world) =>
    physics.scene(world, (scene) => {
      for (const [hero, input] of world.controlled("hero"))
        walk(scene, hero, input, world.dt);
      scene.step();
    });
  const server = new ft.Server(schema, step, {
    onJoin: (world, player) =>
      world.spawnFor(player, "hero", { pos: [0, 1, 0] }),
  });
  const match = new ft.Match(server);
  const seat = match.join(new ft.Client(schema, step), { rtt: 300 });
  match.run(3000);
  const [hero] = server.world.all("hero");
  seat.input = { run: [1, 0] };
  const before = seat.client.stats().corrections;
  for (let n = 0; n < 6; n++) {
    hero.pos = [0, TALL + 0.01, (n + 1) / 100];
    match.run(900);
  }
  assert.equal(seat.client.stats().corrections - before, 6);
});

test("entering and leaving a sensor each happen once, in the same tick on both sides and in a replay", () => {
  const sensor = () => ColliderDesc.cuboid(0.5, 5, 5).setSensor(true);
  const physics = physicsOf(
    (world) => ({
      floor: floor(world),
      gate: world.createCollider(sensor().setTranslation(3, 0, 0)),
    }),
    {
      bodies: {
        hero: walker,
        ball: {
          body: () => RigidBodyDesc.fixed(),
          collider: () => ({ coin: sensor() }),
        },
      },
    },
  );
  const logs = { server: new Map(), client: new Map() };
  const step = (world) =>
    physics.scene(world, (scene) => {
      for (const [hero, input] of world.controlled("hero"))
        walk(scene, hero, input, world.dt);
      scene.step();
      const names = (call, kind) =>
        world
          .all(kind)
          .flatMap((it) =>
            scene[call](it).map(({ collider }) => `${call} ${collider}`),
          );
      const told = ["entered", "left"].flatMap((call) => [
        ...names(call, "hero"),
        ...names(call, "ball"),
      ]);
      logs[world.isServer ? "server" : "client"].set(world.tick, told);
    });
  const server = new ft.Server(schema, step, {
    onJoin: (world, player) =>
      world.spawnFor(player, "hero", { pos: [0, 1, 0] }),
  });
  server.world.spawn("ball", { pos: [7, 0, 0] });
  const match = new ft.Match(server);
  const seat = match.join(new ft.Client(schema, step), { rtt: 200 });
  match.run(2000);
  seat.input = { run: [1, 0] };
  for (let n = 0; n < 30; n++) {
    server.world.all("hero")[0].pos.z += 0.01;
    match.run(100);
  }
  const [ofServer, ofClient] = Object.values(logs).map((log) =>
    [...log].filter(([, told]) => told.length > 0),
  );
  assert.deepEqual(
    ofServer.map(([, told]) => told),
    [
      ["entered gate"],
      ["left gate"],
      ["entered coin", "entered 0"],
      ["left coin", "left 0"],
    ],
  );
  assert.deepEqual(ofClient, ofServer);
  assert.ok(seat.client.stats().replays > 20);
});

test("a body that creeps into a sensor enters it once, however its position is rounded", () => {
  const coarse = new ft.Schema({
    tickRate: 30,
    entities: { ball: { pos: ft.vec3({ precision: 0.1 }), vel: ft.vec3() } },
  });
  for (let edge = 1.9; edge < 2; edge += 0.013) {
    const physics = new Physics(RAPIER, coarse, {
      gravity: at(0, 0, 0),
      scenery: (world) =>
        world.createCollider(
          ColliderDesc.cuboid(1, 1, 1)
            .setTranslation(edge + 1, 0, 0)
            .setSensor(true),
        ),
      bodies: { ball: { collider: () => ColliderDesc.ball(0.5) } },
    });
    const told = [];
    const inScene = (scene) => {
      scene.step();
      told.push(
        ...scene.entered(ball).map(() => "in"),
        ...scene.left(ball).map(() => "out"),
      );
    };
    const { world, run } = solo(physics, inScene, coarse);
    const ball = world.spawn("ball", { vel: [edge < 1.95 ? 4.2 : 1.8, 0, 0] });
    run(60);
    assert.deepEqual(told, ["in", "out"], `${edge}`);
  }
});

test("a cast names its collider, and honours groups, a filter and sensors, without a step of Rapier's", () => {
  const parts = () => ({
    legs: ColliderDesc.cuboid(0.2, 0.5, 0.2),
    head: ColliderDesc.ball(0.2).setTranslation(0, 0.8, 0),
  });
  const physics = physicsOf(floor, { bodies: { ball: { collider: parts } } });
  physics.addScenery("yard", (world) => ({
    mist: world.createCollider(
      ColliderDesc.cuboid(0.1, 9, 9).setTranslation(1, 0, 0).setSensor(true),
    ),
    glass: world.createCollider(
      ColliderDesc.cuboid(0.1, 9, 9)
        .setTranslation(2, 0, 0)
        .setCollisionGroups(0x0002_0002),
    ),
  }));
  const { world } = solo(physics);
  // It is turned half round about x, so its head is below.
  const { id } = world.spawn("ball", { pos: [5, 3, 0], rot: [1, 0, 0, 0] });
  const groups = 0x0001_0001;
  const casts = [
    (scene, y, options) => scene.castRay(at(0, y, 0), EAST, 9, options),
    (scene, y, options) =>
      scene.castShape(
        new RAPIER.Ball(0.01),
        at(-0.01, y, 0),
        { x: 0, y: 0, z: 0, w: 1 },
        EAST,
        9,
        options,
      ),
  ];
  const steps = stepsIn(() =>
    physics.scene(world, (scene) => {
      for (const cast of casts) {
        const hit = (y, options) => {
          const { distance, normal, ...name } = cast(scene, y, options) ?? {};
          return (
            distance && [
              distance.toFixed(1),
              Math.round(normal.x),
              ...Object.values(name),
            ]
          );
        };
        assert.deepEqual(hit(3), ["1.9", -1, null, null, "glass", "yard"]);
        assert.deepEqual(hit(3, { sensors: true }), [
          "0.9",
          -1,
          null,
          null,
          "mist",
          "yard",
        ]);
        assert.deepEqual(hit(3, { groups }), ["4.8", -1, id, "ball", "legs"]);
        assert.deepEqual(hit(2.2, { only: (it) => it.entity !== null }), [
          "4.8",
          -1,
          id,
          "ball",
          "head",
        ]);
        assert.equal(hit(3, { groups, except: id }), undefined);
        assert.throws(
          () => hit(3, { only: () => assert.fail("the game's") }),
          /the game's/,
        );
      }
    }),
  );
  assert.equal(steps, 0);
});

test("a door on a hinge and a car on motors are predicted exactly", () => {
  const rigid = {
    pos: ft.vec3({ position: true }),
    rot: ft.quat({ rotation: true }),
    vel: ft.vec3(),
    spin: ft.vec3(),
  };
  const shared = (fields) =>
    ft.kind({ ...rigid, ...fields }, { predict: "everyone" });
  const garage = new ft.Schema({
    tickRate: 30,
    input: { throttle: ft.real({ range: [-1, 1] }) },
    entities: {
      door: shared(),
      car: shared(),
      wheel: shared({ car: ft.entity(), axle: ft.vec3(), drive: ft.real() }),
    },
  });
  const physics = new Physics(RAPIER, garage, {
    gravity,
    scenery: floor,
    bodies: {
      door: {
        collider: () => ColliderDesc.cuboid(0.05, 1, 1.5).setDensity(0.2),
        joints: () => [
          {
            to: "scenery",
            data: JointData.revolute(
              at(5, 1.1, -2),
              at(0, 0, -1.5),
              at(0, 1, 0),
            ),
            limits: [-1.5, 1.5],
          },
        ],
      },
      car: { collider: () => ColliderDesc.cuboid(1, 0.2, 0.5).setDensity(9) },
      wheel: {
        collider: () => ColliderDesc.ball(0.35).setDensity(5).setFriction(2),
        joints: ({ car, axle, drive }) => [
          {
            to: car,
            data: JointData.revolute({ ...axle }, at(0, 0, 0), at(0, 0, 1)),
            motor: { velocity: -10 * drive, damping: 50 },
          },
        ],
      },
    },
  });
  const step = (world) => {
    for (const [wheel, { throttle }] of world.controlled("wheel"))
      wheel.drive = throttle;
    physics.scene(world, (scene) => scene.step());
  };
  const onJoin = (world, player) => {
    const car = world.spawn("car", { pos: [0, 0.45, 0] });
    for (const [x, z] of [
      [-0.8, -0.5],
      [-0.8, 0.5],
      [0.8, -0.5],
      [0.8, 0.5],
    ])
      world.spawnFor(player, "wheel", {
        car,
        axle: [x, -0.1, z],
        pos: [x, 0.35, z],
      });
  };
  const server = new ft.Server(garage, step, { onJoin });
  const door = server.world.spawn("door", { pos: [5, 1.1, -0.5] });
  const match = new ft.Match(server);
  const seat = match.join(new ft.Client(garage, step), { rtt: 150 });
  match.run(3000);
  assert.equal(
    stepsIn(() => match.run(500)),
    0,
  );
  const before = seat.client.stats().corrections;
  seat.input = { throttle: 1 };
  match.run(5000);
  assert.ok(server.world.all("car")[0].pos.x > 9);
  assert.ok(
    Math.abs(Math.hypot(door.pos.x - 5, door.pos.z + 2) - 1.5) < 0.02 &&
      door.pos.x > 6 &&
      door.pos.z > -1.95,
  );
  assert.equal(seat.client.stats().corrections, before);
});

test("a fast ball does not pass through the ground of a large mesh", () => {
  const { world, run } = solo(
    physicsOf((it) => it.createCollider(hills(20_000))),
  );
  const ball = world.spawn("ball", { pos: [0.3, 20, 0.2], vel: [0, -90, 0] });
  run(30);
  assert.ok(ball.pos.y > 0, stateOf(world));
});

test("in 2D a character climbs steps and enters a sensor", async () => {
  await FLAT.init();
  const flat = new ft.Schema({
    tickRate: 30,
    entities: { hero: { pos: ft.vec2() } },
  });
  const physics = new Physics(FLAT, flat, {
    gravity: { x: 0, y: -9.81 },
    scenery(world) {
      for (let n = 0; n < 4; n++)
        world.createCollider(
          FLAT.ColliderDesc.cuboid(20, 0.15).setTranslation(
            19 + 2 * n,
            0.3 * n - 0.15,
          ),
        );
      return {
        flag: world.createCollider(
          FLAT.ColliderDesc.ball(0.3).setTranslation(8, 1.7).setSensor(true),
        ),
      };
    },
    bodies: {
      hero: {
        body: () => FLAT.RigidBodyDesc.kinematicPositionBased(),
        collider: () => FLAT.ColliderDesc.capsule(0.5, 0.3),
      },
    },
  });
  const entered = [];
  const inScene = (scene) => {
    scene.move(hero, { x: 0.15, y: -0.05 });
    scene.step();
    entered.push(...scene.entered(hero).map((it) => it.collider));
  };
  const { world, run } = solo(physics, inScene, flat);
  const hero = world.spawn("hero", { pos: [0, 0.85] });
  run(70);
  assert.deepEqual(
    [entered, hero.pos.y.toFixed(2), hero.pos.x > 10],
    [["flag"], "1.71", true],
  );
});

test("mistakes with scenery, joints and scenes are named", () => {
  assert.throws(
    () => physicsOf((world) => world.createRigidBody(RigidBodyDesc.dynamic())),
    /scenery never moves/,
  );
  assert.throws(() => physicsOf(floor).addScenery(floor), /needs a name/);
  const failureOf = (ball, inScene) => () => {
    const { world, run } = solo(
      physicsOf(floor, { bodies: { ball } }),
      inScene,
    );
    world.spawn("ball", { vel: [1, 0, 0] });
    run(1);
  };
  const collider = () => ColliderDesc.ball(1);
  assert.throws(
    failureOf({ collider: () => null }),
    /collider of ball must be a ColliderDesc/,
  );
  assert.throws(
    failureOf({ collider, joints: () => [{ to: "scenery" }] }),
    /needs JointData/,
  );
  const rope = {
    to: "scenery",
    data: JointData.rope(1, DOWN, DOWN),
    limits: [0, 1],
  };
  assert.throws(
    failureOf({ collider, joints: () => [rope] }),
    /neither revolute nor prismatic/,
  );
  assert.throws(
    failureOf({ collider }, (scene, world) =>
      scene.move(world.all("ball")[0], EAST),
    ),
    /ball is not one/,
  );
  const physics = physicsOf(floor);
  const kept = physics.scene(solo(physics).world, (scene) => scene);
  assert.throws(() => kept.castRay(EAST, DOWN, 9), /this scene has ended/);
});

test("a scene takes a vector as an array, and refuses a wrong one", () => {
  const physics = physicsOf(block(5, 0, 0));
  physics.scene(solo(physics).world, (scene) => {
    assert.equal(scene.castRay([0, 0, 0], [1, 0, 0], 99).distance, 4);
    for (const direction of [[1, 0], at(NaN, 0, 0), undefined])
      assert.throws(
        () => scene.castRay([0, 0, 0], direction, 99),
        /direction must be a vector of 3 finite/,
      );
    assert.throws(() => scene.castRay([0, 0, 0], EAST), /reach must be/);
  });
});
