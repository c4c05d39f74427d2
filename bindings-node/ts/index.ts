// All that every platform has. `node.ts` and `browser.ts` each load a build of the core and export this.
import { useDetour } from "./channel.js";
import { allowRecordings } from "./recorder.js";
import { Detour } from "./sim.js";

export * from "./lean.js";
export { Server } from "./server.js";
export type { AcceptOptions, Connection, ServerOptions } from "./server.js";
export type { PlayerStats, ServerStats } from "./generated.js";
export * from "./parts.js";
export { Link, Match, type LinkProfile, type Seated } from "./sim.js";
export { Playback, Recording, Replay, rerun } from "./recording.js";
export type { Sink } from "./recorder.js";
export { NetGraph } from "./netgraph.js";

useDetour(Detour);
allowRecordings();
