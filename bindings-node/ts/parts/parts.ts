// The engine's parts, for a game with its own networking. All times are milliseconds; speeds are per second.
import type { Numbers } from "../engine/bulk.js";
import {
  finite,
  oneOf,
  onlyOptions,
  optional,
  whole,
  wrong,
} from "../core/checks.js";
import {
  Blender,
  Part,
  type Sort,
  type Sorts,
  type Velocity,
  numberOf,
  type Method,
} from "./part.js";
import { smoothingNumbers } from "../engine/settings.js";
import type { Smoothing } from "../core/smoothing.js";
import { calls, NONE, orUndefined, shared } from "../core/instance.js";

const time = (value: number): number => finite("a time", value);
const tickOf = (value: number): number =>
  whole("a tick", value, Number.MIN_SAFE_INTEGER);

/** When each of the last 1,024 packets was sent, by a sequence number that wraps at 65,536. */
export class SendTimes {
  readonly #part = new Part("SendTimes");

  sent(sequence: number, now: number = performance.now()): void {
    this.#part.invoke("Send", whole("a sequence number", sequence), [
      time(now),
    ]);
  }

  /** The packet's round trip, once. A repeated, unknown or overwritten one gives none. */
  acknowledge(
    sequence: number,
    now: number = performance.now(),
  ): number | undefined {
    return orUndefined(
      this.#part.invoke("Acknowledge", whole("a sequence number", sequence), [
        time(now),
      ]),
    );
  }
}

/** A round-trip estimate as in RFC 6298, with the minimum of the last 5 to 10 seconds. */
export class Rtt {
  readonly #part: Part;

  constructor(options: { gain?: number; startAtZero?: boolean } = {}) {
    onlyOptions("Rtt", options, ["gain", "startAtZero"]);
    this.#part = new Part("Rtt", [
      optional("gain", options.gain),
      options.startAtZero ? 1 : 0,
    ]);
  }

  /** Takes a round trip, of which the peer `held` the packet for some time. */
  sample(roundTrip: number, held = 0, now: number = performance.now()): void {
    this.#part.invoke("Sample", time(now), [time(roundTrip), time(held)]);
  }

  get smoothed(): number | undefined {
    return orUndefined(this.#part.invoke("Smoothed"));
  }

  get deviation(): number {
    return this.#part.invoke("Deviation");
  }

  get minimum(): number | undefined {
    return orUndefined(this.#part.invoke("Minimum"));
  }
}

/** Turns uneven frames into ticks, without drift. By default it catches up at most a quarter of a second. */
export class FixedStep {
  readonly #part: Part;

  constructor(rate: number, options: { maxTicks?: number } = {}) {
    onlyOptions("FixedStep", options, ["maxTicks"]);
    this.#part = new Part("FixedStep", [
      whole("the tick rate", rate),
      optional("maxTicks", options.maxTicks, whole),
    ]);
  }

  /** Adds a frame's time, and returns how many ticks to run. */
  advance(elapsed: number): number {
    return this.#part.invoke("Advance", time(elapsed));
  }

  /** How much of the next tick has passed, from 0 to 1. */
  get fraction(): number {
    return this.#part.invoke("Fraction");
  }

  get untilNext(): number {
    return this.#part.invoke("UntilNext");
  }

  /** How many ticks were dropped to stay within the cap. */
  get dropped(): number {
    return this.#part.invoke("Dropped");
  }
}

/** The core keeps track of the ticks; the entries, being JavaScript's, stay here. */
class Ring<T> {
  readonly entries: T[] = [];
  readonly #part: Part;

  constructor(readonly capacity: number) {
    this.#part = new Part("Window", [
      whole("the capacity", capacity, 1, 2 ** 24),
    ]);
  }

  push(tick: number, entry: T): void {
    this.entries[this.#part.invoke("Push", tickOf(tick))] = entry;
  }

  /** The entry's position; -1 if it is not held; or none if a tick as new was confirmed before. */
  confirm(tick: number): number {
    return this.#part.invoke("Confirm", tickOf(tick));
  }

  held(): [tick: number, entry: T][] {
    this.#part.invoke("Held");
    const [first, end, position] = shared.numbers;
    return Array.from({ length: end - first }, (_, n) => [
      first + n,
      this.entries[(position + n) % this.capacity],
    ]);
  }

  overwritten(): number {
    this.#part.invoke("Held");
    return shared.numbers[3];
  }
}

/** The inputs that the server has not acknowledged, by tick. A full ring overwrites its oldest. */
export class InputRing<Input> {
  readonly #ring: Ring<Input>;

  constructor(capacity = 64) {
    this.#ring = new Ring(capacity);
  }

  push(tick: number, input: Input): void {
    this.#ring.push(tick, input);
  }

  /** Drops the inputs up to and including `tick`. */
  acknowledge(tick: number): void {
    this.#ring.confirm(tick);
  }

  /** Oldest first. */
  unacknowledged(): [tick: number, input: Input][] {
    return this.#ring.held();
  }

  get overwritten(): number {
    return this.#ring.overwritten();
  }
}

/** Predicts any state from any input, and mends it when the server disagrees. */
export class Reconciler<State, Input> {
  #state: State;
  readonly #ring: Ring<{ input: Input; result: State }>;
  readonly #step: (state: State, input: Input) => State;
  readonly #isClose: (predicted: State, actual: State) => boolean;

  /** `step` returns a new state, and leaves the old one as it is. */
  constructor(
    state: State,
    step: (state: State, input: Input) => State,
    isClose: (predicted: State, actual: State) => boolean,
    capacity = 64,
  ) {
    this.#state = state;
    this.#step = step;
    this.#isClose = isClose;
    this.#ring = new Ring(capacity);
  }

  get state(): State {
    return this.#state;
  }

  predict(tick: number, input: Input): void {
    const result = this.#step(this.#state, input);
    this.#ring.push(tick, { input, result });
    this.#state = result;
  }

  /** Takes the server's state after `tick`, and unless it is close to the prediction, replays from there. */
  reconcile(tick: number, actual: State): "stale" | "agreed" | "replayed" {
    const position = this.#ring.confirm(tick);
    if (position === NONE) return "stale";
    if (
      position >= 0 &&
      this.#isClose(this.#ring.entries[position].result, actual)
    )
      return "agreed";
    this.#state = this.#ring
      .held()
      .reduce(
        (state, [, entry]) => (entry.result = this.#step(state, entry.input)),
        actual,
      );
    return "replayed";
  }

  /** The inputs to send, oldest first. */
  unacknowledged(): [tick: number, input: Input][] {
    return this.#ring.held().map(([tick, { input }]) => [tick, input]);
  }
}

/** Lets the simulation snap while the picture keeps the difference and lets it decay. */
export class CorrectionOffset<S extends Sort> {
  readonly #part: Part;
  readonly #blender: Blender<S>;

  constructor(sort: S, smoothing?: Smoothing) {
    this.#blender = new Blender(sort);
    this.#part = new Part("Offset", smoothingNumbers("smoothing", smoothing));
  }

  /** Hides a jump of the simulation from `before` to `after`, on top of what is still hidden. */
  correct(before: Sorts[S], after: Sorts[S]): void {
    this.#part.invoke("Correct", 0, [
      ...this.#blender.numbers(before),
      ...this.#blender.numbers(after),
    ]);
  }

  advance(elapsed: number): void {
    this.#part.invoke("Advance", time(elapsed));
  }

  /** Where to draw a simulated value. */
  apply(simulated: Sorts[S]): Sorts[S] {
    this.#part.invoke("Apply", 0, this.#blender.numbers(simulated));
    return this.#blender.result();
  }

  clear(): void {
    this.#part.invoke("Clear");
  }
}

export interface TargetOptions {
  /** The default is `linear`. `extrapolate` goes on past the target at its velocity. */
  mode?: "snap" | "linear" | "extrapolate";
  /** How long a glide takes. The default is 100. */
  window?: number;
}

/** Many values that each glide to their newest target, advanced in one call. */
export class TargetBatch<S extends Sort> {
  readonly #part: Part;
  readonly #blender: Blender<S>;

  constructor(
    sort: S,
    readonly count: number,
    start: Sorts[S],
    options: TargetOptions = {},
  ) {
    onlyOptions("a target interpolator", options, ["mode", "window"]);
    const settings = [
      whole("the count", count, 1, 2 ** 20),
      oneOf(
        "mode",
        ["snap", "linear", "extrapolate"],
        options.mode ?? "linear",
      ),
    ];
    this.#blender = new Blender(sort);
    this.#part = new Part("Targets", [
      ...settings,
      ...this.#blender.numbers(start),
      optional("window", options.window),
    ]);
  }

  /** Starts a glide from the drawn value. */
  setTarget(index: number, target: Sorts[S], velocity?: Velocity<S>): void {
    this.#part.invoke(
      "SetTarget",
      whole("the index", index, 0, this.count - 1),
      [...this.#blender.numbers(target), ...this.#blender.velocity(velocity)],
    );
  }

  /** While switched off, each value is its target. */
  setEnabled(enabled: boolean): void {
    this.#part.invoke("SetEnabled", enabled ? 1 : 0);
  }

  /** Lets time pass, and writes every value's numbers to `out`. */
  advance(elapsed: number, out: Numbers | number[]): void {
    const { width } = this.#blender;
    const page = shared.numbers.length / 4;
    if (!(out?.length >= this.count * width))
      throw wrong("the array", `${this.count * width} long`, out?.length);
    this.#part.invoke("Advance", time(elapsed));
    for (let index = 0; index < this.count; index++) {
      if (index % page === 0) this.#part.invoke("Values", index);
      for (let axis = 0; axis < width; axis++)
        out[index * width + axis] = shared.numbers[4 * (index % page) + axis];
    }
  }
}

/** Glides to the newest known value, with no buffer and no time stamps. */
export class TargetInterpolator<S extends Sort> {
  readonly #batch: TargetBatch<S>;
  readonly #blender: Blender<S>;

  constructor(sort: S, start: Sorts[S], options: TargetOptions = {}) {
    this.#batch = new TargetBatch(sort, 1, start, options);
    this.#blender = new Blender(sort);
  }

  /** Starts a glide from the drawn value. */
  setTarget(target: Sorts[S], velocity?: Velocity<S>): void {
    this.#batch.setTarget(0, target, velocity);
  }

  /** While switched off, the value is the target. */
  setEnabled(enabled: boolean): void {
    this.#batch.setEnabled(enabled);
  }

  /** Lets time pass, and returns the value to draw. */
  advance(elapsed: number): Sorts[S] {
    this.#batch.advance(elapsed, [0, 0, 0, 0]);
    return this.#blender.result();
  }
}

/** The last 64 time-stamped values of something remote, drawn with a delay that adapts to the link. */
export class SnapshotBuffer<S extends Sort> {
  readonly #part: Part;
  readonly #blender: Blender<S>;

  /** For a sender that sends every `interval`. */
  constructor(
    sort: S,
    interval: number,
    options: { hermite?: boolean; maxExtrapolation?: number } = {},
  ) {
    onlyOptions("SnapshotBuffer", options, ["hermite", "maxExtrapolation"]);
    this.#blender = new Blender(sort);
    this.#part = new Part("Snapshots", [
      time(interval),
      optional("maxExtrapolation", options.maxExtrapolation),
      options.hermite ? 1 : 0,
    ]);
  }

  /** Adds a value that the sender stamped `stamp`, in any order. */
  push(
    stamp: number,
    value: Sorts[S],
    arrival: number = performance.now(),
  ): void {
    this.#part.invoke("Push", time(arrival), [
      time(stamp),
      ...this.#blender.numbers(value),
    ]);
  }

  /** The value at the sender's time `at`. */
  sample(at: number): Sorts[S] | undefined {
    return this.#part.invoke("Sample", time(at)) === NONE
      ? undefined
      : this.#blender.result();
  }

  /** The value to draw in the frame at `now`. */
  draw(now: number = performance.now()): Sorts[S] | undefined {
    return this.#part.invoke("Draw", time(now)) === NONE
      ? undefined
      : this.#blender.result();
  }

  get drawnTime(): number | undefined {
    return orUndefined(this.#part.invoke("DrawnTime"));
  }

  /** Forgets all samples, so that nothing blends across a teleport. */
  clear(): void {
    this.#part.invoke("Clear");
  }
}

/** Chooses which moment of a sender's stream to draw: as late a one as the link allows. */
export class Playout {
  readonly #part: Part;

  constructor(interval: number, options: { maxExtrapolation?: number } = {}) {
    onlyOptions("Playout", options, ["maxExtrapolation"]);
    this.#part = new Part("Playout", [
      time(interval),
      optional("maxExtrapolation", options.maxExtrapolation),
    ]);
  }

  observe(stamp: number, arrival: number = performance.now()): void {
    this.#part.invoke("Observe", time(arrival), [time(stamp)]);
  }

  /** The sender's time to draw in the frame at `now`. */
  advance(now: number = performance.now()): number | undefined {
    return orUndefined(this.#part.invoke("Advance", time(now)));
  }
}

function blend<S extends Sort>(
  method: Method,
  blender: Blender<S>,
  from: Sorts[S],
  to: Sorts[S],
  elapsed: number,
  speed: number,
  more: number[] = [],
): Sorts[S] {
  const number = numberOf(method);
  shared
    .give([...blender.numbers(from), ...blender.numbers(to), ...more])
    .call(calls.blend, number, time(elapsed), finite("the speed", speed));
  return blender.result();
}

/** Moves by `clamp(seconds × speed, 0, 1)` of what remains, like Unreal's `VInterpTo`. Usual speeds: 10 for oneself, 5 for others. */
export const interpTo = <S extends Sort>(
  sort: S,
  current: Sorts[S],
  target: Sorts[S],
  elapsed: number,
  speed: number,
): Sorts[S] =>
  blend("InterpTo", new Blender(sort), current, target, elapsed, speed);

/** Like `interpTo`, but the same at any frame rate. */
export const chase = <S extends Sort>(
  sort: S,
  current: Sorts[S],
  target: Sorts[S],
  elapsed: number,
  speed: number,
): Sorts[S] =>
  blend("Chase", new Blender(sort), current, target, elapsed, speed);

/** Chases `position + velocity × rtt`, with 50 ms while no round trip is known. */
export function lead<S extends Sort>(
  sort: S,
  current: Sorts[S],
  position: Sorts[S],
  velocity: Velocity<S>,
  rtt: number | undefined,
  elapsed: number,
  speed: number,
): Sorts[S] {
  const blender = new Blender(sort);
  return blend("Lead", blender, current, position, elapsed, speed, [
    ...blender.velocity(velocity),
    optional("the round trip", rtt),
  ]);
}

export type { Sort, Sorts, Velocity };
