// A schema's definition to and from its JSON document. The core checks whether the schema can work.
import { distance, finite, oneOf, whole, wrong } from "../core/checks.js";
import {
  kind,
  kindOptions,
  recordsOf,
  type Definition,
  type KindOptions,
} from "./definition.js";
import { InvalidValueError } from "../core/errors.js";
import { Field, within, type Fields, type Layer } from "./fields.js";
import {
  FIELD_OPTIONS,
  FIELD_TYPES,
  GROUPS,
  LAYERS,
  PREDICTORS,
  type FieldType,
} from "../core/generated.js";
import { encoder } from "../core/instance.js";

const FORMAT = "foretick-schema";
const VERSION = 1;
const MAX_BYTES = 2 ** 20;
const MAX_CHOICES = 4096;
const MAX_DEPTH = 100;
const I32 = 2 ** 31;

/** What `docs/reference/schema.md` specifies. */
export interface SchemaDocument {
  format: typeof FORMAT;
  version: number;
  tickRate: number;
  [group: string]: unknown;
}

type Form = "flag" | "number" | "count" | "range" | "axes" | readonly string[];
type Reader<T> = (path: string, value: unknown) => T;

const KIND_OPTIONS: Record<keyof KindOptions, Form> = {
  capacity: "count",
  predict: PREDICTORS,
  predictWithin: "number",
  attachable: "flag",
  outlivesOwner: "flag",
  unreliable: "flag",
};
/** The keys of a type's arguments. */
const ARGUMENTS: { [Type in FieldType]?: string[] } = {
  integer: ["min", "max"],
  text: ["length"],
  bytes: ["length"],
};
/** What a document calls the input, for generated code. */
const inputNames = new WeakMap<Fields, string | undefined>();

const fault = (path: string, problem: string): Error =>
  new InvalidValueError(`${path || "the document"} ${problem}`);
const count: Reader<number> = (path, value) => whole(path, value, 0, I32 - 1);
const real: Reader<number> = (path, value) =>
  distance(path, value === "Infinity" ? Infinity : value);

const name: Reader<string> = (path, value) => {
  if (
    typeof value === "string" &&
    value &&
    encoder.encode(value).length <= 32 &&
    !value.includes("\0")
  )
    return value;
  throw wrong(path, "a name of 1 to 32 bytes", value);
};

const each =
  <T>(read: Reader<T>): Reader<T[]> =>
  (path, value) => {
    if (!Array.isArray(value)) throw wrong(path, "an array", value);
    return Array.from(value, (item, at) => read(`${path}[${at}]`, item));
  };

function option(form: Form, path: string, value: unknown): unknown {
  if (typeof form !== "string") return form[oneOf(path, form, value)];
  if (form === "flag" && typeof value !== "boolean")
    throw wrong(path, "true or false", value);
  if (form === "range" && (value as unknown[] | null)?.length !== 2)
    throw wrong(path, "two numbers", value);
  return form === "flag"
    ? value
    : {
        number: real,
        count,
        range: each(finite),
        axes: Array.isArray(value) ? each(finite) : finite,
      }[form](path, value);
}

/** An object, from which each key that is understood is taken. */
class Members {
  readonly #left: Map<string, unknown>;

  constructor(
    readonly path: string,
    value: unknown,
  ) {
    if (typeof value !== "object" || value === null || Array.isArray(value))
      throw wrong(path || "the document", "an object", value);
    if (path.split(".").length > MAX_DEPTH)
      throw fault("", `is nested more than ${MAX_DEPTH} deep`);
    this.#left = new Map(
      Object.entries(value).filter(([, member]) => member !== undefined),
    );
  }

  take<T>(key: string, read: Reader<T>): T {
    if (!this.#left.has(key)) throw fault(this.#pathTo(key), "is missing");
    const value = this.#left.get(key);
    this.#left.delete(key);
    return read(this.#pathTo(key), value);
  }

  optional<T>(key: string, read: Reader<T>): T | undefined {
    return this.#left.has(key) ? this.take(key, read) : undefined;
  }

  options(forms: Record<string, Form>): object {
    const given = Object.keys(forms).filter((key) => this.#left.has(key));
    return Object.fromEntries(
      given.map((key) => [
        key,
        this.take(key, (path, value) => option(forms[key], path, value)),
      ]),
    );
  }

  finish<T>(result: T): T {
    for (const key of this.#left.keys())
      throw fault(this.#pathTo(key), "is not a key that belongs there");
    return result;
  }

  #pathTo(key: string): string {
    return this.path ? `${this.path}.${key}` : key;
  }
}

/**
 * Reads named things into an object. A name that an object would reorder or misread gets an underscore, which does
 * not count in the hash.
 */
const named =
  <T>(
    read: (members: Members) => T,
    isKind = false,
  ): Reader<Record<string, T>> =>
  (path, value) => {
    const all: Record<string, T> = {};
    each((itemPath, item) => {
      const members = new Members(itemPath, item);
      const given = members.take("name", name);
      const key =
        /^(\d{1,10}|__proto__)$/.test(given) || (isKind && given === "id")
          ? `${given}_`
          : given;
      if (Object.hasOwn(all, key))
        throw fault(`${itemPath}: ${given}`, "is a repeated name");
      all[key] = read(members);
    })(path, value);
    return all;
  };

function readField(members: Members): Field {
  const type = members.take("type", (path, value) =>
    option([...FIELD_TYPES, ...Object.keys(LAYERS)], path, value),
  ) as FieldType;
  const options = members.options(FIELD_OPTIONS);
  if (type in LAYERS) {
    const sort = type as Layer[0];
    const length = sort === "optional" ? 1 : members.take(LAYERS[sort], count);
    return members.finish(
      within(
        members.take("of", (path, value) =>
          readField(new Members(path, value)),
        ),
        [sort, length],
        options,
      ),
    );
  }
  const numbers = ARGUMENTS[type]?.map((key) =>
    members.take(key, (path, value) =>
      whole(path, value, key === "length" ? 0 : -I32, I32 - 1),
    ),
  );
  const names = type === "choice" ? members.take("names", each(name)) : [];
  if (names.length > MAX_CHOICES)
    throw fault(`${members.path}.names`, "must be at most 4,096 names");
  const fields =
    type === "record" ? members.take("fields", named(readField)) : {};
  const typeName =
    type === "record" || type === "choice"
      ? members.optional("typeName", name)
      : undefined;
  return members.finish(
    new Field(type, options, numbers ?? names, [], fields, typeName),
  );
}

const readRecord =
  (isKind: boolean) =>
  (members: Members): Fields =>
    members.finish(
      kind(
        members.take("fields", named(readField, isKind)),
        members.options(KIND_OPTIONS),
      ),
    );

function readInput(path: string, value: unknown): Fields {
  const members = new Members(path, value);
  const typeName = members.optional("typeName", name);
  const fields = readRecord(false)(members);
  inputNames.set(fields, typeName);
  return fields;
}

function parse(text: string): unknown {
  if (text.length > MAX_BYTES || encoder.encode(text).length > MAX_BYTES)
    throw fault("", "is larger than 1 MiB");
  try {
    return JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch (error) {
    throw fault("", `is not JSON: ${(error as Error).message}`);
  }
}

/** @internal */
export function readDocument(document: unknown): Required<Definition> {
  if (ArrayBuffer.isView(document))
    throw wrong(
      "the document",
      "text, as readFileSync(file, 'utf8') gives, or an object",
      document,
    );
  const members = new Members(
    "",
    typeof document === "string" ? parse(document) : document,
  );
  members.take("format", (path, value) => oneOf(path, [FORMAT], value));
  const version = members.take("version", (path, value) =>
    whole(path, value, 1),
  );
  if (version > VERSION)
    throw fault(
      "version",
      `is ${version}, and this foretick reads up to ${VERSION}: upgrade it`,
    );
  const tickRate = members.take("tickRate", count);
  const groups = GROUPS.map((group) => [
    group,
    members.optional<object>(
      group,
      group === "input"
        ? readInput
        : named(readRecord(group === "entities" || group === "singletons")),
    ) ?? {},
  ]);
  return members.finish({ tickRate, ...Object.fromEntries(groups) });
}

function writeOptions(
  forms: Record<string, Form>,
  options: object = {},
): object {
  const given = Object.entries(options).filter(([key, value]) =>
    forms[key] === "flag" || forms[key] === "range"
      ? value
      : value !== undefined && value !== null,
  );
  return Object.fromEntries(
    given.map(([key, value]) => [
      key,
      forms[key] === "flag" || (value === Infinity ? "Infinity" : value),
    ]),
  );
}

function writeFields(fields: Fields): object[] {
  return Object.entries(fields).map(
    ([fieldName, { type, options, details, layers, members, typeName }]) => {
      const element = {
        type,
        ...(typeName && { typeName }),
        ...(type === "choice"
          ? { names: details }
          : Object.fromEntries(
              ARGUMENTS[type]?.map((key, at) => [key, details[at]]) ?? [],
            )),
        ...writeOptions(FIELD_OPTIONS, options),
        ...(type === "record" && { fields: writeFields(members) }),
      };
      const described = layers.reduceRight<object>(
        (of, [sort, length]) => ({
          type: sort,
          ...(LAYERS[sort] && { [LAYERS[sort]]: length }),
          of,
        }),
        element,
      );
      return { name: fieldName, ...described };
    },
  );
}

/** @internal */
export function writeDocument(definition: Definition): SchemaDocument {
  const document: SchemaDocument = {
    format: FORMAT,
    version: VERSION,
    tickRate: definition.tickRate,
    input: {},
  };
  for (const { name: recordName, group, fields } of recordsOf(definition)) {
    const body = {
      ...writeOptions(KIND_OPTIONS, kindOptions.get(fields)),
      fields: writeFields(fields),
    };
    const typeName = inputNames.get(fields);
    if (group === "input")
      document.input = { ...(typeName && { typeName }), ...body };
    else
      ((document[group] ??= []) as object[]).push({
        name: recordName,
        ...body,
      });
  }
  return document;
}
