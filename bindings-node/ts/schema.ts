import { finite, oneOf, onlyOptions, optional, whole, wrong } from './checks.js';
import { SchemaError, InvalidValueError } from './errors.js';
import { Field, TYPES, type Fields } from './fields.js';
import { encoder, type Unit } from './unit.js';

export interface KindOptions {
  /** How many can exist at once. The default is 256. */
  capacity?: number;
  /** Which clients step it ahead of the server. The default is its owner, and for a singleton everyone. */
  predict?: 'owner' | 'everyone' | 'nobody';
}

export interface Definition {
  /** Steps a second, from 1 to 240. */
  tickRate: number;
  input?: Fields;
  entities?: Record<string, Fields>;
  singletons?: Record<string, Fields>;
  messages?: Record<string, Fields>;
  effects?: Record<string, Fields>;
}

export type Group<D extends Definition, Name extends keyof Definition> = NonNullable<D[Name]>;
/** The entities and singletons. */
export type Kinds<D extends Definition> = (D extends { entities: infer E } ? E : unknown) &
  (D extends { singletons: infer S } ? S : unknown);

const GROUPS = ['entities', 'singletons', 'messages', 'effects'] as const;
const BLENDS = ['linear', 'hermite', 'angle', 'slerp', 'step'];
const kindOptions = new WeakMap<Fields, KindOptions>();

/** The fields of a kind of entity or of a singleton, with its options. */
export function kind<F extends Fields>(fields: F, options: KindOptions): F {
  onlyOptions('kind()', options, ['capacity', 'predict']);
  const copy = { ...fields };
  kindOptions.set(copy, options);
  return copy;
}

export interface RecordSpec {
  name: string;
  group: (typeof GROUPS)[number] | 'input';
  fields: Fields;
}

/** Everything that server and clients must agree on. The types of all fields are inferred from it. */
export class Schema<const D extends Definition = Definition> {
  /** @internal In the core's order. */
  readonly records: readonly RecordSpec[];
  readonly #numbers: number[];
  readonly #names: string[] = [];

  constructor(readonly definition: D) {
    onlyOptions('Schema', definition, ['tickRate', 'input', ...GROUPS]);
    const groups = GROUPS.map((group) => Object.entries(definition[group] ?? {}).map(([name, fields]) => ({ name, group, fields })));
    this.records = [...groups.flat(), { name: 'input', group: 'input', fields: { ...definition.input } }];
    try {
      const fields = this.records.flatMap((record) => Object.entries(record.fields).map((field) => [record, ...field] as const));
      this.#numbers = [whole('tickRate', definition.tickRate), ...groups.map((records) => records.length), fields.length];
      for (const field of fields) this.#addField(...field);
      for (const record of this.records) this.#addRecord(record);
    } catch (error) {
      throw error instanceof InvalidValueError ? new SchemaError(`schema: ${error.message}`) : error;
    }
  }

  #addRecord({ name, fields }: RecordSpec): void {
    const { capacity, predict } = kindOptions.get(fields) ?? {};
    const who = predict === undefined ? NaN : oneOf(`${name}'s predict`, ['owner', 'everyone', 'nobody'], predict);
    this.#names.push(name);
    this.#numbers.push(Object.keys(fields).length, optional(`${name}'s capacity`, capacity, whole), who);
  }

  #addField(record: RecordSpec, fieldName: string, field: Field): void {
    const name = `${record.name}.${fieldName}`;
    if (!(field instanceof Field)) throw wrong(name, 'a field such as real() or vec2()', field);
    if (fieldName === 'id' && (record.group === 'entities' || record.group === 'singletons')) {
      throw new SchemaError(`schema: ${name} is taken: every entity has an id`);
    }
    const { type, options, details, lengths } = field;
    this.#names.push(fieldName);
    const [a = 0, b = 0] =
      type === 'choice' ? [details.length] : details.map((it) => whole(`${name}'s limit`, it, -(2 ** 31), 2 ** 31 - 1));
    if (type === 'choice') this.#names.push(...details.map(String));
    const [min, max] = options.range ? [0, 1].map((end) => finite(`${name}'s range`, options.range?.[end])) : [NaN, NaN];
    this.#numbers.push(
      TYPES.indexOf(type), a, b,
      lengths.reduce((count, length) => count * whole(`${name}'s length`, length), 1),
      oneOf(`${name}'s audience`, ['all', 'owner', 'server'], options.audience ?? 'all'),
      (options.latched ? 1 : 0) | (options.watched ? 2 : 0) | (options.position ? 4 : 0),
      ...(['precision', 'watchPrecision', 'tolerance'] as const).map((option) => optional(`${name}'s ${option}`, options[option])),
      min, max,
      options.blend === undefined ? NaN : oneOf(`${name}'s blend`, BLENDS, options.blend),
    );
  }

  /** @internal Gives the schema and then `settings` to a unit, and returns the length of the names. */
  giveTo(unit: Unit, settings: readonly number[]): number {
    const names = this.#names.map((name) => name.replaceAll('\0', '?')).join('\0');
    return encoder.encodeInto(names, unit.give([...this.#numbers, ...settings]).bytes).written;
  }
}
