// A server's UDP socket, for native clients.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { isIPv6 } from 'node:net';

import { onlyOptions } from './checks.js';
import { resolve } from './connect-udp.js';
import { InvalidValueError } from './errors.js';
import type { Listener } from './listen.js';
import type { Definition } from './schema.js';
import { addressText, checkBinding, SecureServer, type Address, type SecureDrops } from './secure.js';
import { limitsOf, type Connection, type Server } from './server.js';

const MAX_PAYLOAD = 1200;
const UPDATE_EVERY = 50;

/** Who is asking to join. What their token said is missing on an insecure socket. */
export interface UdpPeer extends Address {
  clientId?: bigint;
  /** 256 bytes: what the backend wrote, padded with zeros. */
  userData?: Uint8Array;
}

export interface UdpOptions {
  /** The default, 0, takes any free port. */
  port?: number;
  /** The default is loopback, which needs no more. Any other needs a `key`, or `insecure`. */
  host?: string;
  /** From `generateKey`. Only holders of tokens made with it can join. */
  key?: string;
  /** What tokens call this server, as `203.0.113.5:7777`, if that is not `host` and `port`. */
  addresses?: readonly string[];
  /** Names the game. Tokens made with another are ignored. */
  protocolId?: bigint | number;
  /** Takes anybody. Whoever can see or forge packets can then read them, or pose as a player. */
  insecure?: boolean;
  /** Checks a peer before it is admitted. Anything falsy refuses it; the rest becomes `connection.user`, which is otherwise the peer. */
  admit?(peer: UdpPeer): unknown;
}

export interface UdpListener extends Listener {
  /** Packets that the secure layer dropped, or none on an insecure socket. */
  drops(): SecureDrops | undefined;
}

type Send = (packet: Uint8Array, to: Address) => void;
type Admit = (peer: UdpPeer, send: (packet: Uint8Array) => void, onClose: () => void) => Connection | undefined;

interface Door {
  receive(packet: Uint8Array, from: Address): void;
  drops?(): SecureDrops;
  close(): void;
}

function secureDoor(layer: SecureServer, admit: Admit): Door {
  const peers = new Map<number, Connection>();
  const end = (peer: number): void => {
    peers.get(peer)?.close();
    peers.delete(peer);
    layer.disconnect(peer);
  };
  const timer = setInterval(() => layer.update().forEach(end), UPDATE_EVERY).unref();
  return {
    receive(packet, from) {
      const received = layer.receive(packet, from);
      if (!received) return;
      const { what, peer, bytes } = received;
      if (what === 'payload') return peers.get(peer)?.receive(bytes);
      if (what === 'left') return end(peer);
      const who = { ...from, clientId: new DataView(bytes.buffer, bytes.byteOffset).getBigUint64(0, true), userData: bytes.slice(8) };
      const connection = admit(who, (payload) => layer.sendTo(peer, payload), () => end(peer));
      if (connection) peers.set(peer, connection);
      else end(peer);
    },
    drops: () => layer.drops(),
    close() {
      clearInterval(timer);
      for (const peer of peers.keys()) end(peer);
    },
  };
}

function openDoor(send: Send, admit: Admit, flush: () => void): Door {
  const peers = new Map<string, Connection>();
  return {
    receive(packet, from) {
      const key = addressText(from);
      if (peers.has(key)) return peers.get(key)?.receive(packet);
      const connection = admit(from, (reply) => send(reply, from), () => peers.delete(key));
      if (!connection) return;
      connection.receive(packet);
      flush();
      // Nothing is kept for a stranger who got no seat.
      if (connection.player === undefined) connection.close();
      else peers.set(key, connection);
    },
    close: () => peers.forEach((connection) => connection.close()),
  };
}

export async function listenUdp<D extends Definition>(server: Server<D>, options: UdpOptions = {}): Promise<UdpListener> {
  onlyOptions('listenUdp', options, ['port', 'host', 'key', 'addresses', 'protocolId', 'insecure', 'admit']);
  const { port = 0, key, addresses = [], protocolId, insecure, admit = (peer): unknown => peer } = options;
  const [host, { players, packetLimit }] = [await resolve(options.host), limitsOf(server)];
  if (insecure && key !== undefined) throw new InvalidValueError('listenUdp takes a key or insecure, not both');
  if (!insecure) checkBinding(key, addresses, host);
  if (!insecure && packetLimit > MAX_PAYLOAD) throw new InvalidValueError('packetLimit must be at most 1,200 over secure UDP');

  const socket = createSocket(isIPv6(host) ? 'udp6' : 'udp4');
  let closing: Promise<void> | undefined;
  // A packet that cannot be sent is lost like any other.
  const send: Send = (packet, to) => socket.send(packet, to.port, to.address, () => {});
  const accept: Admit = (peer, reply, onClose) => {
    try {
      const user = admit(peer);
      if (user instanceof Promise) throw new TypeError('admit cannot be async for UDP');
      return user ? server.accept(reply, { user, onClose }) : undefined;
    } catch (error) {
      console.error('foretick: admit failed:', error);
      return undefined;
    }
  };

  let door: Door;
  try {
    await once(socket.bind(port, host), 'listening');
    const own = addressText({ address: { '0.0.0.0': '127.0.0.1', '::': '::1' }[host] ?? host, port: socket.address().port });
    door = insecure
      ? openDoor(send, accept, () => server.flush())
      : secureDoor(new SecureServer(key, [...addresses, own], 2 * players, protocolId, send), accept);
  } catch (error) {
    socket.close();
    throw error;
  }
  socket.on('error', (error) => console.error('foretick: UDP:', error));
  socket.on('message', (packet, { address, port: from }) => {
    try {
      if (!server.closed && !closing && from !== 0) door.receive(packet, { address, port: from });
    } catch (error) {
      console.error('foretick: UDP:', error);
    }
  });
  return {
    port: socket.address().port,
    drops: () => door.drops?.(),
    close() {
      if (!closing) door.close();
      // The last packets leave on the next turn of the event loop.
      return (closing ??= new Promise((done) => setImmediate(() => socket.close(done))));
    },
  };
}
