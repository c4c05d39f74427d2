// `foretick/rapier`: Rapier's physics in the step, in 2D or 3D.
//
// A physics engine remembers contacts from step to step, and a rollback cannot bring those back. So only the scenery
// lasts. Each step gives a new world the bodies that are awake, from their rounded state, and so has the same result
// on the server, in prediction and in replay.
import type Api from "@dimforge/rapier3d-deterministic-compat";

import type { Past, World } from "../engine/world.js";
import type { Vec3 } from "../schema/fields.js";
import type { Definition } from "../schema/schema.js";
import { buildOf, commonBuild, type Kind } from "./rapier/build.js";
import { Figure, type Fields } from "./rapier/figure.js";
import { sizeOf } from "./rapier/geometry.js";
import type { Trials } from "./rapier/rest.js";
import { Scene } from "./rapier/scene.js";
import { Piece, type Surroundings } from "./rapier/scenery.js";
import type { Body, Builder, PhysicsOptions, Rapier } from "./rapier/types.js";

export { Scene };
export type {
  Body,
  CastOptions,
  Contact,
  Filter,
  Hit,
  Joint,
  Movement,
  MoveOptions,
  PhysicsOptions,
  Rapier,
  Touched,
} from "./rapier/types.js";

const NAMES = {
  position: "pos",
  rotation: "rot",
  velocity: "vel",
  spin: "spin",
};

function kindOf(
  name: string,
  body: Body<Rapier, never>,
  { entities, singletons }: Definition,
): Kind {
  const kinds = { ...entities, ...singletons };
  if (!Object.hasOwn(kinds, name))
    throw new TypeError(`bodies: the schema has no kind '${name}'`);
  if (typeof body.collider !== "function")
    throw new TypeError(`bodies: ${name} needs a function as its collider`);
  const has = (field: string): boolean => Object.hasOwn(kinds[name], field);
  const needed = Object.values({ position: NAMES.position, ...body.fields });
  const missing = needed.find((field) => !has(field));
  if (missing)
    throw new TypeError(
      `bodies: ${name} has no field '${missing}'; name its position and the rest in 'fields'`,
    );
  const fields = Object.entries({ ...NAMES, ...body.fields });
  return {
    name,
    collider: body.collider.bind(body),
    body: body.body?.bind(body),
    joints: body.joints?.bind(body),
    ...Object.fromEntries(fields.filter(([, field]) => has(field))),
  } as Kind;
}

/** Which kinds of a schema are bodies, and among what scenery. One serves a server and any number of clients, as long as they all have the same scenery. */
export class Physics<R extends Rapier, D extends Definition = Definition> {
  readonly #api: typeof Api;
  readonly #options: PhysicsOptions<Rapier, Definition>;
  readonly #kinds: Kind[];
  readonly #trials = new WeakMap<object, Trials>();
  /** The main piece, and then those that were added, in the order of their names. */
  #pieces: Piece[] = [];
  /** Pieces that were taken out, which an open scene may still use. */
  #removed: Piece[] = [];
  #openScenes = 0;
  #empty!: Uint8Array;
  #margin = 0;

  constructor(
    rapier: R,
    schema: { readonly definition: D },
    options: NoInfer<PhysicsOptions<R, D>>,
  ) {
    this.#api = rapier as never;
    this.#options = options as never;
    this.#kinds = Object.entries<Body<Rapier, never>>(
      options.bodies as never,
    ).map(([name, body]) => kindOf(name, body, schema.definition));
    this.setScenery((world) => options.scenery?.(world));
  }

  /** Replaces all scenery, added pieces too, as for a new level. Like the option `scenery`, `build` may change the solver's settings. */
  setScenery(build: Builder<R>): void {
    const main = this.#build(undefined, build);
    const { gravity, integrationParameters: settings } = main.world;
    const empty = new this.#api.World(gravity);
    const unused = empty.integrationParameters;
    empty.integrationParameters = settings;
    this.#empty = empty.takeSnapshot();
    empty.integrationParameters = unused;
    empty.free();
    this.#margin = settings.normalizedPredictionDistance * settings.lengthUnit;
    this.#keep([main]);
  }

  /** Adds a piece of scenery, in place of any that has that name. The order of adding does not matter. */
  addScenery(name: string, build: Builder<R>): void {
    if (typeof name !== "string")
      throw new TypeError("addScenery needs a name, and then a function");
    const [main, ...others] = this.#pieces.filter((it) => it.name !== name);
    others.push(this.#build(name, build));
    others.sort((a, b) => (a.name! < b.name! ? -1 : 1));
    this.#keep([main, ...others]);
  }

  /** Removes a piece that was added, and says whether there was one. */
  removeScenery(name: string): boolean {
    const { length } = this.#pieces;
    this.#keep(this.#pieces.filter((it, nth) => nth === 0 || it.name !== name));
    return this.#pieces.length < length;
  }

  /**
   * Gives `use` a scene of the world, or of a `rewind` of it, and returns what that does.
   * The scene and its bodies last only until then.
   */
  scene<T>(source: World<D> | Past<D>, use: (scene: Scene<R>) => T): T {
    const world = "each" in source ? (source as never as World) : undefined;
    const surroundings = this.#surroundings(source as never, world?.dt ?? 0);
    const figures = this.#kinds.flatMap((kind) => {
      const stepped = new Set<unknown>(world?.each(kind.name as never));
      const entities = source.all(kind.name as never) as Fields[];
      const common = commonBuild(surroundings, kind);
      // The result depends on the order, and only an order by state is the same on both sides.
      return entities
        .map((it) => {
          const build = common ?? buildOf(surroundings, kind, it);
          return new Figure(
            surroundings,
            world,
            kind,
            it,
            build,
            stepped.has(it),
          );
        })
        .sort(
          ({ pose: { at: a } }, { pose: { at: b } }) =>
            a.x - b.x || a.y - b.y || a.z - b.z,
        );
    });
    const trials = this.#trialsOf(world, figures.length);
    const scene = new Scene<R>(surroundings, world, figures, trials);
    this.#openScenes++;
    try {
      return use(scene);
    } finally {
      scene.end();
      this.#openScenes--;
      this.#freeRemoved();
    }
  }

  #surroundings(source: World | Past<Definition>, dt: number): Surroundings {
    const options = this.#options;
    const { gravity } = this.#pieces[0].world;
    const byGravity = Math.max(0.2 * sizeOf(gravity) * dt, 0.001);
    return {
      api: this.#api,
      pieces: this.#pieces.filter(
        ({ name }) =>
          name === undefined || (options.hasScenery?.(name, source) ?? true),
      ),
      empty: this.#empty,
      gravity,
      axes: "z" in gravity ? 3 : 2,
      dt,
      margin: this.#margin,
      restSpeed: options.restSpeed ?? Math.min(byGravity, 0.03),
    };
  }

  #trialsOf(world: World | undefined, bodies: number): Trials {
    if (!world) return new Map();
    const trials: Trials = this.#trials.get(world) ?? new Map();
    this.#trials.set(world, trials);
    if (trials.size > 2 * bodies)
      for (const id of trials.keys())
        if (!world.contains(id)) trials.delete(id);
    return trials;
  }

  #build(name: string | undefined, build: Builder<R>): Piece {
    if (typeof build !== "function")
      throw new TypeError("scenery is a function that is given Rapier's world");
    let world: Api.World;
    try {
      world = new this.#api.World({ ...this.#options.gravity } as Vec3);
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
      return new Piece(this.#api, world, name, build(world as never));
    } catch (error) {
      world.free();
      throw error;
    }
  }

  #keep(pieces: Piece[]): void {
    const kept = new Set(pieces);
    this.#removed.push(...this.#pieces.filter((it) => !kept.has(it)));
    this.#pieces = pieces;
    this.#freeRemoved();
  }

  #freeRemoved(): void {
    if (this.#openScenes > 0) return;
    for (const piece of this.#removed.splice(0)) piece.world.free();
  }
}
