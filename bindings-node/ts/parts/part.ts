// A part that lives in the core, and the values that such parts blend.
import { finite, oneOf } from "../core/checks.js";
import { AXES, axesOf, vectorOf } from "../schema/codec.js";
import type { Quat, Vec2, Vec3 } from "../schema/fields.js";
import { requireCore, calls, partNames, shared } from "../core/instance.js";

type Kind =
  | "SendTimes"
  | "Rtt"
  | "FixedStep"
  | "Window"
  | "Offset"
  | "Targets"
  | "Snapshots"
  | "Playout"
  | "Link"
  | "Peers"
  | "SecureClient";
export type Method =
  | "Acknowledge"
  | "AddSamples"
  | "Advance"
  | "Apply"
  | "Chase"
  | "Clear"
  | "Close"
  | "Confirm"
  | "Correct"
  | "Deviation"
  | "Draw"
  | "DrawnTime"
  | "Dropped"
  | "Excuse"
  | "Fraction"
  | "Held"
  | "InterpTo"
  | "Lead"
  | "LoseNext"
  | "Minimum"
  | "NextArrival"
  | "Observe"
  | "Outgoing"
  | "Push"
  | "QueueDelay"
  | "Receive"
  | "Resume"
  | "Sample"
  | "Send"
  | "SetEnabled"
  | "SetProfile"
  | "SetTarget"
  | "Smoothed"
  | "Stats"
  | "Status"
  | "UntilNext"
  | "Update"
  | "Values";

/** The number by which the core knows a kind of part, or a method. */
export function numberOf(name: Kind | Method): number {
  requireCore();
  return partNames[name];
}

const collector = new FinalizationRegistry<number>((handle) =>
  shared.call(calls.free, handle),
);

/** Frees its memory in the core when it is collected. */
export class Part {
  readonly #handle: number;

  constructor(kind: Kind, settings: readonly number[] = []) {
    const number = numberOf(kind);
    this.#handle = shared.give(settings).call(calls.make, number);
    collector.register(this, this.#handle);
  }

  invoke(method: Method, argument = 0, more: readonly number[] = []): number {
    return shared
      .give(more)
      .call(calls.invoke, this.#handle, numberOf(method), argument);
  }
}

/** What each sort of value looks like. Angles and quaternions blend the short way. */
export interface Sorts {
  real: number;
  angle: number;
  vec2: Vec2;
  vec3: Vec3;
  quat: Quat;
}
export type Sort = keyof Sorts;
/** A change per second. For a quaternion it is the axis times the radians. */
export type Velocity<S extends Sort> = S extends "quat" ? Vec3 : Sorts[S];

const SORTS = {
  real: [0, 1],
  angle: [1, 1],
  vec2: [0, 2],
  vec3: [0, 3],
  quat: [2, 4],
} as const;

export class Blender<S extends Sort> {
  readonly width: number;
  readonly #code: number;

  constructor(sort: S) {
    oneOf("the sort of value", Object.keys(SORTS), sort);
    [this.#code, this.width] = SORTS[sort];
  }

  static #padded(
    name: string,
    value: unknown,
    width: number,
    to: number,
  ): number[] {
    const axes =
      width === 1 ? [finite(name, value)] : axesOf(name, value, width);
    return AXES.slice(0, to).map((_, axis) => axes[axis] ?? 0);
  }

  numbers(value: Sorts[S]): number[] {
    return [this.#code, ...Blender.#padded("a value", value, this.width, 4)];
  }

  velocity(value: Velocity<S> | undefined): number[] {
    return value === undefined
      ? [0, 0, 0]
      : Blender.#padded("a velocity", value, Math.min(this.width, 3), 3);
  }

  /** The value that the last call gave. */
  result(): Sorts[S] {
    return (
      this.width === 1
        ? shared.numbers[0]
        : vectorOf(shared.numbers, 0, 1, this.width)
    ) as Sorts[S];
  }
}
