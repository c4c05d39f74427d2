// What a server and a client share: an instance with an engine in it, and the loop that runs the game's code.
import { finite, unknownName, wrong } from "../core/checks.js";
import { RecordCodec } from "../schema/codec.js";
import { Table, UNKNOWN, type Tables } from "./entities.js";
import { NotAllowedError, StaleEntityError } from "../core/errors.js";
import { WORK } from "../core/generated.js";
import { calls, Instance, NONE, type Words } from "../core/instance.js";
import { flushLogs } from "../core/logs.js";
import { writeRecording, type Sink, type Source } from "./recorder.js";
import { declare, type Schema } from "../schema/schema.js";

/** The game's code for each sort of work. It is given the player, and a reason's index or a message's record. */
export type Handlers = {
  [Name in (typeof WORK)[number]]?: (player: number, detail: number) => unknown;
};

export const stale = (id: number, kind: string): StaleEntityError =>
  new StaleEntityError(
    `entity ${id >>> 0} (${kind}) no longer exists; ask \`contains\` before using one that was kept`,
  );

export function callback<F>(name: string, value: F): F {
  if (value !== undefined && typeof value !== "function")
    throw wrong(name, "a function", value);
  return value;
}

/** Makes it an error to assign the rules later, which would otherwise be taken and ignored. */
export function fixRules(side: object, hooks: readonly string[]): void {
  for (const name of ["step", ...hooks]) {
    Object.defineProperty(side, name, {
      set() {
        throw new NotAllowedError(
          `${name} is fixed by the constructor; to change it later, give the constructor (...args) => ${name}(...args)`,
        );
      },
    });
  }
}

export class Engine implements Tables {
  readonly instance: Instance;
  readonly records: RecordCodec[] = [];
  readonly tables: Table[] = [];
  /** For a client: the drawn words, and the id shown in each slot. */
  readonly drawn: Pick<Tables, "words" | "marks">;
  readonly words: Words;
  readonly marks: Int32Array;
  readonly step = 5;
  readonly aliveMask = 1;
  /** Known from the start of a piece of work until its first `call`. */
  stamp = UNKNOWN;
  wasWritten = false;
  tick = 0;
  isReplay = false;
  isWorking = false;
  isClosed = false;
  readonly isRecorded: boolean;
  readonly #sink: Sink | undefined;
  readonly #playsRecording: boolean;
  readonly #handlers: Handlers[keyof Handlers][];
  readonly #named = new Map<string, RecordCodec>();

  constructor(
    schema: Schema,
    readonly isServer: boolean,
    settings: readonly number[],
    handlers: Handlers,
    source?: Source,
  ) {
    const instance = (this.instance = new Instance(!isServer && !source));
    this.isRecorded = source !== undefined;
    this.#sink = callback("record", source?.sink);
    this.#playsRecording = source?.isDriven ?? false;
    this.#handlers = WORK.map((name) => handlers[name]);
    const wanted = this.#handlers.reduce(
      (bits, handler, index) => bits | (handler ? 1 << index : 0),
      0,
    );
    declare(schema, instance, source?.earlier);
    source?.bytes.forEach((piece) => instance.giveLong(piece));
    const [call, first, last] = source?.call ?? [calls.build, Number(isServer)];
    const bytes = instance.give(settings).call(call, first, wanted, last);
    const [wordCount, slotCount] = instance.numbers;
    const [words, slots, drawn = words, shown = slots] = instance.share(
      [
        wordCount,
        this.step * slotCount,
        ...(isServer ? [] : [wordCount, slotCount]),
      ],
      bytes,
    );
    this.words = words;
    this.marks = slots.i32;
    this.drawn = { words: drawn, marks: shown.i32 };
    flushLogs(instance);

    schema.records.forEach((spec, number) => {
      instance.call(calls.describe, number);
      // As integers: V8 would go on boxing them, and doing sums with them, as floats.
      const [firstSlot, count, firstWord, cells] = new Int32Array(
        instance.numbers.subarray(0, 4),
      );
      const record = new RecordCodec(
        number,
        spec,
        instance.row.i32.slice(0, cells),
      );
      this.records.push(record);
      if (spec.group !== "input") this.#named.set(spec.name, record);
      if (spec.group === "entities" || spec.group === "singletons")
        this.tables.push(new Table(this, record, firstSlot, count, firstWord));
    });
  }

  find(id: number, kind: string): number {
    const slot = this.instance.call(calls.slot, id);
    if (slot === NONE) throw stale(id, kind);
    return slot;
  }

  /** The slot's owner plus one, with its kind from bit 16 and its role from bit 24. */
  standing(slot: number): number {
    return this.marks[this.step * slot + 3];
  }

  requireWritable(slot: number, id: number): void {
    // The core is asked only where the answer may be no.
    const role = this.standing(slot) >>> 24;
    if (role === 2 || (role === 1 && !this.isWorking) || this.isClosed)
      this.ask("a write", calls.require_writable, id >>> 0);
  }

  /** The record of that name, if it is in one of those groups. */
  record(
    name: string,
    what: string,
    group: RecordCodec["group"],
    other = group,
  ): RecordCodec {
    const record = this.#named.get(name);
    if (record && (record.group === group || record.group === other))
      return record;
    const known = this.records.filter(
      (it) => it.group === group || it.group === other,
    );
    throw unknownName(
      "the schema",
      what,
      name,
      known.map((it) => it.name),
    );
  }

  kind(name: string): number {
    return this.record(name, "kind", "entities", "singletons").number;
  }

  requireOpen(name: string): void {
    if (this.isClosed)
      throw new NotAllowedError(`${name} is not allowed after close()`);
  }

  requireIdle(name: string): void {
    this.requireOpen(name);
    if (this.isWorking)
      throw new NotAllowedError(
        `${name} is not allowed inside a step or a hook`,
      );
    if (this.#playsRecording && name !== "close")
      throw new NotAllowedError(
        `${name} is not allowed on a client that plays a recording`,
      );
  }

  /** Gives the sink what is new. Its failure joins the others. */
  writeRecording(failures?: unknown[]): unknown[] | undefined {
    try {
      if (this.#sink) writeRecording(this.instance, this.#sink);
    } catch (error) {
      return [...(failures ?? []), error];
    }
    return failures;
  }

  call(name: string, call: number, a = 0, b = 0, c = 0): number {
    this.stamp = UNKNOWN;
    return this.ask(name, call, a, b, c);
  }

  /** A call that changes nothing. */
  ask(name: string, call: number, a = 0, b = 0, c = 0): number {
    this.requireOpen(name);
    return this.instance.call(call, a, b, c);
  }

  /** Runs an update to its end whatever fails, and returns the failures. */
  update(now: number, isOneTick = false): unknown[] | undefined {
    const { instance } = this;
    const { numbers } = instance;
    let failures: unknown[] | undefined;
    let work = instance.attempt(
      calls.begin,
      finite("the time", now),
      this.takeWritten(),
      Number(isOneTick),
    );
    while (work !== NONE) {
      let succeeded = -1;
      if (Number.isNaN(work)) {
        (failures ??= []).push(this.instance.error());
      } else {
        this.tick = numbers[0];
        this.isReplay = numbers[1] !== 0;
        this.stamp = numbers[4] | 0;
        this.isWorking = true;
        try {
          if (this.#handlers[work]?.(numbers[2], numbers[3]) instanceof Promise)
            throw new NotAllowedError("a step or a hook cannot be async");
          succeeded = 1;
        } catch (error) {
          (failures ??= []).push(error);
          succeeded = 0;
        }
        this.isWorking = false;
        this.stamp = UNKNOWN;
      }
      work = instance.attempt(calls.resume, succeeded, this.takeWritten(), 0);
    }
    this.tick = numbers[0];
    this.isReplay = false;
    flushLogs(instance);
    return failures;
  }

  /** Whether the game has written to the tables since the core last heard. */
  takeWritten(): number {
    const { wasWritten } = this;
    this.wasWritten = false;
    return Number(wasWritten);
  }
}
