// What a game declares to `Physics`, and what a scene answers.
import type {
  Entity,
  EntityRef,
  Quat,
  Values,
  Vec2,
  Vec3,
} from "../../schema/fields.js";
import type { Definition, Kinds } from "../../schema/schema.js";
import type { KindName, Past, World } from "../../engine/world.js";

type Class = abstract new (...given: never[]) => unknown;

/** Any build of Rapier, after its `init()`. The deterministic ones give the same bits on every machine. */
export interface Rapier {
  World: Class;
  RigidBodyDesc: Class;
  ColliderDesc: Class;
  KinematicCharacterController: Class;
  RigidBody: Class;
  Collider: Class;
}

/** An object of one of Rapier's classes. */
export type Its<R extends Rapier, Name extends keyof Rapier> = R[Name] extends {
  prototype: infer T;
}
  ? T
  : never;
export type Vector<R extends Rapier> =
  Its<R, "World"> extends { gravity: Vec3 } ? Vec3 : Vec2;
export type Rotation<R extends Rapier> = Vector<R> extends Vec3 ? Quat : number;

/** How the entities of one kind are bodies. Each function is asked in every tick. */
export interface Body<R extends Rapier, F> {
  /** One collider, a list of them, or several by name, such as `{ head, torso }`. */
  collider(
    entity: Values<F> | Entity<F>,
  ):
    | Its<R, "ColliderDesc">
    | Its<R, "ColliderDesc">[]
    | Record<string, Its<R, "ColliderDesc">>;
  /** Its type, damping and so on. The default is `RigidBodyDesc.dynamic()`. Its pose and velocities come from the entity. */
  body?(entity: Values<F> | Entity<F>): Its<R, "RigidBodyDesc">;
  /** What it hangs from. */
  joints?(entity: Values<F> | Entity<F>): Joint[];
  /** The names of its fields, if they are not `pos`, `rot`, `vel` and `spin`. Each needs a position, and a dynamic one a velocity. */
  fields?: Partial<
    Record<"position" | "rotation" | "velocity" | "spin", keyof F & string>
  >;
}

/** Joins an entity to another, or to the scenery. */
export interface Joint {
  /** The joint's first body. The scenery's anchor is in the world's terms. With null, or an entity that is gone, there is no joint. */
  to: EntityRef | "scenery" | null;
  /** One of Rapier's `JointData`. */
  data: object;
  /** The least and the greatest angle of a revolute joint, or distance of a prismatic one. */
  limits?: readonly [number, number];
  /** Drives a revolute or prismatic joint like a spring towards `position`, and like a damper towards `velocity`. */
  motor?: {
    position?: number;
    stiffness?: number;
    velocity?: number;
    damping?: number;
  };
  /** Whether the two joined bodies collide. The default is false. */
  collides?: boolean;
}

/** Adds colliders that never move. If it returns some by name, such as `{ goal }`, hits and overlaps give those names. */
export type Builder<R extends Rapier> = (world: Its<R, "World">) => unknown;

export interface PhysicsOptions<R extends Rapier, D extends Definition> {
  gravity: Vector<R>;
  bodies: { [K in KindName<D>]?: Body<R, Kinds<D>[K]> };
  /** Adds what never moves, and may change the solver's settings. It runs once. */
  scenery?(world: Its<R, "World">): unknown;
  /** Whether a piece from `addScenery` is there in this tick. Answer from the world's fields, so that a replay sees the scenery of its own tick. */
  hasScenery?(piece: string, world: World<D> | Past<D>): boolean;
  /** Bodies that are slower than this, in units and radians a second, are stopped if they would then stay still. The default is a fifth of what gravity adds in a tick, up to 0.03. */
  restSpeed?: number;
}

/** A collider of a body, or with a null `entity` of the scenery. */
export interface Touched {
  entity: number | null;
  kind: string | null;
  /** Its name, or else its number among those of its body or its piece of scenery. */
  collider: string | number;
  /** The piece of scenery, if that came from `addScenery`. */
  piece?: string;
}
export interface Contact extends Touched {
  /** Zero for a sensor. */
  impulse: number;
}
export interface Hit<V> extends Touched {
  distance: number;
  normal: V;
}
export interface Movement {
  /** What it stands on, if anything. */
  ground: Touched | undefined;
  /** What it met with its head on the way up, if anything. */
  ceiling: Touched | undefined;
  touched: Touched[];
}

/** Which colliders a cast or a move can meet. */
export interface Filter {
  except?: EntityRef;
  /** Rapier's collision groups. A cast meets all groups by default, and a move those of its own collider. */
  groups?: number;
  only?(candidate: Touched): boolean;
}
export interface CastOptions extends Filter {
  /** Whether it hits sensors too. */
  sensors?: boolean;
}
export type SetUp<R extends Rapier> = (
  controller: Its<R, "KinematicCharacterController">,
) => unknown;
export interface MoveOptions<R extends Rapier> extends Filter {
  /** Changes Rapier's controller for this move. */
  setUp?: SetUp<R>;
}
