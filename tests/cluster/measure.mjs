// Measures one process of the cluster under bots. Usage: node tests/cluster/measure.mjs [MATCHES]
import { setTimeout as sleep } from "node:timers/promises";

import { addPlayers, startCluster } from "./helpers.mjs";

const [matches, seconds] = [Number(process.argv[2] ?? 40), 30];
process.setMaxListeners(0);
const scope = { after: (stop) => process.prependListener("exit", stop) };
const [server] = await startCluster(scope, 1);
await addPlayers(scope, [server], 4 * matches);
await sleep(10_000);
const before = await server.metrics();
await sleep(1000 * seconds);
const after = await server.metrics();
const rate = (name) => (after[name] - before[name]) / seconds;
console.log({
  matches,
  shareOfCore: rate("process_cpu_seconds_total"),
  residentMegabytes: after.process_resident_memory_bytes / 1e6,
  skippedTicks: rate("foretick_skipped_ticks_total") * seconds,
  missedInputShare: rate("foretick_missed_inputs_total") / (4 * matches * 30),
  bytesDownPerPlayerSecond: rate("foretick_sent_bytes_total") / (4 * matches),
  bytesUpPerPlayerSecond: rate("foretick_received_bytes_total") / (4 * matches),
});
process.exit();
