// `foretick/rapier`: Rapier's physics in the step, in 2D or 3D.
//
// A physics engine remembers contacts from step to step, and a rollback cannot bring those back. So each step builds
// its scene anew from the world's rounded state, and gives the same result on the server, in prediction and in replay.
import type Api from "@dimforge/rapier3d-deterministic-compat";

import type {
  Entity,
  EntityRef,
  Quat,
  Values,
  Vec2,
  Vec3,
} from "../schema/fields.js";
import type { Definition, Kinds } from "../schema/schema.js";
import type { KindName, Past, World } from "../engine/world.js";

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
type Its<R extends Rapier, Name extends keyof Rapier> = R[Name] extends {
  prototype: infer T;
}
  ? T
  : never;
type Vector<R extends Rapier> =
  Its<R, "World"> extends { gravity: Vec3 } ? Vec3 : Vec2;
type Rotation<R extends Rapier> = Vector<R> extends Vec3 ? Quat : number;

/** How the entities of one kind are bodies. */
export interface Body<R extends Rapier, F> {
  collider(
    entity: Values<F> | Entity<F>,
  ): Its<R, "ColliderDesc"> | Its<R, "ColliderDesc">[];
  /** Its type, damping and so on. The default is `RigidBodyDesc.dynamic()`. Its pose and velocities come from the entity. */
  body?(entity: Values<F> | Entity<F>): Its<R, "RigidBodyDesc">;
  /** The names of its fields, if they are not `pos`, `rot`, `vel` and `spin`. Each needs a position, and a dynamic one a velocity. */
  fields?: Partial<
    Record<"position" | "rotation" | "velocity" | "spin", keyof F & string>
  >;
}

export interface PhysicsOptions<R extends Rapier, D extends Definition> {
  gravity: Vector<R>;
  bodies: { [K in KindName<D>]?: Body<R, Kinds<D>[K]> };
  /** Adds what never moves, and may change the solver's settings. It runs once. */
  scenery?(world: Its<R, "World">): unknown;
  /** A body that stays slower than this, in units and radians a second, is at rest. The default is a fifth of what gravity adds in a tick, up to 0.03. */
  restSpeed?: number;
}

/** A body, or with a null `entity` the scenery. */
export interface Touched {
  entity: number | null;
  kind: string | null;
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
  touched: Touched[];
}

type Fields = Record<string, unknown> & { id: number };
/** The numbers in each of an entity's four fields. */
type State = Record<keyof typeof NAMES, number[]>;

interface Loaded {
  entity: Fields;
  kind: string;
  names: typeof NAMES;
  body: Api.RigidBody;
  isStored: boolean;
  moved: Vec3;
  known: State;
}

const NAMES = {
  position: "pos",
  rotation: "rot",
  velocity: "vel",
  spin: "spin",
};
const SCENERY: Touched = Object.freeze({ entity: null, kind: null });
/** The gap that a character keeps to what it touches. */
const SKIN = 0.01;
/** It stands on what is within so many such gaps below it, if that is no steeper than 45°. */
const [FOOTING, LEVEL] = [3, 0.7];
const ZERO: Vec3 = Object.freeze({ x: 0, y: 0, z: 0 });

function stateOf(entity: Fields, names: typeof NAMES): State {
  const numbers = (name: string): number[] => {
    const value = Object.hasOwn(entity, name) ? entity[name] : 0;
    if (typeof value === "number") return [value];
    const axes = value as Quat;
    // A view throws for an axis that it lacks.
    return (["x", "y", "z", "w"] as const).map((axis) =>
      axis in axes ? axes[axis] : 0,
    );
  };
  return {
    position: numbers(names.position),
    rotation: numbers(names.rotation),
    velocity: numbers(names.velocity),
    spin: numbers(names.spin),
  };
}

const idOf = (entity: EntityRef): number =>
  typeof entity === "number" ? entity : entity.id;
// A 2D vector serves as a `Vec3` in these.
const dot = (a: Vec3, b: Vec3): number =>
  a.x * b.x + a.y * b.y + (a.z ?? 0) * (b.z ?? 0);
const plus = (a: Vec3, b: Vec3, times = 1): Vec3 => ({
  x: a.x + times * b.x,
  y: a.y + times * b.y,
  z: (a.z ?? 0) + times * (b.z ?? 0),
});
const sizeOf = (value: Vec3 | number): number =>
  typeof value === "number" ? Math.abs(value) : Math.sqrt(dot(value, value));
const speedOf = (body: Api.RigidBody): number =>
  Math.max(sizeOf(body.linvel()), sizeOf(body.angvel()));

function setVelocities(
  body: Api.RigidBody,
  linear: Vec3,
  angular: Vec3 | number,
): void {
  body.setLinvel(linear, false);
  body.setAngvel(angular as Vec3, false);
}

/** The vector in the terms of something that is turned by that rotation. */
function unturned({ x, y, z = 0 }: Vec3, q: Quat): Vec3 {
  const twice = {
    x: 2 * (y * q.z - z * q.y),
    y: 2 * (z * q.x - x * q.z),
    z: 2 * (x * q.y - y * q.x),
  };
  return {
    x: x + q.w * twice.x + twice.y * q.z - twice.z * q.y,
    y: y + q.w * twice.y + twice.z * q.x - twice.x * q.z,
    z: z + q.w * twice.z + twice.x * q.y - twice.y * q.x,
  };
}

/** Which kinds of a schema are bodies, and among what scenery. One serves a server and any number of clients. */
export class Physics<R extends Rapier, D extends Definition = Definition> {
  readonly #api: typeof Api;
  readonly #options: PhysicsOptions<Rapier, Definition>;
  readonly #scenery: Uint8Array;

  constructor(
    rapier: R,
    schema: { readonly definition: D },
    options: NoInfer<PhysicsOptions<R, D>>,
  ) {
    this.#api = rapier as never;
    this.#options = options as never;
    const kinds = {
      ...schema.definition.entities,
      ...schema.definition.singletons,
    };
    for (const [kind, body] of Object.entries<Body<Rapier, never>>(
      options.bodies as never,
    )) {
      if (!Object.hasOwn(kinds, kind))
        throw new TypeError(`bodies: the schema has no kind '${kind}'`);
      if (typeof body.collider !== "function")
        throw new TypeError(`bodies: ${kind} needs a function as its collider`);
      const missing = Object.values({
        position: NAMES.position,
        ...body.fields,
      }).find((name) => !Object.hasOwn(kinds[kind], name));
      if (missing)
        throw new TypeError(
          `bodies: ${kind} has no field '${missing}'; name its position and the rest in 'fields'`,
        );
    }
    let world: Api.World;
    try {
      world = new this.#api.World(options.gravity as Vec3);
    } catch (cause) {
      throw new TypeError(
        "Physics needs Rapier's module, after `await RAPIER.init()`",
        { cause },
      );
    }
    try {
      // The solver starts cold in every step, so it needs more rounds than usual for a heap to lie still.
      world.numSolverIterations = 8;
      world.numInternalPgsIterations = 2;
      options.scenery?.(world as never);
      this.#scenery = world.takeSnapshot();
    } finally {
      world.free();
    }
  }

  /**
   * Builds a scene of the world, or of a `rewind` of it, for `use` to work with, and returns what that does.
   * The scene and its bodies last only until then.
   */
  scene<T>(source: World<D> | Past<D>, use: (scene: Scene<R>) => T): T {
    const world = this.#api.World.restoreSnapshot(this.#scenery);
    try {
      return use(new Scene(this.#api, world, source as never, this.#options));
    } finally {
      world.free();
    }
  }
}

/** The bodies of one tick. Those that this side does not step, and attached ones, are kinematic. */
export class Scene<R extends Rapier> {
  /** Rapier's own world, for joints and for other queries. */
  readonly rapier: Its<R, "World">;
  readonly #api: typeof Api;
  readonly #physics: Api.World;
  readonly #world: World | undefined;
  readonly #restSpeed: number;
  readonly #is2D: boolean;
  readonly #byId = new Map<number, Loaded>();
  /** The kinematic bodies that have velocities. */
  readonly #movers: Loaded[] = [];
  readonly #byHandle = new Map<number, Loaded>();

  /** @internal */
  constructor(
    api: typeof Api,
    physics: Api.World,
    source: World | Past<Definition>,
    options: PhysicsOptions<Rapier, Definition>,
  ) {
    this.rapier = physics as never;
    this.#api = api;
    this.#physics = physics;
    this.#world = "each" in source ? source : undefined;
    this.#restSpeed =
      options.restSpeed ??
      Math.min(
        Math.max(0.2 * sizeOf(physics.gravity) * (this.#world?.dt ?? 0), 0.001),
        0.03,
      );
    this.#is2D = !("z" in physics.gravity);
    for (const [kind, body] of Object.entries<Body<Rapier, never>>(
      options.bodies as never,
    )) {
      const names = { ...NAMES, ...body.fields };
      const stepped = new Set(this.#world?.each(kind as never));
      const entities = (source.all(kind as never) as Fields[]).map(
        (entity) => ({ entity, ...this.#poseOf(entity, names) }),
      );
      // The result depends on the order, and only an order by state is the same on both sides.
      entities.sort(
        ({ at: a }, { at: b }) => a.x - b.x || a.y - b.y || a.z - b.z || 0,
      );
      for (const placed of entities)
        this.#load(
          kind,
          body,
          names,
          placed,
          stepped.has(placed.entity as never) && !placed.isAttached,
        );
    }
    for (const child of this.#byId.values()) this.#spareParents(child);
    // Queries and masses need a step, and one of no length moves nothing.
    physics.timestep = 0;
    physics.step();
    physics.timestep = this.#world?.dt ?? 0;
  }

  /** An entity's body, to push or to join to another. */
  body(entity: EntityRef): Its<R, "RigidBody"> {
    return this.#loaded(entity).body as never;
  }

  /** Whose a collider is. */
  entity(collider: Its<R, "Collider">): Touched {
    const loaded = this.#byHandle.get(
      (collider as Api.Collider).parent()?.handle ?? NaN,
    );
    return loaded ? { entity: loaded.entity.id, kind: loaded.kind } : SCENERY;
  }

  /** Simulates one tick, and writes the result to the entities that this side steps. */
  step(): void {
    const world = this.#present("step");
    // The game may have despawned or attached one since the scene was built.
    const stored = [...this.#byId.values()].filter(
      ({ isStored, entity }) =>
        isStored &&
        world.contains(entity) &&
        world.parent(entity) === undefined,
    );
    stored.forEach((loaded) => this.#takeWrites(loaded));
    const wereSlow = stored.map(
      ({ body }) => body.isDynamic() && speedOf(body) < this.#restSpeed,
    );
    this.#physics.step();
    stored.forEach(({ entity, names, body }, nth) => {
      const set = (name: string, value: unknown): unknown =>
        Object.hasOwn(entity, name) && (entity[name] = value);
      if (wereSlow[nth] && speedOf(body) < this.#restSpeed) {
        set(names.velocity, ZERO);
        return set(names.spin, this.#is2D ? 0 : ZERO);
      }
      set(names.position, body.translation());
      set(names.rotation, body.rotation());
      // A character's velocity is the game's own.
      if (body.bodyType() === this.#api.RigidBodyType.KinematicPositionBased)
        return;
      set(names.velocity, body.linvel());
      set(names.spin, body.angvel());
    });
    stored.forEach(
      (loaded) => (loaded.known = stateOf(loaded.entity, loaded.names)),
    );
  }

  /** Gives a body what the game has written to its fields since, which the step would otherwise overwrite. */
  #takeWrites({ entity, names, body, known }: Loaded): void {
    const now = stateOf(entity, names);
    const isWritten = (field: keyof State): boolean =>
      now[field].some((number, at) => number !== known[field][at]);
    const isCharacter =
      body.bodyType() === this.#api.RigidBodyType.KinematicPositionBased;
    // A kind may lack any of these fields, and then reading it throws.
    const position = (): Vec3 => entity[names.position] as Vec3;
    const rotation = (): Quat => entity[names.rotation] as Quat;
    if (isCharacter) {
      if (isWritten("position")) body.setNextKinematicTranslation(position());
      if (isWritten("rotation")) body.setNextKinematicRotation(rotation());
      return;
    }
    if (isWritten("position")) body.setTranslation(position(), true);
    if (isWritten("rotation")) body.setRotation(rotation(), true);
    if (isWritten("velocity"))
      body.setLinvel(entity[names.velocity] as Vec3, true);
    if (isWritten("spin")) body.setAngvel(entity[names.spin] as Vec3, true);
  }

  /** What an entity touches. After `step`, it is what it touched in that. */
  contacts(entity: EntityRef): Contact[] {
    const { body } = this.#loaded(entity);
    const found = new Map<number | null, Contact>();
    const add = (other: Api.Collider, impulse: number): void => {
      const touched = this.entity(other as never);
      found.set(touched.entity, {
        ...touched,
        impulse: impulse + (found.get(touched.entity)?.impulse ?? 0),
      });
    };
    for (let nth = 0; nth < body.numColliders(); nth++) {
      const own = body.collider(nth);
      this.#physics.intersectionPairsWith(
        own,
        (other) => this.#physics.intersectionPair(own, other) && add(other, 0),
      );
      const near: Api.Collider[] = [];
      this.#physics.contactPairsWith(own, (other) => near.push(other));
      for (const other of near) {
        this.#physics.contactPair(own, other, (manifold) => {
          for (let point = 0; point < manifold.numContacts(); point++) {
            if (
              manifold.contactDist(point) <= 0 ||
              manifold.contactImpulse(point) > 0
            )
              add(other, manifold.contactImpulse(point));
          }
        });
      }
    }
    return [...found.values()];
  }

  /** The first solid thing along a ray, within `reach`, that is not `except`. `direction` has length one. */
  castRay(
    from: Vector<R>,
    direction: Vector<R>,
    reach: number,
    except?: EntityRef,
  ): Hit<Vector<R>> | undefined {
    const ray = new this.#api.Ray(from as Vec3, direction as Vec3);
    const hit = this.#physics.castRayAndGetNormal(
      ray,
      reach,
      true,
      ...this.#filter(),
      this.#byId.get(idOf(except ?? 0))?.body,
    );
    return hit
      ? {
          ...this.entity(hit.collider as never),
          distance: hit.timeOfImpact,
          normal: hit.normal as never,
        }
      : undefined;
  }

  /** The same for one of Rapier's shapes, such as `new RAPIER.Ball(0.2)`. */
  castShape(
    shape: object,
    from: Vector<R>,
    rotation: Rotation<R>,
    direction: Vector<R>,
    reach: number,
    except?: EntityRef,
  ): Hit<Vector<R>> | undefined {
    const hit = this.#physics.castShape(
      from as Vec3,
      rotation as Quat,
      direction as Vec3,
      shape as Api.Shape,
      0,
      reach,
      true,
      ...this.#filter(),
      this.#byId.get(idOf(except ?? 0))?.body,
    );
    return hit
      ? {
          ...this.entity(hit.collider as never),
          distance: hit.time_of_impact,
          normal: hit.normal1 as never,
        }
      : undefined;
  }

  /**
   * Moves a `kinematicPositionBased` body by Rapier's character controller, which `setUp` can change. It slides along
   * what it meets, and pushes dynamic bodies. An attached one moves over its parent, which carries it.
   */
  move(
    entity: EntityRef,
    by: Vector<R>,
    setUp?: (controller: Its<R, "KinematicCharacterController">) => unknown,
  ): Movement {
    const [world, loaded] = [this.#present("move"), this.#loaded(entity)];
    const { entity: fields, names, body } = loaded;
    const controller = this.#physics.createCharacterController(SKIN);
    controller.setApplyImpulsesToDynamicBodies(true);
    setUp?.(controller as never);
    const parent = world.parent(entity);
    const collider = body.collider(0);
    // The body stays where the tick began until the step, so a second move starts from where the first led.
    const began = collider.translation();
    collider.setTranslation(plus(began, loaded.moved));
    const out = this.#wayOut(body, controller.offset());
    collider.setTranslation(plus(collider.translation(), out));
    const ground = this.#ground(body, controller, ZERO);
    // The controller drags a character along with any kinematic body that it touches. That is right only for its
    // ground, and only if no attachment does it already.
    const carrier = parent === undefined ? ground?.entity : undefined;
    const stilled = this.#movers
      .filter((it) => it.entity.id !== carrier)
      .map(({ body: it }) => ({
        it,
        linear: it.linvel(),
        angular: it.angvel(),
      }));
    stilled.forEach(({ it }) => setVelocities(it, ZERO, this.#is2D ? 0 : ZERO));
    // It also sticks now and then if it is pressed into the floor, so one who stands is not.
    const [up, wanted] = [controller.up(), by as Vec3];
    const fall = ground ? Math.min(dot(wanted, up), 0) : 0;
    controller.computeColliderMovement(
      collider,
      plus(wanted, up, -fall),
      this.#api.QueryFilterFlags.EXCLUDE_SENSORS,
    );
    stilled.forEach(({ it, linear, angular }) =>
      setVelocities(it, linear, angular),
    );
    collider.setTranslation(began);

    const [moved, at] = [
      plus(controller.computedMovement(), out),
      fields[names.position] as Vec3,
    ];
    const to = plus(
      at,
      parent === undefined
        ? moved
        : unturned(moved, world.pose(parent).rotation),
    );
    fields[names.position] = to;
    loaded.known.position = stateOf(fields, names).position;
    loaded.moved = plus(loaded.moved, moved);
    if (parent === undefined) body.setNextKinematicTranslation(to);
    const collisions = Array.from(
      { length: controller.numComputedCollisions() },
      (_, nth) => controller.computedCollision(nth)!,
    );
    const touched = collisions.map((it) => this.entity(it.collider as never));
    return { ground: this.#ground(body, controller, loaded.moved), touched };
  }

  /** An attached body is kinematic, and would stop a dynamic parent like a wall. A slack rope ends their contacts. */
  #spareParents({ entity, body }: Loaded): void {
    const seen = new Set<number>();
    for (
      let id = this.#world?.parent(entity);
      id !== undefined && !seen.has(id);
      id = this.#world?.parent(id)
    ) {
      seen.add(id);
      const parent = this.#byId.get(id)?.body;
      if (parent?.isDynamic())
        this.#physics
          .createImpulseJoint(
            this.#api.JointData.rope(1e9, ZERO, ZERO),
            parent,
            body,
            false,
          )
          .setContactsEnabled(false);
    }
  }

  /** The move that frees a character from what has run into it. The controller would let it sink further in. */
  #wayOut(body: Api.RigidBody, gap: number): Vec3 {
    const [collider, flags] = [body.collider(0), this.#api.QueryFilterFlags];
    let out = ZERO;
    for (let round = 0; round < 3; round++) {
      const [at, turn, solids] = [
        plus(collider.translation(), out),
        collider.rotation(),
        [] as Api.Collider[],
      ];
      this.#physics.intersectionsWithShape(
        at,
        turn,
        collider.shape,
        (solid) => solids.push(solid) > 0,
        flags.EXCLUDE_SENSORS | flags.EXCLUDE_DYNAMIC,
        undefined,
        undefined,
        body,
      );
      if (solids.length === 0) break;
      for (const contact of solids.map((solid) =>
        solid.contactShape(collider.shape, at, turn, 0),
      )) {
        if (contact) out = plus(out, contact.normal1, gap - contact.distance);
      }
    }
    return out;
  }

  /** What a character stands on once it has `moved`. */
  #ground(
    body: Api.RigidBody,
    controller: Api.KinematicCharacterController,
    moved: Vec3,
  ): Touched | undefined {
    const [collider, up] = [body.collider(0), controller.up()];
    const [from, down] = [
      plus(collider.translation(), moved),
      plus(ZERO, up, -1),
    ];
    const hit = this.#physics.castShape(
      from,
      collider.rotation(),
      down,
      collider.shape,
      0,
      FOOTING * controller.offset(),
      false,
      ...this.#filter(),
      body,
    );
    return hit && dot(hit.normal1, up) > LEVEL
      ? this.entity(hit.collider as never)
      : undefined;
  }

  /** The arguments of a query up to the body that it leaves out. */
  #filter(): [Api.QueryFilterFlags, undefined, undefined] {
    return [this.#api.QueryFilterFlags.EXCLUDE_SENSORS, undefined, undefined];
  }

  #present(call: string): World {
    if (!this.#world)
      throw new TypeError(`${call} is not allowed in a scene of a rewind`);
    return this.#world;
  }

  #loaded(entity: EntityRef): Loaded {
    const loaded = this.#byId.get(idOf(entity));
    if (!loaded)
      throw new TypeError(
        `entity ${idOf(entity)} has no body: its kind is not in 'bodies', or it was spawned after the scene was built`,
      );
    return loaded;
  }

  #poseOf(
    entity: Fields,
    names: typeof NAMES,
  ): { at: Vec3; turn: unknown; isAttached: boolean } {
    const turns = Object.hasOwn(entity, names.rotation);
    if (this.#world?.parent(entity) === undefined) {
      return {
        at: { z: 0, ...(entity[names.position] as Vec2) },
        turn: turns ? entity[names.rotation] : undefined,
        isAttached: false,
      };
    }
    const { position, rotation } = this.#world.pose(entity);
    const turn = this.#is2D ? 2 * Math.atan2(rotation.z, rotation.w) : rotation;
    return { at: position, turn: turns ? turn : undefined, isAttached: true };
  }

  #load(
    kind: string,
    given: Body<Rapier, never>,
    names: typeof NAMES,
    { entity, at, turn }: { entity: Fields; at: Vec3; turn: unknown },
    isStored: boolean,
  ): void {
    const { RigidBodyDesc, RigidBodyType } = this.#api;
    const description = (given.body?.(entity as never) ??
      RigidBodyDesc.dynamic()) as Api.RigidBodyDesc;
    description.setTranslation(at.x, at.y, at.z).setCanSleep(false);
    if (turn === undefined) description.lockRotations();
    else description.setRotation(turn as Quat);
    if (description.status !== RigidBodyType.KinematicPositionBased) {
      if (Object.hasOwn(entity, names.velocity))
        description.linvel = { ...(entity[names.velocity] as Vec3) };
      if (Object.hasOwn(entity, names.spin))
        description.setAngvel(entity[names.spin] as Vec3);
    }
    const isDynamic = description.status === RigidBodyType.Dynamic;
    if (isDynamic && !Object.hasOwn(entity, names.velocity))
      throw new TypeError(
        `bodies: ${kind} is dynamic, and has no field '${names.velocity}' to keep its velocity in`,
      );
    const body = this.#physics.createRigidBody(description);
    if (isDynamic && !isStored)
      body.setBodyType(RigidBodyType.KinematicVelocityBased, false);
    for (const collider of [given.collider(entity as never)].flat())
      this.#physics.createCollider(collider as Api.ColliderDesc, body);
    const loaded = {
      entity,
      kind,
      names,
      body,
      isStored: isStored && !body.isFixed(),
      moved: ZERO,
      known: stateOf(entity, names),
    };
    if (body.bodyType() === RigidBodyType.KinematicVelocityBased)
      this.#movers.push(loaded);
    this.#byId.set(entity.id, loaded);
    this.#byHandle.set(body.handle, loaded);
  }
}
