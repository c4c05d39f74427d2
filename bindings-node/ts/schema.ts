import { distance, finite, oneOf, onlyOptions, optional, whole, wrong } from './checks.js';
import { SchemaError, InvalidValueError } from './errors.js';
import { Field, type Fields } from './fields.js';
import { FIELD_OPTIONS, FIELD_TYPES, GROUPS, PREDICTORS } from './generated.js';
import { calls, type Instance } from './instance.js';

export interface KindOptions {
  /** How many can exist at once. The default is 256. */
  capacity?: number;
  /**
   * Which clients step it ahead of the server. The default is its owner, and for a singleton everyone.
   * `withInputs` is everyone too, and the server passes on the owner's input: for players who push each other.
   */
  predict?: 'owner' | 'everyone' | 'nobody' | 'withInputs';
  /** Others than its owner predict it only within this distance, and interpolate it beyond. It needs a `position`. */
  predictWithin?: number;
  /** Lets `world.attach` put it on another entity. It needs a `position`. */
  attachable?: boolean;
  /** It stays, with no owner, when its owner leaves the match. */
  outlivesOwner?: boolean;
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

const kindOptions = new WeakMap<Fields, KindOptions>();

/** The fields of a kind of entity or of a singleton, with its options. */
export function kind<F extends Fields>(fields: F, options: KindOptions): F {
  onlyOptions('kind()', options, ['capacity', 'predict', 'predictWithin', 'attachable', 'outlivesOwner']);
  const copy = { ...fields };
  kindOptions.set(copy, options);
  return copy;
}

export interface RecordSpec {
  name: string;
  group: (typeof GROUPS)[number];
  fields: Fields;
}

/** One call that tells the core of a record or a field. */
type Declaration = (instance: Instance) => void;

const declarations = new WeakMap<Schema, Declaration[]>();
const nameText = (names: readonly unknown[]): string => names.map((name) => String(name).replaceAll('\0', '?')).join('\0');

/** Everything that server and clients must agree on. The types of all fields are inferred from it. */
export class Schema<const D extends Definition = Definition> {
  /** @internal In the core's order. */
  readonly records: readonly RecordSpec[];

  constructor(readonly definition: D) {
    onlyOptions('Schema', definition, ['tickRate', ...GROUPS]);
    this.records = GROUPS.flatMap((group): RecordSpec[] =>
      group === 'input'
        ? [{ name: group, group, fields: { ...definition.input } }]
        : Object.entries(definition[group] ?? {}).map(([name, fields]) => ({ name, group, fields })));
    try {
      const tickRate = whole('tickRate', definition.tickRate);
      declarations.set(this, [(instance) => instance.call(calls.begin_schema, tickRate), ...this.records.flatMap(declareRecord)]);
    } catch (error) {
      throw error instanceof InvalidValueError ? new SchemaError(`schema: ${error.message}`) : error;
    }
  }
}

function declareRecord(record: RecordSpec): Declaration[] {
  const { name, group, fields } = record;
  const { capacity, predict, predictWithin, attachable, outlivesOwner } = kindOptions.get(fields) ?? {};
  const numbers = [optional(`${name}'s capacity`, capacity, whole), predict === undefined ? NaN : oneOf(`${name}'s predict`, PREDICTORS, predict)];
  numbers.push(optional(`${name}'s predictWithin`, predictWithin, distance), attachable ? 1 : 0, outlivesOwner ? 1 : 0);
  return [
    (instance) => instance.give(numbers).call(calls.add_record, GROUPS.indexOf(group), instance.giveText(nameText([name]))),
    ...Object.entries(fields).map(([fieldName, field]) => declareField(record, fieldName, field)),
  ];
}

function declareField(record: RecordSpec, fieldName: string, field: Field): Declaration {
  const name = `${record.name}.${fieldName}`;
  if (!(field instanceof Field)) throw wrong(name, 'a field such as real() or vec2()', field);
  if (fieldName === 'id' && (record.group === 'entities' || record.group === 'singletons')) {
    throw new SchemaError(`schema: ${name} is taken: every entity has an id`);
  }
  const { type, options, details, lengths } = field;
  const [a = 0, b = 0] = type === 'choice' ? [] : details.map((it) => whole(`${name}'s limit`, it, -(2 ** 31), 2 ** 31 - 1));
  const count = lengths.reduce((product, length) => product * whole(`${name}'s length`, length), 1);
  const numbers = Object.entries(FIELD_OPTIONS).flatMap(([option, form]) =>
    optionNumbers(`${name}'s ${option}`, form, (options as Record<string, unknown>)[option]));
  const text = nameText([fieldName, ...(type === 'choice' ? details : [])]);
  return (instance) => instance.give([a, b, ...numbers]).call(calls.add_field, FIELD_TYPES.indexOf(type), instance.giveText(text), count);
}

function optionNumbers(name: string, form: (typeof FIELD_OPTIONS)[keyof typeof FIELD_OPTIONS], value: unknown): [number, number] {
  if (form === 'flag') return [value ? 1 : NaN, NaN];
  if (form === 'number') return [optional(name, value), NaN];
  if (form === 'range') return value ? [finite(name, (value as number[])[0]), finite(name, (value as number[])[1])] : [NaN, NaN];
  return [value === undefined || value === null ? NaN : oneOf(name, form, value), NaN];
}

/** @internal Tells an instance the schema, for its engine to be built from. */
export function declare(schema: Schema, instance: Instance): void {
  const all = declarations.get(schema);
  if (!all) throw wrong('the schema', 'a Schema', schema);
  for (const declaration of all) declaration(instance);
}
