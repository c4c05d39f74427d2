// Casts and overlaps. They ask the scenery's lasting worlds, and the few bodies whose boxes are in the way.
import type Api from "@dimforge/rapier3d-deterministic-compat";

import type { Quat, Vec3 } from "../../schema/fields.js";
import type { Figure } from "./figure.js";
import {
  boundsOf,
  doOverlap,
  isOnPath,
  placed,
  plus,
  ZERO,
  type Box,
  type Pose,
} from "./geometry.js";
import type { Surroundings } from "./scenery.js";
import {
  doGroupsMeet,
  doIntersect,
  passes,
  sweep,
  type Solid,
} from "./solid.js";
import type { CastOptions, Hit, Touched } from "./types.js";

export interface Path extends CastOptions {
  from: Vec3;
  direction: Vec3;
  reach: number;
}

/** How one sort of cast asks a piece's world, and a single solid. */
interface Cast {
  box: Box;
  inWorld(
    world: Api.World,
    filter: (collider: Api.Collider) => boolean,
  ): [collider: Api.Collider, distance: number, normal: Vec3] | null;
  atSolid(solid: Solid): [distance: number, normal: Vec3] | null;
}

/** The arguments of Rapier's queries between their own and the filter. */
const UNUSED = [undefined, undefined, undefined, undefined] as const;

function firstHit(
  { pieces, axes }: Surroundings,
  figures: readonly Figure[],
  path: Path,
  cast: Cast,
): Hit<Vec3> | undefined {
  let first: Hit<Vec3> | undefined;
  const isInTheWay = (box: Box): boolean =>
    isOnPath(box, cast.box, path.direction, first?.distance ?? path.reach);
  const offer = ({ name }: Solid, distance: number, to: Vec3): void => {
    const normal = (axes === 2 ? { x: to.x, y: to.y } : to) as Vec3;
    if (!first || distance < first.distance)
      first = { ...name, distance, normal };
  };
  for (const piece of pieces) {
    if (!isInTheWay(piece.box)) continue;
    // Rapier swallows what a filter throws.
    const failures: unknown[] = [];
    const hit = cast.inWorld(piece.world, (collider) => {
      try {
        return passes(piece.solidOf(collider), path);
      } catch (error) {
        return failures.push(error) < 0;
      }
    });
    if (failures.length > 0) throw failures[0];
    if (hit) offer(piece.solidOf(hit[0]), hit[1], hit[2]);
  }
  for (const figure of figures) {
    for (const solid of isInTheWay(figure.box) ? figure.solids() : []) {
      const hit = passes(solid, path) && cast.atSolid(solid);
      if (hit) offer(solid, ...hit);
    }
  }
  return first;
}

export function castRay(
  surroundings: Surroundings,
  figures: readonly Figure[],
  path: Path,
): Hit<Vec3> | undefined {
  const { from, direction, reach } = path;
  const ray = new surroundings.api.Ray(from, direction);
  return firstHit(surroundings, figures, path, {
    box: { at: plus(ZERO, from), half: ZERO },
    inWorld(world, filter) {
      const hit = world.castRayAndGetNormal(
        ray,
        reach,
        true,
        ...UNUSED,
        filter,
      );
      return hit && [hit.collider, hit.timeOfImpact, hit.normal];
    },
    atSolid({ description: { shape }, at, turn }) {
      const hit = shape.castRayAndGetNormal(ray, at, turn as Quat, reach, true);
      return hit && [hit.timeOfImpact, hit.normal];
    },
  });
}

export function castShape(
  surroundings: Surroundings,
  figures: readonly Figure[],
  path: Path & { shape: Api.Shape; rotation: Quat },
): Hit<Vec3> | undefined {
  const { shape, from, rotation, direction, reach } = path;
  const start = { at: plus(ZERO, from), turn: rotation };
  const limits = [0, reach, true] as const;
  return firstHit(surroundings, figures, path, {
    box: placed(boundsOf(shape, surroundings.axes), start),
    inWorld(world, filter) {
      const moving = [from, rotation, direction, shape] as const;
      const hit = world.castShape(...moving, ...limits, ...UNUSED, filter);
      return hit && [hit.collider, hit.time_of_impact, hit.normal1];
    },
    atSolid(solid) {
      const moving = { ...start, description: { shape } };
      const hit = sweep(solid, moving, direction, reach, true);
      return hit ? [hit.distance, hit.normal] : null;
    },
  });
}

/** The colliders that overlap the body's, where one of the two is a sensor. `poseOf` says where each body is. */
export function overlaps(
  { pieces }: Surroundings,
  figures: readonly Figure[],
  own: Figure,
  poseOf: (figure: Figure) => Pose,
): Touched[] {
  const box = own.boxAt(poseOf(own));
  const ours = own.solids(poseOf(own));
  const senses = ours.some((it) => it.description.isSensor);
  const near = pieces.flatMap((piece) =>
    senses || piece.hasSensors ? piece.near([box]) : [],
  );
  for (const figure of figures) {
    const mayCount = senses || figure.build.colliders.some((it) => it.isSensor);
    if (figure === own || !mayCount) continue;
    const pose = poseOf(figure);
    if (doOverlap(box, figure.boxAt(pose))) near.push(...figure.solids(pose));
  }
  const doSense = (a: Solid, b: Solid): boolean =>
    (a.description.isSensor || b.description.isSensor) &&
    doGroupsMeet(
      a.description.collisionGroups,
      b.description.collisionGroups,
    ) &&
    doIntersect(a, b);
  return near
    .filter((other) => ours.some((it) => doSense(it, other)))
    .map(({ name }) => name);
}
