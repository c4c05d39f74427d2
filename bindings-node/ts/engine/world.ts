import { readAll, writeAll, type Numbers } from "./bulk.js";
import {
  distance,
  optional,
  player as checkedPlayer,
  whole,
  wrong,
} from "../core/checks.js";
import { axesOf, idOf, vectorOf } from "../schema/codec.js";
import { stale, type Engine } from "./engine.js";
import { UNKNOWN, type EntityView } from "./entities.js";
import type {
  Entity,
  EntityRef,
  Given,
  Quat,
  Values,
  Vec2Like,
  Vec3,
  Vec3Like,
} from "../schema/fields.js";
import { ROLES } from "../core/generated.js";
import { giveMessage } from "./messages.js";
import type { Definition, Group, Kinds } from "../schema/schema.js";
import { calls, NONE, orUndefined } from "../core/instance.js";

export type Role = (typeof ROLES)[number];
export type KindName<D extends Definition> = keyof Kinds<D> & string;
export type Input<D extends Definition> = Values<Group<D, "input">>;
/** Who gets a message: everyone, one player, or an entity's owner. */
export type To = "all" | number | { readonly id: number } | { team: number };

const checkedTeam = (team: number | undefined): number =>
  team === undefined ? -1 : whole("a team", team, 0, 254);

/** One value at one tick. `part` is the axis of a vector, counted on through an array. `path` is as in `bag[3].count`. */
export interface Place {
  tick: number;
  entity: number;
  kind: string;
  field: string;
  part: number;
  path: string;
}

/** What `checkDeterminism` found: a step that gave two answers, or a write that rounding keeps undoing. */
export type Finding = Place &
  (
    | { type: "diverged"; first: number; second: number }
    | { type: "swallowed"; change: number; precision: number }
  );

/** Where something is and which way it faces. In 2D, z is zero and the rotation is about that axis. */
export interface Pose {
  position: Vec3;
  rotation: Quat;
}

export interface Random {
  /** From 0 up to 1. */
  fraction(): number;
  between(low: number, high: number): number;
  /** A whole number from 0 up to, but not including, `bound`. */
  below(bound: number): number;
}

/** `bits` gives the next 32 random bits. */
function randomFrom(bits: () => number): Random {
  const fraction = (): number => (bits() >>> 8) / 2 ** 24;
  return {
    fraction,
    between: (low, high) => low + (high - low) * fraction(),
    below: (bound) => Math.floor((bits() / 2 ** 32) * bound),
  };
}

/** The world as one player saw it. It gives copies. */
export interface Past<D extends Definition> {
  /** Those that still exist. */
  all<K extends KindName<D>>(kind: K): (Values<Kinds<D>[K]> & { id: number })[];
  /** It also finds one that has despawned since. */
  get<K extends KindName<D>>(
    kind: K,
    entity: EntityRef,
  ): (Values<Kinds<D>[K]> & { id: number }) | undefined;
  singleton<K extends keyof Group<D, "singletons"> & KindName<D>>(
    name: K,
  ): Values<Kinds<D>[K]> & { id: number };
}

interface Listing {
  stamp: number;
  indices: Uint32Array;
  entities?: EntityView[];
}

const [ALL, STEPPED, CONTROLLED] = [0, 1, 2];

/**
 * Entities, singletons and inputs, as the step sees them. On the server it is the truth. On a client
 * it holds what that client predicts, and all else read-only at its newest confirmed state.
 */
export class World<D extends Definition = Definition> {
  /** The length of a tick in seconds. */
  readonly dt: number;
  readonly isServer: boolean;
  readonly #engine: Engine;
  readonly #views: (EntityView & { id: number })[][];
  readonly #listings: Listing[][];

  /** @internal */
  constructor(engine: Engine, tickRate: number) {
    this.#engine = engine;
    this.dt = 1 / tickRate;
    this.isServer = engine.isServer;
    this.#views = engine.tables.map(() => []);
    this.#listings = engine.tables.map(() => []);
  }

  /** The tick being stepped, or outside a step the last one. */
  get tick(): number {
    return this.#engine.tick;
  }

  /** Whether this tick is also stepped at another time, so that side effects should be left out. */
  get isReplay(): boolean {
    return this.#engine.isReplay;
  }

  /** The players whose input is known here: all on the server; on a client its own, and those that it predicts `withInputs`. */
  players(): number[] {
    return [
      ...this.#engine.instance.numbers.subarray(
        0,
        this.#engine.ask("players", calls.players),
      ),
    ];
  }

  /** A player's input for this tick. */
  input(player: number): Input<D> {
    const engine = this.#engine;
    engine.ask("input", calls.input, checkedPlayer(player));
    return engine.records[engine.records.length - 1].read(engine.instance.row);
  }

  /** Whether a player's input for this tick has not come, so that their last one stands in for it. */
  isGuess(player: number): boolean {
    return (
      this.#engine.ask("isGuess", calls.is_guess, checkedPlayer(player)) !== 0
    );
  }

  /** Every entity of a kind, whatever its role. The oldest comes first, on every side. */
  all<K extends KindName<D>>(kind: K): Entity<Kinds<D>[K]>[] {
    return this.#entities(kind, ALL);
  }

  /** The entities of a kind that this side steps. */
  each<K extends KindName<D>>(kind: K): Entity<Kinds<D>[K]>[] {
    return this.#entities(kind, STEPPED);
  }

  /** Those of `each` whose owner's input is known here, with that input and that owner. */
  controlled<K extends KindName<D>>(
    kind: K,
  ): [entity: Entity<Kinds<D>[K]>, input: Input<D>, player: number][] {
    return this.#entities<Entity<Kinds<D>[K]>>(kind, CONTROLLED).map(
      (entity) => {
        const player = this.owner(entity)!;
        return [entity, this.input(player), player];
      },
    );
  }

  /** The entity, if it exists and is of that kind. */
  get<K extends KindName<D>>(
    kind: K,
    entity: EntityRef | null,
  ): Entity<Kinds<D>[K]> | undefined {
    const number = this.#engine.kind(kind);
    const slot = this.#slot(entity);
    const table = this.#engine.tables[number];
    return table.hasSlot(slot)
      ? this.#view(number, slot - table.firstSlot)
      : undefined;
  }

  singleton<K extends keyof Group<D, "singletons"> & KindName<D>>(
    name: K,
  ): Entity<Kinds<D>[K]> {
    const [only] = this.#entities<Entity<Kinds<D>[K]>>(
      this.#engine.record(name, "singleton", "singletons").name,
      ALL,
    );
    if (!only) throw stale(0, name);
    return only;
  }

  contains(entity: EntityRef | null): boolean {
    return this.#slot(entity) !== NONE;
  }

  /** The entity's owner, if it exists and has one. */
  owner(entity: EntityRef): number | undefined {
    const owner = this.#engine.standing(this.#slot(entity)) & 0xffff;
    return owner === 0 ? undefined : owner - 1;
  }

  /** What this side does with the entity, if it exists. */
  role(entity: EntityRef): Role | undefined {
    const slot = this.#slot(entity);
    return slot === NONE
      ? undefined
      : ROLES[this.#engine.standing(slot) >>> 24];
  }

  /** Spawns an entity that nobody owns. Only the server can. */
  spawn<K extends KindName<D>>(
    kind: K,
    values: Given<Kinds<D>[K]> = {},
  ): Entity<Kinds<D>[K]> {
    return this.#spawn(kind, values, -1, false);
  }

  /** Spawns an entity that `owner` owns. In that player's own step it is predicted, and appears at once. */
  spawnFor<K extends KindName<D>>(
    owner: number,
    kind: K,
    values: Given<Kinds<D>[K]> = {},
  ): Entity<Kinds<D>[K]> {
    return this.#spawn(kind, values, checkedPlayer(owner), false);
  }

  /** Spawns an entity on this client alone. It is stepped, but never sent and never rolled back. */
  spawnLocal<K extends KindName<D>>(
    kind: K,
    values: Given<Kinds<D>[K]> = {},
  ): Entity<Kinds<D>[K]> {
    return this.#spawn(kind, values, -1, true);
  }

  /** On a client this is a prediction, and is undone if the server disagrees. */
  despawn(entity: EntityRef): void {
    this.#engine.call(
      "despawn",
      calls.despawn,
      idOf("what to despawn", entity),
    );
  }

  /** Says that the entity jumped in this tick, so that nobody blends, smooths or rewinds across. */
  teleport(entity: EntityRef): void {
    this.#engine.call(
      "teleport",
      calls.teleport,
      idOf("what to teleport", entity),
    );
  }

  /** @internal Rounds the entity now, so that a physics scene sees it as the next tick will. */
  round(entity: { id: number }): void {
    this.#engine.ask("round", calls.round, entity.id);
  }

  /** Gives the entity to another player, or to nobody. Only the server can. */
  setOwner(entity: EntityRef, owner: number | undefined): void {
    this.#engine.call(
      "setOwner",
      calls.set_owner,
      idOf("what to hand over", entity),
      owner === undefined ? -1 : checkedPlayer(owner),
    );
  }

  /**
   * Puts `child`, of an `attachable` kind, on `parent`. It stays where it is, but in the step its position and its
   * `rotation` are measured from the parent's from now on. The view, a rewind and `pose` give them in the world's terms.
   */
  attach(child: EntityRef, parent: EntityRef): void {
    this.#engine.call(
      "attach",
      calls.attach,
      idOf("the child", child),
      idOf("the parent", parent),
    );
  }

  /** Takes `child` off its parent, if it has one, and leaves it where it is. */
  detach(child: EntityRef): void {
    this.#engine.call("detach", calls.attach, idOf("the child", child), -1);
  }

  /** The id of what the entity is attached to, if it exists and is. */
  parent(entity: EntityRef): number | undefined {
    return orUndefined(
      this.#engine.call("parent", calls.parent, idOf("the entity", entity)),
    );
  }

  /** Where the entity is in the world, through all of its parents. */
  pose(entity: EntityRef): Pose {
    this.#engine.call("pose", calls.pose, idOf("the entity", entity));
    const { numbers } = this.#engine.instance;
    return {
      position: vectorOf(numbers, 0, 1, 3) as Vec3,
      rotation: vectorOf(numbers, 3, 1, 4) as Quat,
    };
  }

  /** Gives `player` one radius in place of each kind's `predictWithin`, or with none those again. With 0 they predict only their own. */
  setPredictWithin(player: number, radius?: number): void {
    this.#engine.call(
      "setPredictWithin",
      calls.set_predict_within,
      checkedPlayer(player),
      optional("the radius", radius, distance),
    );
  }

  /** Has all who see an entity predict it, or none but its owner, or with neither leaves that to `predictWithin`. */
  setPredicted(entity: EntityRef, byOthers?: boolean): void {
    this.#engine.call(
      "setPredicted",
      calls.set_predicted,
      idOf("the entity", entity),
      byOthers === undefined ? -1 : Number(Boolean(byOthers)),
    );
  }

  /** Sends a message from the server, reliably and in order; big ones have an order of their own. On a client it does nothing, so one step serves both. */
  send<K extends keyof Group<D, "messages"> & string>(
    to: To,
    message: K,
    values: Given<Group<D, "messages">[K]> = {},
  ): void {
    if (typeof to === "string" && to !== "all")
      throw wrong(
        "the recipient",
        "'all', a player, an entity or { team }",
        to,
      );
    const [how, whom] =
      to === "all"
        ? [0, 0]
        : typeof to === "number"
          ? [1, checkedPlayer(to)]
          : to && "team" in to && !("id" in to)
            ? [3, checkedTeam(to.team ?? NaN)]
            : [2, idOf("the recipient", to)];
    const record = this.#engine.record(message, "message", "messages");
    if (this.isServer) giveMessage(this.#engine.instance, record, values);
    else record.write(this.#engine.instance.row, values);
    this.#engine.call("send", calls.send, record.number, how, whom);
  }

  /** Raises an effect, which reaches each player who sees `entity` once, however often the tick is replayed. One for a `team` alone is not predicted. */
  effect<K extends keyof Group<D, "effects"> & string>(
    entity: EntityRef | null,
    effect: K,
    values: Given<Group<D, "effects">[K]> = {},
    to?: { team: number },
  ): void {
    const record = this.#engine.record(effect, "effect", "effects");
    record.write(this.#engine.instance.row, values);
    this.#engine.call(
      "effect",
      calls.effect,
      record.number,
      idOf("an effect's entity", entity ?? 0),
      checkedTeam(to === undefined ? to : (to?.team ?? NaN)),
    );
  }

  /** Puts a player in one of the server's `teams`, which are numbered from zero, or in none. On a client this does nothing. */
  setTeam(player: number, team: number | undefined): void {
    this.#engine.call(
      "setTeam",
      calls.set_team,
      checkedPlayer(player),
      checkedTeam(team),
    );
  }

  /** A player's team. On a client this throws, so keep it in a field too if clients need it. */
  team(player: number): number | undefined {
    return orUndefined(
      this.#engine.ask("team", calls.team, checkedPlayer(player)),
    );
  }

  /**
   * Despawns every entity and announces the next level, on a server with `levels`. A player who has loaded it sends the
   * same message back, which `onMessage` hears once. Until then they are sent no entity, and their input is blank.
   */
  beginLevel<K extends keyof Group<D, "messages"> & string>(
    message: K,
    values: Given<Group<D, "messages">[K]> = {},
  ): void {
    const record = this.#engine.record(message, "message", "messages");
    record.write(this.#engine.instance.row, values);
    this.#engine.call("beginLevel", calls.begin_level, record.number);
  }

  /** Whether a player has loaded the level. */
  isReady(player: number): boolean {
    return (
      this.#engine.ask("isReady", calls.is_ready, checkedPlayer(player)) !== 0
    );
  }

  /** Whether the match is paused at this side's tick. */
  get isPaused(): boolean {
    return this.#engine.ask("isPaused", calls.is_paused) !== 0;
  }

  /** Numbers that are the same for this entity and tick on the server, in prediction and in replay. */
  random(entity: EntityRef | null = null): Random {
    const id = idOf("the entity", entity ?? 0);
    const { tick } = this;
    let drawn = new Float64Array(0);
    let next = 0;
    const bits = (): number => {
      if (this.tick !== tick || next === this.#engine.instance.numbers.length) {
        throw wrong(
          "a random stream",
          "used within its tick, for at most 16,384 numbers",
          `number ${next + 1} at tick ${this.tick}`,
        );
      }
      if (next === drawn.length) {
        const count = Math.max(4, 2 * next);
        this.#engine.ask("random", calls.random, id, count);
        drawn = this.#engine.instance.numbers.slice(0, count);
      }
      return drawn[next++];
    };
    return randomFrom(bits);
  }

  /** Numbers for loot and shuffles, which clients cannot foresee. Only the server has them. A rerun draws the same ones in each step. */
  secretRandom(): Random {
    return randomFrom(() =>
      this.#engine.ask("secretRandom", calls.secret_random),
    );
  }

  /** The seed of `random`. Give it as the setting `seed` to have this match's numbers again. */
  get seed(): number {
    return this.#engine.ask("seed", calls.seed);
  }

  /** The world as `player` saw it on the frame of this tick's press. The input needs a `latched` field. */
  rewind(player: number): Past<D> {
    const engine = this.#engine;
    engine.call("rewind", calls.rewound, checkedPlayer(player));
    const copy = <T>(kind: string, entity: EntityRef | null): T | undefined => {
      const number = engine.kind(kind);
      const id = engine.call(
        "rewind",
        calls.rewound,
        player,
        idOf("the entity", entity ?? 0),
        number,
      );
      return id === NONE
        ? undefined
        : engine.records[number].read(engine.instance.row, { id });
    };
    return {
      all: (kind) => this.all(kind).map(({ id }) => copy(kind, id)!),
      get: copy,
      singleton: (name) => copy(name, this.singleton(name).id)!,
    };
  }

  /** Measures relevance for `player` from `focus`; or with none, from their body. */
  setFocus(player: number, focus?: Vec2Like | Vec3Like): void {
    if (focus)
      this.#engine.instance.give([
        ...axesOf("the focus", focus, "z" in focus || 2 in focus ? 3 : 2),
        0,
      ]);
    this.#engine.call(
      "setFocus",
      calls.set_focus,
      checkedPlayer(player),
      focus ? 1 : 0,
    );
  }

  /** Measures relevance for `player` from an entity, as for a spectator. `setFocus` ends that. */
  follow(player: number, entity: EntityRef): void {
    this.#engine.call(
      "follow",
      calls.follow,
      checkedPlayer(player),
      idOf("the entity", entity),
    );
  }

  /** Shows `player` an entity at any distance, such as a team-mate, or with false leaves it to the radius again. */
  reveal(player: number, entity: EntityRef, isRevealed = true): void {
    this.#engine.call(
      "reveal",
      calls.reveal,
      checkedPlayer(player),
      idOf("the entity", entity),
      isRevealed ? 1 : 0,
    );
  }

  setRadius(player: number, radius: number): void {
    this.#engine.call(
      "setRadius",
      calls.set_radius,
      checkedPlayer(player),
      distance("the radius", radius),
    );
  }

  /** Copies one numeric field of all entities of a kind, in the order of `all`, and returns how many there are. */
  read<K extends KindName<D>>(
    kind: K,
    field: keyof Kinds<D>[K] & string,
    out: Numbers,
  ): number {
    const number = this.#engine.kind(kind);
    return readAll(
      this.#engine.instance,
      this.#engine.tables[number],
      0,
      this.#list(number, ALL).indices,
      field,
      out,
    );
  }

  /** Sets one numeric field of the entities of a kind that this side steps, in the order of `each`. */
  write<K extends KindName<D>>(
    kind: K,
    field: keyof Kinds<D>[K] & string,
    values: Numbers | readonly number[],
  ): void {
    const table = this.#engine.tables[this.#engine.kind(kind)];
    const { indices } = this.#list(table.record.number, STEPPED);
    // On the server, if the first may be written, all may.
    for (const index of this.isServer ? indices.subarray(0, 1) : indices)
      this.#engine.requireWritable(table.firstSlot + index, table.idAt(index));
    this.#engine.wasWritten ||= indices.length > 0;
    writeAll(this.#engine.instance, table, indices, field, values);
  }

  /** The oldest finding of `checkDeterminism` that has not been taken. */
  takeFinding(): Finding | undefined {
    const length = this.#engine.call("takeFinding", calls.take_finding);
    return length === NONE ? undefined : this.#engine.instance.object(length);
  }

  #slot(entity: EntityRef | null): number {
    return this.#engine.ask(
      "a look-up",
      calls.slot,
      idOf("the entity", entity ?? 0),
    );
  }

  #view<T>(kind: number, index: number): T {
    const table = this.#engine.tables[kind];
    const views = this.#views[kind];
    if (views[index]?.id !== table.idAt(index))
      views[index] = table.view(index) as EntityView & { id: number };
    return views[index] as T;
  }

  #list(kind: number, which: number): Listing {
    const { instance, stamp } = this.#engine;
    const known = this.#listings[kind][which];
    if (stamp !== UNKNOWN && known?.stamp === stamp) return known;
    const count = this.#engine.ask(
      "a look-up",
      calls.list,
      kind,
      which,
      known?.stamp ?? UNKNOWN,
    );
    if (count !== NONE)
      this.#listings[kind][which] = {
        stamp: instance.numbers[0],
        indices: instance.indices.slice(0, count),
      };
    return this.#listings[kind][which];
  }

  #entities<T>(kind: string, which: number): T[] {
    const number = this.#engine.kind(kind);
    const listing = this.#list(number, which);
    return (listing.entities ??= Array.from(listing.indices, (index) =>
      this.#view(number, index),
    )).slice() as T[];
  }

  #spawn<T>(kind: string, values: object, owner: number, isLocal: boolean): T {
    const record = this.#engine.record(kind, "kind of entity", "entities");
    record.write(this.#engine.instance.row, values);
    return this.#view(
      record.number,
      this.#engine.call(
        "spawn",
        calls.spawn,
        record.number,
        owner,
        Number(isLocal),
      ),
    );
  }
}
