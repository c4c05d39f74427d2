// Saves, and what differs between two schemas. `src/saves.rs` is the other half.
import { asBytes, wrong } from "../core/checks.js";
import { calls, decoder, Instance } from "../core/instance.js";
import { declare, Schema, type Definition } from "../schema/schema.js";
import type { Source } from "./recorder.js";

/** Runs `work` on an instance that is freed afterwards. */
function ask(work: (instance: Instance) => Uint8Array): string {
  const instance = new Instance();
  try {
    return decoder.decode(work(instance));
  } finally {
    instance.release([]);
  }
}

/** Checks a save, and gives the schema that it was made with. */
export function savedSchema(
  save: Uint8Array | ArrayBuffer,
): Schema<Required<Definition>> {
  if (!(save instanceof Uint8Array || save instanceof ArrayBuffer))
    throw wrong("a save", "a file's bytes", save);
  return Schema.fromJSON(
    ask((instance) => {
      instance.giveLong(asBytes(save));
      return instance.takePages(calls.open_save);
    }),
  );
}

/**
 * What happens to a save or a recording of the `earlier` schema when it is opened with the `later`, in lines such as
 * "added ship.shield". A change that no value could survive is an error that names the field.
 */
export function schemaChanges(earlier: Schema, later: Schema): string[] {
  const lines = ask((instance) => {
    declare(later, instance, earlier ?? wrongSchema(earlier));
    return instance.takePages(calls.changes);
  });
  return lines.split("\0").slice(0, -1);
}

function wrongSchema(given: unknown): never {
  throw wrong("the earlier schema", "a Schema", given);
}

/** Among the options of a server that goes on from a save. */
export const RESTORES = Symbol();

export interface Restoring {
  save: Uint8Array;
  earlier: Schema;
  isFork: boolean;
}

/** `recorded` is what the server would be built from without the save. */
export const savedSource = (
  { save, earlier, isFork }: Restoring,
  recorded?: Source,
): Source => ({
  earlier,
  bytes: [save, ...(recorded?.bytes ?? [])],
  call: [calls.restore, Number(isFork), save.length],
  sink: recorded?.sink,
});
