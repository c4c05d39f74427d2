// One player pushes through a heap of 50 crates. Run it for the figures of the docs.
import { fileURLToPath } from "node:url";

import RAPIER from "@dimforge/rapier3d-deterministic-compat";
import * as ft from "foretick";
import { Physics } from "foretick/rapier";

await RAPIER.init();
const { ColliderDesc, RigidBodyDesc } = RAPIER;

const rigid = {
  pos: ft.vec3({ position: true }),
  rot: ft.quat({ rotation: true }),
  vel: ft.vec3(),
  spin: ft.vec3(),
};
export const schema = new ft.Schema({
  tickRate: 30,
  input: {
    run: ft.vec2({ range: [-1, 1] }),
    fire: ft.button({ latched: true }),
  },
  entities: {
    hero: ft.kind(
      { pos: ft.vec3({ position: true }) },
      { capacity: 4, attachable: true },
    ),
    crate: ft.kind(rigid, { capacity: 64, predict: "everyone" }),
    ball: ft.kind(rigid, { capacity: 16 }),
    lift: ft.kind(rigid, { capacity: 1 }),
  },
});

export const physics = new Physics(RAPIER, schema, {
  gravity: { x: 0, y: -9.81, z: 0 },
  scenery: (world) =>
    world.createCollider(
      ColliderDesc.cuboid(200, 0.5, 200).setTranslation(0, -0.5, 0),
    ),
  bodies: {
    hero: {
      body: () => RigidBodyDesc.kinematicPositionBased(),
      collider: () => ColliderDesc.capsule(0.5, 0.4).setMass(5),
    },
    crate: { collider: () => ColliderDesc.cuboid(0.5, 0.5, 0.5) },
    ball: { collider: () => ColliderDesc.ball(0.3).setRestitution(0.5) },
    lift: {
      body: () => RigidBodyDesc.kinematicVelocityBased(),
      collider: () => ColliderDesc.cuboid(3, 0.1, 3),
    },
  },
});

/** A match that has settled. `more` runs in each step's scene, after the physics. */
export function start({
  link = "lossy",
  crates = 50,
  clients = 1,
  more = () => {},
  seed = 1,
} = {}) {
  const step = (world) =>
    physics.scene(world, (scene) => {
      for (const [hero, { run }] of world.controlled("hero")) {
        const { ground } = scene.move(hero, {
          x: 4 * run.x * world.dt,
          y: -0.05,
          z: 4 * run.y * world.dt,
        });
        if (ground?.kind === "lift") world.attach(hero, ground.entity);
      }
      scene.step();
      more(world, scene);
    });
  const server = new ft.Server(schema, step, {
    onJoin: (world, player) =>
      world.spawnFor(player, "hero", { pos: [-5, 0.92, 1.5 + 30 * player] }),
  });
  for (let n = 0; n < crates; n++) {
    const layer = n >> 4;
    server.world.spawn("crate", {
      pos: [
        1.02 * (n % 4) + 0.1 * layer,
        0.6 + 1.1 * layer,
        1.02 * ((n >> 2) % 4) + 0.07 * layer,
      ],
    });
  }
  const match = new ft.Match(server, seed);
  const seats = Array.from({ length: clients }, () => {
    const seat = match.join(new ft.Client(schema, step), link);
    match.run(1500);
    return seat;
  });
  match.run(3000);
  return { server, match, seats, seat: seats[0], client: seats[0].client };
}

/** Walks at one crate after another, and returns the size of each correction for which the server had the input. */
export function push({ match, seat, client }, seconds) {
  const sizes = [];
  let frame = 0;
  match.run(1000 * seconds, () => {
    if (frame++ % 30 === 0) {
      const [[hero], crate] = [
        client.mine("hero"),
        client.view("crate")[Math.floor(frame / 180) % 50],
      ];
      const heading = Math.atan2(
        crate.pos.z - hero.pos.z,
        crate.pos.x - hero.pos.x,
      );
      seat.input = { run: [Math.cos(heading), Math.sin(heading)] };
    }
    const wrong = client.mispredictions().filter((it) => it.serverHadInput);
    if (wrong.length > 0)
      sizes.push(
        Math.max(
          0,
          ...wrong
            .filter((it) => it.field === "pos")
            .map((it) => Math.abs(it.predicted - it.actual)),
        ),
      );
  });
  return sizes;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const lossy = start();
  console.log(
    "corrections in a minute, with the input:",
    push(lossy, 60),
    "and in all:",
    lossy.client.stats().corrections,
  );
  const far = start({ link: { rtt: 300 } });
  const [update, times] = [far.client.update.bind(far.client), []];
  far.client.update = (...given) => {
    const [before, began] = [
      far.client.stats().replayedTicks,
      performance.now(),
    ];
    update(...given);
    if (far.client.stats().replayedTicks - before === 10)
      times.push(performance.now() - began);
  };
  for (let n = 0; n < 200; n++) {
    far.server.world.all("hero")[0].pos.z += 0.01;
    push(far, 0.1);
  }
  console.log(
    `a frame with a 10-tick replay: ${times.toSorted((a, b) => a - b)[times.length >> 1].toFixed(1)} ms, the median of ${times.length}`,
  );
}
