// Settings as the numbers that `src/setup.rs` reads. Their names, order and defaults are the core's.
import {
  distance,
  finite,
  oneOf,
  onlyOptions,
  optional,
  whole,
} from "../core/checks.js";
import { DECAYS, type SettingSort } from "../core/generated.js";
import type { Smoothing } from "../core/smoothing.js";

export function smoothingNumbers(name: string, value: unknown): number[] {
  if (value === undefined || value === "off")
    return [value ? DECAYS.indexOf(value) : NaN, 0, Infinity, Infinity];
  onlyOptions(name, value as object, [
    "decay",
    "time",
    "clampDistance",
    "snapDistance",
  ]);
  const {
    decay = "exponential",
    time = 100,
    clampDistance = Infinity,
    snapDistance = Infinity,
  } = value as Exclude<Smoothing, "off">;
  return [
    oneOf("decay", DECAYS, decay),
    finite("time", time),
    distance("clampDistance", clampDistance),
    distance("snapDistance", snapDistance),
  ];
}

const READERS: Record<
  SettingSort,
  (name: string, value: unknown) => number | number[]
> = {
  count: (name, value) => optional(name, value, whole),
  number: (name, value) => optional(name, value, distance),
  duration: (name, value) => optional(name, value, distance),
  flag: (_, value) => (value === undefined ? NaN : Number(Boolean(value))),
  smoothing: smoothingNumbers,
};

export function settingNumbers(
  owner: string,
  sorts: Record<string, SettingSort>,
  options: object,
  hooks: readonly string[],
): number[] {
  onlyOptions(owner, options, [...hooks, ...Object.keys(sorts)]);
  return Object.entries(sorts).flatMap(([name, sort]) =>
    READERS[sort](name, (options as Record<string, unknown>)[name]),
  );
}
