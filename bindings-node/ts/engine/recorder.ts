// What a server and a client need to make a recording, or to play one. `src/recordings.rs` is the other half.
import { finite } from "../core/checks.js";
import { NotAllowedError } from "../core/errors.js";
import { calls, encoder, type Instance } from "../core/instance.js";
import type { Schema } from "../schema/schema.js";

/** Is given a recording's next bytes, to keep. If it throws, the recording ends and the match goes on. */
export type Sink = (bytes: Uint8Array<ArrayBuffer>) => unknown;

export const PURPOSES = [
  "server",
  "client",
  "playback",
  "replay",
  "rerun",
] as const;

/** What an engine is built from that has to do with a recording or a save. */
export interface Source {
  /** It plays a recording. */
  isDriven?: boolean;
  /** The schema that it was made with, which may be an earlier one. */
  earlier?: Schema;
  /** What the core takes as long bytes. */
  bytes: Uint8Array[];
  /** The call that builds it, and that one's first and last argument. */
  call: [number, number, number];
  sink?: Sink;
}

/** `bytes` is a schema's document, or a recording. */
export const recordingSource = (
  purpose: (typeof PURPOSES)[number],
  bytes: Uint8Array,
  time: number,
): Source => ({
  isDriven: PURPOSES.indexOf(purpose) > 1,
  bytes: [bytes],
  call: [calls.build_recorded, PURPOSES.indexOf(purpose), time],
});

/** Among the options of a server or a client that is to play a recording. */
export const PLAYS = Symbol();

let isAvailable = false;

/** The lean build of the core has no code for recordings. */
export function allowRecordings(): void {
  isAvailable = true;
}

export function sourceOf(
  purpose: "server" | "client",
  schema: Schema,
  options: { record?: Sink; keepLast?: number },
): Source | undefined {
  const { record, keepLast } = options;
  if (record === undefined && keepLast === undefined)
    return (options as { [PLAYS]?: Source })[PLAYS];
  if (!isAvailable)
    throw new NotAllowedError(
      "recording is not allowed with 'foretick/client'; import 'foretick' instead",
    );
  return {
    ...recordingSource(
      purpose,
      encoder.encode(JSON.stringify(schema)),
      finite("keepLast", keepLast ?? 0),
    ),
    sink: record,
  };
}

export function writeRecording(instance: Instance, sink: Sink): void {
  const bytes = instance.takePages(calls.recorded_page);
  try {
    if (bytes.length > 0) sink(bytes);
  } catch (error) {
    instance.call(calls.end_recording);
    throw error;
  }
}
