// Plays recordings: back without the rules, or again with them. Times are milliseconds.
import {
  asBytes,
  finite,
  onlyOptions,
  player as checkedPlayer,
  wrong,
} from "../core/checks.js";
import { Client, insideOf, type ClientOptions } from "./client.js";
import { callback, Engine } from "./engine.js";
import { RecordingError } from "../core/errors.js";
import type { Values } from "../schema/fields.js";
import {
  calls,
  decoder,
  Instance,
  NONE,
  orUndefined,
} from "../core/instance.js";
import { PLAYS, recordingSource, type Source } from "./recorder.js";
import { Schema, type Definition, type Group } from "../schema/schema.js";
import type { Step } from "./server.js";
import { World, type Finding } from "./world.js";

const MOST_BYTES = 2 ** 30;
const HEADER_BYTES = 10;
const [ADVANCE, SEEK, SET_PLAYER, ASK] = [0, 1, 2, 3];

const files = new WeakMap<object, Uint8Array>();

function sourceFor(
  purpose: "playback" | "replay" | "rerun",
  recording: Recording,
): Source {
  const bytes = files.get(recording);
  if (!bytes) throw wrong("the recording", "a Recording", recording);
  const earlier = purpose === "replay" ? undefined : recording.schema;
  return { ...recordingSource(purpose, bytes, Infinity), earlier };
}

/** A match's or a client's recording, checked. One that was cut short opens up to its last whole part. */
export class Recording {
  /** From its first state to its last. If a client joined more than once, that of its last session. */
  readonly duration: number;
  /** Whether a client made it, and not the server. */
  readonly isOfClient: boolean;
  /** Whether the file ends within a part, as after a crash. */
  readonly isCut: boolean;
  readonly #document: string;

  constructor(file: Uint8Array | ArrayBuffer) {
    if (!(file instanceof Uint8Array || file instanceof ArrayBuffer))
      throw wrong("a recording", "a file's bytes", file);
    const [bytes, instance] = [asBytes(file), new Instance()];
    try {
      // The header alone shows a file that is foreign or newer, before all of it is copied.
      instance.giveLong(bytes.subarray(0, HEADER_BYTES));
      instance.attempt(calls.open_recording, 0, 0, 0);
      const error = instance.error();
      if (!error.message.includes("is empty")) throw error;
      if (bytes.length > MOST_BYTES)
        throw new RecordingError(
          "the recording is larger than the limit of 1 GiB",
        );
      instance.giveLong(bytes);
      this.#document = decoder.decode(instance.takePages(calls.open_recording));
      this.duration = instance.numbers[0];
      this.isOfClient = instance.numbers[1] !== 0;
      this.isCut = instance.numbers[2] !== 0;
    } finally {
      instance.release([]);
    }
    files.set(this, bytes);
  }

  /** The game's schema, for a program that lacks it. */
  get schema(): Schema<Required<Definition>> {
    return Schema.fromJSON(this.#document);
  }
}

/** Shows a recording without the game's rules, through the usual view and events. */
export class Playback<D extends Definition = Definition> {
  /** The client to draw and to read events from. Closing it frees the playback. */
  readonly client: Client<D>;
  readonly #inside: ReturnType<typeof insideOf<D>>;

  /** Its first frame will be at its start, and from the side of the client that recorded it, or else of player 0. A recording of an earlier schema is converted. */
  constructor(schema: Schema<D>, recording: Recording) {
    const source =
      (recording as { [PLAYS]?: Source } | undefined)?.[PLAYS] ??
      sourceFor("playback", recording);
    this.client = new Client(schema, () => {}, { [PLAYS]: source } as object);
    this.#inside = insideOf(this.client);
  }

  /** What a client with `keepLast` has kept, from so long before now. Its own match goes on. */
  static killCam<D extends Definition>(
    client: Client<D>,
    duration: number,
  ): Playback<D> {
    const source = recordingSource(
      "playback",
      client.recording(),
      finite("the duration", duration),
    );
    return new Playback(insideOf(client).schema, { [PLAYS]: source } as never);
  }

  /** Runs a frame that is `elapsed` later, with all events on the way. Zero is a pause, and below that it seeks. */
  advance(elapsed: number): void {
    this.#frame("advance", ADVANCE, finite("the time", elapsed));
  }

  /** Runs a frame at that time from the start. Every entity is reported as despawned, and then as spawned. */
  seek(time: number): void {
    this.#frame("seek", SEEK, finite("the time", time));
  }

  /** Shows it from that player's side: what is theirs is `mine`, and their messages come. It seeks. */
  setPlayer(player: number): void {
    this.#frame("setPlayer", SET_PLAYER, checkedPlayer(player));
  }

  /** The time of the last frame, from zero to the `duration`. */
  get time(): number {
    return this.#ask("time")[0];
  }

  get duration(): number {
    return this.#ask("duration")[1];
  }

  /** In a match's recording, the input of a player who is in the tick that is being drawn. */
  input(player: number): Values<Group<D, "input">> | undefined {
    const { engine } = this.#inside;
    return engine.call("input", calls.played_input, checkedPlayer(player))
      ? engine.records.at(-1)!.read(engine.instance.row)
      : undefined;
  }

  #ask(name: string, action = ASK, value = 0): Float64Array {
    this.#inside.engine.call(name, calls.play, action, value);
    return this.#inside.engine.instance.numbers;
  }

  #frame(name: string, action: number, value: number): void {
    this.#inside.engine.tick = this.#ask(name, action, value)[2];
    this.#inside.takeEvents();
  }
}

/** Runs the next frame or tick of an engine that plays a recording. Returns false if there is none. */
function playOn(engine: Engine, name: string, then: () => void): boolean {
  engine.requireOpen(name);
  const { tick } = engine;
  const failures = engine.update(0);
  const hasRun = !Number.isNaN(engine.tick);
  if (hasRun) then();
  else engine.tick = tick;
  if (failures) throw failures[0];
  return hasRun;
}

/** Plays a client's recording through the game's rules, which gives the very frames that the player saw. */
export class Replay<D extends Definition = Definition> {
  /** The client to draw and to read events from. Closing it frees the replay. */
  readonly client: Client<D>;
  #frames = 0;
  #firstDifference: number | undefined;

  constructor(
    schema: Schema<D>,
    step: Step<D>,
    recording: Recording,
    hooks: Pick<ClientOptions<D>, "beforeRollback" | "afterReset"> = {},
  ) {
    onlyOptions("Replay", hooks, ["beforeRollback", "afterReset"]);
    this.client = new Client(schema, step, {
      ...hooks,
      [PLAYS]: sourceFor("replay", recording),
    } as object);
  }

  /** Runs the next frame, as `client.update` did. Returns false if there is none. */
  nextFrame(): boolean {
    const { engine, takeEvents } = insideOf(this.client);
    return playOn(engine, "nextFrame", () => {
      this.#frames++;
      this.#firstDifference = orUndefined(engine.instance.call(calls.replayed));
      takeEvents();
    });
  }

  /** How many frames have run. */
  get frames(): number {
    return this.#frames;
  }

  /** The first frame, counted from 1, that was drawn otherwise than when it was recorded. */
  get firstDifference(): number | undefined {
    return this.#firstDifference;
  }
}

/**
 * Steps a match's recording again with its inputs, and returns the first tick and field that differ, with what was
 * recorded as `first`. What hooks and edits between ticks did is taken from the recording.
 */
export function rerun<D extends Definition>(
  schema: Schema<D>,
  step: Step<D>,
  recording: Recording,
): Extract<Finding, { type: "diverged" }> | undefined {
  callback("the step", step ?? null);
  const engine = new Engine(
    schema,
    true,
    [],
    { step: () => step(world) },
    sourceFor("rerun", recording),
  );
  const world: World<D> = new World(engine, schema.definition.tickRate);
  try {
    let length = NONE;
    while (
      length === NONE &&
      playOn(
        engine,
        "rerun",
        () => (length = engine.instance.call(calls.rerun_difference)),
      )
    );
    return length === NONE ? undefined : engine.instance.object(length);
  } finally {
    engine.isClosed = true;
    engine.instance.release([]);
  }
}
