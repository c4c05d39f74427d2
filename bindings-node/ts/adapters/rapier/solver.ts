// A new world of Rapier's, for one step.
//
// The last bits of Rapier's result depend on everything that is in its world, and on the order. So each island has a
// world of its own, with its bodies in the scene's order and the scenery after them.
import type Api from "@dimforge/rapier3d-deterministic-compat";

import type { Figure } from "./figure.js";
import { ZERO } from "./geometry.js";
import { reachOf, type Island } from "./islands.js";
import { sceneryNear, type Surroundings } from "./scenery.js";
import { addTo, type Solid } from "./solid.js";
import type { Contact, Joint, Touched } from "./types.js";

export class Solver {
  readonly world: Api.World;
  readonly bodies = new Map<Figure, Api.RigidBody>();
  readonly #surroundings: Surroundings;
  readonly #byId = new Map<number, Figure>();
  readonly #names = new Map<number, () => Touched>();
  #anchor: Api.RigidBody | undefined;

  constructor(surroundings: Surroundings) {
    this.#surroundings = surroundings;
    this.world = surroundings.api.World.restoreSnapshot(surroundings.empty);
    this.world.timestep = surroundings.dt;
  }

  /** A solver with one island, which its caller frees. */
  static of(surroundings: Surroundings, island: Island): Solver {
    const solver = new Solver(surroundings);
    solver.add([...island.members, ...island.obstacles]);
    for (const [figure, body] of solver.bodies) {
      const isChanged = figure.loan?.repeatOn(body);
      // What the game does to a body includes moving it, so its state comes last.
      if (isChanged || figure.next !== figure.pose) figure.update(body);
    }
    solver.addScenery(sceneryNear(surroundings, reachOf(island)));
    solver.join();
    return solver;
  }

  add(figures: Iterable<Figure>): void {
    for (const figure of figures) {
      const body = figure.addTo(this.world);
      this.bodies.set(figure, body);
      this.#byId.set(figure.id, figure);
      figure.build.colliders.forEach((_, nth) =>
        this.#names.set(
          body.collider(nth).handle,
          () => figure.solid(nth).name,
        ),
      );
    }
  }

  addScenery(solids: Iterable<Solid>): void {
    for (const solid of solids)
      this.#names.set(addTo(this.world, solid).handle, () => solid.name);
  }

  /** Makes the joints between the bodies that have been added. */
  join(): void {
    for (const [figure, body] of this.bodies) {
      for (const joint of figure.joints) {
        const first = this.#bodyOf(joint.to);
        if (first) this.#makeJoint(joint, first, body, figure.kind.name);
      }
      if (figure.sort !== "dynamic") this.#spareParents(figure, body);
    }
  }

  /** Whose a collider is. One that the game added to a body counts as that body's first. */
  nameOf(collider: Api.Collider): Touched {
    const first = collider.parent()?.collider(0);
    const name =
      this.#names.get(collider.handle) ?? this.#names.get(first?.handle ?? NaN);
    return name?.() ?? { entity: null, kind: null, collider: -1 };
  }

  /** The solid things that a body touches, by entity. The scenery counts as one. */
  contacts(figure: Figure): Contact[] {
    const body = this.bodies.get(figure)!;
    const found = new Map<number | null, Contact>();
    for (let nth = 0; nth < body.numColliders(); nth++) {
      const own = body.collider(nth);
      const near: Api.Collider[] = [];
      this.world.contactPairsWith(own, (other) => near.push(other));
      for (const other of near.sort((a, b) => a.handle - b.handle)) {
        const impulse = this.#impulse(own, other);
        if (impulse === undefined) continue;
        const name = this.nameOf(other);
        const contact = found.get(name.entity) ?? { ...name, impulse: 0 };
        contact.impulse += impulse;
        found.set(name.entity, contact);
      }
    }
    return [...found.values()];
  }

  /** How hard two colliders pressed on each other, if they touch. */
  #impulse(own: Api.Collider, other: Api.Collider): number | undefined {
    let total: number | undefined;
    this.world.contactPair(own, other, (manifold) => {
      for (let point = 0; point < manifold.numContacts(); point++) {
        const impulse = manifold.contactImpulse(point);
        if (impulse > 0 || manifold.contactDist(point) <= 0)
          total = (total ?? 0) + impulse;
      }
    });
    return total;
  }

  #bodyOf(id: number | "scenery"): Api.RigidBody | undefined {
    const { RigidBodyDesc } = this.#surroundings.api;
    if (id !== "scenery") return this.bodies.get(this.#byId.get(id)!);
    return (this.#anchor ??= this.world.createRigidBody(RigidBodyDesc.fixed()));
  }

  #makeJoint(
    { data, limits, motor, collides = false }: Joint,
    first: Api.RigidBody,
    second: Api.RigidBody,
    kind: string,
  ): void {
    const { JointData, UnitImpulseJoint } = this.#surroundings.api;
    if (!(data instanceof (JointData as never as typeof Object)))
      throw new TypeError(`bodies: a joint of ${kind} needs JointData as data`);
    const joint = this.world.createImpulseJoint(
      data as Api.JointData,
      first,
      second,
      false,
    );
    joint.setContactsEnabled(collides);
    if (!limits && !motor) return;
    if (!(joint instanceof UnitImpulseJoint))
      throw new TypeError(
        `bodies: a joint of ${kind} has limits or a motor, and is neither revolute nor prismatic`,
      );
    if (limits) joint.setLimits(...limits);
    const { position = 0, velocity = 0, stiffness = 0 } = motor ?? {};
    if (motor)
      joint.configureMotor(position, velocity, stiffness, motor.damping ?? 1);
  }

  /** An attached body is kinematic, and would stop a dynamic parent like a wall. A slack rope ends their contacts. */
  #spareParents(child: Figure, body: Api.RigidBody): void {
    const { JointData } = this.#surroundings.api;
    for (const id of child.ancestors()) {
      const parent = this.#bodyOf(id);
      if (!parent?.isDynamic()) continue;
      const data = JointData.rope(1e9, ZERO, ZERO);
      this.#makeJoint({ to: id, data }, parent, body, child.kind.name);
    }
  }
}
