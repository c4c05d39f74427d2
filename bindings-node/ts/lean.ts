// What a client needs, and rules that it shares with the server: `foretick/client`.
export * from "./errors.js";
export {
  angle,
  array,
  boolean,
  button,
  bytes,
  choice,
  entity,
  int64,
  integer,
  list,
  optional,
  player,
  quat,
  real,
  record,
  rootMotion,
  text,
  trigger,
  uint32,
  uint64,
  vec2,
  vec3,
} from "./fields.js";
export type {
  Curve,
  Drawn,
  Entity,
  EntityRef,
  Field,
  FieldOptions,
  Given,
  List,
  Live,
  MotionState,
  Quat,
  QuatLike,
  RealOptions,
  RootMotion,
  RoundedOptions,
  Trigger,
  Values,
  Vec2,
  Vec2Like,
  Vec3,
  Vec3Like,
  VectorOptions,
} from "./fields.js";
export { kind, Schema, type Definition, type KindOptions } from "./schema.js";
export type { SchemaDocument } from "./document.js";
export type {
  Finding,
  Input,
  Past,
  Place,
  Pose,
  Random,
  Role,
  To,
  World,
} from "./world.js";
export {
  Client,
  type ClientOptions,
  type Draw,
  type Transport,
} from "./client.js";
export type { Progress } from "./messages.js";
export type { ClientEvent, Misprediction } from "./drawn.js";
export type { ClientStats, Disconnect } from "./generated.js";
export type { Smoothing } from "./smoothing.js";
export { setLogger, type Logger } from "./logs.js";
export type { ConnectOptions, SocketTransport } from "./channel.js";
export { connectWebSocket } from "./websocket.js";
export { backend } from "./instance.js";
export type { Step } from "./server.js";
