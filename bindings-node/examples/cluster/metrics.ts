// Statistics for Prometheus, on a port of their own so that the proxy does not publish them.
import { createServer, type Server } from "node:http";

import type { PlayerStats } from "foretick";
import {
  collectDefaultMetrics,
  Counter,
  Gauge,
  Histogram,
  register,
} from "prom-client";

import { matches } from "./room.ts";

const counter = (name: string, help: string): Counter =>
  new Counter({ name: `foretick_${name}_total`, help });
const gauge = (name: string, help: string): Gauge =>
  new Gauge({ name: `foretick_${name}`, help });

const [matchCount, playerCount] = [
  gauge("matches", "Matches in this process."),
  gauge("players", "Players in them."),
];
const skippedTicks = counter(
  "skipped_ticks",
  "Ticks dropped because the process fell behind.",
);
const ackDelay = new Histogram({
  name: "foretick_ack_delay_seconds",
  help: "Each player's round trip plus up to a tick, sampled every second.",
  buckets: [0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 1],
});
const totals = {
  sentBytes: counter("sent_bytes", "Payload sent to players."),
  receivedBytes: counter("received_bytes", "Payload received from players."),
  missedInputs: counter(
    "missed_inputs",
    "Ticks stepped without a player's input.",
  ),
};
/** What was last read of each connection and each server, since a counter may only be added to. */
const [seen, skipped] = [
  new WeakMap<object, PlayerStats>(),
  new WeakMap<object, number>(),
];

function sample(): void {
  matchCount.set(matches.size);
  playerCount.set(0);
  for (const { server } of matches) {
    skippedTicks.inc(server.stats().skippedTicks - (skipped.get(server) ?? 0));
    skipped.set(server, server.stats().skippedTicks);
    for (const player of server.world.players()) {
      const [connection, stats] = [
        server.connection(player),
        server.playerStats(player),
      ];
      if (!connection || !stats) continue;
      playerCount.inc();
      if (stats.ackDelay !== undefined) ackDelay.observe(stats.ackDelay / 1000);
      for (const name of Object.keys(totals) as (keyof typeof totals)[]) {
        // A player's counts start again when they rejoin.
        totals[name].inc(
          Math.max(0, stats[name] - (seen.get(connection)?.[name] ?? 0)),
        );
      }
      seen.set(connection, stats);
    }
  }
}

export function serveMetrics(port: number, host: string): Server {
  collectDefaultMetrics();
  setInterval(sample, 1000).unref();
  return createServer(async (_, response) => {
    response
      .writeHead(200, { "content-type": register.contentType })
      .end(await register.metrics());
  }).listen(port, host);
}
