// What a character's move does to the scene: it goes along with its ground, pushes what it meets, and writes its place.
import type Api from "@dimforge/rapier3d-deterministic-compat";

import type { Vec3 } from "../../schema/fields.js";
import type { Figure } from "./figure.js";
import { gaitOf, type Gait, type SetUp } from "./gait.js";
import {
  boundsOf,
  cross,
  doOverlap,
  dot,
  grown,
  inverse,
  placed,
  plus,
  scaled,
  sizeOf,
  turned,
  vector,
  ZERO,
  type Box,
} from "./geometry.js";
import { sceneryNear } from "./scenery.js";
import { passes } from "./solid.js";
import type { Filter, Movement } from "./types.js";
import { extentOf, Walk, type Bump, type Obstacle } from "./walk.js";

export interface Options extends Filter {
  setUp?: SetUp;
}

/** The scene that a character is in. */
export interface Stage {
  figures: readonly Figure[];
  bodyOf(figure: Figure): Api.RigidBody;
}

export function move(
  stage: Stage,
  character: Figure,
  by: Vec3,
  options: Options,
): Movement {
  const { surroundings, next, parent } = character;
  const own = character.solids(next).find((it) => !it.description.isSensor);
  if (character.sort !== "character" || !own)
    throw new TypeError(
      `move needs a kinematicPositionBased body with a solid collider, and ${character.kind.name} is not one`,
    );
  const box = placed(boundsOf(own.description.shape, surroundings.axes), own);
  const gait = gaitOf(surroundings, (up) => extentOf(box, up), options.setUp);
  const filter = { ...options, sensors: false };
  filter.groups ??= own.description.collisionGroups;
  const reach = sizeOf(by) + Math.max(gait.step, gait.drop) + 12 * gait.gap;
  const obstacles = obstaclesIn(grown(box, reach), stage, character, filter);

  const walk = new Walk(surroundings.api, gait, own, box, obstacles);
  const carrier = walk.ground?.obstacle.figure;
  // The ground takes it along once in a tick, unless an attachment does that already.
  const isCarried = parent === undefined && next === character.pose;
  walk.go(by);
  if (carrier?.sort === "driven" && isCarried) {
    const carried = scaled(velocityAt(carrier, own.at), surroundings.dt);
    walk.carry(carried, carrier);
  }
  for (const bump of walk.bumps) push(stage, character, gait, by, bump);

  const { moved } = walk;
  const parentsTurn = parent && character.world!.pose(parent).rotation;
  character.walk(
    moved,
    parentsTurn ? turned(moved, inverse(parentsTurn)) : moved,
  );
  return {
    ground: walk.ground?.obstacle.name,
    ceiling: walk.ceiling?.obstacle.name,
    touched: [...new Set(walk.bumps.map((it) => it.obstacle.name))],
  };
}

function obstaclesIn(
  box: Box,
  { figures }: Stage,
  character: Figure,
  filter: Filter,
): Obstacle[] {
  const near = figures.filter(
    (it) =>
      it !== character &&
      doOverlap(it.box, box) &&
      !it.ancestors().includes(character.id),
  );
  // Its ground may take it further.
  const carried = near.reduce((most, it) => Math.max(most, it.travel), 0);
  return [
    ...sceneryNear(character.surroundings, [grown(box, carried)]),
    ...near.flatMap((figure) =>
      figure.solids().map((it) => ({ ...it, figure })),
    ),
  ].filter((it) => passes(it, filter));
}

function velocityAt({ velocity, spin, pose }: Figure, point: Vec3): Vec3 {
  const axis = typeof spin === "number" ? vector(0, 0, spin) : spin;
  return plus(velocity, cross(axis, plus(point, pose.at, -1)));
}

/** Gives a dynamic body the impulse of a collision with the character in which nothing bounces. */
function push(
  stage: Stage,
  character: Figure,
  { pushes, mass }: Gait,
  by: Vec3,
  { obstacle: { figure }, normal, point }: Bump,
): void {
  if (!pushes || figure?.sort !== "dynamic") return;
  const body = stage.bodyOf(figure);
  const velocity = scaled(by, 1 / character.surroundings.dt);
  const theirs = plus(ZERO, body.velocityAtPoint(point));
  const closing = dot(plus(theirs, velocity, -1), normal);
  const ours = mass ?? stage.bodyOf(character).mass();
  if (closing <= 0 || ours === 0) return;
  const reduced = (ours * body.mass()) / (ours + body.mass());
  body.applyImpulseAtPoint(scaled(normal, -closing * reduced), point, true);
}
