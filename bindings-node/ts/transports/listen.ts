// A server's WebSocket listener, for browsers.
import { once } from "node:events";
import {
  createServer,
  type IncomingMessage,
  type Server as HttpServer,
} from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";

import { MAX_BACKLOG } from "./breaks.js";
import { onlyOptions } from "../core/checks.js";
import type { ServerDatagrams } from "./datagrams.js";
import { Guests } from "./guests.js";
import { checkOrigins, whyForbidden } from "./origins.js";
import type { Definition } from "../schema/schema.js";
import type { Server } from "../engine/server.js";

const LOOPBACK = "127.0.0.1";
/** The largest packet limit that a server can have. */
const MAX_FRAME = 16_384;
const ADMIT_WITHIN = 30_000;

export interface Listener {
  /** The port that it listens on, once it does. */
  readonly port: number;
  /** Stops listening, and drops the players who came this way. */
  close(): Promise<void>;
}

export interface WebSocketOptions {
  /** An HTTP or HTTPS server to share. Without one, it opens its own on `port` and `host`. */
  http?: HttpServer;
  /** The default, 0, takes any free port. */
  port?: number;
  /** The default is loopback; `0.0.0.0` is everywhere. */
  host?: string;
  /** Only upgrades to this path are taken. */
  path?: string;
  /** Checks a player before they are admitted. Anything falsy refuses them; the rest becomes `connection.user`. A held seat goes back only to an equal user, or to one with the same `id`. */
  admit?(request: IncomingMessage): unknown;
  /** Past this many unsent bytes, packets to a slow reader are dropped. The default is 65,536. */
  maxBacklog?: number;
  /** The pages that may connect, as `https://example.com`. By default any may, but one of another host only without cookies or other credentials. */
  origins?: readonly string[];
  /** From `webRtcServer`: players who ask for them get datagrams too. */
  datagrams?: ServerDatagrams;
}

function refuse(socket: Duplex, status: string): void {
  socket.end(`HTTP/1.1 ${status}\r\nConnection: close\r\n\r\n`, () =>
    socket.destroy(),
  );
}

/** The path of each upgrade listener that is ours. */
const paths = new WeakMap<object, string | undefined>();

const isFor = (path: string | undefined, request: IncomingMessage): boolean =>
  path === undefined || request.url?.split("?")[0] === path;

export async function listenWebSocket<D extends Definition>(
  server: Server<D>,
  options: WebSocketOptions = {},
): Promise<Listener> {
  onlyOptions("listenWebSocket", options, [
    "http",
    "port",
    "host",
    "path",
    "admit",
    "maxBacklog",
    "origins",
    "datagrams",
  ]);
  const {
    port = 0,
    host = LOOPBACK,
    path,
    admit,
    maxBacklog = MAX_BACKLOG,
    origins,
  } = options;
  checkOrigins(origins);
  const { WebSocketServer } = await import("ws");
  const sockets = new WebSocketServer({
    noServer: true,
    maxPayload: MAX_FRAME,
    perMessageDeflate: false,
  });
  const http =
    options.http ??
    createServer((_, response) => response.writeHead(426).end());

  const guests = new Guests(server, maxBacklog, options.datagrams);
  let hasWarned = false;

  const upgrade = async (
    request: IncomingMessage,
    socket: Duplex,
    head: Buffer,
  ): Promise<void> => {
    // Node takes its own listener off for an upgrade, and whoever answers may be slow to add one.
    socket.on("error", () => socket.destroy());
    const all = http.listeners("upgrade");
    // Of two matches with the same path, the first has it.
    const taker = all.find(
      (it) => paths.has(it) && isFor(paths.get(it), request),
    );
    if (!taker && all[0] === upgrade && all.every((it) => paths.has(it)))
      refuse(socket, "404 Not Found");
    if (taker !== upgrade) return;
    const why = whyForbidden(request, origins);
    if (why) {
      // A browser shows the page no cause. Once is enough, since anybody can make this happen.
      if (!hasWarned)
        console.warn(
          `foretick: refused a WebSocket from ${JSON.stringify(request.headers.origin)}: ${why}`,
        );
      hasWarned = true;
      return refuse(socket, "403 Forbidden");
    }
    const timer = setTimeout(() => socket.destroy(), ADMIT_WITHIN).unref();
    try {
      const user = await admit?.(request);
      if (admit && !user) refuse(socket, "403 Forbidden");
      else
        sockets.handleUpgrade(request, socket, head, (opened) =>
          guests.serve(opened, user),
        );
    } catch (error) {
      console.error("foretick: admit failed:", error);
      refuse(socket, "500 Internal Server Error");
    } finally {
      clearTimeout(timer);
    }
  };

  paths.set(upgrade, path);
  http.on("upgrade", upgrade);
  if (!options.http) await once(http.listen(port, host), "listening");
  return {
    get port() {
      return (http.address() as AddressInfo | null)?.port ?? 0;
    },
    async close() {
      http.off("upgrade", upgrade);
      sockets.close();
      guests.close();
      for (const socket of sockets.clients) socket.terminate();
      if (!options.http)
        await new Promise((resolve) =>
          http.close(resolve).closeAllConnections(),
        );
    },
  };
}
