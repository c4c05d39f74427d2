// One move of a character among what is near it: up, along, and down.
//
// Rapier's own controller needs a world with everything in it, and its answer then depends on what is far away. It also
// stops a capsule at stairs and at the seams of a wall. So this one is made of Rapier's casts, one collider at a time.
import type Api from "@dimforge/rapier3d-deterministic-compat";

import type { Quat, Vec3 } from "../../schema/fields.js";
import type { Figure } from "./figure.js";
import type { Gait } from "./gait.js";
import {
  cross,
  dot,
  grown,
  isOnPath,
  plus,
  scaled,
  sizeOf,
  ZERO,
  type Box,
} from "./geometry.js";
import { contactOf, sweep, type Solid, type Sweep } from "./solid.js";

/** Something in a character's way. */
export interface Obstacle extends Solid {
  figure?: Figure;
}

export type Bump = Sweep<Obstacle>;

/** It stands on what is within so many gaps below it. */
const FOOTING = 3;
/** What a slope's cosine may be off by, since a cast's normal is not exact. */
const SLACK = 0.005;
/** The most surfaces that it slides along in one go. */
const SLIDES = 4;

const unit = (it: Vec3): Vec3 => scaled(it, 1 / sizeOf(it));
/** The vector without its part along `normal`. */
const across = (it: Vec3, normal: Vec3): Vec3 =>
  plus(it, normal, -dot(it, normal));

export class Walk {
  /** How far it has got. */
  moved = ZERO;
  bumps: Bump[] = [];
  ceiling: Bump | undefined;
  ground: Bump | undefined;

  constructor(
    readonly api: typeof Api,
    readonly gait: Gait,
    readonly own: Solid,
    /** The box around `own`. */
    readonly box: Box,
    public obstacles: readonly Obstacle[],
  ) {
    const near = this.#getFree();
    this.ground = near.find((it) => this.#isLevel(it, gait.climbs));
    // The nearest point of a mesh may be on a wall, while it also stands on that mesh.
    if (!this.ground && near.length > 0) this.ground = this.#groundWithin(0);
  }

  go(by: Vec3): void {
    const { up, drop, grips } = this.gait;
    const rise = dot(by, up);
    const isWalking = this.ground !== undefined && rise <= 0;
    if (rise > 0) this.#rise(rise);
    this.#goAlong(across(by, up), isWalking);
    // One who walks follows the ground down stairs and slopes.
    this.ground = isWalking ? this.#groundWithin(drop) : undefined;
    if (this.ground) this.#advance(scaled(up, -1), this.ground);
    const isFirm = this.ground && this.#isLevel(this.ground, grips);
    if (isFirm) return;
    if (rise < 0) this.#fall(-rise);
    this.ground = this.bumps.length > 0 ? this.#groundWithin(0) : this.ground;
  }

  /** Goes along with the body that it stands on, which is thus not in its way. */
  carry(by: Vec3, carrier: Figure): void {
    this.obstacles = this.obstacles.filter((it) => it.figure !== carrier);
    this.#slide(by, (bump) => bump.normal);
  }

  /** Restores the gap to whatever has run into it or was grazed, and returns what is then near enough to stand on. */
  #getFree(): Bump[] {
    const { gap } = this.gait;
    let near: Bump[] = [];
    for (let round = 0, isFree = false; round < 3 && !isFree; round++) {
      isFree = true;
      near = [];
      for (const obstacle of this.#inTheWay(ZERO, 0)) {
        const contact = contactOf(obstacle, this.#here(), FOOTING * gap);
        if (!contact) continue;
        const { distance, normal1, point1 } = contact;
        const normal = plus(ZERO, normal1);
        near.push({ obstacle, distance, normal, point: plus(ZERO, point1) });
        // A dynamic body gives way by itself.
        if (distance > gap / 2 || obstacle.figure?.sort === "dynamic") continue;
        this.moved = plus(this.moved, normal, gap - distance);
        isFree = false;
      }
    }
    return near;
  }

  #rise(height: number): void {
    const { up, climbs } = this.gait;
    this.#slide(scaled(up, height), (bump) => {
      if (dot(bump.normal, up) > -climbs) return bump.normal;
      this.ceiling = bump;
      return undefined;
    });
  }

  #fall(depth: number): void {
    const { up, grips } = this.gait;
    this.#slide(scaled(up, -depth), (bump) =>
      this.#isLevel(bump, grips) ? undefined : bump.normal,
    );
  }

  /** Goes sideways. If a wall is in the way, it tries again from a step's height, and keeps the better of the two. */
  #goAlong(by: Vec3, canStep: boolean): void {
    const { up, step, stepsOnDynamic, gap } = this.gait;
    const start = this.moved;
    const earlier = this.bumps.length;
    const walls = this.#slideAlong(by);
    const isStep = ({ obstacle }: Bump): boolean =>
      stepsOnDynamic || obstacle.figure?.sort !== "dynamic";
    if (!canStep || step === 0 || !walls.some(isStep)) return;

    const { moved: low, bumps } = this;
    this.moved = start;
    this.bumps = [];
    const above = this.#cast(up, step);
    if (above) this.#advance(up, above);
    else this.moved = plus(start, up, step);
    this.#slideAlong(by);
    const gain = dot(plus(this.moved, low, -1), unit(by));
    const landing = gain > gap / 100 ? this.#groundWithin(step) : undefined;
    const height = landing && dot(plus(landing.point, start, -1), up);
    const isBetter = landing && isStep(landing) && height! <= this.#sole + step;
    if (isBetter) this.#advance(scaled(up, -1), landing);
    else this.moved = low;
    this.bumps = isBetter ? [...bumps.slice(0, earlier), ...this.bumps] : bumps;
  }

  /** Goes up slopes that it can climb, and along all else as if that were upright. Returns the walls that it met. */
  #slideAlong(by: Vec3): Bump[] {
    const { up, climbs } = this.gait;
    const walls: Bump[] = [];
    this.#slide(by, (bump) => {
      const upward = dot(bump.normal, up);
      if (upward > climbs - SLACK) return bump.normal;
      walls.push(bump);
      const isOverhang = upward < 0 && !this.ground;
      if (isOverhang || upward < -1 + SLACK) return bump.normal;
      return unit(across(bump.normal, up));
    });
    return walls;
  }

  /** Moves as far as it can. For each bump, `planeOf` gives the normal of the plane to go on in, or none to stop. */
  #slide(by: Vec3, planeOf: (bump: Bump) => Vec3 | undefined): void {
    let left = by;
    let last: Vec3 | undefined;
    for (let round = 0; round < SLIDES && dot(left, by) > 1e-10; round++) {
      const direction = unit(left);
      const bump = this.#cast(direction, sizeOf(left));
      if (!bump) {
        this.moved = plus(this.moved, left);
        return;
      }
      this.bumps.push(bump);
      left = plus(left, direction, -this.#advance(direction, bump));
      const plane = planeOf(bump);
      if (!plane || !this.gait.slides) return;
      left = across(left, plane);
      // Between two planes, only the line where they meet is left.
      const crease = last && dot(left, last) < 0 ? cross(last, plane) : ZERO;
      if (sizeOf(crease) > 0.05)
        left = scaled(unit(crease), dot(left, unit(crease)));
      last = plane;
    }
  }

  /** Moves up to a gap short of the bump, and returns how far that is. */
  #advance(direction: Vec3, bump: Bump): number {
    const distance = Math.max(this.#room(direction, bump), 0);
    this.moved = plus(this.moved, direction, distance);
    return distance;
  }

  #room(direction: Vec3, { distance, normal }: Bump): number {
    const approach = Math.max(-dot(direction, normal), 0.1);
    return distance - this.gait.gap / approach;
  }

  /** The first thing that it would come within a gap of. */
  #cast(direction: Vec3, distance: number): Bump | undefined {
    const own = this.#here();
    const reach = distance + this.gait.gap;
    let first: Bump | undefined;
    for (const obstacle of this.#inTheWay(direction, reach)) {
      const hit = sweep(obstacle, own, direction, reach, false);
      if (hit && (!first || hit.distance < first.distance)) first = hit;
    }
    return first;
  }

  /** Its collider, where it has got to. */
  #here(): Solid {
    const { at, turn, description, name } = this.own;
    return { at: plus(at, this.moved), turn, description, name };
  }

  #inTheWay(direction: Vec3, reach: number): Obstacle[] {
    const here = { at: plus(this.box.at, this.moved), half: this.box.half };
    const box = grown(here, FOOTING * this.gait.gap);
    return this.obstacles.filter(
      ({ figure }) => !figure || isOnPath(figure.box, box, direction, reach),
    );
  }

  /** What it can stand on, if that is no more than `depth` below it. */
  #groundWithin(depth: number): Bump | undefined {
    const { up, gap, climbs } = this.gait;
    const down = scaled(up, -1);
    // On an edge, a round foot is further above what it touches than away from it.
    const bump = this.#cast(down, depth + 10 * gap);
    if (!bump || this.#room(down, bump) > depth + FOOTING * gap) return;
    return this.#isLevel(bump, climbs) ? bump : undefined;
  }

  /** Whether the surface is no steeper than that cosine. At the edge of a step, it is the top of the step that counts. */
  #isLevel({ normal, point, obstacle }: Bump, cosine: number): boolean {
    const { up, gap } = this.gait;
    const upward = dot(normal, up);
    if (upward > cosine - SLACK) return true;
    if (upward < SLACK) return false;
    // The ray starts a little way in from the edge, and a little above it.
    const inside = plus(point, unit(across(normal, up)), -gap);
    const ray = new this.api.Ray(plus(inside, up, 2 * gap), scaled(up, -1));
    const { description, at, turn } = obstacle;
    const { shape } = description;
    const top = shape.castRayAndGetNormal(ray, at, turn as Quat, 4 * gap, true);
    return top !== null && dot(top.normal, up) > cosine - SLACK;
  }

  /** How high its lowest point was before it moved. */
  get #sole(): number {
    const { up } = this.gait;
    return dot(this.box.at, up) - extentOf(this.box, up) / 2;
  }
}

/** The size of a box in a direction. */
export const extentOf = ({ half }: Box, { x, y, z }: Vec3): number =>
  2 * (Math.abs(x) * half.x + Math.abs(y) * half.y + Math.abs(z) * half.z);
