// All that every platform has. `node.ts` and `browser.ts` each load a build of the core and export this.
import { useDetour } from "./transports/channel.js";
import { allowRecordings } from "./engine/recorder.js";
import { Detour } from "./tools/sim.js";

export * from "./lean.js";
export { Server } from "./engine/server.js";
export type {
  AcceptOptions,
  Connection,
  ServerOptions,
} from "./engine/server.js";
export type { PlayerStats, ServerStats } from "./core/generated.js";
export * from "./parts/parts.js";
export { Link, Match, type LinkProfile, type Seated } from "./tools/sim.js";
export { Playback, Recording, Replay, rerun } from "./engine/recording.js";
export { savedSchema, schemaChanges } from "./engine/saves.js";
export type { Sink } from "./engine/recorder.js";
export { NetGraph } from "./tools/netgraph.js";

useDetour(Detour);
allowRecordings();
