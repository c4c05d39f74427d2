// Messages to and from the core, with their long text and bytes. `src/long.rs` is the other half.
import type { RecordCodec } from "../schema/codec.js";
import { calls, decoder, NONE, type Instance } from "../core/instance.js";

/** How much of a big message has arrived, in bytes as they travel. */
export interface Progress {
  name: string;
  received: number;
  total: number;
}

export const progressOf = (
  instance: Instance,
  length: number,
): Progress | undefined =>
  length === NONE ? undefined : instance.object(length);

/** Readies a message for the call that sends it. */
export function giveMessage(
  instance: Instance,
  record: RecordCodec,
  values: object,
): void {
  record.write(instance.row, values);
  const long: Uint8Array[] = [];
  for (const [name, { codec }] of record.fields) {
    const value = codec.toBytes && (values as Record<string, unknown>)[name];
    if (value !== undefined) long.push(codec.toBytes!(value));
  }
  if (long.length > 0)
    instance.call(
      calls.begin_long,
      record.number,
      long.reduce((sum, bytes) => sum + bytes.length, 0),
    );
  for (const bytes of long) instance.giveLong(bytes);
}

/** The fields of the message or the effect that the last call gave: on a client, in the event of that index. */
export function takeMessage(
  instance: Instance,
  record: RecordCodec,
  event = 0,
): object {
  const values = record.read<Record<string, unknown>>(instance.row);
  let start = 0;
  for (const [name, { codec }] of record.fields) {
    if (!codec.toBytes) continue;
    const bytes = new Uint8Array(values[name] as number);
    for (let at = 0, length; at < bytes.length; at += length) {
      length = instance.call(
        calls.take_long,
        event,
        start + at,
        start + bytes.length,
      );
      bytes.set(instance.bytes.subarray(0, length), at);
    }
    start += bytes.length;
    values[name] = codec.type === "text" ? decoder.decode(bytes) : bytes;
  }
  return values;
}
