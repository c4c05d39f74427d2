// What a client needs, and rules that it shares with the server: `foretick/client`.
export * from "./core/errors.js";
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
} from "./schema/fields.js";
export type {
  Curve,
  Defaulted,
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
} from "./schema/fields.js";
export {
  kind,
  Schema,
  type Definition,
  type KindOptions,
} from "./schema/schema.js";
export type { SchemaDocument } from "./schema/document.js";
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
} from "./engine/world.js";
export {
  Client,
  type ClientOptions,
  type Draw,
  type Transport,
} from "./engine/client.js";
export type { Progress } from "./engine/messages.js";
export type { ClientEvent, Misprediction } from "./engine/drawn.js";
export type { ClientStats, Disconnect } from "./core/generated.js";
export type { Smoothing } from "./core/smoothing.js";
export { setLogger, type Logger } from "./core/logs.js";
export type { ConnectOptions, SocketTransport } from "./transports/channel.js";
export { connectWebSocket } from "./transports/websocket.js";
export { backend } from "./core/instance.js";
export type { Step } from "./engine/server.js";
