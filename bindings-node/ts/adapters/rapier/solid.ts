// A collider that belongs to no world of Rapier's, and what can be asked of it there.
import type Api from "@dimforge/rapier3d-deterministic-compat";

import type { EntityRef, Quat, Vec3 } from "../../schema/fields.js";
import { plus, turned, ZERO, type Pose } from "./geometry.js";
import type { CastOptions, Touched } from "./types.js";

/** A collider of a body or of the scenery, at its place in the world. */
export interface Solid extends Pose {
  description: Api.ColliderDesc;
  name: Touched;
}

export const idOf = (entity: EntityRef): number =>
  typeof entity === "number" ? entity : entity.id;

/** Rapier's rule: each is a member of a group that the other meets. */
export const doGroupsMeet = (a: number, b: number): boolean =>
  ((a >>> 16) & b & 0xffff) !== 0 && ((b >>> 16) & a & 0xffff) !== 0;

export function passes(
  { description, name }: Solid,
  { except, groups, only, sensors }: CastOptions,
): boolean {
  if (description.isSensor && !sensors) return false;
  if (except !== undefined && name.entity === idOf(except)) return false;
  if (
    groups !== undefined &&
    !doGroupsMeet(groups, description.collisionGroups)
  )
    return false;
  return only?.(name) ?? true;
}

/** Where two solids are nearest, if that is within `distance`. `normal1` points from the first to the second. */
export const contactOf = (
  a: Solid,
  b: Solid,
  distance: number,
): Api.ShapeContact | null =>
  a.description.shape.contactShape(
    a.at,
    a.turn as Quat,
    b.description.shape,
    b.at,
    b.turn as Quat,
    distance,
  );

/** Where a moving shape first touches a solid. The normal and the point are the solid's. */
export interface Sweep<S> {
  obstacle: S;
  distance: number;
  normal: Vec3;
  point: Vec3;
}

export function sweep<S extends Solid>(
  solid: S,
  moving: Pose & { description: { shape: Api.Shape } },
  direction: Vec3,
  reach: number,
  stopsInside: boolean,
): Sweep<S> | undefined {
  const { at, turn } = solid;
  const hit = solid.description.shape.castShape(
    at,
    turn as Quat,
    ZERO,
    moving.description.shape,
    moving.at,
    moving.turn as Quat,
    direction,
    0,
    reach,
    stopsInside,
  );
  if (!hit) return undefined;
  return {
    obstacle: solid,
    distance: hit.time_of_impact,
    normal: turned(hit.normal1, turn),
    point: plus(at, turned(hit.witness1, turn)),
  };
}

export const doIntersect = (a: Solid, b: Solid): boolean =>
  a.description.shape.intersectsShape(
    a.at,
    a.turn as Quat,
    b.description.shape,
    b.at,
    b.turn as Quat,
  );

/** Puts a solid into a world, as a collider that stands still. */
export const addTo = (world: Api.World, solid: Solid): Api.Collider =>
  world.createCollider({
    ...solid.description,
    translation: solid.at as Vec3,
    rotation: solid.turn as Quat,
  } as Api.ColliderDesc);

/** Rapier's queries see a new collider only after a step, and one of no length moves nothing. */
export function prepareQueries(world: Api.World): void {
  const { timestep } = world;
  world.timestep = 0;
  world.step();
  world.timestep = timestep;
}
