// JavaScript values to cells and back. A value's cells lie `stride` apart, from `at`.
import {
  finite,
  oneOf,
  player,
  unknownName,
  whole,
  wrong,
} from "../core/checks.js";
import { blankOf } from "./declare.js";
import type { RecordSpec } from "./definition.js";
import { InvalidValueError } from "../core/errors.js";
import type { Field, Fields, Layer, MotionState, Trigger } from "./fields.js";
import type { FieldType } from "../core/generated.js";
import { calls, encoder, shared, type Words } from "../core/instance.js";

export const AXES = ["x", "y", "z", "w"] as const;

export interface Codec {
  /** The record and the field, for errors. */
  name: string;
  type: FieldType | Layer[0];
  cells: number;
  /** Its words before anything is written. */
  blank: Int32Array;
  /** For an array, a list or an optional: what it has room for, and how many. */
  element?: Codec;
  capacity?: number;
  /** A record's. */
  members?: Members;
  /** Whether there is a record, a list or an optional in it. */
  isNested?: boolean;
  /** For a long field, whose one cell is its length: the bytes of a value. */
  toBytes?(value: unknown): Uint8Array;
  /** Where its cells are, if they are all numbers. */
  numbers?: keyof Words;
  read(words: Words, at: number, stride: number): unknown;
  write(words: Words, at: number, stride: number, value: unknown): void;
}

export type Members = Map<string, { cell: number; codec: Codec }>;

export function idOf(name: string, entity: unknown): number {
  const id =
    typeof entity === "object" && entity !== null
      ? (entity as { id?: unknown }).id
      : entity;
  if (typeof id === "number" && id === id >>> 0) return id;
  throw wrong(name, "an entity or its id", entity);
}

/** The numbers of a vector or a quaternion, given as an object or an array. */
export function axesOf(name: string, value: unknown, count: number): number[] {
  const isList = Array.isArray(value) || ArrayBuffer.isView(value);
  if (
    typeof value !== "object" ||
    value === null ||
    (isList && (value as unknown[]).length !== count)
  ) {
    throw wrong(
      name,
      `{ ${AXES.slice(0, count).join(", ")} } or an array of ${count} numbers`,
      value,
    );
  }
  const axes: number[] = [];
  for (let axis = 0; axis < count; axis++)
    axes.push(
      finite(
        name,
        (value as Record<string, unknown>)[isList ? axis : AXES[axis]],
      ),
    );
  return axes;
}

export function vectorOf(
  numbers: ArrayLike<number>,
  at: number,
  stride: number,
  count: number,
): object {
  const x = numbers[at];
  const y = numbers[at + stride];
  if (count === 2) return { x, y };
  return count === 3
    ? { x, y, z: numbers[at + 2 * stride] }
    : { x, y, z: numbers[at + 2 * stride], w: numbers[at + 3 * stride] };
}

function toInteger(name: string, value: unknown): number {
  if (!Number.isInteger(value)) throw wrong(name, "a whole number", value);
  return Math.max(-(2 ** 31), Math.min(2 ** 31 - 1, value as number));
}

type Access = Pick<Codec, "numbers" | "read" | "write" | "toBytes">;

const integral = (
  decode: (word: number) => unknown,
  encode: (value: unknown) => number,
): Access => ({
  read: ({ i32 }, at) => decode(i32[at]),
  write: ({ i32 }, at, _, value) => void (i32[at] = encode(value)),
});

const vector = (name: string, cells: number): Access => ({
  numbers: "f32",
  read: ({ f32 }, at, stride) => vectorOf(f32, at, stride, cells),
  write: ({ f32 }, at, stride, value) =>
    axesOf(name, value, cells).forEach(
      (axis, index) => (f32[at + index * stride] = axis),
    ),
});

/** Copies a value's cells to where the core unpacks them. */
function gather(
  { i32 }: Words,
  at: number,
  stride: number,
  cells: number,
): void {
  for (let cell = 0; cell < cells; cell++)
    shared.row.i32[cell] = i32[at + cell * stride];
}

/** Copies the cells that the core has packed to their places. */
function scatter(
  { i32 }: Words,
  at: number,
  stride: number,
  cells: number,
): void {
  for (let cell = 0; cell < cells; cell++)
    i32[at + cell * stride] = shared.row.i32[cell];
}

function blob(
  name: string,
  cells: number,
  capacity: number,
  isText: boolean,
): Access {
  const toBytes = (value: unknown): Uint8Array => {
    if (isText ? typeof value !== "string" : !(value instanceof Uint8Array))
      throw wrong(name, isText ? "a string" : "a Uint8Array", value);
    const bytes = isText
      ? encoder.encode(value as string)
      : (value as Uint8Array);
    if (bytes.length > capacity)
      throw wrong(name, `at most ${capacity} bytes`, bytes.length);
    return bytes;
  };
  if (4 * cells < capacity)
    return { ...integral(Number, (value) => toBytes(value).length), toBytes };
  return {
    read(words, at, stride) {
      gather(words, at, stride, cells);
      const length = shared.call(calls.unpack_bytes, cells);
      return isText ? shared.text(length) : shared.bytes.slice(0, length);
    },
    write(words, at, stride, value) {
      shared.call(calls.pack_bytes, shared.givePacket(toBytes(value)), cells);
      scatter(words, at, stride, cells);
    },
  };
}

/** The motion that the last call gave. */
export function givenMotion(): MotionState {
  const [curve, ticks, heading, scale] = shared.numbers;
  return { curve: curve < 0 ? null : curve, ticks, heading, scale };
}

const motion = (name: string, cells: number): Access => ({
  read(words, at, stride) {
    gather(words, at, stride, cells);
    shared.call(calls.unpack_motion);
    return givenMotion();
  },
  write(words, at, stride, value) {
    const { curve, ticks, heading, scale } = (value ?? {}) as MotionState;
    shared
      .give([
        curve === null ? -1 : whole(`${name}.curve`, curve, 0, 255),
        whole(`${name}.ticks`, ticks, 0, 65_535),
        finite(`${name}.heading`, heading),
        finite(`${name}.scale`, scale),
      ])
      .call(calls.pack_motion);
    scatter(words, at, stride, cells);
  },
});

const flag = (name: string): Access =>
  integral(Boolean, (value) => {
    if (typeof value !== "boolean") throw wrong(name, "true or false", value);
    return Number(value);
  });

const trigger = (name: string): Access => {
  const { write } = flag(name);
  return {
    read: ({ i32 }, at, stride): Trigger => ({
      held: i32[at] !== 0,
      pressed: i32[at + stride] !== 0,
      released: i32[at + 2 * stride] !== 0,
    }),
    write: (words, at, stride, value) =>
      write(words, at, stride, (value as Trigger | null)?.held ?? value),
  };
};

const wide = (
  name: string,
  cut: (bits: number, value: bigint) => bigint,
  sign: string,
): Access => ({
  read: ({ i32 }, at, stride) =>
    cut(64, (BigInt(i32[at + stride]) << 32n) | BigInt(i32[at] >>> 0)),
  write({ i32 }, at, stride, value) {
    const number = Number.isSafeInteger(value)
      ? BigInt(value as number)
      : value;
    if (typeof number !== "bigint" || cut(64, number) !== number)
      throw wrong(name, `a BigInt of 64 bits, ${sign}`, value);
    i32[at] = Number(number & 0xffff_ffffn);
    i32[at + stride] = Number(number >> 32n);
  },
});

const real = (name: string): Access => ({
  numbers: "f32",
  read: ({ f32 }, at) => f32[at],
  write: ({ f32 }, at, _, value) => void (f32[at] = finite(name, value)),
});

/** How each type of field is read and written. The core says how many `cells` one value has. */
const ACCESS: Record<
  Exclude<FieldType, "record">,
  (name: string, cells: number, details: Field["details"]) => Access
> = {
  boolean: flag,
  button: flag,
  integer: (name) => ({
    ...integral(Number, (value) => toInteger(name, value)),
    numbers: "i32",
  }),
  choice: (name, _, names) =>
    integral(
      (word) => names[word],
      (value) => oneOf(name, names, value),
    ),
  uint32: (name) =>
    integral(
      (word) => word >>> 0,
      (value) => whole(name, value, 0, 2 ** 32 - 1),
    ),
  int64: (name) => wide(name, BigInt.asIntN, "signed"),
  uint64: (name) => wide(name, BigInt.asUintN, "unsigned"),
  player: (name) =>
    integral(
      (word) => (word === 0 ? null : word - 1),
      (value) =>
        value === null || value === undefined ? 0 : player(value, name) + 1,
    ),
  entity: (name) =>
    integral(
      (word) => word >>> 0 || null,
      (value) => (value === null ? 0 : idOf(name, value)),
    ),
  real,
  angle: real,
  vec2: vector,
  vec3: vector,
  quat: vector,
  text: (name, cells, [capacity]) =>
    blob(name, cells, capacity as number, true),
  bytes: (name, cells, [capacity]) =>
    blob(name, cells, capacity as number, false),
  rootMotion: motion,
  trigger,
};

function joined(parts: readonly ArrayLike<number>[]): Int32Array {
  const all = new Int32Array(
    parts.reduce((cells, part) => cells + part.length, 0),
  );
  parts.reduce((at, part) => (all.set(part, at), at + part.length), 0);
  return all;
}

export function overfull(
  { name, capacity }: Codec,
  length: number,
): InvalidValueError {
  return new InvalidValueError(
    `${name} has room for ${capacity} items, not ${length}`,
  );
}

/** The items of a value that is given for an array, a list or an optional. */
export function itemsOf(codec: Codec, value: unknown): ArrayLike<unknown> {
  if (codec.type === "optional")
    return value === null || value === undefined ? [] : [value];
  const length =
    typeof value === "object"
      ? (value as ArrayLike<unknown> | null)?.length
      : undefined;
  if (codec.type === "array" && length !== codec.capacity)
    throw wrong(codec.name, `an array of ${codec.capacity}`, value);
  if (length === undefined) throw wrong(codec.name, "an array", value);
  if (length > codec.capacity!) throw overfull(codec, length);
  return value as ArrayLike<unknown>;
}

/** A list's or an optional's first cell is how many items it has. */
function layerOf(element: Codec, [type, capacity]: Layer): Codec {
  const first = type === "array" ? 0 : 1;
  const blank = joined([
    new Int32Array(first),
    ...Array<Int32Array>(capacity).fill(element.blank),
  ]);
  const codec: Codec = {
    name: element.name,
    type,
    cells: blank.length,
    blank,
    element,
    capacity,
    isNested: element.isNested || first > 0,
    numbers: first ? undefined : element.numbers,
    read(words, at, stride) {
      const length = first ? words.i32[at] : capacity;
      const items = Array.from({ length }, (_, index) =>
        element.read(
          words,
          at + (first + index * element.cells) * stride,
          stride,
        ),
      );
      return type === "optional" ? (items[0] ?? null) : items;
    },
    write(words, at, stride, value) {
      const items = itemsOf(codec, value);
      if (first) words.i32[at] = items.length;
      for (let index = 0; index < items.length; index++)
        element.write(
          words,
          at + (first + index * element.cells) * stride,
          stride,
          items[index],
        );
    },
  };
  return codec;
}

function plainOf(name: string, field: Field, type: keyof typeof ACCESS): Codec {
  const blank = blankOf(name, field);
  return {
    name,
    type,
    cells: blank.length,
    blank,
    ...ACCESS[type](name, blank.length, field.details),
  };
}

/** Fields side by side, from cell `first` on. */
class Fieldset {
  readonly fields: Members = new Map();

  constructor(
    readonly name: string,
    fields: Fields,
    first: number,
  ) {
    for (const [member, field] of Object.entries(fields)) {
      const label = `${name}.${member}`;
      const codec = field.layers.reduceRight(
        layerOf,
        field.type === "record"
          ? nestedOf(label, field.members)
          : plainOf(label, field, field.type),
      );
      this.fields.set(member, { cell: first, codec });
      first += codec.cells;
    }
  }

  field(name: string): { cell: number; codec: Codec } {
    const field = this.fields.get(name);
    if (!field) throw unknownName(this.name, "field", name, this.fields.keys());
    return field;
  }

  readAt(
    words: Words,
    at: number,
    stride: number,
    into: Record<string, unknown>,
  ): object {
    for (const [name, { cell, codec }] of this.fields)
      into[name] = codec.read(words, at + cell * stride, stride);
    return into;
  }

  /** Writes those that are given, but for any `ignored`. */
  writeAt(
    words: Words,
    at: number,
    stride: number,
    values: unknown,
    ignored?: string,
  ): void {
    if (typeof values !== "object" || values === null)
      throw wrong(this.name, "an object of fields", values);
    for (const name in values) {
      if (name === ignored) continue;
      const { cell, codec } = this.field(name);
      const value = (values as Record<string, unknown>)[name];
      if (value !== undefined)
        codec.write(words, at + cell * stride, stride, value);
    }
  }
}

/** It is written only over blank words. */
function nestedOf(name: string, fields: Fields): Codec {
  const set = new Fieldset(name, fields, 0);
  const blank = joined(
    Array.from(set.fields.values(), ({ codec }) => codec.blank),
  );
  return {
    name,
    type: "record",
    cells: blank.length,
    blank,
    members: set.fields,
    isNested: true,
    read: (words, at, stride) => set.readAt(words, at, stride, {}),
    write: (words, at, stride, value) => set.writeAt(words, at, stride, value),
  };
}

/** A whole record, as a row of cells. An entity's first is the engine's own. */
export class RecordCodec extends Fieldset {
  readonly group: RecordSpec["group"];
  readonly #ignored: string | undefined;
  readonly #initial: Int32Array;

  /** `initial` is its words before anything is written. */
  constructor(
    readonly number: number,
    { name, group, fields }: RecordSpec,
    initial: Int32Array,
  ) {
    const isKind = group === "entities" || group === "singletons";
    super(name, fields, Number(isKind));
    this.group = group;
    this.#ignored = isKind ? "id" : undefined;
    this.#initial = initial;
    for (const { cell, codec } of this.fields.values())
      initial.set(codec.blank, cell);
  }

  read<T>(row: Words, into: Record<string, unknown> = {}): T {
    return this.readAt(row, 0, 1, into) as T;
  }

  write(row: Words, values: unknown): void {
    row.i32.set(this.#initial);
    this.writeAt(row, 0, 1, values, this.#ignored);
  }
}
