// One numeric field of many entities, copied at once. `src/bulk.rs` does the copying.
import { wrong } from './checks.js';
import type { Codec } from './codec.js';
import type { Table } from './entities.js';
import { calls, type Unit } from './unit.js';

/** An array to copy numbers into. */
export type Numbers = Float32Array | Float64Array | Int32Array;

/** Checks the field and the array, and tells the unit where the field is. */
function prepare({ row: { i32 } }: Unit, table: Table, field: string, count: number, values: ArrayLike<number>): Codec {
  const { cell, codec } = table.record.field(field);
  if (!codec.numbers) throw wrong(`${codec.name}, to copy in bulk,`, 'made of numbers', codec.type);
  if (!(values?.length >= count * codec.cells)) throw wrong(`the array for ${codec.name}`, `${count * codec.cells} long`, values?.length);
  i32[0] = table.firstWord + cell * table.slots;
  i32[1] = table.slots;
  i32[2] = codec.cells;
  i32[3] = codec.numbers === 'f32' ? 1 : 0;
  return codec;
}

/** Gives the unit as many of the indices from `first` on as one call carries, and returns how many. */
function giveIndices(unit: Unit, indices: Uint16Array, first: number, cells: number): number {
  const count = Math.min(indices.length - first, Math.floor(unit.numbers.length / cells));
  unit.indices.set(count === indices.length ? indices : indices.subarray(first, first + count));
  return count;
}

export function readAll(unit: Unit, table: Table, isDrawn: number, indices: Uint16Array, field: string, out: Numbers): number {
  const { cells } = prepare(unit, table, field, indices.length, out);
  if (!out.set) throw wrong('the array to read into', 'a typed array', out);
  for (let first = 0, count; first < indices.length; first += count) {
    unit.call(calls.read_column, (count = giveIndices(unit, indices, first, cells)), isDrawn);
    out.set(unit.firstNumbers(count * cells), first * cells);
  }
  return indices.length;
}

export function writeAll(unit: Unit, table: Table, indices: Uint16Array, field: string, values: Numbers | readonly number[]): void {
  const { cells, name, numbers } = prepare(unit, table, field, indices.length, values);
  for (let first = 0, count; first < indices.length; first += count) {
    count = giveIndices(unit, indices, first, cells);
    unit.numbers.set(count * cells === values.length ? values : values.slice(first * cells, (first + count) * cells));
    if (!unit.call(calls.write_column, count)) throw wrong(name, numbers === 'f32' ? 'finite numbers' : 'whole numbers', values);
  }
}
