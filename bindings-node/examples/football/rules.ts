// The rules of a small game of football among crates. Both sides run them. y is up.
import RAPIER from "@dimforge/rapier3d-deterministic-compat";
import * as ft from "foretick/client";
import { Physics, type Scene } from "foretick/rapier";

export const MAX_PLAYERS = 8;
/** Half of each size, in metres. */
export const PITCH = { x: 14, z: 9 };
export const GOAL = 3;
export const CRATE = 0.5;
export const PLATFORM = { x: 2.2, y: 0.5, z: 1.4 };
export const BALL = 0.6;
export const PLAYER = { radius: 0.45, waist: 0.4 };
const [RUN, JUMP, GRAVITY, KICK] = [7, 8, 22, 11];

const rigid = {
  pos: ft.vec3({ position: true }),
  rot: ft.quat({ rotation: true }),
  vel: ft.vec3(),
  spin: ft.vec3(),
};

export const schema = new ft.Schema({
  tickRate: 30,
  input: {
    run: ft.vec2({ range: [-1, 1], precision: 1 / 16 }),
    jump: ft.button(),
    kick: ft.button(),
  },
  entities: {
    // Players push the same ball, so each steps the others too, with their inputs. They can stand on the platform.
    player: ft.kind(
      { pos: rigid.pos, vel: ft.vec3(), team: ft.integer(0, 1) },
      { capacity: MAX_PLAYERS, predict: "withInputs", attachable: true },
    ),
    // What a player pushes must be at the same tick as they are.
    ball: ft.kind(rigid, { capacity: 1, predict: "everyone" }),
    crate: ft.kind(rigid, { capacity: 16, predict: "everyone" }),
    platform: ft.kind(rigid, { capacity: 1, predict: "everyone" }),
  },
  singletons: {
    score: ft.kind(
      { goals: ft.array(ft.integer(0, 999), 2) },
      { predict: "nobody" },
    ),
  },
  messages: { predictOthers: { on: ft.boolean() } },
});

export type Football = typeof schema.definition;
type World = ft.World<Football>;

await RAPIER.init();
const { ColliderDesc, RigidBodyDesc } = RAPIER;

const physics = new Physics(RAPIER, schema, {
  gravity: { x: 0, y: -GRAVITY, z: 0 },
  scenery(world) {
    world.createCollider(
      ColliderDesc.cuboid(PITCH.x, 1, PITCH.z).setTranslation(0, -1, 0),
    );
    for (const side of [-1, 1]) {
      world.createCollider(
        ColliderDesc.cuboid(1, 20, PITCH.z).setTranslation(
          side * (PITCH.x + 1),
          0,
          0,
        ),
      );
      world.createCollider(
        ColliderDesc.cuboid(PITCH.x, 20, 1).setTranslation(
          0,
          0,
          side * (PITCH.z + 1),
        ),
      );
    }
  },
  bodies: {
    player: {
      body: () => RigidBodyDesc.kinematicPositionBased(),
      collider: () =>
        ColliderDesc.capsule(PLAYER.waist, PLAYER.radius).setMass(3),
    },
    ball: {
      body: () =>
        RigidBodyDesc.dynamic().setLinearDamping(0.5).setAngularDamping(0.5),
      collider: () => ColliderDesc.ball(BALL).setMass(1).setRestitution(1.2),
    },
    crate: { collider: () => ColliderDesc.cuboid(CRATE, CRATE, CRATE) },
    platform: {
      body: () => RigidBodyDesc.kinematicVelocityBased(),
      collider: () => ColliderDesc.cuboid(PLATFORM.x, PLATFORM.y, PLATFORM.z),
    },
  },
});

/** On the server, before anyone joins. */
export function setUp(world: World): void {
  world.spawn("ball", { pos: [0, 3, 0] });
  world.spawn("platform", {
    pos: [0, -0.42, -5],
    vel: [2.5, 0, 0],
    spin: [0, 0.6, 0],
  });
  for (const x of [-6, 6])
    for (const [y, z] of [
      [0.5, 4.4],
      [0.5, 5.6],
      [1.5, 5],
    ])
      world.spawn("crate", { pos: [x, y, z] });
}

export function onJoin(world: World, player: number): void {
  const team = player % 2;
  world.spawnFor(player, "player", {
    pos: [team ? 9 : -9, 1, 2 * (player >> 1) - 2],
    team,
  });
}

export function step(world: World): void {
  for (const platform of world.each("platform"))
    if (platform.pos.x * Math.sign(platform.vel.x) > 8) platform.vel.x *= -1;
  physics.scene(world, (scene) => {
    // Pushes add up in the order in which they are given, so both sides need the same order.
    for (const [player, input] of world
      .controlled("player")
      .sort((a, b) => a[2] - b[2]))
      play(world, scene, player, input);
    scene.step();
  });
  for (const ball of world.each("ball")) {
    // Only the server is sure of a goal.
    if (
      !world.isServer ||
      Math.abs(ball.pos.x) < PITCH.x - BALL - 0.2 ||
      Math.abs(ball.pos.z) > GOAL ||
      ball.pos.y > 2.5
    )
      continue;
    world.singleton("score").goals[ball.pos.x > 0 ? 0 : 1] += 1;
    Object.assign(ball, { pos: [0, 3, 0], vel: [0, 0, 0], spin: [0, 0, 0] });
    world.teleport(ball);
  }
}

function play(
  world: World,
  scene: Scene<typeof RAPIER>,
  player: ft.Entity<Football["entities"]["player"]>,
  { run, jump, kick }: ft.Input<Football>,
): void {
  const [{ vel }, { dt }] = [player, world];
  const speed = RUN / Math.max(1, Math.sqrt(run.x ** 2 + run.y ** 2));
  vel.x += (speed * run.x - vel.x) / 4;
  vel.z += (speed * run.y - vel.z) / 4;
  vel.y -= GRAVITY * dt;
  const { ground } = scene.move(player, {
    x: vel.x * dt,
    y: vel.y * dt,
    z: vel.z * dt,
  });
  if (ground && vel.y < 0) vel.y = jump ? JUMP : 0;

  // On the platform, `pos` is measured from it. `pose` is in the world's terms either way.
  const at = world.pose(player).position;
  if (ground?.kind === "platform") world.attach(player, ground.entity!);
  else world.detach(player);
  for (const ball of kick ? world.each("ball") : []) {
    const [x, z] = [ball.pos.x - at.x, ball.pos.z - at.z];
    const distance = Math.sqrt(x ** 2 + z ** 2);
    if (distance > 0 && distance < 2)
      scene
        .body(ball)
        .applyImpulse(
          { x: (KICK * x) / distance, y: 6, z: (KICK * z) / distance },
          true,
        );
  }
}
