// What never moves. Each piece is built once, in a world of its own that is never stepped again,
// so no answer depends on which other pieces there are or were.
import type Api from "@dimforge/rapier3d-deterministic-compat";

import type { Vec3 } from "../../schema/fields.js";
import {
  around,
  boundsOf,
  doOverlap,
  placed,
  plus,
  ZERO,
  type Box,
} from "./geometry.js";
import { prepareQueries, type Solid } from "./solid.js";

export class Piece {
  readonly box: Box;
  readonly solids: Solid[] = [];
  readonly hasSensors: boolean;
  readonly #numbers = new Map<number, number>();

  /** `named` is what the game's function returned, when it had built `world`. */
  constructor(
    api: typeof Api,
    readonly world: Api.World,
    readonly name: string | undefined,
    named: unknown,
  ) {
    world.forEachRigidBody((body) => {
      if (!body.isFixed())
        throw new TypeError(
          "scenery never moves: make its bodies fixed, or declare them as a kind in 'bodies'",
        );
    });
    const names = new Map<unknown, string>();
    for (const [key, collider] of Object.entries(named ?? {}))
      if (!Array.isArray(named)) names.set(collider, key);
    prepareQueries(world);
    world.forEachCollider((collider) => {
      if (!collider.isEnabled()) return;
      const number = this.solids.length;
      this.#numbers.set(collider.handle, number);
      this.solids.push({
        at: plus(ZERO, collider.translation()),
        turn: collider.rotation(),
        description: this.#describe(api, collider),
        name: Object.freeze({
          entity: null,
          kind: null,
          collider: names.get(collider) ?? number,
          ...(name !== undefined && { piece: name }),
        }),
      });
    });
    const axes = "z" in world.gravity ? 3 : 2;
    this.box = around(
      this.solids.map((it) => placed(boundsOf(it.description.shape, axes), it)),
    );
    this.hasSensors = this.solids.some((it) => it.description.isSensor);
  }

  solidOf(collider: Api.Collider): Solid {
    return this.solids[this.#numbers.get(collider.handle)!];
  }

  /** The solids that may reach into any of the boxes, in the order in which they were made. */
  near(boxes: readonly Box[]): Solid[] {
    const reaching = boxes.filter((box) => doOverlap(box, this.box));
    const found = new Set<number>();
    for (const { at, half } of reaching)
      this.world.collidersWithAabbIntersectingAabb(at, half, ({ handle }) => {
        found.add(this.#numbers.get(handle)!);
        return true;
      });
    return [...found].sort((a, b) => a - b).map((it) => this.solids[it]);
  }

  #describe(api: typeof Api, collider: Api.Collider): Api.ColliderDesc {
    // Rapier counts references to a shape, so another world can have this mesh without building it again.
    const shape = Object.create(collider.shape) as Api.Shape;
    shape.intoRaw = () => this.world.colliders.raw.coShape(collider.handle);
    return new api.ColliderDesc(shape)
      .setSensor(collider.isSensor())
      .setFriction(collider.friction())
      .setFrictionCombineRule(collider.frictionCombineRule())
      .setRestitution(collider.restitution())
      .setRestitutionCombineRule(collider.restitutionCombineRule())
      .setCollisionGroups(collider.collisionGroups())
      .setSolverGroups(collider.solverGroups())
      .setActiveCollisionTypes(collider.activeCollisionTypes())
      .setContactSkin(collider.contactSkin());
  }
}

/** What all bodies of one scene share. */
export interface Surroundings {
  api: typeof Api;
  /** In the order of their names. */
  pieces: readonly Piece[];
  /** A snapshot of a world that has nothing but gravity and the solver's settings. */
  empty: Uint8Array;
  gravity: Vec3;
  axes: number;
  /** The length of a tick. It is zero in a rewind. */
  dt: number;
  /** How near two colliders are when Rapier begins to keep them apart. */
  margin: number;
  restSpeed: number;
}

export const sceneryNear = (
  { pieces }: Surroundings,
  boxes: readonly Box[],
): Solid[] => pieces.flatMap((piece) => piece.near(boxes));
