// Levels made by code, and characters that walk in them.
import RAPIER from "@dimforge/rapier3d-deterministic-compat";
import * as ft from "foretick";
import { Physics } from "foretick/rapier";

await RAPIER.init();
const { ColliderDesc, RigidBodyDesc } = RAPIER;

export const gravity = { x: 0, y: -9.81, z: 0 };
/** From a character's centre to its feet. */
export const TALL = 0.8;
export const walker = {
  body: () => RigidBodyDesc.kinematicPositionBased(),
  collider: () => ColliderDesc.capsule(0.5, 0.3),
};

/** A mesh of quadrilaterals, each given by its four corners. */
export const mesh = (quads) =>
  ColliderDesc.trimesh(
    new Float32Array(quads.flat(2)),
    new Uint32Array(
      quads.flatMap((_, n) => [0, 1, 2, 0, 2, 3].map((it) => 4 * n + it)),
    ),
  );

/** A strip along x through those points of x and y. */
export const strip = (points, from = -20, to = 20) =>
  points.slice(1).map(([x, y], n) => [
    [...points[n], from],
    [...points[n], to],
    [x, y, to],
    [x, y, from],
  ]);

export const stairs = (x, count, rise, tread) =>
  Array.from({ length: count }, (_, n) => [
    [x + n * tread, n * rise],
    [x + n * tread, (n + 1) * rise],
  ]).flat();

/** Rolling ground of about so many triangles, in squares of one metre. */
export function hills(triangles) {
  const side = Math.round(Math.sqrt(triangles / 2));
  const points = [];
  const corners = [];
  for (let z = 0; z <= side; z++) {
    for (let x = 0; x <= side; x++) {
      const [east, south] = [x - (side >> 1), z - (side >> 1)];
      points.push(east, 0.2 * Math.sin(east / 2) * Math.cos(south / 3), south);
      const [a, b] = [z * (side + 1) + x, (z + 1) * (side + 1) + x];
      if (x < side && z < side) corners.push(a, b, a + 1, a + 1, b, b + 1);
    }
  }
  return ColliderDesc.trimesh(
    new Float32Array(points),
    new Uint32Array(corners),
  );
}

/** Half of the hall's side. Its walls are single triangles with no thickness. */
export const HALL = 20;
/** A wall across the whole hall, which nobody can pass. */
export const DIVIDE = -8;

/** A hall with stairs up to a terrace, a ramp down from it, and pillars. */
export function hall(world) {
  const floor = [
    [-HALL, 0],
    [DIVIDE, 0],
    ...stairs(0, 8, 0.2, 0.35),
    [8, 1.6],
    [12, 0],
    [HALL, 0],
  ];
  const walls = [-HALL, DIVIDE, HALL].flatMap((x) =>
    strip([
      [x, -1],
      [x, 9],
    ]),
  );
  const sides = [-HALL, HALL].map((z) => [
    [-HALL, -1, z],
    [HALL, -1, z],
    [HALL, 9, z],
    [-HALL, 9, z],
  ]);
  for (let z = -HALL; z < HALL; z += 5)
    world.createCollider(mesh(strip(floor, z, z + 5)));
  world.createCollider(mesh([...walls, ...sides]));
  for (let n = 0; n < 12; n++)
    world.createCollider(
      ColliderDesc.cuboid(0.7, 4, 0.7)
        .setRotation({ x: 0, y: Math.sin(n), z: 0, w: Math.cos(n) })
        .setTranslation([-14, -4, 6, 16][n % 4], 2, 12 * (n >> 2) - 12),
    );
}

export const schema = new ft.Schema({
  tickRate: 30,
  input: { run: ft.vec2({ range: [-1, 1] }), jump: ft.button() },
  entities: {
    hero: { pos: ft.vec3({ position: true }), rise: ft.real() },
    ball: ft.kind(
      {
        pos: ft.vec3({ position: true }),
        rot: ft.quat({ rotation: true }),
        vel: ft.vec3(),
        spin: ft.vec3(),
      },
      { capacity: 1024 },
    ),
  },
});

export const physicsOf = (scenery, options = {}) =>
  new Physics(RAPIER, schema, {
    gravity,
    scenery,
    bodies: { hero: walker, ball: { collider: () => ColliderDesc.ball(0.5) } },
    ...options,
  });

/** Runs at 4 m/s, falls and jumps. */
export function walk(scene, hero, { run, jump }, dt, options) {
  hero.rise += gravity.y * dt;
  const by = { x: 4 * run.x * dt, y: hero.rise * dt, z: 4 * run.y * dt };
  const movement = scene.move(hero, by, options);
  if (movement.ground && hero.rise < 0) hero.rise = jump ? 5 : 0;
  if (movement.ceiling) hero.rise = 0;
  return movement;
}

/** A server with no clients, and a function that runs so many of its ticks. */
export function solo(physics, inScene = (scene) => scene.step(), of = schema) {
  const server = new ft.Server(of, (world) =>
    physics.scene(world, (scene) => inScene(scene, world)),
  );
  let now = 0;
  const run = (ticks) => {
    for (let n = 0; n < ticks; n++) {
      const { tick } = server.world;
      while (server.world.tick === tick) server.update((now += 1000 / 120));
    }
  };
  return { world: server.world, run };
}
