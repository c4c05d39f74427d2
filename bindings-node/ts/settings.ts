// Options as the numbers that `src/setup.rs` reads, in its order. The defaults are the core's.
import { distance, finite, oneOf, onlyOptions, optional, whole } from './checks.js';

/** How corrections are hidden. */
export type Smoothing =
  | 'off'
  | {
      /** `exponential` halves the offset every `time`; `linear` ends it `time` after the last correction. */
      decay?: 'exponential' | 'linear';
      /** In milliseconds. The default is 100. */
      time?: number;
      /** A longer offset is cut to this length. */
      clampDistance?: number;
      /** A longer offset is dropped, so the picture snaps. */
      snapDistance?: number;
    };

interface SharedSettings {
  /** How many snapshots are kept, from 4 to 64. The default is 32. */
  history?: number;
  /** The most entities of one kind that a client sees. */
  view?: number;
  /** The most bytes in a packet. The default is 1,200. */
  packetLimit?: number;
  /** How many messages can wait in each direction. The default is 256. */
  messageQueue?: number;
  /** How many effects can wait. */
  effectQueue?: number;
  /** How many milliseconds the other side may be silent. The default is 10,000. */
  timeout?: number;
  /** Steps every tick twice, and keeps findings for `world.takeFinding()`. */
  checkDeterminism?: boolean;
}

export interface ServerSettings extends SharedSettings {
  /** How many players can be in the match. The default is 16. */
  players?: number;
  /** Ticks from one snapshot to the next. The default is 1. */
  sendInterval?: number;
  /** How near to a player an entity with a position comes into view. It leaves 10% further out. */
  radius?: number;
  /** The bytes for one client in one snapshot. What does not fit waits its turn. The default is 9,600. */
  budget?: number;
  /** The most messages of one player that are heard in one tick. The rest wait. The default is 16. */
  messagesPerTick?: number;
  /** Seeds `world.random`. */
  seed?: number;
  /** The tick before the first. */
  startTick?: number;
  /** How many milliseconds back a player can claim to have been looking. The default is 500. */
  maxRewind?: number;
}

export interface ClientSettings extends SharedSettings {
  /** How many unconfirmed ticks can be replayed. The default is 64. */
  prediction?: number;
  /** The room for one tick of predicted state: one for each number, and two for each entity. The default is 1,024. */
  predictedValues?: number;
  /** For each kind, how many unconfirmed spawns and local entities can exist at once. The default is 64. */
  spawns?: number;
  /** How many milliseconds past their newest state remote entities move on. The default is 200. */
  maxExtrapolation?: number;
  /** How corrections to predicted entities are hidden. */
  smoothing?: Smoothing;
  /** How what late data changes about remote entities is hidden. */
  remoteSmoothing?: Smoothing;
}

type Check = (name: string, value: unknown) => number | number[];

export function smoothingNumbers(name: string, value: unknown): number[] {
  if (value === undefined || value === 'off') return [value ? 0 : NaN, 0, Infinity, Infinity];
  onlyOptions(name, value as object, ['decay', 'time', 'clampDistance', 'snapDistance']);
  const { decay = 'exponential', time = 100, clampDistance = Infinity, snapDistance = Infinity } = value as Exclude<Smoothing, 'off'>;
  const limits = [distance('clampDistance', clampDistance), distance('snapDistance', snapDistance)];
  return [1 + oneOf('decay', ['exponential', 'linear'], decay), finite('time', time), ...limits];
}

const count: Check = (name, value) => optional(name, value, whole);
const span: Check = (name, value) => optional(name, value, distance);
const flag: Check = (_, value) => (value ? 1 : 0);

export const SERVER: Record<keyof ServerSettings, Check> = {
  players: count, sendInterval: count, history: count, view: count, radius: span, packetLimit: count, budget: count,
  messageQueue: count, messagesPerTick: count, effectQueue: count, seed: count, startTick: count,
  maxRewind: span, timeout: span, checkDeterminism: flag,
};

export const CLIENT: Record<keyof ClientSettings, Check> = {
  history: count, view: count, prediction: count, predictedValues: count, spawns: count, packetLimit: count,
  messageQueue: count, effectQueue: count, maxExtrapolation: span, timeout: span, checkDeterminism: flag,
  smoothing: smoothingNumbers, remoteSmoothing: smoothingNumbers,
};

export function settingNumbers(owner: string, checks: Record<string, Check>, options: object, hooks: readonly string[]): number[] {
  onlyOptions(owner, options, [...hooks, ...Object.keys(checks)]);
  return Object.entries(checks).flatMap(([name, check]) => check(name, (options as Record<string, unknown>)[name]));
}
