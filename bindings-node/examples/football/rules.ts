// The rules of a small game of football among crates. Both sides run them. y is up.
import RAPIER from "@dimforge/rapier3d-deterministic-compat";
import * as ft from "foretick/client";
import { Physics, type Scene } from "foretick/rapier";

import {
  BLOCKS,
  DOOR,
  FLOOR,
  GOALS,
  PICKUP,
  WALLS,
  type Block,
} from "./arena.js";

export const MAX_PLAYERS = 8;
/** Half of each size, in metres. */
export const CRATE = 0.5;
export const PLATFORM = { x: 2.2, y: 0.5, z: 1.4 };
export const BALL = 0.6;
export const PLAYER = { radius: 0.45, waist: 0.4 };
const [RUN, JUMP, GRAVITY, KICK] = [7, 8, 22, 11];

/** In ticks: how long the pickup makes a player faster, and how long it is then away. */
const [BOOST, AWAY] = [150, 300];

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
      {
        pos: rigid.pos,
        vel: ft.vec3(),
        team: ft.integer(0, 1),
        boost: ft.integer(0, BOOST),
      },
      { capacity: MAX_PLAYERS, predict: "withInputs", attachable: true },
    ),
    // What a player pushes must be at the same tick as they are.
    ball: ft.kind(rigid, { capacity: 1, predict: "everyone" }),
    crate: ft.kind(rigid, { capacity: 16, predict: "everyone" }),
    platform: ft.kind(rigid, { capacity: 1, predict: "everyone" }),
    door: ft.kind(rigid, { capacity: 1, predict: "everyone" }),
    pickup: ft.kind(
      { pos: rigid.pos, away: ft.integer(0, AWAY) },
      { capacity: 1, predict: "everyone" },
    ),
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
const { ColliderDesc, JointData, RigidBodyDesc } = RAPIER;

function colliderOf({ at, half, turn }: Block): RAPIER.ColliderDesc {
  const box = ColliderDesc.cuboid(half.x, half.y, half.z);
  if (turn) box.setRotation(turn);
  return box.setTranslation(at.x, at.y, at.z);
}

const physics = new Physics(RAPIER, schema, {
  gravity: { x: 0, y: -GRAVITY, z: 0 },
  scenery(world) {
    for (const block of [FLOOR, ...WALLS, ...BLOCKS])
      world.createCollider(colliderOf(block));
    const [blueGoal, orangeGoal] = GOALS.map((goal) =>
      world.createCollider(colliderOf(goal).setSensor(true)),
    );
    return { blueGoal, orangeGoal };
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
    door: {
      collider: () =>
        ColliderDesc.cuboid(DOOR.half.x, DOOR.half.y, DOOR.half.z),
      joints: () => [
        {
          to: "scenery",
          data: JointData.revolute(
            { ...DOOR.at, z: DOOR.at.z + DOOR.half.z },
            { x: 0, y: 0, z: DOOR.half.z },
            { x: 0, y: 1, z: 0 },
          ),
          // A spring shuts it again.
          motor: { position: 0, stiffness: 6, damping: 4 },
        },
      ],
    },
    pickup: {
      body: () => RigidBodyDesc.fixed(),
      collider: () => ColliderDesc.ball(PICKUP.radius).setSensor(true),
    },
  },
});

/** On the server, before anyone joins. */
export function setUp(world: World): void {
  world.spawn("ball", { pos: [0, 3, 0] });
  world.spawn("door", { pos: DOOR.at });
  world.spawn("pickup", { pos: PICKUP.at });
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
    for (const pickup of world.each("pickup")) offer(world, scene, pickup);
    // Only the server is sure of a goal.
    if (world.isServer) countGoals(world, scene);
  });
}

function offer(
  world: World,
  scene: Scene<typeof RAPIER>,
  pickup: ft.Entity<Football["entities"]["pickup"]>,
): void {
  pickup.away = Math.max(pickup.away - 1, 0);
  if (pickup.away > 0) return;
  const inside = scene.overlaps(pickup).map((it) => it.entity);
  const taker = world.each("player").find((it) => inside.includes(it.id));
  if (!taker) return;
  taker.boost = BOOST;
  pickup.away = AWAY;
}

function countGoals(world: World, scene: Scene<typeof RAPIER>): void {
  for (const ball of world.each("ball")) {
    const goal = scene.entered(ball).find((it) => it.entity === null);
    if (!goal) continue;
    world.singleton("score").goals[goal.collider === "orangeGoal" ? 0 : 1] += 1;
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
  player.boost = Math.max(player.boost - 1, 0);
  const top = player.boost > 0 ? 1.5 * RUN : RUN;
  const speed = top / Math.max(1, Math.sqrt(run.x ** 2 + run.y ** 2));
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
