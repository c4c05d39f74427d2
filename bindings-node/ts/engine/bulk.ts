// One numeric field of many entities, copied at once. `src/bulk.rs` does the copying.
import { wrong } from "../core/checks.js";
import type { Codec } from "../schema/codec.js";
import type { Table } from "./entities.js";
import { calls, type Instance } from "../core/instance.js";

/** An array to copy numbers into. */
export type Numbers = Float32Array | Float64Array | Int32Array;

/** The built-in method and not the array's own, which could keep the view of the core's memory that it is given. */
const copyInto = Float64Array.prototype.set;

/** Checks the field and the array, and tells the instance where the field is. */
function prepare(
  { row: { i32 } }: Instance,
  table: Table,
  field: string,
  count: number,
  values: ArrayLike<number>,
): Codec {
  const { cell, codec } = table.record.field(field);
  if (!codec.numbers)
    throw wrong(
      `${codec.name}, to copy in bulk,`,
      "made of numbers",
      codec.type,
    );
  if (!(values?.length >= count * codec.cells))
    throw wrong(
      `the array for ${codec.name}`,
      `${count * codec.cells} long`,
      values?.length,
    );
  i32[0] = table.firstWord + cell * table.slots;
  i32[1] = table.slots;
  i32[2] = codec.cells;
  i32[3] = codec.numbers === "f32" ? 1 : 0;
  return codec;
}

/** Gives the instance as many of the indices from `first` on as one call carries, and returns how many. */
function giveIndices(
  instance: Instance,
  indices: Uint32Array,
  first: number,
  cells: number,
): number {
  const count = Math.min(
    indices.length - first,
    Math.floor(instance.numbers.length / cells),
  );
  instance.indices.set(
    count === indices.length ? indices : indices.subarray(first, first + count),
  );
  return count;
}

export function readAll(
  instance: Instance,
  table: Table,
  isDrawn: number,
  indices: Uint32Array,
  field: string,
  out: Numbers,
): number {
  const { cells } = prepare(instance, table, field, indices.length, out);
  if (!ArrayBuffer.isView(out))
    throw wrong("the array to read into", "a typed array", out);
  for (let first = 0, count; first < indices.length; first += count) {
    instance.call(
      calls.read_column,
      (count = giveIndices(instance, indices, first, cells)),
      isDrawn,
    );
    copyInto.call(out, instance.firstNumbers(count * cells), first * cells);
  }
  return indices.length;
}

export function writeAll(
  instance: Instance,
  table: Table,
  indices: Uint32Array,
  field: string,
  values: Numbers | readonly number[],
): void {
  const { cells, name, numbers } = prepare(
    instance,
    table,
    field,
    indices.length,
    values,
  );
  for (let first = 0, count; first < indices.length; first += count) {
    count = giveIndices(instance, indices, first, cells);
    instance.numbers.set(
      count * cells === values.length
        ? values
        : values.slice(first * cells, (first + count) * cells),
    );
    if (!instance.call(calls.write_column, count))
      throw wrong(
        name,
        numbers === "f32" ? "finite numbers" : "whole numbers",
        values,
      );
  }
}
