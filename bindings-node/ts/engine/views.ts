// What all views of the engine's tables share.
import { finite, unknownName } from "../core/checks.js";
import { axesOf, givenMotion, vectorOf } from "../schema/codec.js";
import type { Curve, MotionState, Vec3 } from "../schema/fields.js";
import { calls, shared } from "../core/instance.js";

/** What libraries ask of any object, and so is no mistaken field. */
const PROBES =
  /^(then|toJSON|inspect|nodeType|tagName|asymmetricMatch|href|length|[$_@].*)$/;

/** The end of a prototype chain that turns a mistaken name into an error, at no cost to a right one. */
export function strict(owner: (object: object) => string): object {
  const fail = (name: string, object: object): never => {
    throw unknownName(owner(object), "field", name, Object.keys(object));
  };
  return new Proxy(
    {},
    {
      get: (plain, name, object) =>
        typeof name === "symbol" || name in plain || PROBES.test(name)
          ? Reflect.get(plain, name, object)
          : fail(name, object),
      set: (plain, name, value, object) =>
        typeof name === "symbol"
          ? Reflect.set(plain, name, value, object)
          : fail(name, object),
    },
  );
}

export const INSPECT = Symbol.for("nodejs.util.inspect.custom");

const STOPPED: MotionState = { curve: null, ticks: 0, heading: 0, scale: 0 };

export function motionView(
  get: () => MotionState,
  set: (state: MotionState) => void,
): object {
  const methods = {
    start: (curve: number, heading = 0, scale = 1) =>
      set({ curve, ticks: 0, heading, scale }),
    stop: () => set(STOPPED),
    advance(curves: readonly Curve[], dt: number): Vec3 {
      const state = get();
      if (state.curve === null) return { x: 0, y: 0, z: 0 };
      const { duration, points } = curves[state.curve] ?? {
        duration: 0,
        points: [],
      };
      const axes = points.flatMap((point) =>
        "z" in point || 2 in point
          ? axesOf("a point", point, 3)
          : [...axesOf("a point", point, 2), 0],
      );
      shared.give([0, state.ticks, state.heading, state.scale, ...axes]);
      shared.call(
        calls.advance_motion,
        finite("dt", dt),
        finite("duration", duration),
        points.length,
      );
      const moved = vectorOf(shared.numbers, 4, 1, 3) as Vec3;
      const { curve, ticks } = givenMotion();
      set(curve === null ? STOPPED : { ...state, ticks });
      return moved;
    },
  };
  const fields = (Object.keys(STOPPED) as (keyof MotionState)[]).map((name) => [
    name,
    { enumerable: true, get: () => get()[name] },
  ]);
  return Object.create(methods, Object.fromEntries(fields));
}
