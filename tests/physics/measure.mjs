// Measures the figures of docs/reference/rapier.md. With `hour`, it measures memory over an hour of simulated play instead.
import RAPIER from "@dimforge/rapier3d-deterministic-compat";

import {
  gravity,
  hall,
  hills,
  physicsOf,
  solo,
  walk,
  walker,
} from "./level.mjs";

/** The median time of each piece of work in milliseconds. They take turns, so that all meet the same machine. */
function medians(works, rounds = 600) {
  const times = works.map(() => []);
  for (let round = 0; round < 2 * rounds; round++)
    works.forEach((work, nth) => {
      const began = performance.now();
      work(round);
      times[nth].push(performance.now() - began);
    });
  return times.map((it) =>
    it
      .slice(rounds)
      .sort((a, b) => a - b)
      [rounds >> 1].toFixed(3),
  );
}

const heading = (nth, tick) => {
  const angle = nth * 2.4 + Math.floor(tick / 45) * 1.9;
  return { x: Math.cos(angle), y: Math.sin(angle) };
};
const startOf = (nth) => ({
  x: [-17, -11, -2, 14][nth % 4],
  y: 1,
  z: 9 * (nth >> 2) - 15,
});

function wanderers(scenery, count) {
  const game = solo(physicsOf(scenery), (scene, world) => {
    world
      .all("hero")
      .forEach((hero, nth) =>
        walk(scene, hero, { run: heading(nth, world.tick) }, world.dt),
      );
    scene.step();
  });
  for (let nth = 0; nth < count; nth++)
    game.world.spawn("hero", { pos: startOf(nth) });
  return game;
}

function rolling(triangles) {
  const { world, run } = solo(
    physicsOf((it) => it.createCollider(hills(triangles))),
  );
  const ball = world.spawn("ball");
  return (tick) => {
    if (tick % 60 === 0)
      Object.assign(ball, { pos: [0, 0.5, 0], vel: [2, 0, 1] });
    run(1);
  };
}

function rapierAlone() {
  const world = new RAPIER.World(gravity);
  hall(world);
  const controller = world.createCharacterController(0.01);
  const colliders = Array.from({ length: 16 }, (_, nth) =>
    world.createCollider(
      walker.collider(),
      world.createRigidBody(
        walker.body().setTranslation(...Object.values(startOf(nth))),
      ),
    ),
  );
  return (tick) => {
    colliders.forEach((collider, nth) => {
      const run = heading(nth, tick);
      controller.computeColliderMovement(collider, {
        x: (4 * run.x) / 30,
        y: -0.1,
        z: (4 * run.y) / 30,
      });
      const [at, by] = [collider.translation(), controller.computedMovement()];
      collider.parent().setNextKinematicTranslation({
        x: at.x + by.x,
        y: at.y + by.y,
        z: at.z + by.z,
      });
    });
    world.step();
  };
}

function resting(count) {
  const { world, run } = solo(
    physicsOf((it) =>
      it.createCollider(
        RAPIER.ColliderDesc.cuboid(99, 1, 99).setTranslation(0, -1, 0),
      ),
    ),
  );
  for (let n = 0; n < count; n++)
    world.spawn("ball", { pos: [2 * (n % 32), 0.5, 2 * (n >> 5)] });
  return () => run(1);
}

if (process.argv[2] === "hour") {
  const { world, run } = wanderers(hall, 2);
  const ball = world.spawn("ball");
  for (let minute = 0; minute <= 60; minute++) {
    Object.assign(ball, { pos: [3, 4, 0], vel: [-1, 0, 1] });
    run(30 * 60);
    await new Promise(setImmediate);
    if (minute % 15 === 0)
      console.log(
        `minute ${minute}: ${(process.memoryUsage().rss / 1e6).toFixed(0)} MB`,
      );
  }
} else {
  console.log(
    "a rolling ball among 1,000 and 500,000 triangles, ms:",
    ...medians([rolling(1000), rolling(500_000)]),
  );
  const { run } = wanderers(hall, 16);
  console.log(
    "16 characters in Rapier alone and in a scene, ms:",
    ...medians([rapierAlone(), () => run(1)]),
  );
  console.log("1,000 bodies at rest, ms:", ...medians([resting(1000)], 100));
}
