import { onlyOptions, whole, wrong } from "../core/checks.js";
import { declareRecord, type Declaration } from "./declare.js";
import { recordsOf, type Definition, type RecordSpec } from "./definition.js";
import {
  readDocument,
  writeDocument,
  type SchemaDocument,
} from "./document.js";
import { SchemaError, InvalidValueError } from "../core/errors.js";
import { GROUPS } from "../core/generated.js";
import { requireCore, calls, shared, type Instance } from "../core/instance.js";

export {
  kind,
  type Definition,
  type Group,
  type KindOptions,
  type Kinds,
} from "./definition.js";

const declarations = new WeakMap<Schema, Declaration[]>();

function asSchemaError<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof InvalidValueError
      ? new SchemaError(`schema: ${error.message}`)
      : error;
  }
}

/** Everything that server and clients must agree on. The types of all fields are inferred from it. */
export class Schema<const D extends Definition = Definition> {
  /** @internal In the core's order. */
  readonly records: readonly RecordSpec[];

  constructor(readonly definition: D) {
    onlyOptions("Schema", definition, ["tickRate", ...GROUPS]);
    this.records = recordsOf(definition);
    asSchemaError(() => {
      const tickRate = whole("tickRate", definition.tickRate);
      declarations.set(this, [
        (instance) => instance.call(calls.begin_schema, tickRate),
        ...this.records.flatMap(declareRecord),
      ]);
    });
  }

  /**
   * Reads a document, as text or parsed, and checks that its schema can work. For types, have
   * `foretick schema FILE --to typescript` write the schema instead.
   */
  static fromJSON(document: string | object): Schema<Required<Definition>> {
    const schema = new Schema(asSchemaError(() => readDocument(document)));
    schema.#check();
    return schema;
  }

  /** The document that `JSON.stringify` writes. */
  toJSON(): SchemaDocument {
    this.#check();
    return writeDocument(this.definition);
  }

  /** Sixteen hexadecimal digits. A client can join a server only if theirs are the same. */
  get hash(): string {
    this.#check();
    return Array.from(shared.numbers.subarray(0, 2), (half) =>
      half.toString(16).padStart(8, "0"),
    ).join("");
  }

  #check(): void {
    requireCore();
    declare(this, shared);
    asSchemaError(() => shared.call(calls.schema_hash));
  }
}

/** @internal Tells an instance the schema, for its engine to be built from. */
export function declare(
  schema: Schema,
  instance: Instance,
  earlier?: Schema,
): void {
  if (earlier) {
    declare(earlier, instance);
    instance.call(calls.keep_schema);
  }
  const all = declarations.get(schema);
  if (!all) throw wrong("the schema", "a Schema", schema);
  for (const declaration of all) declaration(instance);
}
