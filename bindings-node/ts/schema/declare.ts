// Tells the core of records and fields, as `src/setup.rs` reads them.
import {
  distance,
  finite,
  oneOf,
  optional,
  whole,
  wrong,
} from "../core/checks.js";
import { kindOptions, type RecordSpec } from "./definition.js";
import { SchemaError } from "../core/errors.js";
import { Field, type Fields } from "./fields.js";
import {
  FIELD_OPTIONS,
  FIELD_TYPES,
  GROUPS,
  LAYERS,
  PREDICTORS,
} from "../core/generated.js";
import { calls, shared, type Instance } from "../core/instance.js";

/** One call that tells the core of a record or a field. */
export type Declaration = (instance: Instance) => void;

const nameText = (names: readonly unknown[]): string =>
  names.map((name) => String(name).replaceAll("\0", "?")).join("\0");

export function declareRecord({
  name,
  group,
  fields,
}: RecordSpec): Declaration[] {
  const {
    capacity,
    predict,
    predictWithin,
    attachable,
    outlivesOwner,
    unreliable,
  } = kindOptions.get(fields) ?? {};
  const numbers = [
    optional(`${name}'s capacity`, capacity, whole),
    predict === undefined
      ? NaN
      : oneOf(`${name}'s predict`, PREDICTORS, predict),
  ];
  numbers.push(
    optional(`${name}'s predictWithin`, predictWithin, distance),
    attachable ? 1 : 0,
    outlivesOwner ? 1 : 0,
    unreliable ? 1 : 0,
  );
  if (
    Object.hasOwn(fields, "id") &&
    (group === "entities" || group === "singletons")
  ) {
    throw new SchemaError(
      `schema: ${name}.id is taken: every entity has an id`,
    );
  }
  return [
    (instance) =>
      instance
        .give(numbers)
        .call(
          calls.add_record,
          GROUPS.indexOf(group),
          instance.giveText(nameText([name])),
        ),
    ...declareFields(name, fields),
  ];
}

/** A record's members come before it. */
function declareFields(owner: string, fields: Fields): Declaration[] {
  return Object.entries(fields).flatMap(([fieldName, field]): Declaration[] => {
    const name = `${owner}.${fieldName}`;
    const numbers = fieldNumbers(name, field);
    const text = nameText([
      fieldName,
      ...(field.type === "choice" ? field.details : []),
    ]);
    const members = Object.keys(field.members).length;
    return [
      ...declareFields(name, field.members),
      (instance) =>
        instance
          .give(numbers)
          .call(
            calls.add_field,
            FIELD_TYPES.indexOf(field.type),
            instance.giveText(text),
            members,
          ),
    ];
  });
}

function fieldNumbers(name: string, field: Field): number[] {
  if (!(field instanceof Field))
    throw wrong(name, "a field such as real() or vec2()", field);
  const { type, options, details, layers } = field;
  const label = `${name}'s limit${type === "integer" ? ", unless it is a uint32() or an int64()," : ""}`;
  const [a = 0, b = 0] =
    type === "choice"
      ? []
      : details.map((it) => whole(label, it, -(2 ** 31), 2 ** 31 - 1));
  const chosen = Object.entries(FIELD_OPTIONS).flatMap(([option, form]) => {
    const value = (options as Record<string, unknown>)[option];
    const numbers = optionNumbers(`${name}'s ${option}`, form, value, type);
    return [...numbers, NaN, NaN, NaN].slice(0, 3);
  });
  const around = [...layers]
    .reverse()
    .flatMap(([sort, length]) => [
      Object.keys(LAYERS).indexOf(sort),
      whole(`${name}'s ${LAYERS[sort]}`, length),
    ]);
  return [a, b, ...chosen, ...around, NaN];
}

function optionNumbers(
  name: string,
  form: (typeof FIELD_OPTIONS)[keyof typeof FIELD_OPTIONS],
  value: unknown,
  type: string,
): number[] {
  if (form === "flag") return value ? [1] : [];
  if (form === "number") return [optional(name, value, distance)];
  if (value === undefined || value === null) return [];
  if (typeof form !== "string") return [oneOf(name, form, value)];
  if (form === "range")
    return [0, 1].map((at) => finite(name, (value as number[])[at]));
  const axes = Array.isArray(value) ? value : [value, value, value];
  if (axes === value && type !== `vec${axes.length}`)
    throw wrong(name, "a number, or one for each axis of a vector", value);
  return axes.map((axis) => finite(name, axis));
}

/** The words of a field's element before anything is written. It must not be a record. */
export function blankOf(name: string, field: Field): Int32Array {
  const cells = shared
    .give(fieldNumbers(name, field))
    .call(calls.blank, FIELD_TYPES.indexOf(field.type));
  return shared.row.i32.slice(0, cells);
}
