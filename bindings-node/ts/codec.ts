// JavaScript values to cells and back. A value's cells lie `stride` apart, from `at`.
import { finite, oneOf, unknownName, whole, wrong } from './checks.js';
import type { Field, MotionState, TYPES } from './fields.js';
import type { RecordSpec } from './schema.js';
import { decoder, encoder, type Words } from './unit.js';

export const AXES = ['x', 'y', 'z', 'w'] as const;

export interface Codec {
  /** The record and the field, for errors. */
  name: string;
  type: (typeof TYPES)[number] | 'array';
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
  const [x, y] = [numbers[at], numbers[at + stride]];
  if (count === 2) return { x, y };
  return count === 3 ? { x, y, z: numbers[at + 2 * stride] } : { x, y, z: numbers[at + 2 * stride], w: numbers[at + 3 * stride] };
}

function toInteger(name: string, value: unknown): number {
  if (!Number.isInteger(value)) throw wrong(name, 'a whole number', value);
  return Math.max(-(2 ** 31), Math.min(2 ** 31 - 1, value as number));
}

type Access = Pick<Codec, 'cells' | 'numbers' | 'read' | 'write'>;

const integral = (decode: (word: number) => unknown, encode: (value: unknown) => number): Access => ({
  cells: 1,
  read: ({ i32 }, at) => decode(i32[at]),
  write: ({ i32 }, at, _, value) => void (i32[at] = encode(value)),
});

const vector = (name: string, cells: number): Access => ({
  cells,
  numbers: 'f32',
  read: ({ f32 }, at, stride) => vectorOf(f32, at, stride, cells),
  write: ({ f32 }, at, stride, value) => axesOf(name, value, cells).forEach((axis, index) => (f32[at + index * stride] = axis)),
});

function blob(name: string, capacity: number, isText: boolean): Access {
  const cells = 1 + Math.ceil(capacity / 4);
  return {
    cells,
    read({ i32 }, at, stride) {
      const bytes = new Uint8Array(i32[at]).map((_, index) => i32[at + (1 + (index >> 2)) * stride] >> (8 * index));
      return isText ? decoder.decode(bytes) : bytes;
    },
    write({ i32 }, at, stride, value) {
      if (isText ? typeof value !== 'string' : !(value instanceof Uint8Array)) throw wrong(name, isText ? 'a string' : 'a Uint8Array', value);
      const bytes = isText ? encoder.encode(value as string) : (value as Uint8Array);
      if (bytes.length > capacity) throw wrong(name, `at most ${capacity} bytes`, bytes.length);
      for (let cell = 0; cell < cells; cell++) i32[at + cell * stride] = cell === 0 ? bytes.length : 0;
      bytes.forEach((byte, index) => (i32[at + (1 + (index >> 2)) * stride] |= byte << (8 * index)));
    },
  };
}

const motion = (name: string): Access => ({
  cells: 4,
  read: ({ i32, f32 }, at, stride): MotionState => ({
    curve: i32[at] === 0 ? null : i32[at] - 1,
    ticks: i32[at + stride],
    heading: f32[at + 2 * stride],
    scale: f32[at + 3 * stride],
  }),
  write({ i32, f32 }, at, stride, value) {
    const { curve, ticks, heading, scale } = (value ?? {}) as MotionState;
    [i32[at], i32[at + stride], f32[at + 2 * stride], f32[at + 3 * stride]] = [
      curve === null ? 0 : whole(`${name}.curve`, curve, 0, 255) + 1,
      whole(`${name}.ticks`, ticks, 0, 65_535),
      finite(`${name}.heading`, heading),
      finite(`${name}.scale`, scale),
    ];
  },
});

function access(name: string, { type, details }: Field): Access {
  switch (type) {
    case 'boolean':
    case 'button':
      return integral(Boolean, (value) => {
        if (typeof value !== 'boolean') throw wrong(name, 'true or false', value);
        return Number(value);
      });
    case 'integer':
      return { ...integral(Number, (value) => toInteger(name, value)), numbers: 'i32' };
    case 'choice':
      return integral((word) => details[word], (value) => oneOf(name, details, value));
    case 'entity':
      return integral((word) => word >>> 0 || null, (value) => (value === null ? 0 : idOf(name, value)));
    case 'real':
    case 'angle':
      return { cells: 1, numbers: 'f32', read: ({ f32 }, at) => f32[at], write: ({ f32 }, at, _, value) => void (f32[at] = finite(name, value)) };
    case 'vec2':
      return vector(name, 2);
    case 'vec3':
      return vector(name, 3);
    case 'quat':
      return vector(name, 4);
    case 'text':
    case 'bytes':
      return blob(name, details[0] as number, type === 'text');
    case 'rootMotion':
      return motion(name);
  }
}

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

  /** `initial` begins with the record's words before anything is written. */
  constructor(readonly number: number, { name, group, fields }: RecordSpec, initial: Int32Array) {
    [this.name, this.group, this.#isKind] = [name, group, group === 'entities' || group === 'singletons'];
    // An entity's first cell is the engine's own.
    let cell = this.#isKind ? 1 : 0;
    for (const [fieldName, field] of Object.entries(fields)) {
      const label = `${name}.${fieldName}`;
      const codec = field.lengths.reduceRight(arrayOf, { name: label, type: field.type, ...access(label, field) } as Codec);
      this.fields.set(fieldName, { cell, codec });
      cell += codec.cells;
    }
    this.#initial = initial.slice(0, cell);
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
