// The arena's rules, shared by the server and the page. They follow `firmware-demo/rules`, and have their schema
// from there, so Rust and JavaScript players meet in one match. Lengths are metres, with y up.
import * as ft from "foretick/client";
import type { Vec2 } from "foretick/client";

import { schema, type Definition as Arena, type Ship } from "./schema.ts";

export const MAX_PLAYERS = 8;
export const FULL_HP = 3;
export const SHIP_RADIUS = 0.625;
export const BALL_RADIUS = 0.75;
export const HALF_SIZE = { x: 16, y: 10 };
export const GOAL_HALF_WIDTH = 3;
const BLOCKS = [
  { centre: { x: -8, y: 4.5 }, half: { x: 0.5, y: 2 } },
  { centre: { x: 8, y: -4.5 }, half: { x: 0.5, y: 2 } },
  { centre: { x: 5, y: 5.5 }, half: { x: 2, y: 0.5 } },
  { centre: { x: -5, y: -5.5 }, half: { x: 2, y: 0.5 } },
];

const ACCELERATION = 48;
const SHIP_DRAG = 0.84;
const BALL_DRAG = 0.97;
/** Anything slower stops, so that the arena comes to a true rest. */
const CREEP = 0.1;
/** The speed that a metre of overlap gives in one tick. */
const SPRING = 12;
const SHOT_SPEED = 18;
const BEAM_RANGE = 14;
const BEAM_STRIDE = 0.25;
const COOLDOWN_TICKS = 20;
const RESPAWN_TICKS = 45;
const CURVES: ft.Curve[] = [
  {
    duration: 0.2,
    points: [
      [2, 0],
      [3.3, 0],
      [4, 0],
    ],
  },
];
const ZERO = { x: 0, y: 0 };

export { schema, type Arena };
type World = ft.World<Arena>;
/** A living ship where it began the tick. */
interface Body {
  id: number;
  pos: Vec2;
}

export const plus = (a: Vec2, b: Vec2, factor = 1): Vec2 => ({
  x: a.x + b.x * factor,
  y: a.y + b.y * factor,
});
export const length = ({ x, y }: Vec2): number => Math.sqrt(x * x + y * y);
export const towards = (radians: number): Vec2 => ({
  x: Math.cos(radians),
  y: Math.sin(radians),
});
export const limited = (v: Vec2, most: number): Vec2 =>
  plus(ZERO, v, Math.min(1, most / length(v)));
const apart = (a: Vec2, b: Vec2): number => length(plus(a, b, -1));
const slowed = (vel: Vec2, drag: number): Vec2 =>
  length(vel) < CREEP ? ZERO : plus(ZERO, vel, drag);
const home = (player: number): Vec2 => ({
  x: player % 2 === 0 ? -12 : 12,
  y: ((player >> 1) % 4) * 4 - 6,
});
const isFree = (world: World, pos: Vec2): boolean =>
  length(wayOut(world, pos, 0)) === 0;

const MIRRORED = BLOCKS.map(({ centre, half }) => ({
  centre: { x: centre.x, y: -centre.y },
  half,
}));
/** Every other level has them mirrored. */
export const blocksOf = (world: World): typeof BLOCKS =>
  world.all("score")[0]?.mirrored ? MIRRORED : BLOCKS;

export function onJoin(world: World, player: number, kills = 0): void {
  if (world.all("ball").length === 0) world.spawn("ball");
  world.spawnFor(player, "ship", { pos: home(player), hp: FULL_HP, kills });
}

/** Call it after each update. There is nothing to load, so the client says at once that it is ready. */
export function answerLevel(client: ft.Client<Arena>): void {
  for (const event of client.status === "connected" ? client.events : [])
    if (event.type === "message" && event.name === "level")
      client.send("level", event.values);
}

/** Damage and goals are the server's alone to decide; clients predict the rest. */
export function step(world: World): void {
  // Everything meets the ships where they began the tick, so the order of entities is of no account.
  const bodies = world
    .all("ship")
    .filter((ship) => ship.hp > 0)
    .map(({ id, pos }) => ({ id, pos: { ...pos } }));
  const beamHits: [by: number, victim: number][] = [];
  flyShots(world, bodies);
  for (const [ship, input, player] of world.controlled("ship")) {
    ship.wait = Math.max(0, ship.wait - 1);
    if (ship.hp === 0) {
      if (ship.wait === 0) respawn(world, ship, player);
      continue;
    }
    steer(world, ship, input, bodies);
    if (input.fire) fire(world, ship, player);
    const victim =
      input.beam && ship.wait === 0 ? beam(world, ship, player) : undefined;
    if (victim !== undefined && world.isServer)
      beamHits.push([ship.id, victim]);
  }
  for (const [by, victim] of beamHits) hurt(world, by, victim);
  rollBall(world, bodies);
}

function respawn(world: World, ship: Ship, player: number): void {
  Object.assign(ship, { pos: home(player), hp: FULL_HP });
  world.teleport(ship);
}

function steer(
  world: World,
  ship: Ship,
  input: ft.Input<Arena>,
  bodies: Body[],
): void {
  ship.aim = input.aim;
  if (input.dash && ship.wait === 0) {
    ship.dash.start(0, ship.aim);
    ship.wait = COOLDOWN_TICKS;
  }
  ship.vel = slowed(
    plus(ship.vel, limited(input.thrust, 1), ACCELERATION * world.dt),
    SHIP_DRAG,
  );
  for (const other of bodies)
    if (other.id !== ship.id) push(ship, other.pos, 2 * SHIP_RADIUS);
  for (const ball of world.all("ball"))
    push(ship, ball.pos, BALL_RADIUS + SHIP_RADIUS);
  ship.pos = plus(
    plus(ship.pos, ship.vel, world.dt),
    ship.dash.advance(CURVES, world.dt),
  );
  rebound(world, ship, SHIP_RADIUS, 0);
}

function fire(world: World, ship: Ship, player: number): void {
  try {
    world.spawnFor(player, "shot", { pos: ship.pos, heading: ship.aim, ship });
  } catch (error) {
    // With the arena full of shots, the trigger does nothing.
    if (!(error instanceof ft.TableFullError)) throw error;
  }
}

function flyShots(world: World, bodies: Body[]): void {
  for (const shot of world.each("shot")) {
    shot.pos = plus(shot.pos, towards(shot.heading), SHOT_SPEED * world.dt);
    const victim =
      world.isServer &&
      bodies.find(
        ({ id, pos }) =>
          id !== shot.ship && apart(pos, shot.pos) < SHIP_RADIUS + 0.2,
      );
    if (victim) hurt(world, shot.ship, victim.id);
    else if (isFree(world, shot.pos)) continue;
    world.effect(shot, "spark", { at: shot.pos });
    world.despawn(shot);
  }
}

/** Fires at the ships as this player saw them, and returns the one that was hit. */
function beam(world: World, ship: Ship, player: number): number | undefined {
  ship.wait = COOLDOWN_TICKS;
  const direction = towards(ship.aim);
  const past = world.rewind(player);
  const from = past.get("ship", ship)!.pos;
  let [reach, victim] = [0, undefined as number | undefined];
  while (reach < BEAM_RANGE && isFree(world, plus(from, direction, reach)))
    reach += BEAM_STRIDE;
  for (const seen of past.all("ship")) {
    const along =
      (seen.pos.x - from.x) * direction.x + (seen.pos.y - from.y) * direction.y;
    const isOnLine =
      along > 0 &&
      along < reach &&
      apart(plus(from, direction, along), seen.pos) < SHIP_RADIUS;
    if (seen.id !== ship.id && seen.hp > 0 && isOnLine)
      [reach, victim] = [along, seen.id];
  }
  world.effect(ship, "beam", { from, to: plus(from, direction, reach) });
  return victim;
}

function areMates(world: World, ...ships: Ship[]): boolean {
  const [first, second] = ships.map((ship) => world.team(world.owner(ship)!));
  return first !== undefined && first === second;
}

function hurt(world: World, by: number | null, victim: number): void {
  const [killer, ship] = [world.get("ship", by), world.get("ship", victim)];
  if (ship && killer && areMates(world, ship, killer)) return;
  if (!ship || ship.hp === 0 || --ship.hp > 0) return;
  Object.assign(ship, { vel: ZERO, aim: 0, wait: RESPAWN_TICKS });
  ship.dash.stop();
  if (killer) killer.kills += 1;
  world.send("all", "kill", { by, victim });
}

function rollBall(world: World, bodies: Body[]): void {
  for (const ball of world.each("ball")) {
    for (const { pos } of bodies) push(ball, pos, BALL_RADIUS + SHIP_RADIUS);
    ball.vel = slowed(limited(ball.vel, 16), BALL_DRAG);
    ball.pos = plus(ball.pos, ball.vel, world.dt);
    if (
      Math.abs(ball.pos.x) < HALF_SIZE.x - BALL_RADIUS ||
      Math.abs(ball.pos.y) > GOAL_HALF_WIDTH
    ) {
      rebound(world, ball, BALL_RADIUS, 0.8);
      continue;
    }
    if (world.isServer)
      world.singleton("score").goals[ball.pos.x < 0 ? 1 : 0] += 1;
    world.effect(ball, "spark", { at: ball.pos });
    Object.assign(ball, { pos: ZERO, vel: ZERO });
    world.teleport(ball);
  }
}

/** Speeds a body away from what it overlaps. */
function push(
  body: { pos: Vec2; vel: Vec2 },
  other: Vec2,
  reach: number,
): void {
  const distance = apart(body.pos, other);
  if (distance > 0 && distance < reach)
    body.vel = plus(
      body.vel,
      plus(body.pos, other, -1),
      (SPRING * (reach - distance)) / distance,
    );
}

function rebound(
  world: World,
  body: { pos: Vec2; vel: Vec2 },
  radius: number,
  bounce: number,
): void {
  const out = wayOut(world, body.pos, radius);
  body.pos = plus(body.pos, out);
  if (out.x * body.vel.x < 0) body.vel.x *= -bounce;
  if (out.y * body.vel.y < 0) body.vel.y *= -bounce;
}

/** The move that takes a body out of the walls. It is along an axis, so the body slides. */
function wayOut(world: World, pos: Vec2, radius: number): Vec2 {
  const inward = (at: number, half: number): number =>
    Math.max(radius - half, Math.min(half - radius, at)) - at;
  const out = { x: inward(pos.x, HALF_SIZE.x), y: inward(pos.y, HALF_SIZE.y) };
  for (const { centre, half } of blocksOf(world)) {
    const from = plus(pos, centre, -1);
    const [x, y] = [
      half.x + radius - Math.abs(from.x),
      half.y + radius - Math.abs(from.y),
    ];
    if (x <= 0 || y <= 0) continue;
    if (x < y) out.x += from.x < 0 ? -x : x;
    else out.y += from.y < 0 ? -y : y;
  }
  return out;
}
