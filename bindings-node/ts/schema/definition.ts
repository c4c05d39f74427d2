// What a schema is made from.
import { onlyOptions } from "../core/checks.js";
import type { Fields } from "./fields.js";
import { GROUPS } from "../core/generated.js";

export interface KindOptions {
  /** How many can exist at once. The default is 256. */
  capacity?: number;
  /**
   * Which clients step it ahead of the server. The default is its owner, and for a singleton everyone.
   * `withInputs` is everyone too, and the server passes on the owner's input: for players who push each other.
   */
  predict?: "owner" | "everyone" | "nobody" | "withInputs";
  /** Others than its owner predict it only within this distance, and interpolate it beyond. It needs a `position`. */
  predictWithin?: number;
  /** Lets `world.attach` put it on another entity. It needs a `position`. */
  attachable?: boolean;
  /** It stays, with no owner, when its owner leaves the match. */
  outlivesOwner?: boolean;
  /** For a message, such as voice: it is sent once, in the room that all else leaves, and may be lost or overtaken. */
  unreliable?: boolean;
}

export interface Definition {
  /** Steps a second, from 1 to 240. */
  tickRate: number;
  input?: Fields;
  entities?: Record<string, Fields>;
  singletons?: Record<string, Fields>;
  messages?: Record<string, Fields>;
  effects?: Record<string, Fields>;
}

export type Group<
  D extends Definition,
  Name extends keyof Definition,
> = NonNullable<D[Name]>;
/** The entities and singletons. */
export type Kinds<D extends Definition> = (D extends { entities: infer E }
  ? E
  : unknown) &
  (D extends { singletons: infer S } ? S : unknown);

/** @internal */
export const kindOptions = new WeakMap<Fields, KindOptions>();

/** The fields of a kind of entity, a singleton or a message, with its options. */
export function kind<F extends Fields>(fields: F, options: KindOptions): F {
  onlyOptions("kind()", options, [
    "capacity",
    "predict",
    "predictWithin",
    "attachable",
    "outlivesOwner",
    "unreliable",
  ]);
  const copy = { ...fields };
  kindOptions.set(copy, options);
  return copy;
}

export interface RecordSpec {
  name: string;
  group: (typeof GROUPS)[number];
  fields: Fields;
}

/** @internal In the core's order. */
export const recordsOf = (definition: Definition): RecordSpec[] =>
  GROUPS.flatMap((group): RecordSpec[] =>
    group === "input"
      ? [{ name: group, group, fields: definition.input ?? {} }]
      : Object.entries(definition[group] ?? {}).map(([name, fields]) => ({
          name,
          group,
          fields,
        })),
  );
