// JavaScript values to cells and back. A value's cells lie `stride` apart, from `at`.
import { finite, oneOf, unknownName, whole, wrong } from './checks.js';
import type { Field, MotionState, Trigger } from './fields.js';
import type { FieldType } from './generated.js';
import type { RecordSpec } from './schema.js';
import { calls, encoder, shared, type Words } from './instance.js';

export const AXES = ['x', 'y', 'z', 'w'] as const;

export interface Codec {
  /** The record and the field, for errors. */
  name: string;
  type: FieldType | 'array';
  cells: number;
  element?: Codec;
  /** Where its cells are, if they are all numbers. */
  numbers?: keyof Words;
  read(words: Words, at: number, stride: number): unknown;
  write(words: Words, at: number, stride: number, value: unknown): void;
}

export function idOf(name: string, entity: unknown): number {
  const id = typeof entity === 'object' && entity !== null ? (entity as { id?: unknown }).id : entity;
  if (typeof id === 'number' && id === id >>> 0) return id;
  throw wrong(name, 'an entity or its id', entity);
}

/** The numbers of a vector or a quaternion, given as an object or an array. */
export function axesOf(name: string, value: unknown, count: number): number[] {
  const isList = Array.isArray(value) || ArrayBuffer.isView(value);
  if (typeof value !== 'object' || value === null || (isList && (value as unknown[]).length !== count)) {
    throw wrong(name, `{ ${AXES.slice(0, count).join(', ')} } or an array of ${count} numbers`, value);
  }
  const axes: number[] = [];
  for (let axis = 0; axis < count; axis++) axes.push(finite(name, (value as Record<string, unknown>)[isList ? axis : AXES[axis]]));
  return axes;
}

export function vectorOf(numbers: ArrayLike<number>, at: number, stride: number, count: number): object {
  const x = numbers[at];
  const y = numbers[at + stride];
  if (count === 2) return { x, y };
  return count === 3 ? { x, y, z: numbers[at + 2 * stride] } : { x, y, z: numbers[at + 2 * stride], w: numbers[at + 3 * stride] };
}

function toInteger(name: string, value: unknown): number {
  if (!Number.isInteger(value)) throw wrong(name, 'a whole number', value);
  return Math.max(-(2 ** 31), Math.min(2 ** 31 - 1, value as number));
}

type Access = Pick<Codec, 'numbers' | 'read' | 'write'>;

const integral = (decode: (word: number) => unknown, encode: (value: unknown) => number): Access => ({
  read: ({ i32 }, at) => decode(i32[at]),
  write: ({ i32 }, at, _, value) => void (i32[at] = encode(value)),
});

const vector = (name: string, cells: number): Access => ({
  numbers: 'f32',
  read: ({ f32 }, at, stride) => vectorOf(f32, at, stride, cells),
  write: ({ f32 }, at, stride, value) => axesOf(name, value, cells).forEach((axis, index) => (f32[at + index * stride] = axis)),
});

/** Copies a value's cells to where the core unpacks them. */
function gather({ i32 }: Words, at: number, stride: number, cells: number): void {
  for (let cell = 0; cell < cells; cell++) shared.row.i32[cell] = i32[at + cell * stride];
}

/** Copies the cells that the core has packed to their places. */
function scatter({ i32 }: Words, at: number, stride: number, cells: number): void {
  for (let cell = 0; cell < cells; cell++) i32[at + cell * stride] = shared.row.i32[cell];
}

const blob = (name: string, cells: number, capacity: number, isText: boolean): Access => ({
  read(words, at, stride) {
    gather(words, at, stride, cells);
    const length = shared.call(calls.unpack_bytes, cells);
    return isText ? shared.text(length) : shared.bytes.slice(0, length);
  },
  write(words, at, stride, value) {
    if (isText ? typeof value !== 'string' : !(value instanceof Uint8Array)) throw wrong(name, isText ? 'a string' : 'a Uint8Array', value);
    const bytes = isText ? encoder.encode(value as string) : (value as Uint8Array);
    if (bytes.length > capacity) throw wrong(name, `at most ${capacity} bytes`, bytes.length);
    shared.call(calls.pack_bytes, shared.givePacket(bytes), cells);
    scatter(words, at, stride, cells);
  },
});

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
    shared.give([
      curve === null ? -1 : whole(`${name}.curve`, curve, 0, 255),
      whole(`${name}.ticks`, ticks, 0, 65_535),
      finite(`${name}.heading`, heading),
      finite(`${name}.scale`, scale),
    ]).call(calls.pack_motion);
    scatter(words, at, stride, cells);
  },
});

const flag = (name: string): Access => integral(Boolean, (value) => {
  if (typeof value !== 'boolean') throw wrong(name, 'true or false', value);
  return Number(value);
});

const trigger = (name: string): Access => {
  const { write } = flag(name);
  return {
    read: ({ i32 }, at, stride): Trigger => ({ held: i32[at] !== 0, pressed: i32[at + stride] !== 0, released: i32[at + 2 * stride] !== 0 }),
    write: (words, at, stride, value) => write(words, at, stride, (value as Trigger | null)?.held ?? value),
  };
};

const real = (name: string): Access =>
  ({ numbers: 'f32', read: ({ f32 }, at) => f32[at], write: ({ f32 }, at, _, value) => void (f32[at] = finite(name, value)) });

/** How each type of field is read and written. The core says how many `cells` one value has. */
const ACCESS: Record<FieldType, (name: string, cells: number, details: Field['details']) => Access> = {
  boolean: flag,
  button: flag,
  integer: (name) => ({ ...integral(Number, (value) => toInteger(name, value)), numbers: 'i32' }),
  choice: (name, _, names) => integral((word) => names[word], (value) => oneOf(name, names, value)),
  entity: (name) => integral((word) => word >>> 0 || null, (value) => (value === null ? 0 : idOf(name, value))),
  real,
  angle: real,
  vec2: vector,
  vec3: vector,
  quat: vector,
  text: (name, cells, [capacity]) => blob(name, cells, capacity as number, true),
  bytes: (name, cells, [capacity]) => blob(name, cells, capacity as number, false),
  rootMotion: motion,
  trigger,
};

function arrayOf(element: Codec, length: number): Codec {
  const { name, cells } = element;
  return {
    name,
    type: 'array',
    cells: cells * length,
    element,
    numbers: element.numbers,
    read: (words, at, stride) => Array.from({ length }, (_, index) => element.read(words, at + index * cells * stride, stride)),
    write(words, at, stride, value) {
      const list = value as ArrayLike<unknown> | null;
      if (typeof list !== 'object' || list?.length !== length) throw wrong(name, `an array of ${length}`, value);
      for (let index = 0; index < length; index++) element.write(words, at + index * cells * stride, stride, list[index]);
    },
  };
}

/** A whole record, as a row of cells. */
export class RecordCodec {
  readonly name: string;
  readonly group: RecordSpec['group'];
  readonly fields = new Map<string, { cell: number; codec: Codec }>();
  readonly #isKind: boolean;
  readonly #initial: Int32Array;

  /** `initial` is its words before anything is written. `places` has each field's first cell and number of cells. */
  constructor(readonly number: number, { name, group, fields }: RecordSpec, initial: Int32Array, places: ArrayLike<number>) {
    this.name = name;
    this.group = group;
    this.#isKind = group === 'entities' || group === 'singletons';
    this.#initial = initial;
    Object.entries(fields).forEach(([fieldName, { type, details, lengths }], at) => {
      const label = `${name}.${fieldName}`;
      const cells = lengths.reduce((all, length) => all / length, places[2 * at + 1]);
      const element: Codec = { name: label, type, cells, ...ACCESS[type](label, cells, details) };
      this.fields.set(fieldName, { cell: places[2 * at], codec: lengths.reduceRight(arrayOf, element) });
    });
  }

  field(name: string): { cell: number; codec: Codec } {
    const field = this.fields.get(name);
    if (!field) throw unknownName(this.name, 'field', name, this.fields.keys());
    return field;
  }

  read<T>(row: Words, into: Record<string, unknown> = {}): T {
    for (const [name, { cell, codec }] of this.fields) into[name] = codec.read(row, cell, 1);
    return into as T;
  }

  write(row: Words, values: unknown): void {
    if (typeof values !== 'object' || values === null) throw wrong(this.name, 'an object of fields', values);
    row.i32.set(this.#initial);
    for (const name in values) {
      if (name === 'id' && this.#isKind) continue;
      const { cell, codec } = this.field(name);
      const value = (values as Record<string, unknown>)[name];
      if (value !== undefined) codec.write(row, cell, 1, value);
    }
  }
}
