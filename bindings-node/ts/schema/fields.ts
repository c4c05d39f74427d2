// The types that a field can have, and the TypeScript types that follow from them.
import { oneOf, onlyOptions, wrong } from "../core/checks.js";
import {
  FIELD_OPTIONS,
  type FieldType,
  type LAYERS,
} from "../core/generated.js";

export interface Vec2 {
  x: number;
  y: number;
}
export interface Vec3 {
  x: number;
  y: number;
  z: number;
}
export interface Quat {
  x: number;
  y: number;
  z: number;
  w: number;
}
export type Vec2Like = Vec2 | readonly [number, number];
export type Vec3Like = Vec3 | readonly [number, number, number];
export type QuatLike = Quat | readonly [number, number, number, number];

/** An entity, or its `id`. */
export type EntityRef = number | { readonly id: number };

/** A path from where a move starts, through points evenly spaced over `duration` seconds. x is forward, z is up. */
export interface Curve {
  duration: number;
  points: readonly (Vec2Like | Vec3Like)[];
}

export interface MotionState {
  /** Which of the game's curves is playing. */
  readonly curve: number | null;
  readonly ticks: number;
  readonly heading: number;
  readonly scale: number;
}

/** Progress along a curve. It is state, so it is predicted and replayed like any other. */
export interface RootMotion extends MotionState {
  start(curve: number, heading?: number, scale?: number): void;
  stop(): void;
  /** Plays one tick, and returns its displacement for the game to apply and collide. */
  advance(curves: readonly Curve[], dt: number): Vec3;
}

/** A key, as the step sees it. A tap that is shorter than a tick is `pressed` and `released` at once, and not `held`. */
export interface Trigger {
  readonly held: boolean;
  readonly pressed: boolean;
  readonly released: boolean;
}

export interface FieldOptions {
  /** Who is sent the field. A field of the input goes to other players only if it is for all, and they predict `withInputs`. */
  audience?: "all" | "owner" | "team" | "server";
  /** For an input's aim: a press keeps the value from its own frame. It also turns on `world.rewind`. */
  latched?: boolean;
  /** Has clients report a `changed` event. */
  watched?: boolean;
}

export interface Defaulted<Value> {
  /** What it is unless a value is given, and in a save or a recording that lacks the field. */
  default?: Value;
}

export interface RoundedOptions extends FieldOptions {
  /** The step to which the value is rounded after every tick. */
  precision?: number;
  /** A coarser step for clients that neither own nor predict the entity. */
  watchPrecision?: number;
  /** How far a prediction may be off without a replay. */
  tolerance?: number;
  blend?: "linear" | "hermite" | "angle" | "slerp" | "step";
  /** Marks what turns with the position: an angle beside a `vec2`, or a quaternion beside a `vec3`. */
  rotation?: boolean;
}

export interface RealOptions extends RoundedOptions {
  /** The limits to which the value, or each axis, is clamped. */
  range?: readonly [min: number, max: number];
  /** For an input's mouse motion or wheel: what frames give adds up, and the steps see all of it once. */
  summed?: boolean;
}

export interface VectorOptions extends RealOptions {
  /** Marks the vector by which distance from a player is measured. */
  position?: boolean;
}

/** An array, a list or an optional around a field, with its length or capacity. */
export type Layer = readonly [sort: keyof typeof LAYERS, length: number];

/** A field's description. It reads as `Plain` in a copy and as `Live` on an entity, and can be given as `Given`. */
export class Field<Plain = unknown, Given = Plain, Live = Plain> {
  declare readonly types?: { plain: Plain; given: Given; live: Live };

  /** @internal */
  constructor(
    /** @internal */ readonly type: FieldType,
    /** @internal */ readonly options: VectorOptions & Defaulted<unknown>,
    /** @internal */ readonly details: readonly (number | string)[] = [],
    /** @internal Outermost first. */ readonly layers: readonly Layer[] = [],
    /** @internal A record's. */ readonly members: Fields = {},
    /** @internal What a document calls a record or a choice. */ readonly typeName:
      string | undefined = undefined,
  ) {
    onlyOptions(`${type}()`, options, Object.keys(FIELD_OPTIONS));
    // As a document has it.
    const given = options.default;
    if (typeof given === "boolean")
      this.options = { ...options, default: +given };
    if (typeof given === "string" && type === "choice")
      this.options = {
        ...options,
        default: oneOf("a default", details as string[], given),
      };
  }
}

/** True or false. In an input it is held until the next input says otherwise. */
export const boolean = (
  options: FieldOptions & Defaulted<boolean | number> = {},
): Field<boolean> => new Field("boolean", options);

/** An input that the step sees as true exactly once for each change from false to true. */
export const button = (
  options: Pick<FieldOptions, "latched" | "audience"> = {},
): Field<boolean> => new Field("button", options);

/** An input's key. Each frame says whether it is down, and the step sees each press and each release exactly once. */
export const trigger = (
  options: Pick<FieldOptions, "latched" | "audience"> = {},
): Field<Trigger, boolean | Trigger> => new Field("trigger", options);

/** A whole number, clamped to its range after every tick. */
export const integer = (
  min: number,
  max: number,
  options: FieldOptions &
    Defaulted<number> & { tolerance?: number; summed?: boolean } = {},
): Field<number> => new Field("integer", options, [min, max]);

/** A whole number from 0 up to 2³². */
export const uint32 = (
  options: FieldOptions & Defaulted<number> = {},
): Field<number> => new Field("uint32", options);

/** A signed whole number of 64 bits. */
export const int64 = (
  options: FieldOptions = {},
): Field<bigint, bigint | number> => new Field("int64", options);

/** A whole number from 0 up to 2⁶⁴, such as an account's id. */
export const uint64 = (
  options: FieldOptions = {},
): Field<bigint, bigint | number> => new Field("uint64", options);

/** One of `names`. Unless it has a `default`, it begins as the first. */
export const choice = <const Name extends string>(
  names: readonly Name[],
  options: FieldOptions & Defaulted<NoInfer<Name> | number> = {},
): Field<Name> => new Field("choice", options, names);

/** A number. By default it moves in steps of 1/16,384, and holds any finite value; from a client, ±32,768. */
export const real = (
  options: RealOptions & Defaulted<number> = {},
): Field<number> => new Field("real", options);

export const vec2 = (
  options: VectorOptions & Defaulted<number | readonly [number, number]> = {},
): Field<Vec2, Vec2Like> => new Field("vec2", options);

export const vec3 = (
  options: VectorOptions &
    Defaulted<number | readonly [number, number, number]> = {},
): Field<Vec3, Vec3Like> => new Field("vec3", options);

/** Radians, wrapped to between −π and π, that blend along the shorter arc. */
export const angle = (
  options: RoundedOptions & Defaulted<number> = {},
): Field<number> => new Field("angle", options);

export const quat = (options: RoundedOptions = {}): Field<Quat, QuatLike> =>
  new Field("quat", options);

/** The `id` of an entity, or null. */
export const entity = (
  options: FieldOptions = {},
): Field<number | null, EntityRef | null> => new Field("entity", options);

/** A player, or null. In an entity it becomes null once they have left. */
export const player = (options: FieldOptions = {}): Field<number | null> =>
  new Field("player", options);

/** Up to `length` bytes of UTF-8. Only a message can have more than 4,092. */
export const text = (
  length: number,
  options: FieldOptions = {},
): Field<string> => new Field("text", options, [length]);

/** Up to `length` bytes. Reading gives a copy, so assign to change them. Only a message can have more than 4,092. */
export const bytes = (
  length: number,
  options: FieldOptions = {},
): Field<Uint8Array> => new Field("bytes", options, [length]);

export const rootMotion = (
  options: FieldOptions = {},
): Field<MotionState, MotionState, RootMotion> =>
  new Field("rootMotion", options);

/** Fields within a field. */
export function record<F extends Fields>(
  fields: F,
  options: FieldOptions = {},
): Field<Values<F>, Given<F>, Live<F>> {
  if (typeof fields !== "object" || fields === null)
    throw wrong("what record() is given", "an object of fields", fields);
  return new Field("record", options, [], [], { ...fields });
}

/** @internal */
export function within<P, G, L>(
  of: Field,
  layer: Layer,
  options: object = {},
): Field<P, G, L> {
  if (!(of instanceof Field))
    throw wrong(
      `what ${layer[0]}() is given`,
      "a field such as real() or record()",
      of,
    );
  return new Field(
    of.type,
    { ...of.options, ...options },
    of.details,
    [layer, ...of.layers],
    of.members,
    of.typeName,
  );
}

/** A fixed array of `length` such values. */
export const array = <P, G, L>(
  of: Field<P, G, L>,
  length: number,
): Field<P[], readonly G[], L[]> => within(of, ["array", length]);

/** An entity's list. It is changed in place, like any array, and what is put in it is copied. */
export interface List<Item, Given = Item> extends Array<Item> {
  push(...items: (Item | Given)[]): number;
  unshift(...items: (Item | Given)[]): number;
  splice(
    start: number,
    deleteCount?: number,
    ...items: (Item | Given)[]
  ): Item[];
}

/** Up to `capacity` such values. */
export const list = <P, G, L>(
  of: Field<P, G, L>,
  capacity: number,
  options: FieldOptions = {},
): Field<P[], readonly G[], List<L, G>> =>
  within(of, ["list", capacity], options);

/** Such a value, or null. It is absent when given as null or undefined. */
export const optional = <P, G, L>(
  of: Field<P, G, L>,
  options: FieldOptions = {},
): Field<P | null, G | null | undefined, L | null> =>
  within(of, ["optional", 1], options);

export type Fields = Record<string, Field>;
type As<F, How extends "plain" | "given" | "live"> = F extends Field
  ? NonNullable<F["types"]>[How]
  : never;

/** A copy of a record's fields. */
export type Values<F> = { -readonly [Name in keyof F]: As<F[Name], "plain"> };
/** Fields to write. Those left out have their defaults, or else are zero, false or empty. */
export type Given<F> = { readonly [Name in keyof F]?: As<F[Name], "given"> };
/** Fields that are read and written in place. */
export type Live<F> = { -readonly [Name in keyof F]: As<F[Name], "live"> };
/** An entity in the world. Its fields read and write the engine's tables in place. */
export type Entity<F> = { readonly id: number } & {
  -readonly [Name in keyof F]: As<F[Name], "live">;
};
/** An entity as it should be drawn. It is the same object from frame to frame, and follows them. */
export type Drawn<F> = { readonly id: number } & {
  readonly [Name in keyof F]: Readonly<As<F[Name], "plain">>;
};
