// The transports that need Node. One server can listen on any number of them at once.
import { createSocket, type RemoteInfo } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server as HttpServer } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';

import { attach, type ConnectOptions, type SocketTransport } from './channel.js';
import { onlyOptions } from './checks.js';
import type { Client } from './client.js';
import type { Definition } from './schema.js';
import type { Connection, Server } from './server.js';
import { MAX_BACKLOG } from './websocket.js';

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

export interface UdpOptions {
  /** The default, 0, takes any free port. */
  port?: number;
  /** The default is loopback. Packets are neither encrypted nor authenticated. */
  host?: string;
  /** Checks a new address before it is admitted. Anything falsy ignores it; the rest becomes `connection.user`. */
  admit?(from: RemoteInfo): unknown;
}

export async function listenUdp<D extends Definition>(server: Server<D>, options: UdpOptions = {}): Promise<Listener> {
  onlyOptions('listenUdp', options, ['port', 'host', 'admit']);
  const { port = 0, host = LOOPBACK, admit } = options;
  const [socket, peers] = [createSocket(isIPv6(host) ? 'udp6' : 'udp4'), new Map<string, Connection>()];

  const greet = (packet: Buffer, from: RemoteInfo, key: string): void => {
    const user = admit?.(from);
    if (user instanceof Promise) throw new TypeError('admit cannot be async for UDP');
    if (admit && !user) return;
    // A packet that cannot be sent is lost like any other.
    const send = (reply: Uint8Array): void => socket.send(reply, from.port, from.address, () => {});
    const connection = server.accept(send, { user, onClose: () => peers.delete(key) });
    connection.receive(packet);
    server.flush();
    // Nothing is kept for a stranger who got no seat.
    if (connection.player === undefined) connection.close();
    else peers.set(key, connection);
  };
  socket.on('message', (packet, from) => {
    const key = `${from.address} ${from.port}`;
    if (server.closed || from.port === 0) return;
    try {
      if (peers.has(key)) peers.get(key)?.receive(packet);
      else greet(packet, from, key);
    } catch (error) {
      console.error('foretick: could not admit a UDP peer:', error);
    }
  });

  await once(socket.bind(port, host), 'listening');
  socket.on('error', (error) => console.error('foretick: UDP:', error));
  let closing: Promise<void> | undefined;
  return {
    port: socket.address().port,
    close() {
      for (const connection of peers.values()) connection.close();
      // The last packets leave on the next turn of the event loop.
      return (closing ??= new Promise((resolve) => setImmediate(() => socket.close(resolve))));
    },
  };
}

/** Connects a client to a server's `listenUdp`, or to a Rust server. It joins with the next updates. */
export async function connectUdp<D extends Definition>(
  client: Client<D>,
  options: ConnectOptions & { port: number; host?: string },
): Promise<SocketTransport> {
  onlyOptions('connectUdp', options, ['port', 'host', 'link', 'reconnect']);
  const { address, family } = await lookup(options.host ?? LOOPBACK);
  const socket = createSocket(family === 6 ? 'udp6' : 'udp4');
  socket.connect(options.port, address);
  await once(socket, 'connect');
  // A closed port at the other end is for the timeout to deal with.
  socket.on('error', () => {});
  let isOpen = true;
  return attach(client, options, (receive) => {
    socket.on('message', receive);
    return {
      send: (packet) => isOpen && socket.send(packet, () => {}),
      close() {
        if (isOpen) setImmediate(() => socket.close());
        isOpen = false;
      },
    };
  });
}
