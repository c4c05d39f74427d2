// Vectors, poses and bounding boxes. A 2D vector serves as a `Vec3` in all of these.
import type Api from "@dimforge/rapier3d-deterministic-compat";

import type { Quat, Vec3 } from "../../schema/fields.js";

/** A quaternion, or in 2D an angle. */
export type Turn = Quat | number;
export interface Pose {
  at: Vec3;
  turn: Turn;
}
/** A box along the axes, by its centre and half of its size. */
export interface Box {
  at: Vec3;
  half: Vec3;
}

export const AXES = ["x", "y", "z"] as const;
/** Stands for the size of a shape that has no bounds, since infinity times zero is no number. */
const HUGE = 1e12;

export const vector = (x: number, y: number, z = 0): Vec3 => ({ x, y, z });
export const ZERO: Readonly<Vec3> = vector(0, 0);
export const dot = (a: Vec3, b: Vec3): number =>
  a.x * b.x + a.y * b.y + (a.z ?? 0) * (b.z ?? 0);
export const plus = (a: Vec3, b: Vec3, times = 1): Vec3 =>
  vector(a.x + times * b.x, a.y + times * b.y, (a.z ?? 0) + times * (b.z ?? 0));
export const scaled = (a: Vec3, times: number): Vec3 =>
  vector(times * a.x, times * a.y, times * (a.z ?? 0));
export const cross = (a: Vec3, b: Vec3): Vec3 =>
  vector(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
export const sizeOf = (value: Vec3 | number): number =>
  typeof value === "number" ? Math.abs(value) : Math.sqrt(dot(value, value));

export function isEqual(a: Vec3 | Turn, b: Vec3 | Turn): boolean {
  if (typeof a === "number" || typeof b === "number") return a === b;
  const isAlike = a.x === b.x && a.y === b.y && a.z === b.z;
  return isAlike && (a as Quat).w === (b as Quat).w;
}

const quatOf = (turn: Turn): Quat =>
  typeof turn === "number"
    ? { x: 0, y: 0, z: Math.sin(turn / 2), w: Math.cos(turn / 2) }
    : turn;

export function turned(given: Vec3, turn: Turn): Vec3 {
  const q = quatOf(turn);
  const it = vector(given.x, given.y, given.z);
  if (q.w === 1 && q.x === 0 && q.y === 0 && q.z === 0) return it;
  const axis = vector(q.x, q.y, q.z);
  const twice = scaled(cross(axis, it), 2);
  return plus(plus(it, twice, q.w), cross(axis, twice));
}

export const inverse = (turn: Turn): Turn =>
  typeof turn === "number" ? -turn : { ...scaled(turn, -1), w: turn.w };

/** The turn `inner`, and then `outer`. */
export function product(outer: Turn, inner: Turn): Turn {
  if (typeof outer === "number") return outer + (inner as number);
  const q = inner as Quat;
  const { x, y, z, w } = outer;
  return {
    x: w * q.x + x * q.w + y * q.z - z * q.y,
    y: w * q.y + y * q.w + z * q.x - x * q.z,
    z: w * q.z + z * q.w + x * q.y - y * q.x,
    w: w * q.w - x * q.x - y * q.y - z * q.z,
  };
}

/** How far a turn goes, in radians. It is right only for small ones. */
export function angleOf(turn: Turn): number {
  const { x, y, z } = quatOf(turn);
  return 2 * sizeOf(vector(x, y, z));
}

/** A pose that is measured from `outer`, in the terms that `outer` is given in. */
export const within = (outer: Pose, inner: Pose): Pose => ({
  at: plus(outer.at, turned(inner.at, outer.turn)),
  turn: product(outer.turn, inner.turn),
});

export const grown = ({ at, half }: Box, by: number): Box => ({
  at,
  half: vector(half.x + by, half.y + by, half.z + by),
});

export const doOverlap = (a: Box, b: Box): boolean =>
  Math.abs(a.at.x - b.at.x) <= a.half.x + b.half.x &&
  Math.abs(a.at.y - b.at.y) <= a.half.y + b.half.y &&
  Math.abs(a.at.z - b.at.z) <= a.half.z + b.half.z;

function between(low: number[], high: number[]): Box {
  const [x, y, z] = low.map((it, axis) => (high[axis] - it) / 2);
  return {
    at: vector(low[0] + x, low[1] + y, low[2] + z),
    half: vector(x, y, z),
  };
}

export function around(boxes: readonly Box[]): Box {
  if (boxes.length === 1) return boxes[0];
  const low = [HUGE, HUGE, HUGE];
  const high = [-HUGE, -HUGE, -HUGE];
  for (const { at, half } of boxes) {
    AXES.forEach((name, axis) => {
      low[axis] = Math.min(low[axis], at[name] - half[name]);
      high[axis] = Math.max(high[axis], at[name] + half[name]);
    });
  }
  return between(low, high);
}

/** Whether `moving` meets `box` as it goes up to `reach` along `direction`. */
export function isOnPath(
  box: Box,
  moving: Box,
  direction: Vec3,
  reach: number,
): boolean {
  let enters = 0;
  let leaves = reach;
  for (const axis of AXES) {
    const apart = box.at[axis] - moving.at[axis];
    const room = box.half[axis] + moving.half[axis];
    const speed = direction[axis] ?? 0;
    if (speed === 0 && Math.abs(apart) > room) return false;
    if (speed === 0) continue;
    enters = Math.max(enters, apart / speed - room / Math.abs(speed));
    leaves = Math.min(leaves, apart / speed + room / Math.abs(speed));
  }
  return enters <= leaves;
}

/** The box around one that is given in the terms of `pose`. */
export function placed({ at, half }: Box, pose: Pose): Box {
  const { x, y, z, w } = quatOf(pose.turn);
  const reach = (ofX: number, ofY: number, ofZ: number): number =>
    2 *
    (Math.abs(ofX) * half.x + Math.abs(ofY) * half.y + Math.abs(ofZ) * half.z);
  return {
    at: sizeOf(at) === 0 ? pose.at : plus(pose.at, turned(at, pose.turn)),
    half: vector(
      reach(0.5 - y * y - z * z, x * y - z * w, x * z + y * w),
      reach(x * y + z * w, 0.5 - x * x - z * z, y * z - x * w),
      reach(x * z - y * w, y * z + x * w, 0.5 - x * x - y * y),
    ),
  };
}

/** A mesh's bounds are worked out once. */
const meshBounds = new WeakMap<Float32Array, Box>();

function boundsOfMesh(vertices: Float32Array, axes: number): Box {
  let box = meshBounds.get(vertices);
  if (box) return box;
  const low = [HUGE, HUGE, axes === 2 ? 0 : HUGE];
  const high = low.map((it) => -it);
  vertices.forEach((value, at) => {
    low[at % axes] = Math.min(low[at % axes], value);
    high[at % axes] = Math.max(high[at % axes], value);
  });
  meshBounds.set(vertices, (box = between(low, high)));
  return box;
}

type AnyShape = Partial<
  Omit<Api.RoundCuboid, "type"> &
    Omit<Api.Capsule, "type"> &
    Omit<Api.Triangle, "type"> &
    Pick<Api.TriMesh, "vertices"> &
    Pick<Api.Compound, "shapes" | "positions" | "rotations">
>;

/** The box around a shape in its own terms. Rapier's JavaScript does not give one. */
export function boundsOf(shape: object, axes: number): Box {
  const { halfExtents, radius, halfHeight, vertices, a, b, c, shapes } =
    shape as AnyShape;
  const { borderRadius = 0, positions, rotations } = shape as AnyShape;
  const centred = (x: number, y: number, z?: number): Box => ({
    at: ZERO,
    half: vector(x, y, z),
  });
  let box = centred(HUGE, HUGE, HUGE);
  if (halfExtents) box = centred(halfExtents.x, halfExtents.y, halfExtents.z);
  else if (radius !== undefined)
    box = centred(radius, radius + (halfHeight ?? 0), radius);
  else if (vertices) box = boundsOfMesh(vertices, axes);
  else if (a && b)
    box = around(
      [a, b, c ?? a].map((at) => ({ at: plus(ZERO, at), half: ZERO })),
    );
  else if (shapes)
    box = around(
      shapes.map((inner, nth) =>
        placed(boundsOf(inner, axes), {
          at: plus(ZERO, positions![nth]),
          turn: rotations![nth],
        }),
      ),
    );
  return borderRadius > 0 ? grown(box, borderRadius) : box;
}

/** Checks a vector of the game's, which may be an object or an array. Rapier would take a wrong one for a miss. */
export function givenVector(name: string, given: unknown, axes: number): Vec3 {
  const isList = Array.isArray(given) || ArrayBuffer.isView(given);
  const [x, y, z] = AXES.slice(0, axes).map(
    (axis, at) =>
      (given as Record<string, number> | undefined)?.[
        isList ? at : axis
      ] as number,
  );
  const it = vector(x, y, axes === 2 ? 0 : (z ?? NaN));
  if (!AXES.every((axis) => Number.isFinite(it[axis])))
    throw new TypeError(
      `${name} must be a vector of ${axes} finite numbers, not ${JSON.stringify(given)}`,
    );
  return it;
}
