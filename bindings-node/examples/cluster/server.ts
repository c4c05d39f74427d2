// One process of the cluster. Usage: node server.ts [--port 2567] [--metrics-port 9567] [--redis URL] [--public ADDRESS]
import { parseArgs } from "node:util";

import { Server } from "@colyseus/core";
import { RedisDriver } from "@colyseus/redis-driver";
import { RedisPresence } from "@colyseus/redis-presence";
import { WebSocketTransport } from "@colyseus/ws-transport";

import { serveMetrics } from "./metrics.ts";
import { ArenaRoom } from "./room.ts";

const text = (fallback: string) =>
  ({ type: "string", default: fallback }) as const;
const { values } = parseArgs({
  options: {
    host: text("127.0.0.1"),
    port: text("2567"),
    "metrics-port": text("9567"),
    redis: text("redis://127.0.0.1:6379"),
    public: { type: "string" },
  },
});

const server = new Server({
  transport: new WebSocketTransport(),
  presence: new RedisPresence(values.redis),
  driver: new RedisDriver(values.redis),
  // How a player reaches this very process, once any process has found them a seat in it.
  publicAddress: values.public ?? `${values.host}:${values.port}`,
  greet: false,
});
server.define("arena", ArenaRoom);
await server.listen(Number(values.port), values.host);
serveMetrics(Number(values["metrics-port"]), values.host);
console.log(`listening on ${values.host}:${values.port}`);
