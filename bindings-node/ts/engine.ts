// What a server and a client share: a unit with an engine in it, and the loop that runs the game's code.
import { finite, unknownName, wrong } from './checks.js';
import { RecordCodec } from './codec.js';
import { Table, type Tables } from './entities.js';
import { NotAllowedError, StaleEntityError } from './errors.js';
import { Schema } from './schema.js';
import { calls, NONE, Unit } from './unit.js';

export const WORK = { step: 1, join: 2, leave: 3, message: 4, relevance: 5, beforeRollback: 6, afterReset: 7 } as const;
export const ROLES = ['authority', 'predicted', 'remote', 'local'] as const;
export const REASONS = [
  'left', 'timedOut', 'kicked', 'serverClosed', 'forgotten', 'replaced', 'backlog', 'serverFull', 'versionMismatch', 'schemaMismatch',
] as const;

/** Why a connection ended, or never began. */
export type Disconnect = (typeof REASONS)[number];

/** The game's code for each kind of work. It is given the player, and a reason or a message's record. */
export type Handlers = { [Name in keyof typeof WORK]?: (player: number, detail: number) => unknown };

export const stale = (id: number, kind: string): StaleEntityError => new StaleEntityError(`entity ${id >>> 0} (${kind}) no longer exists`);

export function callback<F>(name: string, value: F): F {
  if (value !== undefined && typeof value !== 'function') throw wrong(name, 'a function', value);
  return value;
}

export class Engine {
  readonly unit: Unit;
  readonly records: RecordCodec[] = [];
  readonly tables: Table[] = [];
  /** For a client: the drawn words, and the id shown in each slot. */
  readonly picture: Pick<Tables, 'words' | 'marks'>;
  readonly slots: Int32Array;
  tick = 0;
  isReplay = false;
  isWorking = false;
  isClosed = false;
  #wasWritten = false;
  readonly #handlers: Handlers[keyof Handlers][] = [];
  readonly #named = new Map<string, RecordCodec>();

  constructor(schema: Schema, readonly isServer: boolean, settings: readonly number[], handlers: Handlers) {
    if (!(schema instanceof Schema)) throw wrong('the schema', 'a Schema', schema);
    let wanted = 0;
    for (const [name, number] of Object.entries(WORK)) {
      this.#handlers[number] = handlers[name as keyof Handlers];
      if (this.#handlers[number]) wanted |= 1 << number;
    }
    const build = (into: Unit): number => into.call(calls.build, Number(isServer), schema.giveTo(into, settings), wanted);
    // A try without storage says how much is needed.
    const unit = (this.unit = new Unit(build(new Unit(0))));
    build(unit);
    const [wordCount, slotCount, words, slots, drawn, shown] = unit.numbers;
    this.slots = unit.words(slots, 4 * slotCount).i32;
    this.picture = { words: unit.words(isServer ? words : drawn, wordCount), marks: unit.words(isServer ? slots : shown, slotCount).i32 };

    const tables: Tables = {
      words: unit.words(words, wordCount),
      marks: this.slots,
      step: 4,
      aliveMask: 1,
      find(id, kind) {
        const slot = unit.call(calls.slot, id);
        if (slot === NONE) throw stale(id, kind);
        return slot;
      },
      beforeWrite: (slot, id) => this.beforeWrite(slot, id),
    };
    schema.records.forEach((spec, number) => {
      unit.call(calls.describe, number);
      const [record, [firstSlot, count, firstWord]] = [new RecordCodec(number, spec, unit.row.i32), unit.numbers];
      this.records.push(record);
      this.#named.set(spec.name, record);
      if (spec.group === 'entities' || spec.group === 'singletons') this.tables.push(new Table(tables, record, firstSlot, count, firstWord));
    });
  }

  beforeWrite(slot: number, id: number): void {
    // The core is asked only where the answer may be no.
    const role = this.slots[4 * slot + 2] >>> 24;
    if (role === 2 || (role === 1 && !this.isWorking) || this.isClosed) this.call('a write', calls.require_writable, id >>> 0);
    this.#wasWritten = true;
  }

  /** The record of that name, if it is in one of those groups. */
  record(name: string, what: string, group: RecordCodec['group'], other = group): RecordCodec {
    const record = this.#named.get(name);
    if (record && (record.group === group || record.group === other)) return record;
    const known = this.records.filter((it) => it.group === group || it.group === other);
    throw unknownName('the schema', what, name, known.map((it) => it.name));
  }

  kind(name: string): number {
    return this.record(name, 'kind', 'entities', 'singletons').number;
  }

  requireOpen(name: string): void {
    if (this.isClosed) throw new NotAllowedError(`${name} is not allowed after close()`);
  }

  requireIdle(name: string): void {
    this.requireOpen(name);
    if (this.isWorking) throw new NotAllowedError(`${name} is not allowed inside a step or a hook`);
  }

  call(name: string, call: number, a = 0, b = 0, c = 0): number {
    this.requireOpen(name);
    return this.unit.call(call, a, b, c);
  }

  /** Runs an update to its end whatever fails, and returns the failures. */
  update(now: number): unknown[] | undefined {
    const { attempt, numbers } = this.unit;
    let failures: unknown[] | undefined;
    let work = attempt(calls.begin, finite('the time', now), this.#takeWritten(), 0);
    while (work !== 0) {
      let succeeded = -1;
      if (Number.isNaN(work)) {
        (failures ??= []).push(this.unit.error());
      } else {
        this.tick = numbers[0];
        this.isReplay = numbers[1] !== 0;
        this.isWorking = true;
        try {
          if (this.#handlers[work]?.(numbers[2], numbers[3]) instanceof Promise) throw new NotAllowedError('a step or a hook cannot be async');
          succeeded = 1;
        } catch (error) {
          (failures ??= []).push(error);
          succeeded = 0;
        }
        this.isWorking = false;
      }
      work = attempt(calls.resume, succeeded, this.#takeWritten(), 0);
    }
    this.tick = numbers[0];
    this.isReplay = false;
    return failures;
  }

  #takeWritten(): number {
    const wasWritten = this.#wasWritten;
    this.#wasWritten = false;
    return Number(wasWritten);
  }
}
