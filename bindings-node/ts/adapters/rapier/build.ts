// What a kind's functions say that an entity is made of.
import type Api from "@dimforge/rapier3d-deterministic-compat";

import {
  around,
  boundsOf,
  grown,
  placed,
  plus,
  ZERO,
  type Box,
  type Turn,
} from "./geometry.js";
import { isSame } from "./same.js";
import type { Surroundings } from "./scenery.js";
import type { Body, Rapier } from "./types.js";

/** A kind in `bodies`, with the names of those of its four fields that it has. */
export interface Kind extends Body<Rapier, never> {
  name: string;
  position: string;
  rotation?: string;
  velocity?: string;
  spin?: string;
  /** What all of its entities were last made of, if its functions take no entity. */
  common?: Build;
}

export interface Build {
  body: Api.RigidBodyDesc;
  colliders: Api.ColliderDesc[];
  names: string[] | undefined;
  /** The box around its colliders, in its own terms. */
  bounds: Box;
}

/** Descriptions are copied, since a game may change one object and return it for every entity. */
function copyOf<T extends { rotation: Turn }>(given: T): T {
  const turn = given.rotation;
  const rotation =
    typeof turn === "number"
      ? turn
      : { x: turn.x, y: turn.y, z: turn.z, w: turn.w };
  return { ...given, rotation };
}

export function buildOf(
  { api, axes }: Surroundings,
  kind: Kind,
  entity?: object,
): Build {
  const body = kind.body?.(entity as never) ?? api.RigidBodyDesc.dynamic();
  const given = kind.collider(entity as never) as object;
  const isOne = given instanceof api.ColliderDesc;
  const all: unknown[] = isOne ? [given] : Object.values(given ?? [given]);
  if (!all.every((it) => it instanceof api.ColliderDesc))
    throw new TypeError(
      `bodies: the collider of ${kind.name} must be a ColliderDesc, or a list or an object of them`,
    );
  const boxes = all.map(({ shape, translation, rotation, contactSkin }) =>
    placed(grown(boundsOf(shape, axes), contactSkin), {
      at: plus(ZERO, translation),
      turn: rotation,
    }),
  );
  return {
    body: copyOf(body as Api.RigidBodyDesc),
    colliders: all.map(copyOf),
    names: isOne || Array.isArray(given) ? undefined : Object.keys(given),
    bounds: boxes.length > 0 ? around(boxes) : { at: ZERO, half: ZERO },
  };
}

/** What all entities of a kind are made of, if its functions take no entity. While that stays the same, so does the object. */
export function commonBuild(
  surroundings: Surroundings,
  kind: Kind,
): Build | undefined {
  if (kind.collider.length > 0 || kind.body?.length) return undefined;
  const build = buildOf(surroundings, kind);
  if (!isSame(build, kind.common)) kind.common = build;
  return kind.common;
}
