// What JavaScript can pass and Rust's types would have refused.
import { UnknownNameError, InvalidValueError } from "./errors.js";

const F32_MAX = 3.4e38;

export function wrong(
  name: string,
  expected: string,
  value: unknown,
): InvalidValueError {
  const shown =
    typeof value === "object" && value !== null
      ? Object.prototype.toString.call(value)
      : String(value);
  return new InvalidValueError(
    `${name} must be ${expected}, not ${typeof value === "string" ? `'${shown}'` : shown}`,
  );
}

export function finite(name: string, value: unknown): number {
  if (typeof value === "number" && Math.abs(value) <= F32_MAX) return value;
  throw wrong(name, "a finite number", value);
}

export function whole(
  name: string,
  value: unknown,
  min = 0,
  max = Number.MAX_SAFE_INTEGER,
): number {
  if (
    Number.isInteger(value) &&
    (value as number) >= min &&
    (value as number) <= max
  )
    return value as number;
  const limits =
    max === Number.MAX_SAFE_INTEGER
      ? `${min} or more`
      : `from ${min} to ${max}`;
  throw wrong(name, `a whole number, ${limits}`, value);
}

/** NaN tells the core that an option was left out. */
export const optional = (
  name: string,
  value: unknown,
  check: typeof finite = finite,
): number => (value === undefined ? NaN : check(name, value));

export const distance = (name: string, value: unknown): number =>
  value === Infinity ? value : finite(name, value);

export const player = (value: unknown, name = "a player"): number =>
  whole(name, value, 0, 65_534);

export function oneOf(
  name: string,
  names: readonly unknown[],
  value: unknown,
): number {
  const index = names.indexOf(value);
  if (index < 0) throw wrong(name, `one of ${names.join(", ")}`, value);
  return index;
}

export function unknownName(
  owner: string,
  what: string,
  name: unknown,
  known: Iterable<string>,
): UnknownNameError {
  return new UnknownNameError(
    `${owner} has no ${what} '${String(name)}'; it has ${[...known].join(", ") || "none"}`,
  );
}

export function onlyOptions(
  owner: string,
  options: object,
  known: readonly string[],
): void {
  if (typeof options !== "object" || options === null)
    throw wrong(`the options of ${owner}`, "an object", options);
  for (const name of Object.keys(options))
    if (!known.includes(name)) throw unknownName(owner, "option", name, known);
}

export function asBytes(packet: unknown): Uint8Array {
  if (packet instanceof Uint8Array) return packet;
  if (packet instanceof ArrayBuffer) return new Uint8Array(packet);
  throw wrong("a packet", "a Uint8Array or an ArrayBuffer", packet);
}
