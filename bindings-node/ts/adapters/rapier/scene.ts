// The bodies of one tick, as the game's step sees them.
import type Api from "@dimforge/rapier3d-deterministic-compat";

import type { World } from "../../engine/world.js";
import type { EntityRef, Quat } from "../../schema/fields.js";
import { move, type Options } from "./character.js";
import type { Figure } from "./figure.js";
import { givenVector, sizeOf, type Pose } from "./geometry.js";
import { islandsOf, isSlow, type Island } from "./islands.js";
import { Loan } from "./loan.js";
import { castRay, castShape, overlaps, type Path } from "./queries.js";
import { isAtRest, type Trials } from "./rest.js";
import { isSame } from "./same.js";
import type { Surroundings } from "./scenery.js";
import { idOf, prepareQueries } from "./solid.js";
import { Solver } from "./solver.js";
import type {
  CastOptions,
  Contact,
  Hit,
  Its,
  Movement,
  MoveOptions,
  Rapier,
  Rotation,
  SetUp,
  Touched,
  Vector,
} from "./types.js";

const optionsOf = (given: EntityRef | CastOptions = {}): CastOptions =>
  typeof given === "number" || "id" in given ? { except: given } : given;

const without = (all: Touched[], these: Touched[]): Touched[] =>
  all.filter((it) => !these.some((other) => isSame(it, other)));

/** The bodies of one tick. Those that this side does not step, and attached ones, are kinematic. */
export class Scene<R extends Rapier> {
  readonly #surroundings: Surroundings;
  readonly #world: World | undefined;
  readonly #trials: Trials;
  /** In an order that depends only on their state, and so is the same on both sides. */
  #figures: Figure[];
  #byId: Map<number, Figure> | undefined;
  #islands: Island[] | undefined;
  /** The world of the bodies that the game holds. */
  #shown: Solver | undefined;
  /** The worlds of single islands, since the last step began. */
  readonly #solvers = new Map<Island, Solver>();
  /** Where the last step simulated each body, if it did. */
  readonly #simulated = new Map<Figure, Solver>();
  #hasStepped = false;
  /** Whether the game has asked for Rapier's world, in which it may have joined anything to anything. */
  #isWhole = false;
  #hasEnded = false;

  /** @internal */
  constructor(
    surroundings: Surroundings,
    world: World | undefined,
    figures: Figure[],
    trials: Trials,
  ) {
    this.#surroundings = surroundings;
    this.#world = world;
    this.#figures = figures;
    this.#trials = trials;
  }

  /** Rapier's own world, for what the scene lacks. It has every body and all scenery, and `step` then simulates all of them together. */
  get rapier(): Its<R, "World"> {
    this.#makeWhole();
    return this.#ownSolver().world as never;
  }

  /** An entity's body, to push or to read. */
  body(entity: EntityRef): Its<R, "RigidBody"> {
    const figure = this.#figure(entity);
    figure.loan ??= new Loan(this.#show(figure));
    return figure.loan.lent as never;
  }

  /** Whose a collider is. */
  entity(collider: Its<R, "Collider">): Touched {
    return this.#ownSolver().nameOf(collider as Api.Collider);
  }

  /** Simulates one tick, and writes the result to the entities that this side steps. */
  step(): void {
    const world = this.#present("step");
    this.#forgetGone(world);
    const stored = new Set(
      this.#figures.filter((it) => it.isStepped && it.parent === undefined),
    );
    const pushed = new Set([...stored].filter((it) => it.takeWrites()));
    this.#forgetIslands();
    const islands = (this.#islands = islandsOf(this.#figures));
    this.#hasStepped = true;
    if (this.#figures.some((it) => it.loan?.hasChangedColliders))
      this.#makeWhole();
    if (this.#isWhole) {
      for (const figure of this.#figures) figure.update(figure.shown!);
      this.#shown!.world.step();
    }
    for (const island of islands) {
      const { members } = island;
      const isResting = this.#isAtRest(island, pushed);
      // One that the game holds is stepped anyway, since it may have been changed in any way.
      if (!isResting || members.some((it) => it.loan)) this.#simulate(island);
      if (!isResting || members.some((it) => this.#hasSpedUp(it))) continue;
      for (const member of members) if (stored.delete(member)) member.stop();
    }
    const movers = [...stored].filter(
      (it) => it.sort !== "dynamic" && (it.speed > 0 || it.loan),
    );
    if (movers.length > 0) this.#simulate({ members: [], obstacles: movers });

    for (const figure of this.#figures) {
      const body = this.#simulated.get(figure)?.bodies.get(figure);
      if (body && stored.has(figure)) figure.store(body);
      else if (figure.next !== figure.pose) figure.place(figure.next);
    }
    for (const figure of this.#figures) {
      figure.followParent();
      if (figure.shown) figure.update(figure.shown);
    }
  }

  /** What an entity touches, and the sensors that it is in. After `step`, it is what it touched in that. */
  contacts(entity: EntityRef): Contact[] {
    const figure = this.#figure(entity);
    const islands = this.#allIslands().filter(
      (it) => it.members.includes(figure) || it.obstacles.includes(figure),
    );
    const solvers = new Set(islands.map((it) => this.#solverOf(it)));
    const solid = [...solvers].flatMap((it) => it.contacts(figure));
    const sensed = this.overlaps(entity).filter(
      (it) => it.entity === null || !solid.some((c) => c.entity === it.entity),
    );
    return [...solid, ...sensed.map((it) => ({ ...it, impulse: 0 }))];
  }

  /** The sensors that an entity is in now, and the colliders that are in its own sensors. */
  overlaps(entity: EntityRef): Touched[] {
    return this.#overlaps(entity, (it) => it.next);
  }

  /** Those of `overlaps` that have begun since the scene did. Ask after `step`. */
  entered(entity: EntityRef): Touched[] {
    const now = this.overlaps(entity);
    if (now.length === 0) return now;
    return without(
      now,
      this.#overlaps(entity, (it) => it.began),
    );
  }

  /** The overlaps that have ended since the scene began. Ask after `step`. */
  left(entity: EntityRef): Touched[] {
    const before = this.#overlaps(entity, (it) => it.began);
    return before.length === 0
      ? before
      : without(before, this.overlaps(entity));
  }

  /** The first solid thing along a ray, within `reach`. `direction` has length one. `except` is an entity to leave out, or options. */
  castRay(
    from: Vector<R> | readonly number[],
    direction: Vector<R> | readonly number[],
    reach: number,
    except?: EntityRef | CastOptions,
  ): Hit<Vector<R>> | undefined {
    const path = this.#path(from, direction, reach);
    return castRay(this.#surroundings, this.#living(), {
      ...optionsOf(except),
      ...path,
    }) as never;
  }

  /** The same for one of Rapier's shapes, such as `new RAPIER.Ball(0.2)`. */
  castShape(
    shape: object,
    from: Vector<R> | readonly number[],
    rotation: Rotation<R>,
    direction: Vector<R> | readonly number[],
    reach: number,
    except?: EntityRef | CastOptions,
  ): Hit<Vector<R>> | undefined {
    const path = this.#path(from, direction, reach);
    return castShape(this.#surroundings, this.#living(), {
      ...optionsOf(except),
      ...path,
      shape: shape as Api.Shape,
      rotation: rotation as Quat,
    }) as never;
  }

  /**
   * Moves a `kinematicPositionBased` body. It slides along what it meets, climbs steps, and pushes dynamic bodies.
   * `setUp` changes that through the settings of Rapier's character controller. An attached one moves over its parent, which carries it.
   */
  move(
    entity: EntityRef,
    by: Vector<R> | readonly number[],
    setUp?: SetUp<R> | MoveOptions<R>,
  ): Movement {
    this.#present("move");
    const options = typeof setUp === "function" ? { setUp } : { ...setUp };
    return move(
      { figures: this.#figures, bodyOf: (it) => this.#show(it) },
      this.#figure(entity),
      givenVector("by", by, this.#surroundings.axes),
      options as Options,
    );
  }

  /** @internal */
  end(): void {
    this.#hasEnded = true;
    this.#shown?.world.free();
    this.#forgetIslands();
  }

  #path(from: unknown, direction: unknown, reach: number): Path {
    if (typeof reach !== "number" || Number.isNaN(reach))
      throw new TypeError(`reach must be a number, not ${reach}`);
    const { axes } = this.#surroundings;
    return {
      from: givenVector("from", from, axes),
      direction: givenVector("direction", direction, axes),
      reach,
    };
  }

  #isAtRest(island: Island, pushed: Set<Figure>): boolean {
    const isForced = ({ body }: Loan): boolean =>
      sizeOf(body.userForce()) + sizeOf(body.userTorque()) > 0;
    const isPushed = (it: Figure): boolean =>
      (pushed.has(it) && it.speed > 0) || (!!it.loan && isForced(it.loan));
    return (
      isSlow(island) &&
      !island.members.some(isPushed) &&
      isAtRest(this.#surroundings, island, this.#trials)
    );
  }

  #hasSpedUp(figure: Figure): boolean {
    const body = this.#simulated.get(figure)?.bodies.get(figure);
    if (!body) return false;
    const speed = Math.max(sizeOf(body.linvel()), sizeOf(body.angvel()));
    return speed >= this.#surroundings.restSpeed;
  }

  #simulate(island: Island): void {
    const solver = this.#solverOf(island);
    const { members, obstacles } = island;
    for (const figure of members.length > 0 ? members : obstacles)
      this.#simulated.set(figure, solver);
  }

  /** The world in which an island has had its step, or before the scene's first, in which it lies. */
  #solverOf(island: Island): Solver {
    if (this.#isWhole) return this.#shown!;
    let solver = this.#solvers.get(island);
    if (solver) return solver;
    solver = Solver.of(this.#surroundings, island);
    this.#solvers.set(island, solver);
    if (this.#hasStepped) solver.world.step();
    else prepareQueries(solver.world);
    return solver;
  }

  /** The game may have despawned some since the scene began. */
  #forgetGone(world: World): void {
    const gone = new Set(this.#figures.filter((it) => !world.contains(it.id)));
    for (const figure of gone) figure.shown?.setEnabled(false);
    this.#figures = this.#figures.filter((it) => !gone.has(it));
  }

  #forgetIslands(): void {
    this.#solvers.forEach((it) => it.world.free());
    this.#solvers.clear();
    this.#simulated.clear();
    this.#islands = undefined;
  }

  #allIslands(): Island[] {
    return (this.#islands ??= islandsOf(this.#figures));
  }

  #overlaps(entity: EntityRef, poseOf: (it: Figure) => Pose): Touched[] {
    const own = this.#figure(entity);
    return overlaps(this.#surroundings, this.#living(), own, poseOf).filter(
      (it) => it.entity === null || (this.#world?.contains(it.entity) ?? true),
    );
  }

  #makeWhole(): void {
    if (this.#isWhole) return;
    this.#isWhole = true;
    const solver = this.#ownSolver();
    for (const figure of this.#figures) this.#show(figure);
    solver.addScenery(this.#surroundings.pieces.flatMap((it) => it.solids));
    solver.join();
    prepareQueries(solver.world);
  }

  #show(figure: Figure): Api.RigidBody {
    if (figure.shown) return figure.shown;
    const solver = this.#ownSolver();
    solver.add([figure]);
    figure.shown = solver.bodies.get(figure)!;
    figure.shown.recomputeMassPropertiesFromColliders();
    figure.update(figure.shown);
    return figure.shown;
  }

  #ownSolver(): Solver {
    this.#living();
    return (this.#shown ??= new Solver(this.#surroundings));
  }

  #living(): Figure[] {
    if (this.#hasEnded)
      throw new TypeError(
        "this scene has ended: use it only inside the function that was given it",
      );
    return this.#figures;
  }

  #present(call: string): World {
    this.#living();
    if (!this.#world)
      throw new TypeError(`${call} is not allowed in a scene of a rewind`);
    return this.#world;
  }

  #figure(entity: EntityRef): Figure {
    this.#byId ??= new Map(this.#living().map((it) => [it.id, it]));
    const figure = this.#byId.get(idOf(entity));
    if (!figure)
      throw new TypeError(
        `entity ${idOf(entity)} has no body: its kind is not in 'bodies', or it was spawned after the scene was built`,
      );
    return figure;
  }
}
