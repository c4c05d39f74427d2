// An entity as a body, for the length of one scene. It is plain data: Rapier hears of it only if it is needed.
import type Api from "@dimforge/rapier3d-deterministic-compat";

import type { World } from "../../engine/world.js";
import type { Quat, Vec3 } from "../../schema/fields.js";
import type { Build, Kind } from "./build.js";
import {
  angleOf,
  isEqual,
  inverse,
  placed,
  plus,
  product,
  sizeOf,
  vector,
  within,
  ZERO,
  type Box,
  type Pose,
  type Turn,
} from "./geometry.js";
import type { Loan } from "./loan.js";
import type { Surroundings } from "./scenery.js";
import { idOf, type Solid } from "./solid.js";
import type { Joint } from "./types.js";

export type Fields = Record<string, unknown> & { id: number };

interface State extends Pose {
  velocity: Vec3;
  spin: Vec3 | number;
}

/** What a body is here. A dynamic one that another side steps, or that is attached, is only `driven` by its velocities. */
type Sort = "dynamic" | "driven" | "character" | "fixed";

const NO_JOINTS: never[] = [];

export class Figure {
  readonly id: number;
  readonly sort: Sort;
  /** Whether this side writes its result. */
  readonly isStepped: boolean;
  readonly joints: readonly (Joint & { to: number | "scenery" })[];
  readonly began: Pose;
  /** Where the last step left it, which is where moves and casts meet it. */
  pose: Pose;
  box: Box;
  velocity: Vec3;
  spin: Vec3 | number;
  /** Where a character will be after the next step. */
  next: Pose;
  /** Rapier's body, if the game has asked for it. */
  loan: Loan | undefined;
  /** Its body in the world that the game can reach, if it is there. */
  shown: Api.RigidBody | undefined;
  /** Its fields as this scene last read or wrote them. */
  #known: State;

  constructor(
    readonly surroundings: Surroundings,
    readonly world: World | undefined,
    readonly kind: Kind,
    readonly entity: Fields,
    readonly build: Build,
    isStepped: boolean,
  ) {
    this.id = entity.id;
    this.joints =
      kind
        .joints?.(entity as never)
        .filter(({ to }) => to !== null)
        .map((it) => ({
          ...it,
          to: it.to === "scenery" ? it.to : idOf(it.to!),
        })) ?? NO_JOINTS;

    const isAttached = this.parent !== undefined;
    this.sort = this.#sortOf(isStepped && !isAttached);
    this.isStepped = isStepped && !isAttached && this.sort !== "fixed";
    this.#known = this.#read();
    this.began = this.pose = this.next = this.#inWorld(this.#known, isAttached);
    const hasVelocities = this.sort === "dynamic" || this.sort === "driven";
    this.velocity = hasVelocities ? this.#known.velocity : ZERO;
    this.spin = hasVelocities ? this.#known.spin : this.#noSpin;
    this.box = this.boxAt(this.pose);
  }

  get parent(): number | undefined {
    return this.world?.parent(this.id);
  }

  /** Its parent, that one's, and so on. */
  ancestors(): number[] {
    const found: number[] = [];
    let id = this.parent;
    for (; id !== undefined && !found.includes(id); id = this.world!.parent(id))
      found.push(id);
    return found;
  }

  get speed(): number {
    return Math.max(sizeOf(this.velocity), sizeOf(this.spin));
  }

  /** The furthest that any point of it goes in the next step, if it meets nothing. */
  get travel(): number {
    const { dt } = this.surroundings;
    let distance = sizeOf(this.velocity) * dt;
    let angle = sizeOf(this.spin) * dt;
    if (this.next !== this.pose) {
      distance += sizeOf(plus(this.next.at, this.pose.at, -1));
      angle += angleOf(product(this.next.turn, inverse(this.pose.turn)));
    }
    if (angle === 0) return distance;
    const { at, half } = this.build.bounds;
    return distance + Math.min(angle, 2) * (sizeOf(at) + sizeOf(half));
  }

  boxAt(pose: Pose): Box {
    return placed(this.build.bounds, pose);
  }

  solid(nth: number, pose = this.pose): Solid {
    const description = this.build.colliders[nth];
    const offset = { at: description.translation, turn: description.rotation };
    const collider = this.build.names?.[nth] ?? nth;
    const name = { entity: this.id, kind: this.kind.name, collider };
    const { at, turn } = within(pose, offset);
    return { at, turn, description, name };
  }

  solids(pose = this.pose): Solid[] {
    const { colliders, body } = this.build;
    const all = colliders.map((_, nth) => this.solid(nth, pose));
    return all.filter((it) => it.description.enabled && body.enabled);
  }

  /** Creates its body in one of Rapier's worlds. */
  addTo(world: Api.World): Api.RigidBody {
    const { RigidBodyType } = this.surroundings.api;
    const body = world.createRigidBody({
      ...this.build.body,
      status:
        this.sort === "driven"
          ? RigidBodyType.KinematicVelocityBased
          : this.build.body.status,
      translation: this.pose.at,
      rotation: this.pose.turn,
      linvel: this.velocity,
      angvel: this.spin,
      canSleep: false,
      sleeping: false,
    } as Api.RigidBodyDesc);
    if (!this.kind.rotation) body.lockRotations(true, false);
    for (const collider of this.build.colliders)
      world.createCollider(collider, body);
    return body;
  }

  setVelocities(velocity: Vec3, spin: Vec3 | number): void {
    this.velocity = velocity;
    this.spin = spin;
    this.shown?.setLinvel(velocity, false);
    this.shown?.setAngvel(spin as Vec3, false);
  }

  /** Takes what the game has written to its fields or done to its body, and says whether that changed anything. */
  takeWrites(): boolean {
    const before = this.#known;
    const now = (this.#known = this.#read());
    const isWritten = (field: keyof State): boolean =>
      !isEqual(now[field], before[field]);
    const { pose, next, velocity, spin } = this;
    if (this.shown) this.#takeFrom(this.shown);
    if (isWritten("at")) this.next = { at: now.at, turn: this.next.turn };
    if (isWritten("turn")) this.next = { at: this.next.at, turn: now.turn };
    if (this.sort !== "character") {
      if (this.next !== pose) this.place(this.next);
      if (isWritten("velocity")) this.velocity = now.velocity;
      if (isWritten("spin")) this.spin = now.spin;
    }
    return !(
      this.next === next &&
      isEqual(this.velocity, velocity) &&
      isEqual(this.spin, spin)
    );
  }

  /** Moves a character. An attached one keeps its place in its parent's terms. */
  walk(by: Vec3, inOwnTerms: Vec3): void {
    this.entity[this.kind.position] = plus(this.#read().at, inOwnTerms);
    this.world!.round(this.entity);
    const { at } = this.#read();
    this.#known = { ...this.#known, at };
    this.next = {
      at: this.isStepped ? at : plus(this.next.at, by),
      turn: this.next.turn,
    };
    this.shown?.setNextKinematicTranslation(this.next.at);
  }

  /** Writes the result of a step to its fields. */
  store(body: Api.RigidBody): void {
    const { entity, kind } = this;
    entity[kind.position] = body.translation();
    if (kind.rotation) entity[kind.rotation] = body.rotation();
    // A character's velocity is the game's own.
    if (this.sort !== "character") this.#write(body.linvel(), body.angvel());
    this.world!.round(entity);
    this.#known = this.#read();
    this.place(this.#inWorld(this.#known, false));
    if (this.sort !== "character")
      this.setVelocities(this.#known.velocity, this.#known.spin);
  }

  /** Leaves it where it is. */
  stop(): void {
    if (this.speed === 0 && !this.shown) return;
    this.setVelocities(ZERO, this.#noSpin);
    this.#write(this.velocity, this.spin);
    this.#known = this.#read();
  }

  place(pose: Pose): void {
    this.pose = this.next = pose;
    this.box = this.boxAt(pose);
  }

  /** Puts an attached body where its parents have taken it. */
  followParent(): void {
    if (this.parent !== undefined)
      this.place(this.#inWorld(this.#read(), true));
  }

  /** Brings one of Rapier's bodies up to date with it. */
  update(body: Api.RigidBody): void {
    body.setTranslation(this.pose.at, false);
    body.setRotation(this.pose.turn as Quat, false);
    body.setLinvel(this.velocity, false);
    body.setAngvel(this.spin as Vec3, false);
    if (this.sort !== "character") return;
    body.setNextKinematicTranslation(this.next.at);
    body.setNextKinematicRotation(this.next.turn as Quat);
  }

  get #noSpin(): Vec3 | number {
    return this.surroundings.axes === 2 ? 0 : ZERO;
  }

  #takeFrom(body: Api.RigidBody): void {
    if (this.sort !== "character") {
      this.velocity = plus(ZERO, body.linvel());
      this.spin = body.angvel();
    }
    const next =
      this.sort === "character"
        ? { at: plus(ZERO, body.nextTranslation()), turn: body.nextRotation() }
        : { at: plus(ZERO, body.translation()), turn: body.rotation() };
    // Rapier scales a rotation to length one, which is no change of the game's.
    const turn = angleOf(product(next.turn, inverse(this.next.turn)));
    if (!isEqual(next.at, this.next.at) || turn > 1e-5) this.next = next;
  }

  #write(velocity: Vec3, spin: Vec3 | number): void {
    const { entity, kind } = this;
    if (kind.velocity) entity[kind.velocity] = velocity;
    if (kind.spin) entity[kind.spin] = spin;
  }

  #read(): State {
    const { entity, kind } = this;
    const { body } = this.build;
    const is2D = this.surroundings.axes === 2;
    const copy = (name: string | undefined, otherwise: Vec3): Vec3 => {
      const it = name ? (entity[name] as Vec3) : otherwise;
      return vector(it.x, it.y, is2D ? 0 : it.z);
    };
    let turn = (kind.rotation ? entity[kind.rotation] : body.rotation) as Turn;
    if (typeof turn !== "number")
      turn = { x: turn.x, y: turn.y, z: turn.z, w: turn.w };
    return {
      at: copy(kind.position, ZERO),
      turn,
      velocity: copy(kind.velocity, body.linvel),
      spin: is2D
        ? ((kind.spin ? entity[kind.spin] : body.angvel) as number)
        : copy(kind.spin, body.angvel),
    };
  }

  #inWorld({ at, turn }: Pose, isAttached: boolean): Pose {
    if (!isAttached) return { at, turn };
    const { position, rotation } = this.world!.pose(this.id);
    if (!this.kind.rotation) return { at: position, turn };
    const angle = 2 * Math.atan2(rotation.z, rotation.w);
    return { at: position, turn: typeof turn === "number" ? angle : rotation };
  }

  #sortOf(isFree: boolean): Sort {
    const { RigidBodyType } = this.surroundings.api;
    const { status } = this.build.body;
    if (status === RigidBodyType.Fixed) return "fixed";
    if (status === RigidBodyType.KinematicPositionBased) return "character";
    if (status !== RigidBodyType.Dynamic) return "driven";
    if (!this.kind.velocity)
      throw new TypeError(
        `bodies: ${this.kind.name} is dynamic, and has no field 'vel' to keep its velocity in`,
      );
    return isFree ? "dynamic" : "driven";
  }
}
