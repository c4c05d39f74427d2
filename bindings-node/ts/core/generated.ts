// Generated from the core's lists by tests/generated. Do not edit.
import type { Smoothing } from './smoothing.js';

export const REASONS = ['left', 'timedOut', 'kicked', 'serverClosed', 'forgotten', 'replaced', 'backlog', 'serverFull', 'versionMismatch', 'schemaMismatch', 'tooFar'] as const;
export const STATUSES = ['connecting', 'connected', 'disconnected'] as const;
export const ROLES = ['authority', 'predicted', 'remote', 'local'] as const;
export const CAUSES = ['died', 'leftView', 'refused'] as const;
export const WORK = ['step', 'onJoin', 'onLeave', 'onMessage', 'relevance', 'beforeRollback', 'afterReset'] as const;
export const GROUPS = ['entities', 'singletons', 'messages', 'effects', 'input'] as const;
export const PREDICTORS = ['owner', 'everyone', 'nobody', 'withInputs'] as const;
export const DECAYS = ['exponential', 'linear', 'off'] as const;
export const FIELD_TYPES = ['boolean', 'button', 'integer', 'choice', 'real', 'vec2', 'vec3', 'angle', 'quat', 'entity', 'text', 'bytes', 'rootMotion', 'trigger', 'uint32', 'int64', 'uint64', 'player', 'record'] as const;
export const NAMES = ['perfect', 'clean', 'lossy', 'bursty', 'awful', 'narrow', 'cellular'] as const;

/** Why a connection ended, or never began. */
export type Disconnect = (typeof REASONS)[number];
export type FieldType = (typeof FIELD_TYPES)[number];
export type EventType = 'connected' | 'resynced' | 'confirmed' | 'mispredicted' | 'spawned' | 'message' | 'effect' | 'effectCancelled' | 'despawned' | 'spawnsComplete' | 'changed' | 'disconnected' | 'silent' | 'heardAgain';
export type ErrorClass = 'SchemaError' | 'InvalidValueError' | 'StaleEntityError' | 'ReadOnlyError' | 'TableFullError' | 'QueueFullError' | 'PredictedTooLargeError' | 'NotAllowedError' | 'RefusedError' | 'RecordingError';

/** What can be put around a field, and what its length is called. */
export const LAYERS = { array: 'length', list: 'capacity', optional: '' } as const;

export const FIELD_OPTIONS = {
  audience: ['all', 'owner', 'server', 'team'],
  latched: 'flag',
  summed: 'flag',
  watched: 'flag',
  precision: 'number',
  watchPrecision: 'number',
  tolerance: 'number',
  blend: ['linear', 'hermite', 'angle', 'slerp', 'step'],
  range: 'range',
  position: 'flag',
  rotation: 'flag',
  default: 'axes',
} as const;

export type SettingSort = 'count' | 'number' | 'duration' | 'flag' | 'smoothing';

export const SERVER_SETTINGS: Record<string, SettingSort> = {
  players: 'count',
  sendInterval: 'count',
  history: 'count',
  maxRoundTrip: 'duration',
  view: 'count',
  radius: 'number',
  reveals: 'count',
  packetLimit: 'count',
  budget: 'count',
  messageQueue: 'count',
  messageLimit: 'count',
  messageMemory: 'count',
  backlog: 'count',
  messagesPerTick: 'count',
  effectQueue: 'count',
  maxRewind: 'duration',
  timeout: 'duration',
  holdSeat: 'duration',
  inputTimeout: 'duration',
  pressTimeout: 'duration',
  seed: 'count',
  secretSeed: 'count',
  teams: 'count',
  teamSight: 'flag',
  levels: 'flag',
  startTick: 'count',
  checkDeterminism: 'flag',
};

export const CLIENT_SETTINGS: Record<string, SettingSort> = {
  history: 'count',
  maxRoundTrip: 'duration',
  view: 'count',
  prediction: 'count',
  predictedValues: 'count',
  spawns: 'count',
  packetLimit: 'count',
  messageQueue: 'count',
  messageLimit: 'count',
  messageMemory: 'count',
  effectQueue: 'count',
  effectTimeout: 'duration',
  smoothing: 'smoothing',
  remoteSmoothing: 'smoothing',
  maxExtrapolation: 'duration',
  instant: 'flag',
  inputDelay: 'duration',
  maxInputDelay: 'duration',
  timeout: 'duration',
  silentAfter: 'duration',
  followsTimeScale: 'flag',
  checkDeterminism: 'flag',
};

/** Times are milliseconds. */
export interface SharedSettings {
  /** On the server: How many snapshots are kept to code against, from 4 to 16,384. By default they last for `maxRoundTrip`. More are kept if `maxRewind` needs them. On a client: How many snapshots are kept, from 4 to 16,384. By default they last for `maxRoundTrip`. If a round trip is longer than they last, the server sends values in place of differences. */
  history?: number;
  /** On the server: The longest round trip to size `history` and `backlog` for, up to 4 seconds. The default is 2000. On a client: The longest round trip to size the other settings for, up to 4 seconds. The default is 2000. */
  maxRoundTrip?: number;
  /** On the server: The most entities of one kind that one client sees. The highest priorities win. The default is 65535. On a client: The most entities of one kind that this client holds. The default is 65535. */
  view?: number;
  /** The most bytes in a packet, from 32 to 16,384. A session uses the lower of its two sides'. The default is 1200. */
  packetLimit?: number;
  /** On the server: How many messages can wait for each player, in each direction. The default is 256. On a client: How many messages can wait, in each direction. The default is 256. */
  messageQueue?: number;
  /** The most bytes of long text and bytes in one message, in either direction, up to 32 MiB. It is rounded up to whole KiB. By default it is 1 MiB, or 16 KiB in a block of the caller's. */
  messageLimit?: number;
  /** On the server: The bytes for all big messages on their way, in each direction, up to 256 MiB. By default it is 8 MiB, or in a block of the caller's the least, which is room for two of the largest. On a client: The bytes for all big messages on their way, in each direction, up to 256 MiB. By default it is 8 MiB, or in a block of the caller's the least, which is room for the largest. */
  messageMemory?: number;
  /** On the server: How many effects can be raised from one snapshot to the next. Those of entities that no player sees get only half of that room. By default it is 512 and one more for each entity, or 256 in a block of the caller's. On a client: How many predicted effects can wait for the server's word. By default it is 512 for each second of `maxRoundTrip`. */
  effectQueue?: number;
  /** On the server: How long a player may be silent. The default is 10000. On a client: How long the server may be silent. The default is 10000. */
  timeout?: number;
  /** On the server: Steps every tick twice, and keeps `Finding`s. On a client: Steps every new tick twice, and keeps `Finding`s. */
  checkDeterminism?: boolean;
}

/** Times are milliseconds. */
export interface ServerSettings extends SharedSettings {
  /** How many players can be in the match. The default is 16. */
  players?: number;
  /** Ticks from one snapshot to the next. The default is 1. */
  sendInterval?: number;
  /** How near to a player an entity with a position comes into view. It leaves 10% further out. */
  radius?: number;
  /** How many entities can be revealed to one player at once. By default it is 32, or none for a server in a block of the caller's. */
  reveals?: number;
  /** The bytes for one client in one snapshot. What does not fit waits, by accumulated priority. What the client owns or predicts is always sent. The default is 9600. */
  budget?: number;
  /** How many messages a player can fall behind before they are disconnected, up to 32,768. By default it is a `messageQueue` for each 250 ms of `maxRoundTrip`, or two if that queue was made smaller. */
  backlog?: number;
  /** The most messages of one player that are heard in one tick. The rest wait. The default is 16. */
  messagesPerTick?: number;
  /** How far back a player can claim to have been looking. The default is 500. */
  maxRewind?: number;
  /** How long a player whose connection has broken stays in the match, to carry on over a new one: up to ten minutes. Their client waits as long. It is zero by default, and then `timeout` alone counts. The default is 0. */
  holdSeat?: number;
  /** How long a silent player's last input is held. Then all but its angles and latched fields is let go. The default is 500. */
  inputTimeout?: number;
  /** How late a press may be and still act, from 0.1 to 25 seconds. It is rounded up to a tenth. A trigger's release acts however late it is. The default is 2000. */
  pressTimeout?: number;
  /** Seeds `World::random`. Clients are told it. By default each match has a new one: from the system, or in a simulated `Match` from that one's seed. */
  seed?: number;
  /** Seeds `World::secretRandom`, for a test that must repeat. With zero, each match has a new secret of 128 bits, from the same source as `seed`. The default is 0. */
  secretSeed?: number;
  /** How many teams there are, up to 255. The default is 0. */
  teams?: number;
  /** Has each player see all that any member of their team sees. */
  teamSight?: boolean;
  /** Whether the game has levels, which players take time to load. */
  levels?: boolean;
  /** The tick before the first. The default is 0. */
  startTick?: number;
}

/** Times are milliseconds. */
export interface ClientSettings extends SharedSettings {
  /** How many unconfirmed ticks can be replayed, from 2 to 1,024. Older ones are overwritten. By default they last for `maxRoundTrip`. */
  prediction?: number;
  /** The room for one tick of predicted state: one for each number in a field, and two for each entity. By default it holds the whole schema, within 16 MiB for all ticks. A tick that does not fit is compared by a checksum, without tolerances or details. */
  predictedValues?: number;
  /** For each kind, how many unconfirmed spawns and local entities can exist at once. By default it is 512 for each second of `maxRoundTrip`. */
  spawns?: number;
  /** An effect that comes this much later than the link explains, as after an outage, is stale and is not reported. The default is 2000. */
  effectTimeout?: number;
  /** How corrections to predicted entities are hidden. */
  smoothing?: Smoothing;
  /** How what late data changes about remote entities is hidden. */
  remoteSmoothing?: Smoothing;
  /** How far past their newest state remote entities move on before they wait. The default is 200. */
  maxExtrapolation?: number;
  /** Shows input on the frame in which it is given, by drawing from a provisional step of the coming tick. The step then runs up to once more in each frame, with `isReplay` set, and nothing else comes of that. */
  instant?: boolean;
  /** How long input waits before this client's own step sees it, up to 400 ms. It predicts that much less far ahead, so there is less to correct. The default is 0. */
  inputDelay?: number;
  /** Lets that delay grow with the round trip, up to this. The default is 0. */
  maxInputDelay?: number;
  /** After so long with no word from the server, and three quarters of a second at the least, the client reports that it is silent. With zero it does not. The default is 1000. */
  silentAfter?: number;
  /** Foresees pauses and changes of the time scale. Without this, a client is corrected at those, and all through a pause. */
  followsTimeScale?: boolean;
}

/** Times are milliseconds, and counts run from the start. */
export interface ClientStats {
  /** The smoothed round trip. */
  rtt: number | undefined;
  /** The shortest round trip of the last 5 to 10 seconds. */
  minRtt: number | undefined;
  /** The mean deviation of the round trip. */
  jitter: number;
  /** The share of the last 60 snapshots whose first packet was lost. */
  loss: number;
  /** How long before its tick the last echoed input reached the server. Below zero, it was late. */
  inputLead: number;
  /** How far behind the server's present remote entities are drawn. */
  drawnDelay: number;
  /** Mispredictions. */
  corrections: number;
  /** Rollbacks for any cause: mispredictions, joining, resyncs, and small lasting differences. */
  replays: number;
  /** Ticks stepped again in those. */
  replayedTicks: number;
  /** Times that the tick jumped. */
  resyncs: number;
  /** Button presses taken. */
  presses: number;
  /** Snapshots whose first packet came. */
  snapshots: number;
  /** Those of them at whose tick the server lacked this client's input. */
  missedInputs: number;
  /** What the path to the server is thought to carry, in bytes a second with 53 for each packet's headers. It rises only while the client needs more. */
  bandwidth: number;
  /** To the server. */
  sentPackets: number;
  /** To the server. */
  sentBytes: number;
  /** From the server. */
  receivedPackets: number;
  /** From the server. */
  receivedBytes: number;
  /** Not a valid packet. */
  malformedDrops: number;
  /** From another connection, such as an earlier one. */
  foreignDrops: number;
  /** A repeat, or too late to be of use. */
  staleDrops: number;
  /** A request to join that was turned away. */
  refusedDrops: number;
  /** Unconfirmed ticks overwritten because `prediction` was full. */
  overwrittenTicks: number;
  /** Ticks that did not fit `predictedValues`. */
  oversizedTicks: number;
  /** Predicted effects that found their queue full. */
  droppedEffects: number;
  /** Times that an event had to wait for the next frame. */
  deferredEvents: number;
  /** Values that the step left outside their range. */
  clampedValues: number;
  /** What the determinism checker has found. */
  findings: number;
}

/** Times are milliseconds, and counts run from the start. */
export interface ServerStats {
  /** Not a valid packet. */
  malformedDrops: number;
  /** From another connection, such as an earlier one. */
  foreignDrops: number;
  /** A repeat, or too late to be of use. */
  staleDrops: number;
  /** A request to join that was turned away. */
  refusedDrops: number;
  /** Ticks' worth of time skipped because `update` came too late to catch up. */
  skippedTicks: number;
  /** Values that the step left outside their range. */
  clampedValues: number;
  /** Effects that found a queue full. */
  droppedEffects: number;
  /** Answers to strangers that found their queue full. */
  droppedReplies: number;
  /** What the determinism checker has found. */
  findings: number;
}

/** Times are milliseconds, and counts run from the start. */
export interface PlayerStats {
  /** The smoothed time from a snapshot to its acknowledgement: the round trip plus up to a tick. */
  ackDelay: number | undefined;
  /** To the player. */
  sentPackets: number;
  /** To the player. */
  sentBytes: number;
  /** From the player. */
  receivedPackets: number;
  /** From the player. */
  receivedBytes: number;
  /** Ticks that were stepped with held values, because their input had not come. */
  missedInputs: number;
  /** Inputs that came too far ahead of their tick to be kept. */
  earlyInputs: number;
  /** Button presses that the step has seen. */
  presses: number;
  /** How many entities the player sees. */
  visible: number;
  /** Times that a relevant entity was left out because the view was full. */
  viewOverflows: number;
  /** Times that an entity's update waited because of the budget. */
  deferredUpdates: number;
  /** What the path to the player is thought to carry, in bytes a second with 53 for each packet's headers. It rises only while the stream needs more. */
  bandwidth: number;
  /** The largest packet known to reach the player, in bytes. */
  packetSize: number;
  /** Snapshots that were not sent, because the path had no room for them. */
  skippedSnapshots: number;
  /** Snapshots sent while the round trip was longer than either side's `history`. They take more bytes. */
  snapshotsPastHistory: number;
  /** Messages and effects that the player has yet to acknowledge. */
  backlog: number;
}

/** Times are milliseconds, and counts run from the start. */
export interface SecureDrops {
  /** Not a netcode 1.02 packet of this game. */
  malformed: number;
  /** From an address that has no session, or not what its state calls for. */
  foreign: number;
  /** Altered, or made with another key. */
  forged: number;
  /** Seen before, or too old to tell. */
  replayed: number;
  /** A token past its time. */
  expiredTokens: number;
  /** A token that does not name this server's address. */
  misaddressedTokens: number;
  /** A token that was used before, or whose client is here already. */
  reusedTokens: number;
  /** A request that found no room. */
  denied: number;
}
