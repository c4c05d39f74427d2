// A server's WebSocket listener, for browsers.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server as HttpServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';

import { MAX_BACKLOG } from './breaks.js';
import { onlyOptions } from './checks.js';
import type { Definition } from './schema.js';
import type { Server } from './server.js';

const LOOPBACK = '127.0.0.1';
/** The largest packet limit that a server can have. */
const MAX_FRAME = 16_384;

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
  /** Checks a player before they are admitted. Anything falsy refuses them; the rest becomes `connection.user`. */
  admit?(request: IncomingMessage): unknown;
  /** Past this many unsent bytes, packets to a slow reader are dropped. The default is 65,536. */
  maxBacklog?: number;
}

function refuse(socket: Duplex, status: string): void {
  socket.end(`HTTP/1.1 ${status}\r\nConnection: close\r\n\r\n`, () => socket.destroy());
}

export async function listenWebSocket<D extends Definition>(server: Server<D>, options: WebSocketOptions = {}): Promise<Listener> {
  onlyOptions('listenWebSocket', options, ['http', 'port', 'host', 'path', 'admit', 'maxBacklog']);
  const { port = 0, host = LOOPBACK, path, admit, maxBacklog = MAX_BACKLOG } = options;
  const { WebSocketServer } = await import('ws');
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_FRAME, perMessageDeflate: false });
  const http = options.http ?? createServer((_, response) => response.writeHead(426).end());

  const serve = (socket: WebSocket, user: unknown): void => {
    socket.on('error', () => socket.terminate());
    if (server.closed) return socket.close(1001);
    const send = (packet: Uint8Array): unknown => socket.bufferedAmount < maxBacklog && socket.send(packet);
    const connection = server.accept(send, { user, onClose: () => socket.close(1001) });
    socket.on('message', (data: Buffer, isBinary) => isBinary && !server.closed && connection.receive(data));
    socket.on('close', () => connection.close());
  };
  const upgrade = async (request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> => {
    const isOurs = path === undefined || request.url?.split('?')[0] === path;
    if (!isOurs && http.listenerCount('upgrade') > 1) return;
    socket.on('error', () => socket.destroy());
    if (!isOurs) return refuse(socket, '404 Not Found');
    try {
      const user = await admit?.(request);
      if (admit && !user) refuse(socket, '403 Forbidden');
      else sockets.handleUpgrade(request, socket, head, (opened) => serve(opened, user));
    } catch (error) {
      console.error('foretick: admit failed:', error);
      refuse(socket, '500 Internal Server Error');
    }
  };

  http.on('upgrade', upgrade);
  if (!options.http) await once(http.listen(port, host), 'listening');
  return {
    get port() {
      return (http.address() as AddressInfo | null)?.port ?? 0;
    },
    async close() {
      http.off('upgrade', upgrade);
      sockets.close();
      for (const socket of sockets.clients) socket.terminate();
      if (!options.http) await new Promise((resolve) => http.close(resolve).closeAllConnections());
    },
  };
}
